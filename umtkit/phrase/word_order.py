"""Reordering: which classes of words change places, and what it costs to jump over a word.

Swaps are estimated from the two texts and a lexicon. If class a stands before class b in a share p
of their meetings in one text, and their translations do so in a share q < p in the other, then at
least (p - q) / p of such pairs swap.

Distortion costs are estimated from a word alignment.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Corpus, Packed
from umtkit.lexicon.contexts import cooccurrences
from umtkit.phrase.weights import Weights

_LEAST_FREEDOM = 0.25  # chance alone gives two texts in one language about as many swaps


@dataclass(frozen=True)
class OrderSettings(Settings):
    """How swaps of word classes are estimated, and how they set the distortion weight and limit."""

    windows: tuple[int, ...] = setting((2, 5, 12), "Distances up to which words meet", 1, 100)
    prior: float = setting(5.0, "Meetings, in either order, that are added to those seen", 0.1)
    neutral: float = setting(0.25, "Share of swaps at which a swap neither gains nor costs", high=1)
    max_tokens: int = setting(1_000_000, "Tokens of each text that are counted", low=1000)
    usual: float = setting(0.065, "Share of swaps that two languages usually have", 0.001, 1)
    distortion: float = setting(0.27, "Weight of the distortion costs at that share")
    exponent: float = setting(1.3, "That weight falls with this power of the share", high=10)
    limits: tuple[int, ...] = setting((5, 14), "Least and greatest distortion limit", high=20)


class WordOrder(NamedTuple):
    """The gain of swapping two source words, by their classes and their distance.

    The last class, and the last distance, stand for all that are beyond them.
    """

    classes: np.ndarray  # of each source word; the last is for an unknown one
    swaps: np.ndarray  # [distance, class, later class]: the gain of changing their places

    @classmethod
    def none(cls, words: int) -> "WordOrder":
        """Make a model for this many words in which no swap gains or costs anything."""
        return cls(np.zeros(words + 1, np.int32), np.zeros((1, 1, 1), np.float32))


class Swaps(NamedTuple):
    """The estimated share of their meetings in which two classes of words change places."""

    shares: np.ndarray  # [window, class, later class]; the last class is for unknown words
    mean: float  # over the pairs of words that meet in the widest window


def _meetings(text: Packed, labels: np.ndarray, size: int, window: int) -> np.ndarray:
    return cooccurrences(text, (0, window), (size, size), labels, labels).toarray()


def find_swaps(
    src: Corpus, tgt: Corpus, classes: np.ndarray, back: sparse.csr_array, settings: OrderSettings
) -> Swaps:
    """Estimate how often each two classes of source words change places in translation.

    `classes` are the source words', and `back` is p(source word | target word).
    """
    size, words = classes.max() + 2, np.arange(len(classes))
    members = sparse.csr_array((np.ones(len(words)), (words, classes)), (len(words), size))
    translated = np.where(np.diff(back.indptr), (back @ members).argmax(axis=1), size)
    sides = [
        (corpus.at_most(settings.max_tokens), labels.astype(np.int32))
        for corpus, labels in ((src, classes), (tgt, translated))
    ]
    shares, prior = [], settings.prior
    for window in sorted(settings.windows):
        own, other = (_meetings(*side, size, window) for side in sides)
        p = (own + prior) / (own + own.T + 2 * prior)
        q = (other + 2 * prior * p) / (other + other.T + 2 * prior)
        shares.append((1 - q / p).clip(0))
    return Swaps(np.array(shares, np.float32), float((shares[-1] * own).sum() / max(1, own.sum())))


def word_order(classes: np.ndarray, shares: np.ndarray, settings: OrderSettings) -> WordOrder:
    """Turn the shares of swaps in each window into the decoder's gains at each distance."""
    widths = sorted(settings.windows)
    windows = np.searchsorted(widths[:-1], np.arange(widths[-1]), "right")
    with_unknown = np.append(classes, shares.shape[1] - 1).astype(np.int32)
    return WordOrder(with_unknown, shares[windows] - np.float32(settings.neutral))


def freed(usual: Weights, swaps: float, settings: OrderSettings) -> Weights:
    """Adapt the distortion weight and limit to two languages with this mean share of swaps.

    `usual` has the weights for the usual share.
    """
    freedom = max(swaps / settings.usual, _LEAST_FREEDOM)
    limit = np.clip(round(usual.distortion_limit * freedom), *np.sort(settings.limits)[[0, -1]])
    distortion = round(settings.distortion / freedom**settings.exponent, 3)
    return replace(usual, distortion=distortion, distortion_limit=int(limit))


# Distortion costs.


@dataclass(frozen=True)
class ReorderingSettings(Settings):
    """How a word's distortion cost follows from how often its links cross others."""

    prior: float = setting(20.0, "Links that its class is worth to a word, and all to a class", 0.1)
    slope: float = setting(0.75, "Cost added for each e-fold that a word crosses less often")
    cheapest: float = setting(0.125, "Least distortion cost of a word; the mean is about 1")
    unknown: float = setting(1.75, "Cost of an unknown word: mostly a name, which keeps its place")


def uniform_distortion_costs(words: int) -> np.ndarray:
    """Give every word a distortion cost of 1, for a system that has seen no alignment."""
    return np.ones(words + 1, np.float32)


def distortion_costs(
    text: Packed, alignment: np.ndarray, classes: np.ndarray, settings: ReorderingSettings
) -> np.ndarray:
    """Estimate the cost of jumping over each word, from how often its links cross others.

    A cost is a factor on the distortion weight. The last is for an unknown word.
    """
    words, places = text.ids[alignment >= 0], alignment[alignment >= 0]
    # Places rise from sentence to sentence, so links cross only within one.
    crossed = np.maximum.accumulate(places) > places
    crossed |= np.minimum.accumulate(places[::-1])[::-1] < places
    mean = (crossed.sum() + 1) / (len(crossed) + 2)

    def share(groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
        crossings, seen = (np.bincount(groups, tally, len(prior)) for tally in (crossed, None))
        return (crossings + settings.prior * prior) / (seen + settings.prior)

    shares = share(words, share(classes[words], np.full(classes.max() + 1, mean))[classes])
    costs = np.maximum(settings.cheapest, 1 - settings.slope * np.log(shares / mean))
    return np.append(costs, settings.unknown).astype(np.float32)
