"""Estimating an n-gram model with interpolated, modified Kneser-Ney smoothing."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from umtkit.data.corpus import Packed
from umtkit.statistical.ngrams import BOS, EOS, SPECIALS, NgramModel

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
MAX_NGRAMS = 5_000_000  # 80 MB on disk


@dataclass
class _Order:
    """The n-grams of one length.

    `parents` and `suffixes` give the number of each n-gram without its last word, and without its
    first.
    """

    parents: np.ndarray
    suffixes: np.ndarray
    last_words: np.ndarray
    counts: np.ndarray
    starts_sentence: np.ndarray


def _count(text: Packed, size: int, order: int) -> list[_Order]:
    ids = np.full(len(text.ids) + 2 * text.size, EOS, np.int32)
    ids[text.starts[:-1] + 2 * np.arange(text.size)] = BOS
    shifts = np.repeat(2 * np.arange(text.size) + 1, text.lengths)
    ids[np.arange(len(text.ids)) + shifts] = text.ids + SPECIALS
    words, none = np.arange(size), np.zeros(size, np.int64)
    orders = [_Order(none, none, words, np.bincount(ids, minlength=size), words == BOS)]
    ngram_at, positions = ids.astype(np.int64), np.arange(len(ids))
    for length in range(2, order + 1):
        positions = positions[ids[positions + length - 2] != EOS]
        if not len(positions):
            break
        keys = ngram_at[positions] * size + ids[positions + length - 1]
        keys, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        suffixes = np.empty(len(keys), np.int64)
        suffixes[numbers] = ngram_at[positions + 1]
        parents = keys // size
        starts_sentence = orders[-1].starts_sentence[parents]
        orders.append(_Order(parents, suffixes, keys % size, counts, starts_sentence))
        ngram_at[positions] = numbers
    return orders


def discounts(counts: np.ndarray) -> np.ndarray:
    """Estimate what to take from counts of 0, 1, 2, and 3 or more (Chen and Goodman 1998)."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if seen[1:4].all():
        ratio = seen[1] / (seen[1] + 2 * seen[2])
        amounts = [n - (n + 1) * ratio * seen[n + 1] / seen[n] for n in (1, 2, 3)]
        if min(amounts) > 0:
            return np.array([0, *amounts])
    return np.array(FALLBACK_DISCOUNTS)  # too few kinds of count, as with word classes


def pruning_floor(counts: np.ndarray, limit: int) -> float:
    """Give a threshold that at most `limit` of the positive `counts` are above."""
    return -np.partition(-counts, limit)[limit] if limit < len(counts) else 0


def _kept(orders: list[_Order], limit: int) -> list[np.ndarray]:
    """Choose the n-grams that survive pruning: all words, and up to `limit` longer n-grams.

    The most frequent stay, and among equals the shortest. An n-gram is no more frequent than its
    parts, so they stay if it does.
    """
    worth = [ngrams.counts * len(orders) - length for length, ngrams in enumerate(orders)][1:]
    floor = pruning_floor(np.concatenate([[0], *worth]), limit)
    return [np.ones(len(orders[0].counts), bool), *(values > floor for values in worth)]


def estimate(
    text: Packed, words: list[str], order: int, max_ngrams: int = MAX_NGRAMS
) -> NgramModel:
    """Estimate a Kneser-Ney model of `text`, whose ids are positions in `words`.

    Past `max_ngrams`, the rarest give their whole probability to the back-off.
    """
    size = len(words) + SPECIALS
    orders = _count(text, size, order)
    kept = _kept(orders, max_ngrams)
    # Below the top order, an n-gram counts the different words that it follows.
    for shorter, longer in pairwise(orders):
        followed = np.bincount(longer.suffixes, minlength=len(shorter.counts))
        shorter.counts = np.where(shorter.starts_sentence, shorter.counts, followed)
    orders[0].counts[BOS] = 0  # it is never predicted

    probs, backoffs = [np.array([1 / (size - 1)])], []
    for ngrams, stays in zip(orders, kept, strict=True):
        taken = discounts(ngrams.counts)[np.minimum(ngrams.counts, 3)]
        taken = np.where(stays, taken, ngrams.counts)
        totals = np.bincount(ngrams.parents, ngrams.counts, len(probs[-1]))
        freed = np.bincount(ngrams.parents, taken, len(probs[-1]))
        backoffs.append(np.divide(freed, totals, out=np.ones(len(totals)), where=totals > 0))
        own = (ngrams.counts - taken) / totals[ngrams.parents]
        probs.append(own + backoffs[-1][ngrams.parents] * probs[-1][ngrams.suffixes])
    probs[1][BOS] = 1e-99
    backoffs = [np.ones(1), *backoffs[1:], np.ones(len(probs[-1]))]

    firsts = np.cumsum([0, *map(len, probs)])
    parents = [ngrams.parents + first for ngrams, first in zip(orders, firsts, strict=False)]
    stays = np.concatenate([[True], *kept])
    renumbered = np.cumsum(stays, dtype=np.int32) - 1
    return NgramModel(
        words,
        renumbered[np.concatenate([[0], *parents])[stays]],
        np.concatenate([[0], *(ngrams.last_words for ngrams in orders)])[stays].astype(np.int32),
        np.log(np.concatenate(probs)[stays]).astype(np.float32),
        np.log(np.concatenate(backoffs)[stays]).astype(np.float32),
    )
