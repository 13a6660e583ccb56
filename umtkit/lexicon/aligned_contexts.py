"""Comparing the words of two languages by their contexts in back-translated text.

Through the word alignment, a word has contexts in both languages: its real neighbours, and the
neighbours of its translation. A word's own translation is no context, so an early mistake does not
confirm itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed, starts_of
from umtkit.lexicon.contexts import ContextSettings, positions_of, ppmi
from umtkit.lexicon.search import Matches
from umtkit.lexicon.shortlists import (
    WordPairs,
    best_among,
    both_ways,
    search_index,
    sparse_products,
    union,
)
from umtkit.runtime.compiled import SparseRows, inner_kernel, kernel
from umtkit.threads import parallel_map


@dataclass(frozen=True)
class ShortlistSettings(Settings):
    """The settings of the index search that proposes word pairs by their aligned contexts."""

    words: int = setting(20, "Words that are proposed for a word by its own contexts", 1, 1000)
    stems: int = setting(24, "Stems that are found for a stem", 1, 1000)
    best_stems: int = setting(8, "The likest of those, whose forms are proposed", 1, 1000)
    forms: int = setting(6, "Frequent forms of each such stem", 1, 1000)
    budget: float = setting(0.007, "Index entries read for a word seen once, per token of text")
    least_budget: int = setting(1500, "Those entries, at least", low=1)
    growth: float = setting(0.6, "Power of its count with which a word's budget grows", high=2)
    rarer: float = setting(8.0, "A word is not sought among those this many times rarer", low=1)


class Translated(NamedTuple):
    """Real text, its translation, and where in that each real token went (or -1)."""

    real: Packed
    translation: Packed
    alignment: np.ndarray

    def word_pairs(self) -> np.ndarray:
        """Give the word of each aligned token and that of its translation, as [n, 2]."""
        aligned = self.alignment >= 0
        return np.stack(
            [self.real.ids[aligned], self.translation.ids[self.alignment[aligned]]], axis=1
        )


class _View(NamedTuple):
    """The text of one language around each real token."""

    units: np.ndarray  # each token's word or stem
    classes: np.ndarray
    starts: np.ndarray  # of the sentences
    centres: np.ndarray  # each real token's place here, or -1
    offsets: np.ndarray  # the first column of each kind of context, and the end of the last


# The kinds of context, and the group that each is weighted in.
_WIDE, _NEAR, _BEFORE, _AFTER, _CLASS_BEFORE, _CLASS_AFTER = range(6)
_GROUPS = np.array([0, 1, 2, 2, 2, 2] * 2)


@inner_kernel
def _tally(column: int, tally: np.ndarray, columns: np.ndarray, size: int) -> int:
    """Count a column once more, and give the new `size`.

    The first `size` entries of `columns` list the columns that have a count.
    """
    columns[size] = column
    size += tally[column] == 0
    tally[column] += 1
    return size


@inner_kernel
def _tally_around(
    view: _View,
    token: int,
    sentence: int,
    windows: tuple[int, int],
    tally: np.ndarray,
    columns: np.ndarray,
    size: int,
) -> int:
    centre, offsets, reach = view.centres[token], view.offsets, max(windows[0], windows[1], 1)
    if centre < 0:
        return size
    for place in range(
        max(view.starts[sentence], centre - reach),
        min(view.starts[sentence + 1], centre + reach + 1),
    ):
        unit, distance = view.units[place], abs(place - centre)
        if distance and unit < offsets[_NEAR] - offsets[_WIDE]:
            if distance <= windows[0]:
                size = _tally(offsets[_WIDE] + unit, tally, columns, size)
            if distance <= windows[1]:
                size = _tally(offsets[_NEAR] + unit, tally, columns, size)
            if distance == 1:
                size = _tally(offsets[_BEFORE + (place > centre)] + unit, tally, columns, size)
        if distance == 1:
            size = _tally(
                offsets[_CLASS_BEFORE + (place > centre)] + view.classes[place],
                tally,
                columns,
                size,
            )
    return size


@kernel
def _counts(
    tokens: Packed, sentences: np.ndarray, views: tuple[_View, _View], windows: tuple[int, int]
) -> SparseRows:
    """Count each row's contexts in both languages.

    `tokens` lists the real tokens of each row, and `sentences` has each real token's.
    """
    width, most = views[1].offsets[-1], 4 * (windows[0] + windows[1] + 2)
    room = np.minimum(np.diff(tokens.starts) * most, width).sum() + 1  # touched only as it fills
    counts, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts, tally, size = np.zeros(len(tokens.starts), np.int32), np.zeros(width, np.int32), 0
    for row in range(len(starts) - 1):
        for token in tokens.ids[tokens.starts[row] : tokens.starts[row + 1]]:
            for view in views:
                size = _tally_around(view, token, sentences[token], windows, tally, columns, size)
        for entry in range(starts[row], size):
            counts[entry], tally[columns[entry]] = tally[columns[entry]], 0
        starts[row + 1] = size
    return counts[:size], columns[:size], starts


class _Level(NamedTuple):
    """Words, or stems: the PPMI rows of both languages, and how often each row's unit occurs."""

    rows: Sequence[sparse.csr_array]
    counts: Sequence[np.ndarray]

    def likest(self, side: int, k: int, settings: ShortlistSettings) -> Matches:
        own, other = self.counts[side], self.counts[1 - side]
        # Units are only roughly in order of frequency, so take the highest from each one onwards.
        highest = np.maximum.accumulate(other[::-1])[::-1] / max(1, other.sum())
        least = np.where(own > settings.rarer, own / max(1, own.sum()) / settings.rarer, 0)
        reaches = np.searchsorted(-highest, -least, "right").clip(1)
        budgets = max(settings.least_budget, settings.budget * own.sum()) * own**settings.growth
        return search_index(self.rows[side], self.rows[1 - side], k, budgets, reaches)


