"""Word vectors from the counts of a whole text, and a map between two languages' vectors.

A round translates only a sample, in which most words of a large text are too rare to judge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Corpus, starts_of
from umtkit.lexicon.contexts import ContextSettings, cooccurrences, ppmi
from umtkit.lexicon.csls import normalized, unit_length
from umtkit.lexicon.linear import paired, reweighted
from umtkit.lexicon.shortlists import DenseShortlistSettings
from umtkit.runtime.compiled import sparse_rows
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import slices


@dataclass(frozen=True)
class VectorSettings(Settings):
    """The settings for reducing a text's PPMI rows to dense word vectors by SVD."""

    dimensions: int = setting(300, "Dimensions after SVD, at most", low=2)
    well_known: int = setting(30, "Uses that a word needs to shape the axes and the map", low=1)
    # With fewer words, the map would fit any pairs, right or wrong.
    words_per_dimension: int = setting(25, "Such words that each dimension needs", 1, 50)
    # A low power keeps the first few axes from deciding alone.
    singular_power: float = setting(0.25, "Power to which singular values are raised", high=1)
    window_words: int = setting(5000, "Frequent words that serve as contexts in windows", low=10)
    shortlist: DenseShortlistSettings = group(DenseShortlistSettings(dimensions=128))


_GROUPS = np.array([0, 1, 2, 2, 2, 2])  # the wide window, the near one, and direct neighbours
_ROWS_AT_ONCE = 2000


class _Rows(NamedTuple):
    """Each word's row plus its stem's, summed only for a few words at a time.

    Summed all at once, they would hold a stem's row many times.
    """

    own: sparse.csr_array
    shared: sparse.csr_array
    stem_of: sparse.csr_array

    def part(self, words: slice) -> sparse.csr_array:
        """Give the summed rows of some words, scaled to unit length."""
        rows = self.own[words] + self.stem_of[words] @ self.shared
        norms = np.sqrt(rows.power(2).sum(axis=1)) + 1e-9
        rows.data /= np.repeat(norms, np.diff(rows.indptr))
        return rows


def _reduced(rows: _Rows, known: int, settings: VectorSettings) -> np.ndarray:
    """Project all rows onto the main axes of the first `known`, by randomised SVD."""
    frequent, (size, width) = rows.part(slice(known)), rows.own.shape
    dimensions = min(settings.dimensions, known // settings.words_per_dimension)
    axes = np.random.default_rng(0).standard_normal((width, dimensions + 20), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(frequent.T @ (frequent @ axes))[0]
    projected = np.vstack([rows.part(part) @ axes for part in slices(size, _ROWS_AT_ONCE)])
    energies, main = np.linalg.eigh(projected[:known].T @ projected[:known])
    power = (settings.singular_power - 1) / 2
    return projected @ (main * (energies.clip(0) + 1e-6) ** power)[:, -dimensions:]


def well_known(vocabularies: Sequence[Vocabulary], settings: VectorSettings) -> int:
    """Count the words frequent enough to shape vectors, in the language that has fewer."""
    return min(len(words.seen_at_least(settings.well_known)) for words in vocabularies)


def count_vectors(
    corpus: Corpus,
    stems: np.ndarray,
    classes: np.ndarray,
    known: int,
    contexts: ContextSettings,
    settings: VectorSettings,
) -> np.ndarray:
    """Make the frequent words' vectors: PPMI with their own and their stems' contexts, then SVD."""
    words = np.arange(len(corpus.vocabulary), dtype=np.int32)
    size, neighbours = min(len(words), contexts.max_words), contexts.context_words
    weights = contexts.wide_weight, contexts.near_weight, contexts.neighbour_weight

    def count(window: tuple[int, int], labels: np.ndarray, limit: int) -> sparse.csr_array:
        shape = size, min(limit, int(labels.max()) + 1)
        return cooccurrences(corpus.packed, window, shape, labels)

    parts = [
        count((contexts.wide_window,) * 2, stems, settings.window_words),
        count((contexts.near_window,) * 2, words, settings.window_words),
        *(count(side, by, neighbours) for by in (words, classes) for side in ((1, 0), (0, 1))),
    ]
    offsets, own = starts_of([part.shape[1] for part in parts]), sparse.hstack(parts, "csr")
    del parts
    members = sparse.csr_array((np.ones(size, np.float32), (stems[:size], words[:size])))
    own, shared = (
        ppmi(sparse_rows(counts), offsets, _GROUPS, weights, contexts.smoothing)
        for counts in (own, members @ own)
    )
    rows = _Rows(own, shared, contexts.stem_weight * members.T.tocsr())
    return normalized(_reduced(rows, known, settings))


def mapped(vectors: Sequence[np.ndarray], pairs: np.ndarray) -> list[np.ndarray]:
    """Map both languages' vectors into the space where the words of `pairs` [n, 2] are closest."""
    mapping = reweighted(*paired(vectors[0], vectors[1], pairs))
    return [unit_length(rows @ matrix) for rows, matrix in zip(vectors, mapping, strict=True)]
