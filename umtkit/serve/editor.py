"""A document as the page shows it: sentence by sentence, with the corrections in their places.

The screen and the file to download come from the same call, so they cannot differ.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, groupby, islice
from typing import Any, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from umtkit.decoding.doubts.doubter import SPELLED_WORD, Doubted
from umtkit.documents.segments import ANY_TAG, TAG, Tagged
from umtkit.documents.spans import defused
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.scripts import UNSPACED, has_ideographs

# Carrying edits, confidences and tags over from one wording of a sentence to another.

# Each token has the space before it.
_tokens = regex.compile(rf"\s*(?:{SPELLED_WORD}|\X)", regex.V1).findall
_words = regex.compile(rf"{SPELLED_WORD}|(?P<unspaced>[{UNSPACED}\p{{Mark}}]+)", regex.V1).finditer


def _places(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Give where each item of `old` starts in `new`, followed by the length of `new`."""
    places: list[int] = []
    for block in Levenshtein.opcodes(old, new):
        steps = range(block.src_end - block.src_start)
        places += (min(block.dest_start + step, block.dest_end) for step in steps)
    return [*places, len(new)]


def _bare(tokens: Sequence[str]) -> list[str]:
    return [token.strip() for token in tokens]


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Give each stretch in which two lists of tokens differ, in the one and in the other."""
    blocks = Levenshtein.opcodes(_bare(old), _bare(new))
    for is_equal, run in groupby(blocks, lambda block: block.tag == "equal"):
        first, last = (own := list(run))[0], own[-1]
        if not is_equal:
            yield slice(first.src_start, last.src_end), slice(first.dest_start, last.dest_end)


def with_edits(base: str, edited: str, other: str) -> str:
    """Make in `other` the edits that turned `base` into `edited`."""
    old, new, tokens = (_tokens(f" {text}") for text in (base, edited, other))
    words, places, end = _bare(tokens), _places(_bare(old), _bare(tokens)), len(tokens)
    edits = []
    for before, after in _differences(old, new):
        lost = _bare(old[before])
        found = [n for n in range(len(words)) if lost and words[n : n + len(lost)] == lost]
        start, stop = places[before.start], places[before.stop]
        start, stop = (found[0], found[0] + len(lost)) if len(found) == 1 else (start, stop)
        edits.append((start, stop, new[after]))
    for start, stop, put in sorted(edits, reverse=True):
        tokens[min(start, end) : min(stop, end)] = put
        end = min(start, end)
    return "".join(tokens).strip()


def marked_changes(shown: str, other: str) -> list[tuple[str, bool]]:
    """Cut `other` into parts, and say of each whether it differs from `shown`.

    An empty part that differs is a gap, where words were dropped.
    """
    tokens, parts, end = _tokens(other), [], 0
    for _, new in _differences(_tokens(shown), tokens):
        parts += [("".join(tokens[end : new.start]), False), ("".join(tokens[new]), True)]
        end = new.stop
    return [*parts, ("".join(tokens[end:]), False)]


def words_of(shown: str, doubted: Doubted) -> list[dict[str, Any]]:
    """Give the place, source and confidence of each word of a translation as it is shown.

    The translation may have been corrected. Only the model's own words keep their confidence.
    """
    owners = {n: word for word in doubted.words for n in range(word.start, word.end)}
    places = _places(shown, doubted.translation)
    found: list[dict[str, Any]] = []
    for match in _words(shown):
        letters = range(*match.span())
        runs = groupby(letters, lambda n: owners.get(places[n])) if match["unspaced"] else []
        for own in [list(run) for _, run in runs] or [list(letters)]:
            start, end = own[0], own[-1] + 1
            word = next(filter(None, (owners.get(places[n]) for n in own)), None)
            is_same = word and shown[start:end] in (word.word, *regex.findall(r"\w+", word.word))
            confidence = round(word.confidence, 3) if word and is_same else None
            source = " ".join(word.source) if word else ""
            found.append({"start": start, "end": end, "source": source, "confidence": confidence})
    return _with_neighbours(found)


def _with_neighbours(words: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join each word that has no source, as an article often has none, to the nearest with one."""
    linked = [n for n, word in enumerate(words) if word["source"]]
    joined = []
    for number, word in enumerate(words):
        other = words[min(linked, key=lambda n: (abs(n - number), -n), default=number)]
        span = min(word["start"], other["start"]), max(word["end"], other["end"])
        joined.append(word | {"source": other["source"], "span": span})
    return joined


def without_tags(text: str, marks: Mapping[str, str]) -> str:
    """Show a lone tag as the mark that it stands for, and hide the tags that enclose words."""
    if not marks:
        return text
    shown = TAG.sub(lambda tag: marks.get(tag[0], "") if tag[0].endswith("/>") else "", text)
    return " ".join(shown.split())