class AlignedContexts:
    """Evidence from the cosines of PPMI vectors over both languages, by word and by stem."""

    def __init__(
        self,
        texts: Sequence[Translated],
        stems: Sequence[np.ndarray],
        classes: Sequence[np.ndarray],
        settings: ContextSettings,
        shortlists: ShortlistSettings,
    ) -> None:
        self._texts, self._classes = texts, classes
        self._settings, self._shortlists = settings, shortlists
        self._stem_of = [own[: settings.max_words] for own in stems]
        self._words = self._level([np.arange(len(own), dtype=np.int32) for own in stems])
        self._stems = self._level(stems)

    def _level(self, units: Sequence[np.ndarray]) -> _Level:
        rows, counts = zip(*parallel_map(partial(self._rows, units), (0, 1)), strict=True)
        return _Level(rows, counts)

    def _rows(self, units: Sequence[np.ndarray], side: int) -> tuple[sparse.csr_array, np.ndarray]:
        """Give a PPMI row for each unit of a side, and how often the unit occurs.

        The columns are the same for both sides.
        """
        settings, (real, translation, alignment) = self._settings, self._texts[side]
        widths = [
            [min(settings.context_words, int(own.max()) + 1)] * 4 + [int(classes.max()) + 1] * 2
            for own, classes in zip(units, self._classes, strict=True)
        ]
        offsets = starts_of(widths[0] + widths[1])
        seen = {side: (real, np.arange(len(real.ids))), 1 - side: (translation, alignment)}
        first, second = (
            _View(
                units[n][text.ids],
                self._classes[n][text.ids],
                text.starts,
                centres.astype(np.int32),
                offsets[6 * n : 6 * n + 7],
            )
            for n, (text, centres) in sorted(seen.items())
        )
        size = int(units[side][: settings.max_words].max()) + 1
        tokens = positions_of((first, second)[side].units, size)
        sentences = np.repeat(np.arange(real.size, dtype=np.int32), real.lengths)
        counts = _counts(
            tokens, sentences, (first, second), (settings.wide_window, settings.near_window)
        )
        weights = settings.wide_weight, settings.near_weight, settings.neighbour_weight
        return ppmi(counts, offsets, _GROUPS, weights, settings.smoothing), tokens.lengths

    def shortlist(self) -> list[WordPairs]:
        """Propose the pairs whose words have like contexts, or whose stems do."""
        settings, stems = self._shortlists, self._stems
        found = both_ways(*(self._words.likest(side, settings.words, settings) for side in (0, 1)))
        pairs = union(both_ways(*(stems.likest(side, settings.stems, settings) for side in (0, 1))))
        cosines = sparse_products(stems.rows[0], stems.rows[1], pairs)
        best = best_among(pairs, cosines, tuple(map(len, stems.counts)), settings.best_stems)
        return [*found, self._forms(0, best[0]), self._forms(1, best[1]).swapped()]

    def _forms(self, side: int, stems: Matches) -> WordPairs:
        """Pair each word of a side with the frequent forms of the stems that are like its own."""
        words, others = WordPairs.of(Matches(*(part[self._stem_of[side]] for part in stems)))
        forms = positions_of(self._stem_of[1 - side], len(self._stems.counts[1 - side]))
        sizes = forms.lengths[others].clip(max=self._shortlists.forms)
        places = np.arange(sizes.sum()) + np.repeat(
            forms.starts[others] - starts_of(sizes)[:-1], sizes
        )
        return WordPairs(np.repeat(words, sizes), forms.ids[places])

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Give for each pair a weighted mean of its words' cosine and its stems' cosine."""
        weight, (src, tgt) = self._settings.stem_weight, self._stem_of
        keys, places = np.unique(
            WordPairs(src[pairs.src], tgt[pairs.tgt]).keys(), return_inverse=True
        )
        by_stem = sparse_products(self._stems.rows[0], self._stems.rows[1], WordPairs.of_keys(keys))
        by_word = sparse_products(self._words.rows[0], self._words.rows[1], pairs)
        return (1 - weight) * by_word + weight * by_stem[places]
