"""Whether two systems' scores differ by more than the choice of test sentences explains."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.base import Metric

RESAMPLES = 1000
Texts = Sequence[Sequence[str]]  # that match line for line


def paired_bootstrap(metric: Metric, systems: Texts, references: Texts, seed: int) -> float:
    """The two-sided p-value, from resampled test sets (Koehn 2004; Riezler and Maxwell 2005).

    It is the share of them whose difference strays from the mean one by at least the real
    difference. A tie counts, so that equal systems get 1.
    """
    # sacreBLEU's own test calls these two methods, but it finds equal systems to differ.
    first, second = (
        np.array(metric._extract_corpus_statistics(hypotheses, references))
        for hypotheses in systems
    )

    def difference(weights: np.ndarray) -> float:
        own, other = (
            metric._compute_score_from_stats((weights @ s).tolist()) for s in (first, second)
        )
        return own.score - other.score

    rng, size = np.random.default_rng(seed), len(first)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    resampled = np.array(list(map(difference, draws)))
    strays = abs(resampled - resampled.mean()) >= abs(difference(np.ones(size, int)))
    return (int(strays.sum()) + 1) / (RESAMPLES + 1)
