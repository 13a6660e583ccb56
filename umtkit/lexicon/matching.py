"""Matching two languages' frequent words with nothing known, as words or as stems.

The words are matched by their co-occurrence profiles. The matching then gives all words vectors in
one space.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Corpus, Packed
from umtkit.lexicon.contexts import cooccurrences
from umtkit.lexicon.csls import principal_axes, unit_length
from umtkit.lexicon.priors import (
    OrthographicPrior,
    OrthographySettings,
    PriorWeights,
)
from umtkit.text.affixes import numbered
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

# Deterministic annealing.
# Two words match if their profiles do, column by column as the present matching pairs the columns.
# The matching stays soft, and hardens only as the temperature falls, so no early guess is final.
# This is entropic Gromov-Wasserstein alignment (Alvarez-Melis and Jaakkola 2018) on counts.

_BALANCING_STEPS = 3
_FIRST_TEMPERATURE = 0.5  # of the matching by the prior alone


class Matching(NamedTuple):
    """A soft matching of two languages' frequent words, and how well their profiles agree."""

    shares: np.ndarray  # [source words, target words]; rows and columns sum to about 1
    agreement: np.ndarray  # for each kind of profile, the mean cosine of matched words


def _balanced(scores: np.ndarray) -> np.ndarray:
    """Turn scores into shares whose rows and columns sum to about 1, by Sinkhorn's scaling.

    Tiny values are cut off, as a processor is slow with them.
    """
    shares = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-40))
    columns = np.ones(shares.shape[1], np.float32)
    for _ in range(_BALANCING_STEPS):
        rows = 1 / (shares @ columns)
        columns = 1 / (rows @ shares + 1e-3)
    shares *= rows[:, None]
    shares *= columns
    shares[shares < 1e-8] = 0
    return shares


def centred(rows: np.ndarray) -> np.ndarray:
    """Subtract the mean row, and scale each row to unit length."""
    return unit_length(rows - rows.mean(axis=0))


def anneal(
    profiles: Sequence[Sequence[np.ndarray]],
    prior: np.ndarray,
    temperatures: Sequence[float] | np.ndarray,
    start: Matching | None = None,
) -> Matching:
    """Match the words that `prior` has scores for, from a `start` that may have fewer.

    `profiles` has both languages' square matrices of each kind. A kind weighs as much as it agrees.
    """
    shares, agreement = start or (_balanced(prior / _FIRST_TEMPERATURE), np.zeros(len(profiles)))
    rows: list[list[np.ndarray]] = []
    for temperature in temperatures:
        if not rows or (rows[0][0].shape[1], rows[0][1].shape[1]) != shares.shape:
            rows = [
                [centred(own[:size, :known]) for own, size, known in zip(kind, *sizes, strict=True)]
                for sizes in [(prior.shape, shares.shape)]
                for kind in profiles
            ]
        cosines = [x @ shares @ y.T for x, y in rows]
        known = slice(shares.shape[0]), slice(shares.shape[1])
        agreement = np.array([np.vdot(own[known], shares) / shares.sum() for own in cosines])
        scores = sum(weight * own for weight, own in zip(agreement, cosines, strict=True))
        shares = _balanced((scores / (np.std(scores) + 1e-12) + prior) / np.float32(temperature))
    return Matching(shares, agreement)


# Profiles: how much more or less often than chance a word occurs near each frequent word.
# Unlike PPMI, a profile also says which words avoid each other. In a small text that is half of the
# evidence.

_SMOOTHING = 0.1  # of a count
_DAMPING = 1 / 3  # the power of the expected count that divides a residual
_STEPS_PER_E_FOLD = 20  # words whose totals are this close share their row of absences


def _residuals(seen: np.ndarray | float, expected: np.ndarray) -> np.ndarray:
    """Measure how far the counts that were seen are from those that chance would give.

    The difference is between square roots, whose noise does not grow with the count (Freeman and
    Tukey 1950).
    """
    expected = expected + _SMOOTHING
    return ((np.sqrt(seen + _SMOOTHING) - np.sqrt(expected)) / expected**_DAMPING).astype("f")


