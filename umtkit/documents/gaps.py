"""Putting a segment's line ends and unusual spaces back among the words of its translation."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate

from umtkit.documents.spans import Mark

_NO_BREAK = frozenset("\xa0\u2007\u202f")
_BETWEEN_WORDS = re.compile(r"[\w>] [\w<]")
_LINE_REACH, _REACH = 2, 10  # words, by which a gap may move to stay beside the same word


def _ends(words: Sequence[str]) -> list[int]:
    return list(accumulate(len(word) + 1 for word in words))


def _likeness(old: Sequence[str], new: Sequence[str]) -> int:
    """Count what the two words around one space have in common with those around another."""
    has_same_stop = old[0][-1:] == new[0][-1:] and not old[0][-1:].isalnum()
    return (old[0] == new[0]) + (old[1] == new[1]) + has_same_stop


def placed(gaps: Mapping[int, Mark], old: Sequence[str], new: Sequence[str]) -> dict[int, Mark]:
    """Move each gap from after its word of `old` to after a word of `new`.

    It stays beside the same word or stop. Failing that, a line end or a no-break space between two
    words keeps its share of the text before it, and any other gap becomes a plain space.
    """
    if len(old) == len(new):
        return dict(gaps)
    old_ends, new_ends, found = _ends(old), _ends(new), dict[int, Mark]()
    for number, gap in gaps.items():
        around, is_line_end = old[number : number + 2], not {*gap.text}.isdisjoint("\r\n")
        share = old_ends[number] * new_ends[-1] / old_ends[-1]
        guess, reach = bisect_left(new_ends, share), _LINE_REACH if is_line_end else _REACH
        near = range(max(0, guess - reach), min(len(new) - 1, guess + reach))
        ranked = (
            (_likeness(around, new[n : n + 2]), -abs(new_ends[n] - share), n)
            for n in near
            if n not in found
        )
        likeness, _, place = max(ranked, default=(0, 0, -1))
        joins_words = gap.text in _NO_BREAK and _BETWEEN_WORDS.search(" ".join(around))
        if place >= 0 and (likeness or is_line_end or joins_words):
            found[place] = gap
    return found
