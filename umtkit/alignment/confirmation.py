"""Cross-validation with no gold data, by how many frequent words' translations are found again.

A failed alignment fits the very pairs that it was made from, and nothing else. So every other word
is hidden, the alignment is rebuilt from the rest, and the hidden words are translated anew. The
share that get the same translation is close to the share that are right.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from umtkit.alignment.mapping import SelfLearner
from umtkit.data.corpus import Corpus
from umtkit.lexicon.contexts import cooccurrences
from umtkit.lexicon.csls import match_vectors, normalized, pairs_both_ways, unit_length
from umtkit.lexicon.files import FREQUENT_WORDS
from umtkit.lexicon.linear import main_directions, paired, procrustes
from umtkit.threads import parallel_map

# Describing the words of two languages by how often they occur near matched pairs.

WINDOW = 8
CLIPPED = 0.3  # percent of the values, at both ends
ANCHOR_WORDS = 2000  # only the most frequent words describe others


class AnchorContexts:
    """Two texts' co-occurrence counts, which become comparable once some words are paired."""

    def __init__(
        self, corpora: Sequence[Corpus], window: int = WINDOW, max_words: int = ANCHOR_WORDS
    ) -> None:
        def count(corpus: Corpus) -> sparse.csr_array:
            size = min(len(corpus.vocabulary), max_words)
            return cooccurrences(corpus.packed, (window, window), (size, min(size, ANCHOR_WORDS)))

        self._counts = parallel_map(count, corpora)
        self.src_uses = corpora[0].vocabulary.counts

    def vectors(self, size: int, pairs: np.ndarray) -> list[np.ndarray]:
        """Give rows for the first `size` words of each language, with a column for each pair."""
        return [
            _clipped_rows(counts[:size][:, columns].toarray())
            for counts, columns in zip(self._counts, pairs.T, strict=True)
        ]


def _clipped_rows(counts: np.ndarray) -> np.ndarray:
    """Normalise rows of counts, and clip them so that a few large ones cannot decide a match."""
    matrix = normalized(np.sqrt(counts))
    sample = matrix[:: max(1, len(matrix) // 300)]
    bounds = np.percentile(sample, [CLIPPED, 100 - CLIPPED]).astype(np.float32)
    return unit_length(matrix.clip(*bounds))


# Hiding every other word, and finding its translation again.

ANCHORS = 600
FEWEST_USES = 5  # a rarer word's few contexts only repeat the accident that chose its translation
CLEAR_MATCH = 0.45  # a CSLS score that chance does not give
SHAKEN_WORDS, SHAKEN_DIMENSIONS, SHAKEN_STEPS = 1500, 50, 40


def _confirmed(best: np.ndarray, found_again: Callable[[int], np.ndarray]) -> float:
    """Give the share of the translations in `best` that are found again when they are hidden.

    `found_again` learns from the even (0) or odd (1) words, and answers for all. A translation
    counts once: a hub that many words fall on is easy to find again.
    """
    confirmed = [best[1 - seen :: 2][found_again(seen)[1 - seen :: 2]] for seen in (0, 1)]
    return len(np.union1d(*confirmed)) / len(best)


def confirmed_in_text(contexts: AnchorContexts, best: np.ndarray, pairs: np.ndarray) -> float:
    """Give the share of frequent words whose translation is found again from the texts' counts.

    `best` has each source word's translation, and `pairs` has the mutual ones.
    """
    best = best[:FREQUENT_WORDS]
    anchors = pairs[(pairs < ANCHOR_WORDS).all(axis=1)][:ANCHORS]
    is_used = contexts.src_uses[: len(best)] >= FEWEST_USES

    def found_again(seen: int) -> np.ndarray:
        known = anchors[anchors[:, 0] % 2 == seen]
        if not len(known):
            return np.zeros(len(best), bool)
        x, y = contexts.vectors(FREQUENT_WORDS, known)
        return (match_vectors(x, y, 1)[0].ids[:, 0] == best) & is_used

    return _confirmed(best, found_again)


def confirmed_in_vectors(
    x: np.ndarray, y: np.ndarray, best: np.ndarray, pairs: np.ndarray
) -> float:
    """Give the share of frequent words whose translation is found again from the word vectors.

    Half of a false optimum's pairs still give much the same rotation. So a match counts only if it
    is very clear, or if it survives self-learning's noise, in which false optima drift.
    """
    best, rng = best[:FREQUENT_WORDS], np.random.default_rng(0)
    near = pairs[(pairs < SHAKEN_WORDS).all(axis=1)]
    u, v = (main_directions(m[:SHAKEN_WORDS], SHAKEN_WORDS, SHAKEN_DIMENSIONS) for m in (x, y))

    def clearly(seen: int) -> np.ndarray:
        rotation = procrustes(*paired(x, y, pairs[pairs[:, 0] % 2 == seen][:10_000]))
        rivals = np.union1d(best, np.arange(len(v)))
        ids, scores = match_vectors(x[: len(best)] @ rotation, y[rivals], 1)[0]
        return (rivals[ids[:, 0]] == best) & (scores[:, 0] > CLEAR_MATCH)

    def after_shaking(seen: int) -> np.ndarray:
        rotation = procrustes(*paired(u, v, near[near[:, 0] % 2 == seen]))
        halves = u[seen::2], v[seen::2]
        start = pairs_both_ways(*match_vectors(halves[0] @ rotation, halves[1], 1))
        learner = SelfLearner(*halves, start)
        for keep in [0.1] * SHAKEN_STEPS + [1.0] * 2:
            learner.explore(SHAKEN_WORDS, keep, rng)
        ids = match_vectors(u @ procrustes(*learner.training_rows()), v, 1)[0].ids
        return ids[: len(best), 0] == best

    return _confirmed(best, lambda seen: clearly(seen) | after_shaking(seen))
