"""What a translation must hold of its source: numbers, names, terms, symbols, quotes, brackets."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from umtkit.data.corpus import Sentence
from umtkit.models.prefix_lm import PrefixLM
from umtkit.text.scripts import script_of
from umtkit.text.spans import Kept, Name, Spans, enclosing, is_number

_number_and_word = regex.compile(r"(\d++(?:[.,]\d++)*+)(-?)(\p{L}[\p{L}\p{M}\-]*)").fullmatch
_OTHER_SEPARATORS = str.maketrans(".,", ",.")
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4  # letters


class Required(NamedTuple):
    """One way to write a span."""

    tokens: Sentence
    pieces: tuple[int, ...]
    group: int = -1  # the number of the first way to write the same span
    after: int = -1  # that of a span that must come before it
    is_open: bool = False  # whether an ending may follow it


class Requirements:
    """Finds the spans of sentences that are translated into one language."""

    def __init__(self, network: PrefixLM, language: int, sign: Callable[[str], str]) -> None:
        self._spelling, self._sign = network.spelling, sign
        self._words = network.languages[language].vocabulary
        self._script = script_of(next(filter(str.isalpha, self._words.words), "a"))

    def of(self, source: Sentence) -> list[Required]:
        """Quotes and brackets keep their order, and so do spans that are alike."""
        found: list[Required] = []
        last: dict[str, int] = {}
        for run in self._runs(source):
            kind = "" if enclosing(self._sign(run[0])) else " ".join(run)
            after, last[kind] = last.get(kind, -1), len(found)
            for tokens, is_open in self._ways(run):
                pieces = tuple(self._spelling.ids(tokens))
                found.append(Required(tokens, pieces, last[kind], after, is_open))
        return found

    def _runs(self, source: Sentence) -> Iterator[Sentence]:
        """Give the spans in order. A name or a bare number may be inflected, so it is alone."""
        spans = Spans.of(source, self._sign)
        loose = {
            place
            for place, token in enumerate(source)
            if (self._bare_number(token) if self._sign(token) else isinstance(token, Name))
        }
        alone = (range(place, place + 1) for place in loose.union(spans.marks()))
        for run in sorted([*spans.runs(loose), *alone], key=lambda own: own.start):
            yield source[run.start : run.stop]

    def _bare_number(self, token: str) -> str:
        """Give the digits of `10-year`, or of `10th` for another script. The rest is a word."""
        found = None if isinstance(token, Kept) else _number_and_word(token)
        is_word = found and (found[2] or script_of(found[3]) != self._script)
        return found[1] if found and is_word else ""

    def _ways(self, run: Sentence) -> Iterator[tuple[Sentence, bool]]:
        """Give each way to write a span, and whether an ending may follow."""
        first = run[0]
        if self._sign(first) and (number := self._bare_number(first)):
            yield [number], True
        elif isinstance(first, Name) and not self._sign(first):
            yield run, True
            if stem := self._stem(first):
                yield [stem], True
        else:
            yield run, False
            other = [self._with_other_separators(token) for token in run]
            if other != run:
                yield other, False

    def _stem(self, name: str) -> str:
        """Give the name less an ending, if the other language's text has it only so."""
        if name in self._words.index:
            return ""
        sizes = range(len(name) - 1, max(_SHORTEST_STEM, len(name) - _LONGEST_ENDING) - 1, -1)
        return next((name[:size] for size in sizes if name[:size] in self._words.index), "")

    def _with_other_separators(self, token: str) -> str:
        """A date or a version has more than one full stop, and stays as it is."""
        is_amount = is_number(token) and token.count(".") < 2 and token[-1] != "."
        keeps = isinstance(token, Kept) or not is_amount
        return token if keeps else token.translate(_OTHER_SEPARATORS)
