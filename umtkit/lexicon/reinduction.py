"""Inducing the lexicon anew, from how alike two words' contexts, spellings and frequencies are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from umtkit.config import group, setting
from umtkit.data.corpus import Corpus
from umtkit.lexicon.aligned_contexts import (
    AlignedContexts,
    ShortlistSettings,
    Translated,
)
from umtkit.lexicon.contexts import ContextSettings, pair_counts
from umtkit.lexicon.count_vectors import (
    VectorSettings,
    count_vectors,
    mapped,
    well_known,
)
from umtkit.lexicon.csls import mutual_choices
from umtkit.lexicon.encoded import Blend, Pretrained, PretrainedSettings, read_spaces
from umtkit.lexicon.priors import (
    OrthographicPrior,
    OrthographySettings,
    PriorWeights,
)
from umtkit.lexicon.search import Matches
from umtkit.lexicon.shortlists import Evidence, VectorCosines, WordPairs, csls_among, union
from umtkit.lexicon.spelling import NO_COGNATES, Cognates, LetterSettings, learn_cognates
from umtkit.runtime.arrays import quantized
from umtkit.text.affixes import numbered, stems_of
from umtkit.text.segmenter_settings import AffixSettings
from umtkit.threads import parallel_map

Lexicons = Sequence[sparse.csr_array]  # p(target word | source word), and the reverse


@dataclass(frozen=True)
class InductionSettings(ContextSettings):
    """The settings for weighing the evidence on word pairs, and making probabilities of it."""

    stem_letters: int = setting(5, "Letters to which a stem is cut", low=1)
    spelling: float = setting(0.9, "Bonus for the same spelling, for a word seen once")
    dictionary: float = setting(0.3, "Bonus for a pair that a dictionary has")
    link_prior: float = setting(2.0, "Alignment links in real pairs that a guess is worth", 0.01)
    candidates: int = setting(20, "Best matches of a word that get a probability", 1, 1000)
    temperature: float = setting(0.038, "Of the softmax over their CSLS scores", low=0.005)
    balance: float = setting(0.97, "Sinkhorn's exponent; 1 matches frequencies exactly", high=1)
    balancing_steps: int = setting(30, "Sinkhorn's iterations", low=1)
    min_prob: float = setting(0.001, "Least probability that the lexicon keeps", high=0.05)
    by_vectors: bool = setting(False, "Compare words by count vectors, not by aligned contexts")
    affixes: AffixSettings = group(AffixSettings())
    shortlist: ShortlistSettings = group(ShortlistSettings())
    vectors: VectorSettings = group(VectorSettings())
    orthography: OrthographySettings = group(OrthographySettings())
    letters: LetterSettings = group(LetterSettings())
    pretrained: PretrainedSettings = group(PretrainedSettings())

    def stems(self, words: list[str]) -> np.ndarray:
        """Give the number of each word's stem, counted in order of first appearance."""
        return numbered(stems_of(words, self.affixes, self.stem_letters))


