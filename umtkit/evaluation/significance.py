"""Whether two systems' BLEU differs by more than the choice of test sentences explains."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU

RESAMPLES = 1000
Texts = Sequence[Sequence[str]]  # that match line for line


def _counts(metric: BLEU, hypotheses: Sequence[str], references: Texts) -> np.ndarray:
    """For each sentence: the two lengths, and the matched and written n-grams of each order."""
    rows = zip(hypotheses, *references, strict=True)
    scores = (metric.corpus_score([line], [[r] for r in right]) for line, *right in rows)
    return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])


def _bleu(metric: BLEU, counts: np.ndarray) -> float:
    length, ref_length, *ngrams = counts.tolist()
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, ref_length, metric.smooth_method).score


def paired_bootstrap(metric: BLEU, systems: Texts, references: Texts, seed: int) -> float:
    """The two-sided p-value, from resampled test sets (Koehn 2004; Riezler and Maxwell 2005).

    It is the share of them whose difference strays from the mean one by at least the real
    difference. A tie counts, so that equal systems get 1.
    """
    first, second = (_counts(metric, hypotheses, references) for hypotheses in systems)

    def difference(weights: np.ndarray) -> float:
        return _bleu(metric, weights @ first) - _bleu(metric, weights @ second)

    rng, size = np.random.default_rng(seed), len(first)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    resampled = np.array(list(map(difference, draws)))
    strays = abs(resampled - resampled.mean()) >= abs(difference(np.ones(size, int)))
    return (int(strays.sum()) + 1) / (RESAMPLES + 1)
