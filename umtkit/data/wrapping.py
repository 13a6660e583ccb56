"""Telling hard-wrapped paragraphs from a sentence a line, and joining them again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from umtkit.text.scripts import UNSPACED, starts_in_lower_case

NARROWEST, WIDEST = 20, 200  # columns
FULL_SHARE = 0.1  # of the lines are cut short by the margin, in a wrapped text
RAGGED = 0.7  # of the width. In a proportional font, a line this long may be full
RAGGED_SHARE = 0.4
_BEYOND, _CLIFF = 6, 5  # a margin has that many times fewer lines in the columns beyond it

_END = r"[\p{Sentence_Terminal}…།។][\p{Pe}\p{Pf}\p{Pi}\"' ]*"
_ends_sentence = regex.compile(rf"(?r){_END}$").match
_has_inner_end = regex.compile(rf"{_END}(?:(?<= )|(?<![.?!]))\p{{L}}").search
_first_word = regex.compile(rf"[{UNSPACED}]|\S*").match
_is_unspaced = regex.compile(rf"[{UNSPACED}\p{{East_Asian_Width=F}}、。]").match
_broken_word = regex.compile(r"(?r)(\p{L}+)[\-\xad]$").match
_is_page_number = regex.compile(r"\W{0,9}\d{1,4}\W{0,9}").fullmatch
_words = regex.compile(r"\p{L}+(?:-\p{L}+)*").findall


def _with_next_word(line: str, following: str) -> int:
    word = _first_word(following.lstrip())
    return len(line) + 1 + (word.end() if word else 0)


def _across_pages(lines: Iterable[str]) -> Iterator[str]:
    """Leave out pages' numbers, and the empty lines where a page ends within a sentence."""
    before, is_apart, is_new_page = "", False, False
    for line in lines:
        is_number = bool(_is_page_number(line.strip())) and (is_apart or line[0] == "\f")
        is_new_page |= is_number or line[:1] == "\f"
        if is_number or not line.strip():
            is_apart = True
            continue
        goes_on = is_new_page or starts_in_lower_case(line.lstrip())
        if is_apart and not (goes_on and before and not _ends_sentence(before)):
            yield ""
        yield (before := line.lstrip("\f"))
        is_apart = is_new_page = False


@dataclass(frozen=True)
class Wrapping:
    width: float  # a line is full if the next word would pass this column
    words: Counter[str]  # to tell a hyphen that breaks a word from one that is part of it

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Wrapping | None":
        """`lines` have no spaces at their ends."""
        # A repeated line would look like a margin of its own.
        pairs = {line: following for line, following in pairwise(lines) if line}
        unended = [pair for pair in pairs.items() if pair[1] and not _ends_sentence(pair[0])]
        if not unended:
            return None
        lengths = np.array(list(map(len, pairs)))
        own, needed = np.array([(len(a), _with_next_word(a, b)) for a, b in unended]).T

        def evidence(width: int) -> int:
            beyond = (width < lengths) & (lengths <= width + _BEYOND)
            return int(((own <= width) & (width < needed)).sum() - _CLIFF * beyond.sum())

        width: float = max(range(NARROWEST, WIDEST), key=evidence)
        if evidence(int(width)) < max(_CLIFF, FULL_SHARE * len(pairs)):
            width = RAGGED * float(np.quantile(lengths, 0.95))
            inner, final = (sum(map(bool, map(f, pairs))) for f in (_has_inner_end, _ends_sentence))
            if inner <= final or width > WIDEST or (own > width).sum() < RAGGED_SHARE * len(pairs):
                return None
        return cls(width, Counter(word for line in lines for word in _words(line.lower())))

    def paragraphs(self, lines: Iterable[str]) -> Iterator[str]:
        """A paragraph may come in several parts, each of whole sentences."""
        parts: list[str] = []
        before = ""
        for line in _across_pages(lines):
            if before and line and self._goes_on(before, line):
                parts[-1] = self._before(parts[-1], line.lstrip())
            elif parts:
                yield "".join(parts)
                parts = []
            parts += [line.lstrip()] if line else []
            before = line
        if parts:
            yield "".join(parts)

    def _goes_on(self, line: str, following: str) -> bool:
        is_full = _with_next_word(line, following) > self.width
        if _ends_sentence(line):  # or an abbreviation, which the tokeniser knows
            return is_full and (len(line.rpartition(" ")[2]) <= 5 or not following[0].isupper())
        return is_full or bool(starts_in_lower_case(following.lstrip()))

    def _before(self, line: str, following: str) -> str:
        """The line with what joins it to the next."""
        if broken := _broken_word(line):
            first, second = broken[1].lower(), "".join(_words(following.lower())[:1])
            is_one = self.words[first + second] > self.words[f"{first}-{second}"]
            return line[:-1] if is_one else line
        return line if _is_unspaced(line[-1]) and _is_unspaced(following[0]) else f"{line} "