class Residuals:
    """The profiles of many words: a dense matrix that is stored in little memory.

    It is kept as what each row would be if it had no counts, plus the sparse rest.
    """

    def __init__(self, counts: sparse.csr_array, selves: np.ndarray) -> None:
        """Work out the residuals of `counts`.

        `selves` has each row's own column, which says nothing about its meaning.
        """
        shares = counts.sum(axis=0) / max(1, counts.sum())
        levels, self._level_of = np.unique(
            np.round(_STEPS_PER_E_FOLD * np.log(counts.sum(axis=1) + 1e-3)), return_inverse=True
        )
        totals = np.exp(levels / _STEPS_PER_E_FOLD)
        self._absent = _residuals(0, np.outer(totals, shares))
        rows, columns = (entries := counts.tocoo()).coords
        values = _residuals(entries.data, totals[self._level_of[rows]] * shares[columns])
        values[selves[rows] == columns] = 0
        values -= self._absent[self._level_of[rows], columns]
        self._present = sparse.csr_array((values, (rows, columns)), shape=counts.shape)

    def top(self, size: int) -> np.ndarray:
        """Give the first `size` rows as a dense array."""
        return self._present[:size].toarray() + self._absent[self._level_of[:size]]

    def __matmul__(self, axes: np.ndarray) -> np.ndarray:
        return self._present @ axes + (self._absent @ axes)[self._level_of]


def profiles_of(
    text: Packed,
    shape: tuple[int, int],
    rows: np.ndarray,
    columns: np.ndarray,
    windows: Sequence[int],
) -> list[Residuals]:
    """Count a text's profiles, once for each window.

    `rows` and `columns` give each word a row and a column, which it may share with others. No
    window tells left from right, or adjectives would match nouns where two orders differ.
    """
    selves = np.zeros(rows.max() + 1, np.int32)
    selves[rows[::-1]] = columns[::-1]
    return [Residuals(cooccurrences(text, (w, w), shape, columns, rows), selves) for w in windows]


# Views of two texts, as words or as stems. A matching of either view can describe all the words.

MOST_MATCHED = 3000  # time grows with the cube of this


@dataclass(frozen=True)
class MatchingSettings(Settings):
    """The settings of the annealing that matches frequent words, and of the vectors it gives."""

    wide_window: int = setting(12, "Words to each side in the wide window", low=1)
    near_window: int = setting(5, "Words to each side in the near window", low=1)
    spelling: float = setting(6.0, "Bonus for the same spelling, in standard deviations")
    frequency: float = setting(0.3, "Cost of each e-fold between two words' frequencies")
    known: float = setting(10.0, "Bonus for a pair that is known")
    # One start can fail where another works.
    start_words: tuple[int, ...] = setting(
        (300, 500, 300), "Words that each start matches first", 2, MOST_MATCHED
    )
    start_kinds: tuple[int, ...] = setting(
        (1, 1, 2), "Windows that each start uses: the wide one, or both", 1, 2
    )
    start_steps: int = setting(30, "Steps of a start's cooling", low=1)
    hot: float = setting(1.0, "Temperature of the first step", low=0.01)
    warm: float = setting(0.5, "Temperature of a start's last step", low=0.01)
    cold: float = setting(0.4, "Temperature of the last step of all", low=0.01)
    trial_words: int = setting(600, "Words on which the starts are compared", 2, MOST_MATCHED)
    trial_steps: int = setting(8, "Steps at that size", low=1)
    words: int = setting(1000, "Words to which the best start grows", 2, MOST_MATCHED)
    steps: int = setting(6, "Steps at that size", low=1)
    dimensions: int = setting(200, "Of each window, in the vectors of all words", low=1)
    stem_weight: float = setting(0.6, "Share of a word's vector that is its stem's", high=1)

    @property
    def windows(self) -> tuple[int, int]:
        """The sizes of the wide and the near window, each of which gives a kind of profile."""
        return self.wide_window, self.near_window


class Units(NamedTuple):
    """A text's words, or their stems, most frequent first."""

    vocabulary: Vocabulary
    of_word: np.ndarray

    @classmethod
    def of(cls, words: Vocabulary, names: Sequence[str]) -> "Units":
        """Group words into units and rank those by frequency, given each word's unit in `names`."""
        numbers, distinct = numbered(names), list(dict.fromkeys(names))
        counts = np.bincount(numbers, words.counts).astype(np.int64)
        ranked = np.argsort(-counts, kind="stable")
        vocabulary = Vocabulary([distinct[unit] for unit in ranked], counts[ranked])
        return cls(vocabulary, np.argsort(ranked).astype(np.int32)[numbers])

    def members(self) -> sparse.csr_array:
        """Give a matrix [units, words] with a 1 where a word belongs to a unit."""
        words = np.arange(len(self.of_word))
        return sparse.csr_array((np.ones(len(words), np.float32), (self.of_word, words)))


