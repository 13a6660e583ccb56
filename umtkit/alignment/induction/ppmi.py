"""Words as rows of positive pointwise mutual information (PPMI) with their contexts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting

Group = tuple[Sequence[sparse.csr_array], float]  # counts of [words, contexts], and their weight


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
    smoothing: float = setting(1.5, "Count that PPMI adds to the seen and the expected", low=0.01)
    stem_weight: float = setting(0.75, "Share of a word's evidence that is its stem's", high=1)


def _ppmi(counts: sparse.csr_array, smoothing: float) -> sparse.csr_array:
    """Smoothed, positive pointwise mutual information."""
    by_word, by_context = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.repeat(by_word, np.diff(counts.indptr)) * by_context[counts.indices]
    expected /= max(by_word.sum(), 1)
    scores = counts.copy()
    scores.data = np.maximum(0, np.log((counts.data + smoothing) / (expected + smoothing)))
    scores.eliminate_zeros()
    return scores


def scaled(rows: sparse.csr_array, weight: float) -> sparse.csr_array:
    """Rows whose dot products are `weight` times their cosines."""
    norms = np.sqrt(rows.power(2).sum(axis=1)) + 1e-9
    rows.data *= np.repeat(weight**0.5 / norms, np.diff(rows.indptr))
    return rows


def ppmi_rows(groups: Iterable[Group], smoothing: float) -> sparse.csr_array:
    """Rows whose dot products are the weighted sum of each group's cosines."""
    blocks = [
        scaled(sparse.hstack([_ppmi(counts, smoothing) for counts in parts], "csr"), weight)
        for parts, weight in groups
    ]
    return sparse.hstack(blocks, "csr", np.float32)