def with_tags(text: str, template: str, marks: Mapping[str, str], in_order: bool) -> str:
    """Put the tags of `template` into a shown text, each beside the words most like its own.

    A mark that the text shows becomes its tag where it stands, unless all are to be `in_order`.
    """
    if not marks:
        return text
    parts = TAG.split(template)
    for number, tag in list(enumerate(parts))[1::2]:
        if tag.endswith("/>") and marks.get(tag) and marks[tag] in text:
            text = text.replace(marks[tag], "" if in_order else tag, 1)
            parts[number] = tag if in_order else ""
    old = _tokens("".join(parts[::2]))
    tokens = regex.findall(rf"\s*(?:{ANY_TAG}|{SPELLED_WORD}|\X)", text.strip(), regex.V1)
    places, ends = _places(_bare(old), _bare(tokens)), list(accumulate(map(len, old)))
    offsets = accumulate(map(len, parts[::2]))
    for number, offset in reversed(list(zip(range(1, len(parts), 2), offsets, strict=False))):
        tag, place = parts[number], places[sum(end <= offset for end in ends)]
        is_a_word = tag.endswith("/>") and parts[number + 1].startswith(" ")
        while is_a_word and 0 < place < len(tokens) and not tokens[place].startswith(" "):
            place -= 1
        following = tokens[place] if place < len(tokens) else " " * is_a_word
        space = "" if tag.startswith("</") else " " * following.startswith(" ")
        tokens[place : place + 1] = [space + tag + " " * is_a_word + following[len(space) :]]
    return "".join(tokens).strip()


# Translating sentence by sentence, with a speaker's corrections.


class Correction(NamedTuple):
    """A speaker's wording of one sentence, in place of the model's."""

    text: str
    base: str  # the model's wording from which the speaker started


def _joined(sentences: Sequence[str]) -> str:
    """Join sentences with spaces, but with none after ideographs."""
    return "".join(own + ("" if has_ideographs(own[-2:]) else " ") for own in sentences).strip()


def _spaced_unless_among(marks: Collection[str], tag: re.Match[str]) -> str:
    return tag[0] if tag[0] in marks else defused(TAG, tag[0])


def _is_open(sentence: str) -> bool:
    tags = TAG.findall(sentence)
    return any(not tag.endswith("/>") and f"</{tag.strip('</')}" not in tags for tag in tags)


class Editor:
    """A translator of a document's lines that applies corrections, and notes what to show."""

    def __init__(
        self,
        doubts: Callable[[list[str]], Iterable[Doubted]],
        steps: Preprocessing | None,
        corrections: Mapping[str, Correction],
    ) -> None:
        """Take the model's `doubts`, the source language's `steps`, and the corrections.

        The key of a correction is its source sentence, as that is shown.
        """
        self._doubts, self._steps, self._corrections = doubts, steps, corrections
        self.sentences: list[dict[str, Any]] = []

    def _sentences(self, line: str) -> list[str]:
        """Cut a line into sentences, but keep those together that one pair of tags spans."""
        if not (steps := self._steps):
            return [" ".join(line.split())] if line.strip() else []
        sentences: list[str] = []
        for tokens in filter(None, steps.sentences(line)):
            text = steps.tokenizer.text_of(tokens)
            if sentences and isinstance(line, Tagged) and _is_open(sentences[-1]):
                text = _joined([sentences.pop(), text])
            sentences.append(text)
        return sentences

    def translate(self, lines: list[str]) -> list[str]:
        """Translate a document's lines, and leave what to show of them in `sentences`."""
        sources = list(map(self._sentences, lines))
        found = iter(self._doubts(list(chain(*sources))))
        rows = zip(lines, sources, strict=True)
        return [self._line(line, own, list(islice(found, len(own)))) for line, own in rows]

    def _line(self, line: str, sources: list[str], doubted: list[Doubted]) -> str:
        marks = line.marks if isinstance(line, Tagged) else {}
        keys = [without_tags(source, marks) for source in sources]
        made = [own.translation for own in doubted]
        shown = [
            self._corrections[key].text if key in self._corrections else without_tags(text, marks)
            for key, text in zip(keys, made, strict=True)
        ]
        if isinstance(line, Tagged):  # what a speaker types must not be taken for a tag
            shown = [TAG.sub(partial(_spaced_unless_among, marks.values()), own) for own in shown]
        tagged = [
            with_tags(own, text, marks, False) if key in self._corrections else text
            for key, own, text in zip(keys, shown, made, strict=True)
        ]
        if isinstance(line, Tagged) and not line.fits(_joined(tagged)):
            tagged = [with_tags(*own, marks, True) for own in zip(shown, sources, strict=True)]
        for key, text, own in zip(keys, tagged, doubted, strict=True):
            self.sentences.append(self._shown(key, without_tags(text, marks), own, marks))
        return _joined(tagged)

    def _shown(
        self, source: str, text: str, doubted: Doubted, marks: Mapping[str, str]
    ) -> dict[str, Any]:
        """Describe a sentence for the page: its translation, its words and its alternatives.

        An alternative has the speaker's edits in it, so that picking it undoes none.
        """
        wordings = [without_tags(wording, marks) for wording, _ in doubted.n_best]
        base = self._corrections[source].base if source in self._corrections else ""
        base = base or wordings[0]
        others = {with_edits(base, text, wording): wording for wording in reversed(wordings)}
        return {
            "source": source,
            "translation": text,
            "base": base,
            "confidence": round(doubted.confidence, 3),
            "words": words_of(text, doubted),
            "alternatives": [
                {"text": other, "base": wording, "parts": marked_changes(text, other)}
                for other, wording in sorted(others.items(), key=lambda own: wordings.index(own[1]))
                if other != text
            ],
        }
