"""A word's profile: how much more or less often than chance it occurs near each frequent word.

Unlike PPMI, a profile also says which words avoid each other. In a small text that is half of
the evidence.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.cooccurrence import cooccurrences
from umtkit.data.corpus import Packed

_SMOOTHING = 0.1  # of a count
_DAMPING = 1 / 3  # the power of the expected count that divides a residual
_STEPS_PER_E_FOLD = 20  # words whose totals are this close share their row of absences


def _residuals(seen: np.ndarray | float, expected: np.ndarray) -> np.ndarray:
    """Between roots, whose noise does not grow with the count (Freeman and Tukey 1950)."""
    expected = expected + _SMOOTHING
    return ((np.sqrt(seen + _SMOOTHING) - np.sqrt(expected)) / expected**_DAMPING).astype("f")


class Residuals:
    """A dense matrix, kept as what each row would be if it had no counts, and the rest."""

    def __init__(self, counts: sparse.csr_array, selves: np.ndarray) -> None:
        """`selves` has each row's own column, which says nothing about its meaning."""
        shares = counts.sum(axis=0) / max(1, counts.sum())
        levels, self._level_of = np.unique(
            np.round(_STEPS_PER_E_FOLD * np.log(counts.sum(axis=1) + 1e-3)), return_inverse=True
        )
        totals = np.exp(levels / _STEPS_PER_E_FOLD)
        self._absent = _residuals(0, np.outer(totals, shares))
        rows, columns = (entries := counts.tocoo()).coords
        values = _residuals(entries.data, totals[self._level_of[rows]] * shares[columns])
        values[selves[rows] == columns] = 0
        values -= self._absent[self._level_of[rows], columns]
        self._present = sparse.csr_array((values, (rows, columns)), shape=counts.shape)

    def top(self, size: int) -> np.ndarray:
        return self._present[:size].toarray() + self._absent[self._level_of[:size]]

    def __matmul__(self, axes: np.ndarray) -> np.ndarray:
        return self._present @ axes + (self._absent @ axes)[self._level_of]


def profiles_of(
    text: Packed,
    shape: tuple[int, int],
    rows: np.ndarray,
    columns: np.ndarray,
    windows: Sequence[int],
) -> list[Residuals]:
    """For each window. Each word has a row and a column, which it may share with others.

    No window tells left from right, or adjectives would match nouns where two orders differ.
    """
    selves = np.zeros(rows.max() + 1, np.int32)
    selves[rows[::-1]] = columns[::-1]
    return [Residuals(cooccurrences(text, (w, w), shape, columns, rows), selves) for w in windows]
