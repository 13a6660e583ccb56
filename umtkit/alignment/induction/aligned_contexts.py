"""Comparing the words of two languages by their contexts in back-translated text.

Through the word alignment, a word has contexts in both languages: its real neighbours, and the
neighbours of its translation. A word's own translation is no context, so an early mistake does not
confirm itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.cooccurrence import count_contexts
from umtkit.alignment.induction.ppmi import ContextSettings, ppmi_rows
from umtkit.alignment.retrieval.search import Scores
from umtkit.data.corpus import Packed
from umtkit.runtime.compiled import SparseRows, kernel, sparse_rows
from umtkit.threads import parallel_map


class Translated(NamedTuple):
    """Real text, its translation, and where in that each real token went (or -1)."""

    real: Packed
    translation: Packed
    alignment: np.ndarray

    def word_pairs(self) -> np.ndarray:
        """Each aligned token's word and its translation's, [n, 2]."""
        aligned = self.alignment >= 0
        return np.stack(
            [self.real.ids[aligned], self.translation.ids[self.alignment[aligned]]], axis=1
        )


@kernel
def _add_products(block: np.ndarray, rows: SparseRows, columns: SparseRows) -> None:
    values, features, starts = rows
    other_values, others, other_starts = columns
    for row, products in enumerate(block):
        for entry in range(starts[row], starts[row + 1]):
            value, feature = values[entry], features[entry]
            # Unsigned indices spare numba its check for negative ones.
            first, end = np.uint64(other_starts[feature]), np.uint64(other_starts[feature + 1])
            for other in range(first, end):
                products[np.uint32(others[other])] += value * other_values[other]


def _dense_product(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """SciPy would build a sparse result, of which nearly every cell is filled."""
    block = np.zeros((left.shape[0], right.shape[1]), np.float32)
    _add_products(block, sparse_rows(left), sparse_rows(right))
    return block


class AlignedContexts:
    def __init__(
        self, stems: Sequence[np.ndarray], classes: Sequence[np.ndarray], settings: ContextSettings
    ) -> None:
        self._stems, self._classes, self._settings = stems, classes, settings

    def _ppmi(self, side: int, text: Translated, by_stem: bool) -> sparse.csr_array:
        """A row for each word or stem of a side. The columns are the same for both sides."""
        settings, stems = self._settings, self._stems
        units = stems if by_stem else [np.arange(len(ids), dtype=np.int32) for ids in stems]
        words = units[side][text.real.ids]
        size = int(units[side][: settings.max_words].max()) + 1
        views = {
            side: (text.real, np.arange(len(words))),
            1 - side: (text.translation, text.alignment),
        }

        def block(window: tuple[int, int], labels: Sequence[np.ndarray]) -> list[sparse.csr_array]:
            parts = []
            for language in (0, 1):
                (ids, starts), centres = views[language]
                shape = size, min(settings.context_words, int(labels[language].max()) + 1)
                contexts = Packed(labels[language][ids], starts)
                parts.append(count_contexts(words, centres, contexts, window, shape))
            return parts

        neighbours = [
            part
            for window in ((1, 0), (0, 1))
            for labels in (units, self._classes)
            for part in block(window, labels)
        ]
        groups = [
            (block((settings.wide_window,) * 2, units), settings.wide_weight),
            (block((settings.near_window,) * 2, units), settings.near_weight),
            (neighbours, settings.neighbour_weight),
        ]
        return ppmi_rows(groups, settings.smoothing)

    def cosines(self, texts: Sequence[Translated]) -> Scores:
        jobs = [(side, texts[side], by_stem) for by_stem in (False, True) for side in (0, 1)]
        rows = parallel_map(lambda job: self._ppmi(*job), jobs)
        src_words, tgt_words, src_stems, tgt_stems = rows
        src_stem_of, tgt_stem_of = (stems[: self._settings.max_words] for stems in self._stems)
        weight = self._settings.stem_weight
        word_columns = ((1 - weight) * tgt_words).T.tocsr()
        stem_columns = (weight * tgt_stems).T.tocsr()

        def cosines(rows: slice, columns: slice) -> np.ndarray:
            block = _dense_product(src_words[rows], word_columns)
            block += _dense_product(src_stems[src_stem_of[rows]], stem_columns).take(tgt_stem_of, 1)
            return block[:, columns]

        return cosines
