"""Where a model's tokens stand in a raw line, and which of them make one word there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from umtkit.text.scripts import UNSPACED
from umtkit.text.segmenters import unmarked

_LETTER = rf"[[\w\p{{Mark}}]--[{UNSPACED}]]"
SPELLED_WORD = rf"{_LETTER}+(?:['’]{_LETTER}+)*"
_spelled_words = regex.compile(SPELLED_WORD, regex.V1).finditer


class Span(NamedTuple):
    start: int
    end: int
    tokens: list[int]


def _folded(text: str) -> str:
    """Letter for letter, so that places stay the same."""
    return "".join(letter.lower()[0] for letter in text)


def words_in(line: str, tokens: Sequence[str]) -> list[Span]:
    """The line's words, without punctuation. Quotes, numbers and compounds are written in
    another way than their tokens, so the two are aligned by edit distance.
    """
    parts = list(map(unmarked, tokens))
    owners = np.repeat(np.arange(len(parts)), [len(part) + 1 for part in parts])
    owner_of = np.full(len(line), -1)
    for block in Levenshtein.opcodes(_folded(" ".join(parts)), _folded(line), score_hint=64):
        if block.tag == "equal":
            owner_of[block.dest_start : block.dest_end] = owners[block.src_start : block.src_end]
    starts, ends = np.arange(len(line)), np.arange(1, len(line) + 1)
    for word in _spelled_words(line):
        starts[slice(*word.span())], ends[slice(*word.span())] = word.span()
    spans: list[Span] = []
    for place, token in enumerate(owner_of.tolist()):
        if token < 0 or line[place].isspace():
            continue
        if spans and (place < spans[-1].end or token == spans[-1].tokens[-1]):
            start, _, own = spans.pop()
            spans.append(Span(start, int(ends[place]), own if token == own[-1] else [*own, token]))
        else:
            spans.append(Span(int(starts[place]), int(ends[place]), [token]))
    return [span for span in spans if any(map(str.isalnum, line[span.start : span.end]))]
