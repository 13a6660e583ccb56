"""The best few scores of each row and column of a matrix that is made a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.threads import parallel_map, slices, thread_count

Array = Any  # of the library that searches: NumPy's, or PyTorch's on a device
Scores = Callable[[slice, slice], Array]  # of some source words against some target words

_RUN = 64  # columns that are tested together, in vector registers
_blas = ThreadpoolController()


class Matches(NamedTuple):
    """For each word, its best matches in the other language, best first: [words, k]."""

    ids: np.ndarray
    scores: np.ndarray


def no_matches(words: int, k: int) -> Matches:
    """Make room for `k` matches of each word, all with a score of minus infinity so far."""
    return Matches(np.zeros((words, k), np.int32), np.full((words, k), -np.inf, np.float32))


class Search(Protocol):
    """A way to find the best scores of a matrix that is too large to hold at once."""

    def array(self, values: np.ndarray) -> Array:
        """Put the values where this search computes."""
        ...

    def best(self, scores: Scores, shape: tuple[int, int], k: int) -> tuple[Matches, Matches]:
        """Find the best `k` scores of each row, and of each column."""
        ...


@inner_kernel
def insert(best: Matches, word: int, match: int, score: float) -> None:
    """Put a match in its place among a word's best, of which the last one drops out."""
    place = best.ids.shape[1] - 1
    while place > 0 and best.scores[word, place - 1] < score:
        best.ids[word, place] = best.ids[word, place - 1]
        best.scores[word, place] = best.scores[word, place - 1]
        place -= 1
    best.ids[word, place] = match
    best.scores[word, place] = score


@inner_kernel
def _any_above(scores: np.ndarray, floor: float, floors: np.ndarray) -> bool:
    above = 0
    for column in range(len(scores)):
        above |= (scores[column] > floor) | (scores[column] > floors[column])
    return above != 0


@kernel
def _keep_best(block: np.ndarray, top: int, left: int, rows: Matches, columns: Matches) -> None:
    width = block.shape[1]
    column_floors = columns.scores[left : left + width, -1].copy()
    for offset in range(len(block)):
        row = top + offset
        row_floor = rows.scores[row, -1]
        for start in range(0, width, _RUN):
            scores, floors = block[offset, start : start + _RUN], column_floors[start:]
            if not _any_above(scores, row_floor, floors):
                continue
            for place in range(len(scores)):
                score, column = scores[place], left + start + place
                if score > row_floor:
                    insert(rows, row, column, score)
                    row_floor = rows.scores[row, -1]
                if score > floors[place]:
                    insert(columns, column, row, score)
                    floors[place] = columns.scores[column, -1]


@dataclass(frozen=True)
class CpuSearch:
    """A `Search` in which each core takes a share of the rows.

    Of equal scores the first wins.
    """

    height: int = 256
    width: int = 2**31

    def array(self, values: np.ndarray) -> Array:
        """Give the values as they are, since this search computes in NumPy."""
        return values

    def best(self, scores: Scores, shape: tuple[int, int], k: int) -> tuple[Matches, Matches]:
        """Find the best `k` scores of each row and of each column, a block at a time."""
        by_row = no_matches(shape[0], min(k, shape[1]))
        bands = slices(shape[0], self.height)

        def scan(share: slice) -> Matches:
            by_column = no_matches(shape[1], min(k, shape[0]))
            for rows in bands[share]:
                for columns in slices(shape[1], self.width):
                    block = np.ascontiguousarray(scores(rows, columns), np.float32)
                    _keep_best(block, rows.start, columns.start, by_row, by_column)
            return by_column

        with _blas.limit(limits=1, user_api="blas"):
            shares = parallel_map(scan, slices(len(bands), -(-len(bands) // thread_count())))
        return by_row, _merged(shares, min(k, shape[0]))


def _merged(shares: list[Matches], k: int) -> Matches:
    merged = shares.pop()
    while shares:
        ids, scores = map(np.hstack, zip(shares.pop(), merged, strict=True))
        order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        merged = Matches(np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1))
    return merged
