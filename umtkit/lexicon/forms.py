"""What two words' forms say about their being translations: classes, endings and beginnings.

A rare word has few contexts, but its ending tells its part of speech and its inflection. Which
features go together is the pointwise mutual information over the pairs of the last lexicon.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.lexicon.shortlists import WordPairs
from umtkit.runtime.compiled import kernel


@dataclass(frozen=True)
class FormSettings(Settings):
    """The settings that say which endings and beginnings are features, and how much they count."""

    weight: float = setting(0.3, "Of the mean PMI between two words' features")
    endings: tuple[int, ...] = setting((2, 3), "Last letters that make a feature", 1, 20)
    beginnings: tuple[int, ...] = setting((2,), "First letters that make one", 1, 20)
    features: int = setting(300, "The commonest of each kind, which are told apart", 1, 2000)
    prior: float = setting(3.0, "Pairs that are added to the seen and the expected", low=0.01)


def features_of(words: Sequence[str], classes: np.ndarray, settings: FormSettings) -> np.ndarray:
    """Number each word's class, endings and beginnings, as [words, kinds].

    No two kinds share a number.
    """
    kinds = [
        classes[: len(words)].tolist(),
        *([word[-size:] for word in words] for size in settings.endings),
        *([word[:size] for word in words] for size in settings.beginnings),
    ]
    columns, rest = [], settings.features
    for kind, values in enumerate(kinds):
        numbers = {value: n for n, (value, _) in enumerate(Counter(values).most_common(rest))}
        columns.append([kind * (rest + 1) + numbers.get(value, rest) for value in values])
    return np.array(columns, np.int32).T.copy()


@kernel
def _summed(table: np.ndarray, src: np.ndarray, tgt: np.ndarray, pairs: WordPairs) -> np.ndarray:
    scores = np.zeros(len(pairs.src), np.float32)
    for pair in range(len(scores)):
        for own in range(src.shape[1]):
            for other in range(tgt.shape[1]):
                scores[pair] += table[src[pairs.src[pair], own], tgt[pairs.tgt[pair], other]]
    return scores


def _members(features: np.ndarray) -> sparse.csr_array:
    starts = np.arange(0, features.size + 1, features.shape[1])
    return sparse.csr_array((np.ones(features.size), features.ravel(), starts))


class FormPrior:
    """Evidence from how often two words' features go together in the last lexicons."""

    def __init__(
        self,
        features: Sequence[np.ndarray],
        lexicons: Sequence[sparse.csr_array],
        settings: FormSettings,
    ) -> None:
        self._src, self._tgt = src, tgt = features
        pairs = (lexicons[0] * lexicons[1].T).tocsr()[: len(src), : len(tgt)].sqrt()
        seen = (_members(src).T @ pairs @ _members(tgt)).toarray()
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
        pmi = np.log((seen + settings.prior) / (expected + settings.prior))
        self._table = (settings.weight / src.shape[1] / tgt.shape[1] * pmi).astype(np.float32)

    def shortlist(self) -> list[WordPairs]:
        """Propose no pairs, since forms only rank those that other evidence proposes."""
        return []

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Give for each pair the mean PMI between its words' features, times the weight."""
        return _summed(self._table, self._src, self._tgt, pairs)
