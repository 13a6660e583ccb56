"""Word vectors from the counts of a whole text, and a map between two languages' vectors.

A round translates only a sample, in which most words of a large text are too rare to judge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.cooccurrence import cooccurrences
from umtkit.alignment.induction.ppmi import ContextSettings, ppmi_rows, scaled
from umtkit.alignment.mapping.linear import paired, reweighted
from umtkit.alignment.retrieval.csls import normalized, unit_length
from umtkit.alignment.retrieval.search import Scores
from umtkit.config import Settings, setting
from umtkit.data.corpus import Corpus
from umtkit.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class VectorSettings(Settings):
    dimensions: int = setting(300, "Dimensions after SVD, at most", low=2)
    well_known: int = setting(30, "Uses that a word needs to shape the axes and the map", low=1)
    # With fewer, the map would fit any pairs, right or wrong.
    words_per_dimension: int = setting(25, "Such words that each dimension needs", 1, 50)
    # Or the first few axes would decide alone.
    singular_power: float = setting(0.25, "Power to which singular values are raised", high=1)
    window_words: int = setting(5000, "Frequent words that serve as contexts in windows", low=10)
    wide_factor: float = setting(1.3, "Factor on induction.wide_weight")
    near_factor: float = setting(0.875, "Factor on induction.near_weight")
    neighbour_factor: float = setting(0.175 / 0.3, "Factor on induction.neighbour_weight")
    stem_factor: float = setting(2 / 3, "Factor on induction.stem_weight")


def _reduced(rows: sparse.csr_array, known: int, settings: VectorSettings) -> np.ndarray:
    """All rows along the main axes of the first `known`, by randomised SVD."""
    frequent = rows[:known]
    dimensions = min(settings.dimensions, known // settings.words_per_dimension)
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], dimensions + 20), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(frequent.T @ (frequent @ axes))[0]
    projected = rows @ axes
    energies, main = np.linalg.eigh(projected[:known].T @ projected[:known])
    power = (settings.singular_power - 1) / 2
    return projected @ (main * (energies.clip(0) + 1e-6) ** power)[:, -dimensions:]


def well_known(vocabularies: Sequence[Vocabulary], settings: VectorSettings) -> int:
    """How many words of each language are frequent enough to shape vectors."""
    return min(len(words.seen_at_least(settings.well_known)) for words in vocabularies)


def count_vectors(
    corpus: Corpus,
    stems: np.ndarray,
    classes: np.ndarray,
    known: int,
    contexts: ContextSettings,
    settings: VectorSettings,
) -> np.ndarray:
    """For the frequent words: PPMI with a word's own contexts and its stem's, reduced by SVD."""
    words = np.arange(len(corpus.vocabulary), dtype=np.int32)
    size, neighbours = min(len(words), contexts.max_words), contexts.context_words
    weights = (
        settings.wide_factor * contexts.wide_weight,
        settings.near_factor * contexts.near_weight,
        settings.neighbour_factor * contexts.neighbour_weight,
    )

    def count(window: tuple[int, int], labels: np.ndarray, limit: int) -> sparse.csr_array:
        shape = size, min(limit, int(labels.max()) + 1)
        return cooccurrences(corpus.packed, window, shape, labels)

    counts = [
        [count((contexts.wide_window,) * 2, stems, settings.window_words)],
        [count((contexts.near_window,) * 2, words, settings.window_words)],
        [count(side, by, neighbours) for by in (words, classes) for side in ((1, 0), (0, 1))],
    ]
    members = sparse.csr_array((np.ones(size, np.float32), (stems[:size], words[:size])))
    by_stem = ([members @ part for part in parts] for parts in counts)
    own, shared = (
        ppmi_rows(zip(c, weights, strict=True), contexts.smoothing) for c in (counts, by_stem)
    )
    rows = scaled(own + settings.stem_factor * contexts.stem_weight * shared[stems[:size]], 1)
    return normalized(_reduced(rows, known, settings))


def mapped_cosines(vectors: Sequence[np.ndarray], pairs: np.ndarray) -> Scores:
    """In the space where the words of `pairs` [n, 2] are closest."""
    mapping = reweighted(*paired(vectors[0], vectors[1], pairs))
    src, tgt = (unit_length(rows @ matrix) for rows, matrix in zip(vectors, mapping, strict=True))
    return lambda rows, columns: src[rows] @ tgt[columns].T
