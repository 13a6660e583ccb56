"""The orthographic prior: what spelling and frequency say about two words being translations."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from scipy import sparse

from umtkit.alignment.retrieval.search import Scores
from umtkit.config import Settings, setting
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import slices, thread_count


@dataclass(frozen=True)
class OrthographySettings(Settings):
    chance: float = setting(0.55, "Similarity of two spellings that chance gives", high=0.99)
    fading: float = setting(7.5, "Log count at which spelling would no longer count", low=0.1)
    floor: float = setting(1 / 3, "Share of its weight that it keeps for any word", high=1)


_LONGEST_COMPARED = 64


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word[:_LONGEST_COMPARED].lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def spelling_similarity(
    src_words: list[str], tgt_words: list[str], chance: float
) -> sparse.csr_array:
    """1 for the same spelling, and 0 for a likeness that chance gives, or across scripts."""
    src, tgt = (list(map(_without_accents, words)) for words in (src_words, tgt_words))
    blocks = []
    for rows in slices(len(src), 1024):
        block = cdist(
            src[rows],
            tgt,
            scorer=Indel.normalized_similarity,
            score_cutoff=chance,
            dtype=np.float32,
            workers=thread_count(),
        )
        blocks.append(sparse.csr_array(block))
    similarity = sparse.vstack(blocks, format="csr")
    similarity.data = (similarity.data - chance) / (1 - chance)
    return similarity


def spelling_evidence(
    src: Vocabulary, tgt: Vocabulary, settings: OrthographySettings
) -> sparse.csr_array:
    """Spelling similarity, which counts less for frequent words: their contexts say enough."""
    # Squared: a near match is far more often a cognate than a loose one is.
    similarity = spelling_similarity(src.words, tgt.words, settings.chance).power(2).tocoo()
    rarer = np.minimum(src.counts[similarity.row], tgt.counts[similarity.col])
    similarity.data *= np.maximum(settings.floor, 1 - np.log(rarer) / settings.fading)
    return similarity.tocsr()


def log_frequencies(vocabulary: Vocabulary) -> np.ndarray:
    return np.log(vocabulary.counts / vocabulary.counts.sum()).astype(np.float32)


def orthographic_prior(
    evidence: sparse.csr_array, src: np.ndarray, tgt: np.ndarray, frequency_weight: float
) -> Scores:
    """Weighted evidence, such as spelling, less the gap between log frequencies."""
    evidence = evidence[: len(src), : len(tgt)]

    def bonus(rows: slice, columns: slice) -> np.ndarray:
        gaps = np.abs(src[rows, None] - tgt[columns])
        gaps *= -frequency_weight
        gaps += evidence[rows, columns].toarray()
        return gaps

    return bonus
