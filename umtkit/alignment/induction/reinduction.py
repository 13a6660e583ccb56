"""Inducing the lexicon anew, from how alike two words' contexts, spellings and frequencies are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.aligned_contexts import AlignedContexts, ContextSettings, Translated
from umtkit.alignment.induction.cooccurrence import pair_counts
from umtkit.alignment.induction.count_vectors import (
    VECTORS_FROM,
    count_vectors,
    mapped_cosines,
    well_known,
)
from umtkit.alignment.retrieval.csls import csls_matches, mutual_choices
from umtkit.alignment.retrieval.search import Matches, Scores
from umtkit.alignment.spelling.letters import learn_letters, scripts_differ
from umtkit.alignment.spelling.orthographic_prior import (
    log_frequencies,
    orthographic_prior,
    spelling_evidence,
)
from umtkit.config import setting
from umtkit.data.corpus import Corpus
from umtkit.text.stems import stem_ids
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

CANDIDATES = 20
BALANCING_STEPS = 30
MIN_PROB = 0.001

Lexicons = Sequence[sparse.csr_array]  # p(target word | source word), and the reverse


@dataclass(frozen=True)
class InductionSettings(ContextSettings):
    suffixes: int = 15
    spelling: float = 0.9  # for a word seen once; it falls with frequency, to a third
    frequency: float = 0.01
    dictionary: float = 0.3  # for a pair that a dictionary has
    link_prior: float = setting(2.0, low=0.01)  # links in real pairs that a guess is worth
    temperature: float = setting(0.038, low=0.005)
    balance: float = setting(0.97, high=1)
    vectors_from: int = setting(VECTORS_FROM, low=50)  # well-known words
    vector_temperature: float = setting(0.06, low=0.005)
    vector_balance: float = setting(0.8, high=1)


class Inducer:
    def __init__(
        self,
        corpora: Sequence[Corpus],
        classes: Sequence[np.ndarray],
        dictionary: sparse.csr_array,
        settings: InductionSettings,
    ) -> None:
        self._corpora, self._classes, self._settings = corpora, classes, settings
        self._dictionary = dictionary[: settings.max_words, : settings.max_words]
        self._all_words = [corpus.vocabulary for corpus in corpora]
        self._vocabularies = [words.top(settings.max_words) for words in self._all_words]
        self._stems = [stem_ids(words.words, settings.suffixes) for words in self._all_words]
        self._known = well_known(self._vocabularies)
        src, tgt = self._vocabularies
        self._prior = None if scripts_differ(src.words, tgt.words) else self._prior_from(tgt)

    def improved(self, lexicons: Lexicons) -> Lexicons:
        """Vectors need no translated text, so they can mend the first lexicons too."""
        by_vectors = self._known >= self._settings.vectors_from
        return self._by_vectors(lexicons) if by_vectors else lexicons

    def induce(self, texts: Sequence[Translated]) -> Lexicons:
        settings = self._settings
        forward, backward = (text.word_pairs() for text in texts)
        if self._known >= settings.vectors_from:
            counts = pair_counts(np.vstack([forward, backward[:, ::-1]]), self._all_words)
            return self._by_vectors([counts, counts.T.tocsr()])
        cosines = AlignedContexts(self._stems, self._classes, settings).cosines(texts)
        return self._lexicons(cosines, forward, settings.temperature, settings.balance)

    @cached_property
    def _vectors(self) -> list[np.ndarray]:
        def of(side: int) -> np.ndarray:
            labels = self._stems[side], self._classes[side]
            size = len(self._vocabularies[side])
            return count_vectors(self._corpora[side], size, *labels, self._known)

        return parallel_map(of, (0, 1))

    def _by_vectors(self, evidence: Lexicons) -> Lexicons:
        """Mapped by the well-known words that are each other's likeliest translation."""
        known, settings = slice(self._known), self._settings
        pairs = mutual_choices(*(scores[known, known].argmax(axis=1) for scores in evidence))
        cosines = mapped_cosines(self._vectors, pairs)
        return self._lexicons(cosines, pairs, settings.vector_temperature, settings.vector_balance)

    def _prior_from(self, tgt: Vocabulary) -> Scores:
        src, settings = self._vocabularies[0], self._settings
        evidence = settings.spelling * spelling_evidence(src, tgt)
        evidence += settings.dictionary * self._dictionary.astype(np.float32)
        return orthographic_prior(
            evidence, log_frequencies(src), log_frequencies(tgt), settings.frequency
        )

    def _respelled(self, pairs: np.ndarray) -> Vocabulary:
        """The second vocabulary in the first one's script, as far as pairs of word ids show."""
        src, tgt = self._vocabularies
        words = [
            (src.words[word], tgt.words[translation])
            for word, translation in np.unique(pairs, axis=0).tolist()
            if word < len(src) and translation < len(tgt)
        ]
        letters = learn_letters(words)
        return Vocabulary([word.translate(letters) for word in tgt.words], tgt.counts)

    def _lexicons(
        self, cosines: Scores, pairs: np.ndarray, temperature: float, balance: float
    ) -> Lexicons:
        src, tgt = self._vocabularies
        prior = self._prior or self._prior_from(self._respelled(pairs))
        there, back = csls_matches(cosines, (len(src), len(tgt)), CANDIDATES, prior)
        shape = tuple(map(len, self._all_words))
        forward = _affinities(there, shape, temperature)
        backward = _affinities(back, shape[::-1], temperature)
        shares = [np.zeros(size) for size in shape]
        for share, vocabulary in zip(shares, self._vocabularies, strict=True):
            share[: len(vocabulary)] = vocabulary.counts / vocabulary.counts.sum()
        joint = balanced(forward.maximum(backward.T), shares[0], shares[1], balance)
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
