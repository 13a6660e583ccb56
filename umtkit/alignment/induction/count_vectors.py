"""Word vectors from the counts of a whole text, and a map between two languages' vectors.

A round translates only a sample, in which most words of a large text are too rare to judge.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.cooccurrence import cooccurrences
from umtkit.alignment.induction.ppmi import ppmi_rows, scaled
from umtkit.alignment.mapping.linear import paired, reweighted
from umtkit.alignment.retrieval.csls import normalized, unit_length
from umtkit.alignment.retrieval.search import Scores
from umtkit.data.corpus import Corpus
from umtkit.text.vocabulary import Vocabulary

DIMENSIONS = 300
WELL_KNOWN = 30  # occurrences: only such words shape the axes and the map
VECTORS_FROM = 5000  # such words. Then vectors judge better than linked contexts, and sooner
WORDS_FOR_A_DIMENSION = 25  # with fewer, the map would fit any pairs, right or wrong
CONTEXTS, NEIGHBOURS = 5000, 2000
WIDE, NEAR = 12, 3
WEIGHTS = 0.65, 0.175, 0.175  # of the wide window, the near one, and direct neighbours
STEM_WEIGHT = 0.5
SMOOTHING = 1.5


def _reduced(rows: sparse.csr_array, known: int, dimensions: int) -> np.ndarray:
    """All rows along the main axes of the first `known`, by randomised SVD."""
    frequent = rows[:known]
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], dimensions + 20), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(frequent.T @ (frequent @ axes))[0]
    projected = rows @ axes
    energies, main = np.linalg.eigh(projected[:known].T @ projected[:known])
    # Singular values count by their fourth root, or the first few axes would decide alone.
    return projected @ (main * (energies.clip(0) + 1e-6) ** -0.375)[:, -dimensions:]


def well_known(vocabularies: Sequence[Vocabulary]) -> int:
    return min(len(words.seen_at_least(WELL_KNOWN)) for words in vocabularies)


def count_vectors(
    corpus: Corpus, size: int, stems: np.ndarray, classes: np.ndarray, known: int
) -> np.ndarray:
    """For the first `size` words. Each is described by its own contexts and by its stem's."""
    words = np.arange(len(corpus.vocabulary), dtype=np.int32)

    def count(window: tuple[int, int], labels: np.ndarray, limit: int) -> sparse.csr_array:
        shape = size, min(limit, int(labels.max()) + 1)
        return cooccurrences(corpus.packed, window, shape, labels)

    counts = [
        [count((WIDE, WIDE), stems, CONTEXTS)],
        [count((NEAR, NEAR), words, CONTEXTS)],
        [count(side, by, NEIGHBOURS) for by in (words, classes) for side in ((1, 0), (0, 1))],
    ]
    members = sparse.csr_array((np.ones(size, np.float32), (stems[:size], words[:size])))
    by_stem = ([members @ part for part in parts] for parts in counts)
    own, shared = (ppmi_rows(zip(c, WEIGHTS, strict=True), SMOOTHING) for c in (counts, by_stem))
    rows = scaled(own + STEM_WEIGHT * shared[stems[:size]], 1)
    return normalized(_reduced(rows, known, min(DIMENSIONS, known // WORDS_FOR_A_DIMENSION)))


def mapped_cosines(vectors: Sequence[np.ndarray], pairs: np.ndarray) -> Scores:
    """In the space where the words of `pairs` [n, 2] are closest."""
    mapping = reweighted(*paired(vectors[0], vectors[1], pairs))
    src, tgt = (unit_length(rows @ matrix) for rows, matrix in zip(vectors, mapping, strict=True))
    return lambda rows, columns: src[rows] @ tgt[columns].T
