"""Making any translator's output hold its source's protected tokens, and no others.

The phrase decoder does so by itself. A small network's output is mended here. A pretrained one's
search keeps all but tags, so only its marks are ever moved.

A mark is a quote, a bracket or a tag. A run is a row of other protected tokens, such as `$ 20`.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

from umtkit.data.corpus import Sentence
from umtkit.decoding.systems import Translator
from umtkit.text.spans import Keeping, Kept, Spans, enclosing, enclosures, has_tags, signature

Signature = Callable[[str], str]
_NEAR = 3  # tokens
_LONGEST_SOUGHT = 200  # tokens between two marks; a longer stretch keeps its relative place


def _outline(tokens: Sentence, keys: Sequence[str]) -> Counter[tuple[object, ...]]:
    """Describe how a sentence's marks stand, so that a translation's can be compared.

    It counts each pair of marks with whether it holds anything, and each lone mark with the sides
    on which it has words.
    """
    pairs = enclosures(keys)
    outline = Counter[tuple[object, ...]]((keys[a], keys[b], b > a + 1) for a, b in pairs)
    paired = set(chain(*pairs))
    words = [place for place, token in enumerate(tokens) if token[0].isalnum()] or [0]
    lone = (place for place, key in enumerate(keys) if key and place not in paired)
    outline.update((keys[n], n > words[0], n < words[-1]) for n in lone if enclosing(keys[n]))
    return outline


def _keys(source: Sentence, output: Sentence, sign: Signature) -> tuple[list[str], list[str]]:
    """Give the key of each token of the source and of the output, which is empty for a word.

    A name is protected only as often as the source has it.
    """
    names = Counter[str](token for token in source if isinstance(token, Kept) and not sign(token))
    wanted, found = Spans.of(source, sign).keys, list(map(sign, output))
    for place in sorted(range(len(output)), key=lambda n: not isinstance(output[n], Kept)):
        if names[output[place]] > 0:
            names[output[place]] -= 1
            found[place] = output[place]
    return wanted, found


def conserves(source: Sentence, output: Sentence, sign: Signature = signature) -> bool:
    """Say whether an output has just its source's protected tokens, with runs and marks intact."""
    wanted, found = _keys(source, output, sign)
    if sorted(filter(None, wanted)) != sorted(filter(None, found)):
        return False
    line = "\n".join(["", *found, ""])
    runs = {
        "\n".join(["", *wanted[run.start : run.stop], ""])
        for run in Spans(wanted).runs()
        if run[1:]
    }
    misplaced = _outline(source, wanted) - _outline(output, found)
    return not misplaced and all(run in line for run in runs)


def _with_runs(source: Sentence, output: Sentence, sign: Signature) -> Sentence:
    """Give the output's words with the source's runs among them, and no quote, bracket or tag.

    A run stands where a token of it was written, else where a wrong one was, else by proportion.
    """
    wanted, found = _keys(source, output, sign)
    written: dict[str, deque[int]] = defaultdict(deque)
    for place, key in enumerate(found):
        if key and not enclosing(key):
            written[key].append(place)
    placed: dict[int, Sentence] = defaultdict(list)
    missing = []
    for run in Spans(wanted).runs():
        places = {n: written[wanted[n]].popleft() for n in run if written[wanted[n]]}
        if places:
            placed[min(places.values())] += [
                output[places[n]] if n in places else source[n] for n in run
            ]
        else:
            missing.append(run)
    wrong = {place for places in written.values() for place in places}
    before = list(accumulate((not key for key in wanted), initial=0))  # words, at each place
    slots = [place for place, key in enumerate(found) if not key] + [len(output)]
    place = 0
    for run in missing:
        share = round(before[run.start] * (len(slots) - 1) / max(1, before[-1]))
        ends = run.stop == len(source) - 1 and not source[-1].isalnum()  # before the full stop
        guess = max(place, slots[max(0, len(slots) - 2) if ends else share])
        near = wrong.intersection(range(max(place, guess - _NEAR), guess + _NEAR + 1))
        place = min(sorted(near), key=lambda n: abs(n - guess), default=guess)
        wrong.discard(place)
        placed[place] += source[run.start : run.stop]
    words = [[] if key else [token] for token, key in zip(output, found, strict=True)]
    return [token for place, own in enumerate([*words, []]) for token in placed[place] + own]