class Inducer:
    """The maker of each round's lexicons, which keeps what does not change between rounds."""

    def __init__(
        self,
        corpora: Sequence[Corpus],
        classes: Sequence[np.ndarray],
        dictionary: sparse.csr_array,
        settings: InductionSettings,
        vectors: Sequence[Path] = (),
    ) -> None:
        """Prepare the stems and the prior; `vectors` are files of a pretrained encoder."""
        self._all_words = [corpus.vocabulary for corpus in corpora]
        self._corpora, self._classes, self._settings = corpora, classes, settings
        self._vocabularies = [words.top(settings.max_words) for words in self._all_words]
        self._stems = [settings.stems(words.words) for words in self._all_words]
        self._known = well_known(self._vocabularies, settings.vectors)
        weights = PriorWeights(settings.spelling, 0, settings.dictionary)
        self._prior = OrthographicPrior(
            self._vocabularies, dictionary, weights, settings.orthography
        )
        self._pretrained = None
        self.figures: dict[str, float] = {}  # of the last induction
        if vectors:
            spaces = read_spaces(vectors, self._vocabularies)
            self._pretrained = Pretrained(spaces, self._prior.spellings, settings.pretrained)

    def cognates(self, lexicons: Lexicons, earlier: Cognates = NO_COGNATES) -> Cognates:
        """Learn to respell words from the pairs in `lexicons` that look alike."""
        src, tgt = map(len, self._vocabularies)
        known = lexicons[0][:src, :tgt], lexicons[1][:tgt, :src]
        return learn_cognates(
            known, self._all_words, self._prior.spellings, self._settings.letters, earlier
        )

    def improved(self, lexicons: Lexicons) -> Lexicons:
        """Induce the lexicons again by count vectors if `by_vectors` is set, or else keep them.

        Vectors need no translated text, so they can mend the first lexicons too.
        """
        return self._by_vectors(lexicons) if self._settings.by_vectors else lexicons

    def induce(
        self, texts: Sequence[Translated], earlier: Lexicons = (), cognates: Cognates = NO_COGNATES
    ) -> Lexicons:
        """Induce a lexicon each way from both texts and their word-aligned translations.

        The `earlier` lexicons keep their pairs on the shortlist.
        """
        self._prior.respell(cognates.transliterators)
        settings = self._settings
        forward, backward = (text.word_pairs() for text in texts)
        pairs = np.vstack([forward, backward[:, ::-1]])
        if self._settings.by_vectors:
            counts = pair_counts(pairs, self._all_words)
            return self._by_vectors([counts, counts.T.tocsr()], earlier)
        cosines = AlignedContexts(texts, self._stems, self._classes, settings, settings.shortlist)
        return self._lexicons(cosines, pairs, earlier)

    @cached_property
    def _vectors(self) -> list[np.ndarray]:
        def of(side: int) -> np.ndarray:
            labels = self._stems[side], self._classes[side]
            settings = self._settings
            return count_vectors(
                self._corpora[side], *labels, self._known, settings, settings.vectors
            )

        return parallel_map(of, (0, 1))

    def _by_vectors(self, evidence: Lexicons, earlier: Lexicons = ()) -> Lexicons:
        """Induce the lexicons from the cosines of count vectors.

        The vectors are mapped by the well-known words that are each other's likeliest translation.
        """
        known, settings = slice(self._known), self._settings
        pairs = mutual_choices(*(scores[known, known].argmax(axis=1) for scores in evidence))
        cosines = VectorCosines(mapped(self._vectors, pairs), settings.vectors.shortlist)
        return self._lexicons(cosines, pairs, earlier)

    def _lexicons(self, cosines: Evidence, pairs: np.ndarray, earlier: Lexicons) -> Lexicons:
        (src, tgt), settings = self._vocabularies, self._settings
        sizes = len(src), len(tgt)
        aligned = union([WordPairs(*pairs[(pairs < sizes).all(axis=1)].T)])
        kept = (
            WordPairs(*way[: sizes[n], : sizes[1 - n]].nonzero()) for n, way in enumerate(earlier)
        )
        more = [aligned, *(own.swapped() if n else own for n, own in enumerate(kept))]
        blend = self._pretrained and Blend(cosines, self._pretrained)
        there, back = csls_among(blend or cosines, self._prior, more, sizes, settings.candidates)
        self.figures = blend.figures if blend else {}
        shape = tuple(map(len, self._all_words))
        forward = _affinities(there, shape, settings.temperature)
        backward = _affinities(back, shape[::-1], settings.temperature)
        shares = [np.zeros(size) for size in shape]
        for share, vocabulary in zip(shares, self._vocabularies, strict=True):
            share[: len(vocabulary)] = vocabulary.counts / vocabulary.counts.sum()
        joint = balanced(
            forward.maximum(backward.T),
            shares[0],
            shares[1],
            settings.balance,
            settings.balancing_steps,
        )
        return [conditional(way, settings.min_prob) for way in (joint, joint.T.tocsr())]


def _affinities(matches: Matches, shape: tuple[int, ...], temperature: float) -> sparse.csr_array:
    values = np.exp(matches.scores[matches.scores > -np.inf].astype(np.float64) / temperature)
    return sparse.csr_array((values, WordPairs.of(matches)), shape=shape)


def balanced(
    affinities: sparse.csr_array,
    src_shares: np.ndarray,
    tgt_shares: np.ndarray,
    exponent: float,
    steps: int,
) -> sparse.csr_array:
    """Apply Sinkhorn's scaling, so that words are translated about as often as they occur.

    An exponent below 1 lets the sums fall short of the shares where the evidence is against them.
    """
    columns = np.ones(len(tgt_shares))
    for _ in range(steps):
        rows = (src_shares / (affinities @ columns + 1e-300)) ** exponent
        columns = (tgt_shares / (affinities.T @ rows + 1e-300)) ** exponent
    return (sparse.diags_array(rows) @ affinities @ sparse.diags_array(columns)).tocsr()


def conditional(joint: sparse.csr_array, min_prob: float) -> sparse.csr_array:
    """Scale each row to sum to 1, and drop the probabilities below `min_prob`."""
    probs = joint.copy()
    probs.data /= np.repeat(joint.sum(axis=1), np.diff(joint.indptr))
    probs.data[probs.data < min_prob] = 0
    probs.data = quantized(probs.data, bits=10)  # a row's sum must stay within 0.001 of 1
    probs.eliminate_zeros()
    return probs
