"""Matching two languages' frequent words with nothing known, by deterministic annealing.

Two words match if their profiles do, column by column as the present matching pairs the columns.
The matching stays soft, and hardens only as the temperature falls, so no early guess is final.
This is entropic Gromov-Wasserstein alignment (Alvarez-Melis and Jaakkola 2018) on counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from umtkit.alignment.retrieval.csls import unit_length

_BALANCING_STEPS = 3
_FIRST_TEMPERATURE = 0.5  # of the matching by the prior alone


class Matching(NamedTuple):
    shares: np.ndarray  # [source words, target words]; rows and columns sum to about 1
    agreement: np.ndarray  # for each kind of profile, the mean cosine of matched words


def _balanced(scores: np.ndarray) -> np.ndarray:
    """Sinkhorn's scaling. Tiny values are cut off, as a processor is slow with them."""
    shares = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-40))
    columns = np.ones(shares.shape[1], np.float32)
    for _ in range(_BALANCING_STEPS):
        rows = 1 / (shares @ columns)
        columns = 1 / (rows @ shares + 1e-3)
    shares *= rows[:, None]
    shares *= columns
    shares[shares < 1e-8] = 0
    return shares


def centred(rows: np.ndarray) -> np.ndarray:
    return unit_length(rows - rows.mean(axis=0))


def anneal(
    profiles: Sequence[Sequence[np.ndarray]],
    prior: np.ndarray,
    temperatures: Sequence[float] | np.ndarray,
    start: Matching | None = None,
) -> Matching:
    """Match the words that `prior` has scores for, from a `start` that may have fewer.

    `profiles` has both languages' square matrices of each kind. A kind weighs as much as it agrees.
    """
    shares, agreement = start or (_balanced(prior / _FIRST_TEMPERATURE), np.zeros(len(profiles)))
    rows: list[list[np.ndarray]] = []
    for temperature in temperatures:
        if not rows or (rows[0][0].shape[1], rows[0][1].shape[1]) != shares.shape:
            rows = [
                [centred(own[:size, :known]) for own, size, known in zip(kind, *sizes, strict=True)]
                for sizes in [(prior.shape, shares.shape)]
                for kind in profiles
            ]
        cosines = [x @ shares @ y.T for x, y in rows]
        known = slice(shares.shape[0]), slice(shares.shape[1])
        agreement = np.array([np.vdot(own[known], shares) / shares.sum() for own in cosines])
        scores = sum(weight * own for weight, own in zip(agreement, cosines, strict=True))
        shares = _balanced((scores / (np.std(scores) + 1e-12) + prior) / np.float32(temperature))
    return Matching(shares, agreement)
