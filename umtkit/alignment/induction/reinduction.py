"""Inducing the lexicon anew, from how alike two words' contexts, spellings and frequencies are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from umtkit.alignment.induction.aligned_contexts import AlignedContexts, Translated
from umtkit.alignment.induction.cooccurrence import pair_counts
from umtkit.alignment.induction.count_vectors import (
    VectorSettings,
    count_vectors,
    mapped_cosines,
    well_known,
)
from umtkit.alignment.induction.ppmi import ContextSettings
from umtkit.alignment.retrieval.csls import csls_matches, mutual_choices
from umtkit.alignment.retrieval.search import Matches, Scores
from umtkit.alignment.spelling.letters import LetterSettings, learn_letters, scripts_differ
from umtkit.alignment.spelling.orthographic_prior import (
    OrthographySettings,
    log_frequencies,
    orthographic_prior,
    spelling_evidence,
)
from umtkit.config import group, setting
from umtkit.data.corpus import Corpus
from umtkit.text.stems import learn_suffixes, stem_ids
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

Lexicons = Sequence[sparse.csr_array]  # p(target word | source word), and the reverse


@dataclass(frozen=True)
class InductionSettings(ContextSettings):
    suffixes: int = setting(15, "Endings that are stripped to give stems")
    longest_suffix: int = setting(3, "Letters of such an ending, at most", low=1)
    shortest_stem: int = setting(3, "Letters that a stem keeps", low=1)
    spelling: float = setting(0.9, "Bonus for the same spelling, for a word seen once")
    frequency: float = setting(0.01, "Cost of each e-fold between two words' frequencies")
    dictionary: float = setting(0.3, "Bonus for a pair that a dictionary has")
    link_prior: float = setting(2.0, "Alignment links in real pairs that a guess is worth", 0.01)
    candidates: int = setting(20, "Best matches of a word that get a probability", 1, 1000)
    temperature: float = setting(0.038, "Of the softmax over their CSLS scores", low=0.005)
    balance: float = setting(0.97, "Sinkhorn's exponent; 1 matches frequencies exactly", high=1)
    balancing_steps: int = setting(30, "Sinkhorn's iterations", low=1)
    min_prob: float = setting(0.001, "Least probability that the lexicon keeps", high=0.05)
    # Then vectors judge better than aligned contexts, and sooner.
    vectors_from: int = setting(5000, "Well-known words that make a text large", low=50)
    vector_temperature: float = setting(0.06, "The temperature on a large text", low=0.005)
    vector_balance: float = setting(0.8, "Sinkhorn's exponent on a large text", high=1)
    vectors: VectorSettings = group(VectorSettings())
    orthography: OrthographySettings = group(OrthographySettings())
    letters: LetterSettings = group(LetterSettings())

    def is_large(self, words: Sequence[Vocabulary]) -> bool:
        """Whether texts with these words are compared by count vectors."""
        return min(self.max_words, well_known(words, self.vectors)) >= self.vectors_from

    def stems(self, words: list[str]) -> np.ndarray:
        suffixes = learn_suffixes(words, self.suffixes, self.longest_suffix, self.shortest_stem)
        return stem_ids(words, suffixes, self.shortest_stem)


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
        self._stems = [settings.stems(words.words) for words in self._all_words]
        self._known = well_known(self._vocabularies, settings.vectors)
        self._is_large = settings.is_large(self._all_words)
        src, tgt = self._vocabularies
        self._prior = None if scripts_differ(src.words, tgt.words) else self._prior_from(tgt)

    def improved(self, lexicons: Lexicons) -> Lexicons:
        """Vectors need no translated text, so they can mend the first lexicons too."""
        return self._by_vectors(lexicons) if self._is_large else lexicons

    def induce(self, texts: Sequence[Translated]) -> Lexicons:
        settings = self._settings
        forward, backward = (text.word_pairs() for text in texts)
        if self._is_large:
            counts = pair_counts(np.vstack([forward, backward[:, ::-1]]), self._all_words)
            return self._by_vectors([counts, counts.T.tocsr()])
        cosines = AlignedContexts(self._stems, self._classes, settings).cosines(texts)
        return self._lexicons(cosines, forward, settings.temperature, settings.balance)

    @cached_property
    def _vectors(self) -> list[np.ndarray]:
        def of(side: int) -> np.ndarray:
            labels = self._stems[side], self._classes[side]
            settings = self._settings
            return count_vectors(
                self._corpora[side], *labels, self._known, settings, settings.vectors
            )

        return parallel_map(of, (0, 1))

    def _by_vectors(self, evidence: Lexicons) -> Lexicons:
        """Mapped by the well-known words that are each other's likeliest translation."""
        known, settings = slice(self._known), self._settings
        pairs = mutual_choices(*(scores[known, known].argmax(axis=1) for scores in evidence))
        cosines = mapped_cosines(self._vectors, pairs)
        return self._lexicons(cosines, pairs, settings.vector_temperature, settings.vector_balance)

    def _prior_from(self, tgt: Vocabulary) -> Scores:
        src, settings = self._vocabularies[0], self._settings
        evidence = settings.spelling * spelling_evidence(src, tgt, settings.orthography)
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
        letters = learn_letters(words, self._settings.letters)
        return Vocabulary([word.translate(letters) for word in tgt.words], tgt.counts)

    def _lexicons(
        self, cosines: Scores, pairs: np.ndarray, temperature: float, balance: float
    ) -> Lexicons:
        (src, tgt), settings = self._vocabularies, self._settings
        prior = self._prior or self._prior_from(self._respelled(pairs))
        there, back = csls_matches(cosines, (len(src), len(tgt)), settings.candidates, prior)
        shape = tuple(map(len, self._all_words))
        forward = _affinities(there, shape, temperature)
        backward = _affinities(back, shape[::-1], temperature)
        shares = [np.zeros(size) for size in shape]
        for share, vocabulary in zip(shares, self._vocabularies, strict=True):
            share[: len(vocabulary)] = vocabulary.counts / vocabulary.counts.sum()
        joint = balanced(
            forward.maximum(backward.T), shares[0], shares[1], balance, settings.balancing_steps
        )
        return [conditional(way, settings.min_prob) for way in (joint, joint.T.tocsr())]


def _affinities(matches: Matches, shape: tuple[int, ...], temperature: float) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(matches.ids)), matches.ids.shape[1])
    values = np.exp(matches.scores.astype(np.float64) / temperature).ravel()
    return sparse.csr_array((values, (rows, matches.ids.ravel())), shape=shape)


def balanced(
    affinities: sparse.csr_array,
    src_shares: np.ndarray,
    tgt_shares: np.ndarray,
    exponent: float,
    steps: int,
) -> sparse.csr_array:
    """Sinkhorn's scaling, so that words are translated about as often as they occur.

    An exponent below 1 lets the sums fall short of the shares where the evidence is against them.
    """
    columns = np.ones(len(tgt_shares))
    for _ in range(steps):
        rows = (src_shares / (affinities @ columns + 1e-300)) ** exponent
        columns = (tgt_shares / (affinities.T @ rows + 1e-300)) ** exponent
    return (sparse.diags_array(rows) @ affinities @ sparse.diags_array(columns)).tocsr()


def conditional(joint: sparse.csr_array, min_prob: float) -> sparse.csr_array:
    """Rows scaled to sum to 1, less their least entries."""
    probs = joint.copy()
    probs.data /= np.repeat(joint.sum(axis=1), np.diff(joint.indptr))
    probs.data[probs.data < min_prob] = 0
    probs.eliminate_zeros()
    return probs
