"""Words of two languages, described by how often they occur near matched pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.cooccurrence import cooccurrences
from umtkit.alignment.retrieval.csls import normalized, unit_length
from umtkit.data.corpus import Corpus
from umtkit.threads import parallel_map

WINDOW = 8
CLIPPED = 0.3  # percent of the values, at both ends
ANCHOR_WORDS = 2000  # only the most frequent words describe others


class AnchorContexts:
    def __init__(
        self, corpora: Sequence[Corpus], window: int = WINDOW, max_words: int = ANCHOR_WORDS
    ) -> None:
        def count(corpus: Corpus) -> sparse.csr_array:
            size = min(len(corpus.vocabulary), max_words)
            return cooccurrences(corpus.packed, (window, window), (size, min(size, ANCHOR_WORDS)))

        self._counts = parallel_map(count, corpora)
        self.src_uses = corpora[0].vocabulary.counts

    def vectors(self, size: int, pairs: np.ndarray, clipped: float = CLIPPED) -> list[np.ndarray]:
        """Rows for the first `size` words of each language, with a column for each pair."""
        return [
            _clipped_rows(counts[:size][:, columns].toarray(), clipped)
            for counts, columns in zip(self._counts, pairs.T, strict=True)
        ]


def _clipped_rows(counts: np.ndarray, clipped: float) -> np.ndarray:
    """Clipping keeps a few large counts from deciding a match."""
    matrix = normalized(np.sqrt(counts))
    sample = matrix[:: max(1, len(matrix) // 300)]
    bounds = np.percentile(sample, [clipped, 100 - clipped]).astype(np.float32)
    return unit_length(matrix.clip(*bounds))
