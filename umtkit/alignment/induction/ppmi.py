"""Words as rows of positive pointwise mutual information (PPMI) with their contexts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.runtime.compiled import SparseRows, kernel


@dataclass(frozen=True)
class ContextSettings(Settings):
    """Which contexts a word's PPMI vector has. Aligned contexts and count vectors share these."""

    max_words: int = setting(50_000, "Frequent words that get translations", low=10)
    context_words: int = setting(2000, "Frequent words that serve as contexts", low=10)
    wide_window: int = setting(12, "Words to each side in the wide window")
    wide_weight: float = setting(0.5, "Weight of that window")
    near_window: int = setting(3, "Words to each side in the near window")
    near_weight: float = setting(0.2, "Weight of that window")
    neighbour_weight: float = setting(0.3, "Weight of the direct neighbours and their classes")
    smoothing: float = setting(0.8, "Count that PPMI adds to the seen and the expected", low=0.01)
    stem_weight: float = setting(0.75, "Share of a word's evidence that is its stem's", high=1)


@kernel
def _in_place(
    counts: SparseRows, kinds: np.ndarray, groups: np.ndarray, weights: np.ndarray, smoothing: float
) -> int:
    """`kinds` has each column's. Returns how many entries are left."""
    values, columns, starts = counts
    by_context, totals = np.zeros(len(kinds)), np.zeros(len(groups))
    for entry in range(starts[-1]):
        by_context[columns[entry]] += values[entry]
    for column, kind in enumerate(kinds):
        totals[kind] += by_context[column]
    shares = (by_context / np.maximum(totals, 1)[kinds]).astype(np.float32)
    by_word, squares = np.zeros(len(groups), np.float32), np.zeros(len(weights), np.float32)
    size, first, added = 0, 0, np.float32(smoothing)
    for row in range(len(starts) - 1):
        by_word[:], squares[:] = 0, 0
        for entry in range(first, starts[row + 1]):
            by_word[kinds[columns[entry]]] += values[entry]
        for entry in range(first, starts[row + 1]):
            column = columns[entry]
            ratio = (values[entry] + added) / (by_word[kinds[column]] * shares[column] + added)
            if ratio > 1:
                values[size], columns[size] = np.log(ratio), column
                squares[groups[kinds[column]]] += values[size] ** 2
                size += 1
        for group in range(len(weights)):
            squares[group] = np.sqrt(weights[group] / (squares[group] + 1e-18))
        for entry in range(starts[row], size):
            values[entry] *= squares[groups[kinds[columns[entry]]]]
        first, starts[row + 1] = starts[row + 1], size
    return size


def ppmi(
    counts: SparseRows,
    offsets: np.ndarray,
    groups: np.ndarray,
    weights: Sequence[float],
    smoothing: float,
) -> sparse.csr_array:
    """Smoothed PPMI in place of counts, scaled so that dot products are weighted sums of cosines.

    Each kind of context has the columns from its offset on, and is in one of the `groups`, each of
    which has a cosine and a weight.
    """
    kinds = np.repeat(np.arange(len(groups), dtype=np.uint8), np.diff(offsets))
    size = _in_place(counts, kinds, groups, np.array(weights), smoothing)
    values, columns, starts = counts
    rows = sparse.csr_array((len(starts) - 1, len(kinds)), dtype=np.float32)
    rows.data, rows.indices, rows.indptr = values[:size], columns[:size], starts  # with no copy
    return rows
