"""The cosines of word vectors in one space, as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.alignment.retrieval.csls import match_vectors, principal_axes, unit_length
from umtkit.alignment.retrieval.shortlists import WordPairs, both_ways
from umtkit.config import Settings, setting
from umtkit.runtime.compiled import kernel
from umtkit.threads import parallel_map, slices

_PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True)
class DenseShortlistSettings(Settings):
    exact_words: int = setting(5000, "Frequent words that are all compared with each other", low=1)
    dimensions: int = setting(64, "Main directions along which the others are compared", low=1)
    size: int = setting(20, "Words that each of these searches proposes for a word", 10, 1000)


@kernel
def _products(x: np.ndarray, y: np.ndarray, pairs: WordPairs, part: slice) -> np.ndarray:
    products = np.empty(part.stop - part.start, np.float32)
    for pair in range(part.start, part.stop):
        first, second, total = x[pairs.src[pair]], y[pairs.tgt[pair]], np.float32(0)
        for dimension in range(len(first)):
            total += first[dimension] * second[dimension]
        products[pair - part.start] = total
    return products


@dataclass(frozen=True, eq=False)
class VectorCosines:
    spaces: Sequence[np.ndarray]  # rows of unit length, the most frequent word first
    settings: DenseShortlistSettings

    def shortlist(self) -> list[WordPairs]:
        settings = self.settings
        x, y = (rows[: settings.exact_words] for rows in self.spaces)
        found = both_ways(*match_vectors(x, y, settings.size))
        if max(map(len, self.spaces)) > settings.exact_words:
            axes = principal_axes(self.spaces, settings.dimensions)
            x, y = (unit_length(rows @ axes) for rows in self.spaces)
            found += both_ways(*match_vectors(x, y, settings.size, "nearest"))
        return found

    def scores(self, pairs: WordPairs) -> np.ndarray:
        x, y = map(np.ascontiguousarray, self.spaces)
        parts = slices(len(pairs.src), _PAIRS_AT_ONCE)
        return np.concatenate(parallel_map(lambda part: _products(x, y, pairs, part), parts))
