"""A lexicon from co-occurrence counts, after coocmap (Wang 2023).

A word is described by how often it occurs near the words that are matched so far. Better
matches give better descriptions, while the vocabulary grows from its most frequent words.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import cycle

import numpy as np
from scipy import sparse

from umtkit.alignment.folder import CANDIDATES, Alignment
from umtkit.alignment.induction.anchor_contexts import ANCHOR_WORDS, CLIPPED, WINDOW, AnchorContexts
from umtkit.alignment.retrieval.csls import (
    match_vectors,
    mutual_pairs,
    normalized,
    principal_axes,
    unit_length,
)
from umtkit.alignment.retrieval.dense import DenseShortlistSettings, VectorCosines
from umtkit.alignment.retrieval.search import Matches
from umtkit.alignment.retrieval.shortlists import csls_among
from umtkit.alignment.spelling.orthographic_prior import (
    OrthographicPrior,
    OrthographySettings,
    PriorWeights,
)
from umtkit.alignment.verdict.confirmation import confirmed_in_text
from umtkit.alignment.verdict.verdict import VerdictSettings
from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Corpus
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError
from umtkit.runtime.progress import progress

FEWEST_WORDS = 10
ADVICE = (
    "'umt train-phrase' often mends a poor lexicon; else give more text, "
    "about the same things in both languages"
)


@dataclass(frozen=True)
class CountSettings(Settings):
    """Of the first lexicon."""

    window: int = setting(WINDOW, "Words to each side that count as context", low=1)
    max_words: int = setting(50_000, "Frequent words that get translations", low=FEWEST_WORDS)
    anchors: int = setting(600, "Matched pairs that serve as a word's contexts", low=2)
    clipping: float = setting(CLIPPED, "Percent of the values clipped at both ends", high=49)
    spelling: float = setting(0.25, "Bonus for the same spelling, for a word seen once")
    frequency: float = setting(0.02, "Cost of each e-fold between two words' frequencies")
    known: float = setting(0.6, "Bonus for a pair that a dictionary or parallel text is sure of")
    dim: int = setting(100, "Dimensions of the vectors that are written", low=2)
    # One start can fail where another works, so several are tried on the most frequent words.
    start_words: tuple[int, ...] = setting(
        (300, 300, 300, 150, 200), "Words that each start matches first", 2, ANCHOR_WORDS
    )
    start_clipping: tuple[float, ...] = setting(
        (0.3, 1.0, 0.0, 0.3, 0.1), "Each start's clipping", high=49
    )
    start_iterations: int = setting(14, "Iterations of a start at each of its two sizes")
    trial_words: int = setting(300, "Words on which the starts are compared", 2, ANCHOR_WORDS)
    growth_words: tuple[int, ...] = setting(
        (600, 1200, ANCHOR_WORDS), "Sizes to which the best start grows", 2, ANCHOR_WORDS
    )
    growth_iterations: tuple[int, ...] = setting((10, 6, 2), "Iterations at each of those")
    shortlist: DenseShortlistSettings = group(DenseShortlistSettings())
    orthography: OrthographySettings = group(OrthographySettings())
    verdict: VerdictSettings = group(VerdictSettings())


class _Matcher:
    def __init__(
        self, corpora: Sequence[Corpus], settings: CountSettings, known: sparse.csr_array | None
    ) -> None:
        self.vocabularies = [corpus.vocabulary.top(settings.max_words) for corpus in corpora]
        self._settings = settings
        weights = PriorWeights(settings.spelling, settings.frequency, settings.known)
        self.prior = OrthographicPrior(self.vocabularies, known, weights, settings.orthography)
        self._bonus = self.prior.block(ANCHOR_WORDS)
        self.contexts = AnchorContexts(corpora, settings.window, settings.max_words)

    def vectors(self, size: int, pairs: np.ndarray, clipped: float) -> list[np.ndarray]:
        return self.contexts.vectors(size, pairs[: self._settings.anchors], clipped)

    def match(self, rows: Sequence[np.ndarray]) -> tuple[Matches, Matches]:
        x, y = rows
        bonus = self._bonus[: len(x), : len(y)]
        return match_vectors(x, y, 1, bonus=lambda src, tgt: bonus[src, tgt])

    def improve(self, pairs: np.ndarray, size: int, iterations: int, clipped: float) -> np.ndarray:
        for _ in range(iterations):
            previous, pairs = pairs, mutual_pairs(*self.match(self.vectors(size, pairs, clipped)))
            if np.array_equal(previous, pairs):
                break
        return pairs

    def start(self, size: int, clipped: float) -> np.ndarray:
        """Before any pair is known, only the sorted values of two rows can be compared."""
        size = min(size, *map(len, self.vocabularies))
        rows = self.vectors(size, np.repeat(np.arange(size)[:, None], 2, axis=1), clipped)
        pairs = mutual_pairs(*self.match([normalized(np.sort(x, axis=1)) for x in rows]))
        for words in (size, self._settings.trial_words):
            pairs = self.improve(pairs, words, self._settings.start_iterations, clipped)
        return pairs

    def margin(self, pairs: np.ndarray) -> float:
        """How far the frequent words' best matches stand out: their mean CSLS score."""
        x, y = self.vectors(self._settings.trial_words, pairs, self._settings.clipping)
        matches = match_vectors(x, y, 1)
        return float(np.mean([way.scores.mean() for way in matches]))


def induce_lexicon(
    src: Corpus, tgt: Corpus, settings: CountSettings, known: sparse.csr_array | None = None
) -> Alignment:
    """`known` says, from 0 to 1, how sure each pair of words is beforehand."""
    fewest = min(len(src.vocabulary), len(tgt.vocabulary))
    if fewest < FEWEST_WORDS:
        raise InputError(f"a text has only {fewest} different words; give thousands of sentences")
    matcher = _Matcher([src, tgt], settings, known)
    starts = list(zip(settings.start_words, cycle(settings.start_clipping)))
    pairs = max((matcher.start(*start) for start in progress(starts, "starts")), key=matcher.margin)
    growth = list(zip(settings.growth_words, cycle(settings.growth_iterations)))
    for size, iterations in progress(growth, "growing"):
        pairs = matcher.improve(pairs, size, iterations, settings.clipping)
    rows = matcher.vectors(settings.max_words, pairs, settings.clipping)
    axes = principal_axes(rows, settings.dim)
    shared = [unit_length(matrix @ axes) for matrix in rows]
    cosines, shape = VectorCosines(rows, settings.shortlist), tuple(map(len, rows))
    forward, backward = matches = csls_among(cosines, matcher.prior, [], shape, CANDIDATES)
    return Alignment(
        Vectors(matcher.vocabularies[0].words, shared[0]),
        Vectors(matcher.vocabularies[1].words, shared[1]),
        forward,
        backward,
        confirmed_in_text(matcher.contexts, forward.ids[:, 0], mutual_pairs(*matches)),
        ADVICE,
        report={"method": "counts", "settings": asdict(settings)},
        floors=settings.verdict,
    )
