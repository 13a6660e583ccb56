"""Inducing the lexicon anew from back-translated text.

Through its links, a word has contexts in both languages: its real neighbours, and the neighbours
of its translation. Words of the two languages can then be compared directly. A word's own
translation is no context, so an early mistake does not confirm itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.cooccurrence import count_contexts
from umtkit.alignment.hints import hint_bonus, log_frequencies, spelling_evidence
from umtkit.alignment.letters import learn_letters, scripts_differ
from umtkit.alignment.retrieval import csls_matches
from umtkit.alignment.search import Matches, Scores
from umtkit.compiled import SparseRows, kernel, sparse_rows
from umtkit.config import setting
from umtkit.data.corpus import Packed
from umtkit.text.stems import stem_ids
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

CANDIDATES = 20
BALANCING_STEPS = 30
MIN_PROB = 0.001


@dataclass(frozen=True)
class InductionSettings:
    max_words: int = setting(50_000, low=10)
    context_words: int = setting(2000, low=10)
    wide_window: int = 12
    wide_weight: float = 0.5
    near_window: int = 3
    near_weight: float = 0.2
    neighbour_weight: float = 0.3
    smoothing: float = setting(1.5, low=0.01)
    suffixes: int = 15
    stem_weight: float = setting(0.75, high=1)
    spelling: float = 0.9  # for a word seen once; it falls with frequency, to a third
    frequency: float = 0.01
    dictionary: float = 0.3  # for a pair that a dictionary has
    link_prior: float = setting(2.0, low=0.01)  # links in real pairs that a guess is worth
    temperature: float = setting(0.038, low=0.005)
    balance: float = setting(0.97, high=1)


class Translated(NamedTuple):
    """Real text, its translation, and where in that each real token went (or -1)."""

    real: Packed
    translation: Packed
    links: np.ndarray


def _association(counts: sparse.csr_array, smoothing: float) -> sparse.csr_array:
    """Smoothed, positive pointwise mutual information."""
    by_word, by_context = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.repeat(by_word, np.diff(counts.indptr)) * by_context[counts.indices]
    expected /= max(by_word.sum(), 1)
    scores = counts.copy()
    scores.data = np.maximum(0, np.log((counts.data + smoothing) / (expected + smoothing)))
    scores.eliminate_zeros()
    return scores


def _scaled(rows: sparse.csr_array, weight: float) -> sparse.csr_array:
    """Rows whose dot products are `weight` times their cosines."""
    norms = np.sqrt(rows.power(2).sum(axis=1)) + 1e-9
    rows.data *= np.repeat(weight**0.5 / norms, np.diff(rows.indptr))
    return rows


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


class Inducer:
    def __init__(
        self,
        vocabularies: Sequence[Vocabulary],
        classes: Sequence[np.ndarray],
        dictionary: sparse.csr_array,
        settings: InductionSettings,
    ) -> None:
        self._dictionary = dictionary[: settings.max_words, : settings.max_words]
        self._settings = settings
        self._shape = len(vocabularies[0]), len(vocabularies[1])
        self._classes = classes
        self._vocabularies = [vocabulary.top(settings.max_words) for vocabulary in vocabularies]
        self._stems = [stem_ids(words.words, settings.suffixes) for words in vocabularies]
        src, tgt = self._vocabularies
        self._hints = None if scripts_differ(src.words, tgt.words) else self._hints_from(tgt)

    def _hints_from(self, tgt: Vocabulary) -> Scores:
        src, settings = self._vocabularies[0], self._settings
        evidence = settings.spelling * spelling_evidence(src, tgt)
        evidence += settings.dictionary * self._dictionary.astype(np.float32)
        return hint_bonus(evidence, log_frequencies(src), log_frequencies(tgt), settings.frequency)

    def _respelled(self, text: Translated) -> Vocabulary:
        """The second vocabulary in the first one's script, as far as the linked words show."""
        src, tgt = self._vocabularies
        linked = text.links >= 0
        pairs = text.real.ids[linked].tolist(), text.translation.ids[text.links[linked]].tolist()
        words = [
            (src.words[word], tgt.words[translation])
            for word, translation in sorted(set(zip(*pairs, strict=True)))
            if word < len(src) and translation < len(tgt)
        ]
        letters = learn_letters(words)
        return Vocabulary([word.translate(letters) for word in tgt.words], tgt.counts)

    def _describe(self, side: int, text: Translated, by_stem: bool) -> sparse.csr_array:
        """A row for each word or stem of a side. The columns are the same for both sides."""
        settings = self._settings
        units = (
            self._stems if by_stem else [np.arange(size, dtype=np.int32) for size in self._shape]
        )
        words = units[side][text.real.ids]
        size = int(units[side][: settings.max_words].max()) + 1
        views = {side: (text.real, np.arange(len(words))), 1 - side: (text.translation, text.links)}

        def block(window: tuple[int, int], labels: Sequence[np.ndarray]) -> list[sparse.csr_array]:
            parts = []
            for language in (0, 1):
                (ids, starts), centres = views[language]
                shape = size, min(settings.context_words, int(labels[language].max()) + 1)
                contexts = Packed(labels[language][ids], starts)
                counts = count_contexts(words, centres, contexts, window, shape)
                parts.append(_association(counts, settings.smoothing))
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
        scaled = [_scaled(sparse.hstack(parts, "csr"), weight) for parts, weight in groups]
        return sparse.hstack(scaled, "csr", np.float32)

    def _match(self, texts: Sequence[Translated]) -> tuple[Matches, Matches]:
        jobs = [(side, texts[side], by_stem) for by_stem in (False, True) for side in (0, 1)]
        described = parallel_map(lambda job: self._describe(*job), jobs)
        src_words, tgt_words, src_stems, tgt_stems = described
        src_stem_of, tgt_stem_of = (stems[: self._settings.max_words] for stems in self._stems)
        weight = self._settings.stem_weight
        word_columns = ((1 - weight) * tgt_words).T.tocsr()
        stem_columns = (weight * tgt_stems).T.tocsr()

        def cosines(rows: slice, columns: slice) -> np.ndarray:
            block = _dense_product(src_words[rows], word_columns)
            block += _dense_product(src_stems[src_stem_of[rows]], stem_columns).take(tgt_stem_of, 1)
            return block[:, columns]

        shape = src_words.shape[0], tgt_words.shape[0]
        hints = self._hints or self._hints_from(self._respelled(texts[0]))
        return csls_matches(cosines, shape, CANDIDATES, hints)

    def induce(self, texts: Sequence[Translated]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """p(target word | source word), and the reverse."""
        forward, backward = (
            _affinities(matches, shape, self._settings.temperature)
            for matches, shape in zip(
                self._match(texts), (self._shape, self._shape[::-1]), strict=True
            )
        )
        shares = [np.zeros(size) for size in self._shape]
        for share, vocabulary in zip(shares, self._vocabularies, strict=True):
            share[: len(vocabulary)] = vocabulary.counts / vocabulary.counts.sum()
        joint = balanced(forward.maximum(backward.T), shares[0], shares[1], self._settings.balance)
        return conditional(joint), conditional(joint.T.tocsr())


def _affinities(matches: Matches, shape: tuple[int, ...], temperature: float) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(matches.ids)), matches.ids.shape[1])
    values = np.exp(matches.scores.astype(np.float64) / temperature).ravel()
    return sparse.csr_array((values, (rows, matches.ids.ravel())), shape=shape)


def balanced(
    affinities: sparse.csr_array, src_shares: np.ndarray, tgt_shares: np.ndarray, exponent: float
) -> sparse.csr_array:
    """Sinkhorn's scaling, so that words are translated about as often as they occur.

    An exponent below 1 lets the sums fall short of the shares where the evidence is against them.
    """
    columns = np.ones(len(tgt_shares))
    for _ in range(BALANCING_STEPS):
        rows = (src_shares / (affinities @ columns + 1e-300)) ** exponent
        columns = (tgt_shares / (affinities.T @ rows + 1e-300)) ** exponent
    return (sparse.diags_array(rows) @ affinities @ sparse.diags_array(columns)).tocsr()


def conditional(joint: sparse.csr_array) -> sparse.csr_array:
    """Rows scaled to sum to 1, less their least entries."""
    probs = joint.copy()
    probs.data /= np.repeat(joint.sum(axis=1), np.diff(joint.indptr))
    probs.data[probs.data < MIN_PROB] = 0
    probs.eliminate_zeros()
    return probs
