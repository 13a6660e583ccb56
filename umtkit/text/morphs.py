"""Cutting the rarer words of an inflected language into a stem and its affixes.

A stem carries no marker, so all its forms share their counts. An affix has a tie on the side where
it joins: `talo ‿ssa`, `ha‿ kusema`. A form that the text lacks can then be read, and written.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import plain_tokens, write_lines
from umtkit.runtime.streams import count_lines
from umtkit.text.affixes import learn_layers
from umtkit.text.compounds import CompoundSplitter
from umtkit.text.scripts import is_spelled_word, lacks_spaces
from umtkit.text.segmenter_settings import MorphSettings

HEADER = "#umtkit morphs 1"
TIE = "‿"
_MOST_AFFIXES = 3  # the most that are taken off a word that the training text lacked

Cut = tuple[str, ...]


def _cut_at(word: str, stem: str, is_prefix: bool) -> Cut:
    if is_prefix:
        return word.removesuffix(stem) + TIE, stem
    return stem, TIE + word.removeprefix(stem)


def _stem_of(cut: Cut) -> str:
    return next(part for part in cut if TIE not in part)


def _unseen_share(counts: Counter[str]) -> float:
    """Estimate how often a word of new text is unseen, by Good and Turing's method.

    The estimate is the share of the running words that are seen only once.
    """
    words = [count for word, count in counts.items() if is_spelled_word(word)]
    return words.count(1) / max(1, sum(words))


def is_more_inflected(counts: Counter[str], other: Iterable[str], settings: MorphSettings) -> bool:
    """Say whether a language has so many more forms than the `other` that affixes should be cut.

    If it has, its affixes answer to the other's small words. The words of two related languages
    match only as wholes.
    """
    own = _unseen_share(counts)
    if own < settings.unseen:
        return False
    others = count_lines(plain_tokens, other)
    return lacks_spaces(others.elements()) or own >= settings.ratio * _unseen_share(others)


def learn_cuts(counts: Counter[str], settings: MorphSettings) -> dict[str, Cut]:
    """Find the stem and affixes of each word.

    A word is cut only if several words share its stem, and its affix is a usual one.
    """
    words = [word for word, _ in counts.most_common() if is_spelled_word(word)]
    cuts: dict[str, Cut] = {word: (word,) for word in words}
    for layer in learn_layers(words, settings.affixes):
        sharing, units = Counter(layer.stems.values()), Counter[str]()
        for word, cut in cuts.items():
            units[_stem_of(cut)] += counts[word]
        found = {
            unit: _cut_at(unit, stem, layer.is_prefix)
            for unit, stem in layer.stems.items()
            if stem != unit and sharing[stem] > 1 and 0 < units[unit] < settings.common
        }
        usual = Counter(cut[not layer.is_prefix] for cut in found.values())
        least = settings.affix_share * len(layer.stems)
        found = {
            unit: cut for unit, cut in found.items() if usual[cut[not layer.is_prefix]] >= least
        }
        cuts = {
            word: tuple(new for part in cut for new in found.get(part, (part,)))
            for word, cut in cuts.items()
        }
    return cuts


class MorphSplitter:
    """A segmenter that cuts words into stems and affixes.

    Compounds are split first, and each of their parts may then lose its affixes.
    """

    def __init__(self, compounds: CompoundSplitter, cuts: dict[str, Cut]) -> None:
        self._compounds, self._cuts = compounds, cuts
        self._parts = Counter(part for cut in cuts.values() for part in cut)
        self._affixes = {part for part in self._parts if TIE in part}
        # Words are in order of frequency, so each stem has its commonest form.
        self._forms = {_stem_of(cut): word for word, cut in reversed(cuts.items()) if cut[1:]}
        self._longest = max(map(len, self._affixes), default=0)

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "MorphSplitter":
        """Rebuild a splitter from its file's lines, header included; `path` is named in errors."""
        cuts, others = {}, []
        for number, line in enumerate(lines, 1):
            kind, *parts = line.split() or [""]
            others.append("" if kind == "word" else line)
            if kind == "word" and sum(TIE not in part for part in parts) != 1:
                raise InputError("expected a stem and its affixes; learn it again", path, number)
            if kind == "word":
                cuts["".join(parts).replace(TIE, "")] = tuple(parts)
        return cls(CompoundSplitter.parse(others, path), cuts)

    def write(self, path: Path) -> None:
        """Save the compound splitter and each word's cut in one text file."""
        words = (f"word {' '.join(cut)}" for cut in self._cuts.values())
        write_lines(path, [HEADER, *self._compounds.lines(), *words])

    def _readings(self, word: str, affixes: int) -> Iterator[Cut]:
        """Give each way to read a word as a known stem with up to so many known `affixes`."""
        if word in self._parts:
            yield (word,)
        for size in range(1, min(self._longest, len(word) - 2)) if affixes else ():
            if (prefix := word[:size] + TIE) in self._affixes:
                yield from ((prefix, *rest) for rest in self._readings(word[size:], affixes - 1))
            if (ending := TIE + word[-size:]) in self._affixes:
                yield from ((*rest, ending) for rest in self._readings(word[:-size], affixes - 1))

    def _cut(self, word: str) -> Cut:
        if word in self._cuts or not is_spelled_word(word):
            return self._cuts.get(word, (word,))

        def merit(cut: Cut) -> tuple[int, int]:
            return -len(cut), self._parts[_stem_of(cut)] * len(_stem_of(cut))

        return max(self._readings(word, _MOST_AFFIXES), key=merit, default=(word,))

    def apply(self, tokens: list[str]) -> list[str]:
        """Split compounds, and then cut words into stems and affixes, even words never seen."""
        return [part for word in self._compounds.apply(tokens) for part in self._cut(word)]

    def undo(self, parts: list[str]) -> list[str]:
        """Join affixes to their stems, and then parts into compounds.

        An affix with no stem to join is left out, and a stem that is no word is completed.
        """
        words: list[str] = []
        prefixes, is_open = "", False
        for part in parts:
            if part not in self._affixes:
                is_open = part in self._forms or (
                    part not in self._cuts and bool(is_spelled_word(part))
                )
                words.append(prefixes + part if is_open else part)
                prefixes = ""
            elif part.endswith(TIE):
                prefixes += part[:-1]
            elif is_open:
                words[-1] += part[1:]
        return self._compounds.undo(
            [w if w in self._cuts else self._forms.get(w, w) for w in words]
        )