class View:
    """Two texts as words or as stems, with the profiles and the prior needed to match them."""

    def __init__(
        self,
        texts: Sequence[Packed],
        units: Sequence[Units],
        known: sparse.csr_array | None,
        settings: MatchingSettings,
        orthography: OrthographySettings,
    ) -> None:
        """Work out the profiles and the prior of the frequent units.

        `known` says, from 0 to 1, how sure each pair of words is beforehand.
        """
        self.units, self._settings = units, settings
        size = max(settings.words, settings.trial_words, *settings.start_words)
        frequent = [own.vocabulary.top(size) for own in units]

        def profiles(side: int) -> list[np.ndarray]:
            labels, shape = units[side].of_word, (len(frequent[side]),) * 2
            kinds = profiles_of(texts[side], shape, labels, labels, settings.windows)
            return [kind.top(size) for kind in kinds]

        self._profiles = list(zip(*parallel_map(profiles, (0, 1)), strict=True))
        if known is not None:
            known = (units[0].members() @ known @ units[1].members().T).minimum(1).tocsr()
        weights = PriorWeights(settings.spelling, settings.frequency, settings.known)
        self._prior = OrthographicPrior(frequent, known, weights, orthography).block(size)

    def _anneal(
        self, size: int, kinds: int, cooling: tuple[float, float, int], start: Matching | None
    ) -> Matching:
        size = max(size, *start.shares.shape) if start else size
        prior = self._prior[:size, :size].astype(np.float32)
        return anneal(self._profiles[:kinds], prior, np.geomspace(*cooling), start)

    def start(self, size: int, kinds: int) -> Matching:
        """Match `size` units by `kinds` windows, then grow to where starts are compared."""
        s = self._settings
        first = self._anneal(size, kinds, (s.hot, s.warm, s.start_steps), None)
        return self._anneal(s.trial_words, len(s.windows), (s.warm, s.cold, s.trial_steps), first)

    def grown(self, start: Matching) -> Matching:
        """Extend a start to the full number of words, at the coldest temperature."""
        s = self._settings
        return self._anneal(s.words, len(s.windows), (s.cold, s.cold, s.steps), start)


def shared_vectors(
    corpora: Sequence[Corpus],
    anchors: Sequence[Units],
    matching: Matching,
    stems: Sequence[Units],
    size: int,
    settings: MatchingSettings,
) -> list[np.ndarray]:
    """Give the first `size` words of both languages vectors in one space.

    A vector joins the word's profiles and its stem's. Their columns are the `anchors` that
    `matching` pairs up.
    """

    def described(rows: Sequence[Units], sizes: Sequence[int]) -> list[np.ndarray]:
        def profiles(side: int) -> list[Residuals]:
            text, shape = corpora[side].packed, (sizes[side], matching.shares.shape[side])
            return profiles_of(
                text, shape, rows[side].of_word, anchors[side].of_word, settings.windows
            )

        both = parallel_map(profiles, (0, 1))
        tops = [[kind.top(settings.words) for kind in own] for own in both]
        kinds = []
        for kind, agreement in enumerate(matching.agreement):
            means = [top[kind].mean(axis=0) for top in tops]
            x, y = centred(tops[0][kind]), centred(tops[1][kind])
            # The directions in which matched columns vary together most.
            axes = principal_axes([x, y @ matching.shares.T], settings.dimensions)
            both_axes = axes, matching.shares.T @ axes
            kinds.append(
                [
                    max(agreement, 1e-3) ** 0.5 * unit_length(own[kind] @ along - mean @ along)
                    for own, along, mean in zip(both, both_axes, means, strict=True)
                ]
            )
        return [unit_length(np.hstack(side)) for side in zip(*kinds, strict=True)]

    sizes = [min(size, len(corpus.vocabulary)) for corpus in corpora]
    words = [Units(c.vocabulary, np.arange(len(c.vocabulary), dtype=np.int32)) for c in corpora]
    stem_of = [own.of_word[:size] for own in stems]
    by_word = described(words, sizes)
    by_stem = described(stems, [int(own.max()) + 1 for own in stem_of])
    weights = (1 - settings.stem_weight) ** 0.5, settings.stem_weight**0.5
    return [
        np.hstack([weights[0] * own, weights[1] * shared[places]])
        for own, shared, places in zip(by_word, by_stem, stem_of, strict=True)
    ]
