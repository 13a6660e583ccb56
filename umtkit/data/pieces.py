"""Cutting a long line into pieces that a trainer or a translator can take."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from umtkit.data.corpus import Sentence
from umtkit.text.sentences import ends_sentence


class Scored(NamedTuple):
    """A candidate translation with its score, where higher is better."""

    tokens: Sentence
    score: float


NBest = list[Scored]  # best first


def pieces(sentence: Sentence, limit: int) -> Iterator[Sentence]:
    """Cut a long line into pieces of at most `limit` tokens, after punctuation where possible."""
    start = 0
    while len(sentence) - start > limit:
        ends = range(start + limit, start + limit // 4, -1)
        after_sentence = (
            end for end in ends if ends_sentence(sentence[end - 1], sentence[end - 2])
        )
        after_clause = (end for end in ends if sentence[end - 1] in ",;:，、；،")
        end = next(chain(after_sentence, after_clause), start + limit)
        yield sentence[start:end]
        start = end
    if start < len(sentence):
        yield sentence[start:]


def in_pieces(
    translate: Callable[[Sequence[Sentence]], list[Sentence]],
    sentences: Sequence[Sentence],
    limit: int,
) -> list[Sentence]:
    """Translate any lines with a function that needs 1 to `limit` tokens."""
    cut = [list(pieces(sentence, limit)) for sentence in sentences]
    translated = iter(translate([piece for line in cut for piece in line]))
    return [[token for _ in line for token in next(translated)] for line in cut]


def best_choices(parts: Sequence[NBest], count: int) -> list[tuple[tuple[int, ...], float]]:
    """Find the `count` best ways to take one candidate of each part.

    Each way comes as the ranks of its candidates, and the sum of their scores.
    """
    ways: list[tuple[tuple[int, ...], float]] = [((), 0.0)]
    for candidates in parts:
        longer = (
            (ranks, rank, score + own.score)
            for ranks, score in ways
            for rank, own in enumerate(candidates)
        )
        best = heapq.nlargest(count, longer, key=lambda way: way[2])
        ways = [((*ranks, rank), score) for ranks, rank, score in best]
    return ways


def joined_n_best(parts: Sequence[NBest], count: int) -> NBest:
    """Combine the n-best lists of a line's pieces into the `count` best for the whole line."""
    return [
        Scored([t for own, rank in zip(parts, ranks, strict=True) for t in own[rank].tokens], score)
        for ranks, score in best_choices(parts, count)
    ]


def n_best_in_pieces(
    n_best: Callable[[Sequence[Sentence]], list[NBest]],
    sentences: Sequence[Sentence],
    limit: int,
    count: int,
) -> list[NBest]:
    """Give up to `count` translations of each line, cutting long lines as `in_pieces` does."""
    cut = [list(pieces(sentence, limit)) for sentence in sentences]
    found = iter(n_best([piece for line in cut for piece in line]))
    return [joined_n_best([next(found) for _ in line], count) for line in cut]