def _likeliest_stretch(
    words: Sentence, alone: Sentence, low: int, high: int, guess: range
) -> range:
    """Find the stretch of `words[low:high]` most like `alone`, and then nearest to `guess`."""
    start = min(max(guess.start, low), max(low, high - 1))
    best, least = range(start, min(max(guess.stop, start + 1), high)), (0.0, 0)
    for start in range(low, high):
        left, shared = Counter(alone), 0
        for stop in range(start + 1, min(high, start + 2 * len(alone) + 2) + 1):
            shared += left[words[stop - 1]] > 0
            left[words[stop - 1]] -= 1
            distance = abs(start - guess.start) + abs(stop - guess.stop)
            if (cost := (-shared / (stop - start + len(alone)), distance)) < least:
                best, least = range(start, stop), cost
    return best


def _with_marks(
    source: Sentence, keys: list[str], words: Sentence, alone: dict[tuple[int, int], Sentence]
) -> Sentence:
    """Put the source's marks back among the translated words.

    Each pair goes around the words that are most like its content, translated `alone`.
    """
    marks = Spans(keys).marks()
    scale = len(words) / max(1, len(source) - len(marks))
    at = {mark: round((mark - number) * scale) for number, mark in enumerate(marks)}
    around: list[int] = []  # the closers of the pairs that are open
    closer_of, low = dict(alone.keys()), 0
    for mark in marks:
        if around and mark == around[-1]:
            around.pop()
        else:
            high = at[around[-1]] if around else len(words)
            at[mark] = min(max(at[mark], low), high)
            if closer := closer_of.get(mark):
                guess = range(at[mark], at[closer])
                found = _likeliest_stretch(words, alone[mark, closer], low, high, guess)
                at[mark], at[closer] = found.start, found.stop if closer > mark + 1 else found.start
                around.append(closer)
        low = at[mark]
    mended = list(words)
    for mark in reversed(marks):
        mended.insert(at[mark], source[mark])
    return mended


class Conserving:
    """A translator whose output is mended, as far as its kind of search needs that."""

    def __init__(
        self, translator: Translator, sign: Signature = signature, keeps: Keeping = Keeping.ALL
    ) -> None:
        self._translator, self._sign = translator, sign
        self._places_tags = keeps is Keeping.ALL
        # A search that keeps spans itself may inflect a name, which must not then be added again.
        self._keeps_spans = keeps is Keeping.ALL_BUT_TAGS

    def _is_whole(self, source: Sentence, output: Sentence) -> bool:
        if not self._places_tags and has_tags(source):
            return False
        if not self._keeps_spans:
            return conserves(source, output, self._sign)
        wanted, found = (_outline(own, list(map(self._sign, own))) for own in (source, output))
        return not wanted - found

    def _without_marks(self, source: Sentence, output: Sentence) -> Sentence:
        if not self._keeps_spans:
            return _with_runs(source, output, self._sign)
        return [token for token in output if not enclosing(self._sign(token))]

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Translate the sentences, and mend each output whose protected tokens are wrong."""
        outputs, sign = self._translator.translate(sentences), self._sign
        marks = {
            number: list(map(sign, source))
            for number, source in enumerate(sentences)
            if not self._is_whole(source, outputs[number])
        }
        contents = {
            (number, pair): sentences[number][pair[0] + 1 : pair[1]]
            for number, keys in marks.items()
            for pair in enclosures(keys)
        }
        sought = [
            content if len(content) <= _LONGEST_SOUGHT else [] for content in contents.values()
        ]
        alone: dict[int, dict[tuple[int, int], Sentence]] = defaultdict(dict)
        translated = self._translator.translate(sought) if sought else []
        for (number, pair), words in zip(contents, translated, strict=True):
            # A network ends any stretch with a full stop.
            ends = not sentences[number][pair[1] - 1][0].isalnum()
            alone[number][pair] = [w for w in words if ends or w[0].isalnum() or sign(w)]
        for number, keys in marks.items():
            words = self._without_marks(sentences[number], outputs[number])
            outputs[number] = _with_marks(sentences[number], keys, words, alone[number])
        return outputs
