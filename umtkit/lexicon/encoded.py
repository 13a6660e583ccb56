"""A pretrained encoder's word vectors as evidence, trusted as far as the contexts bear them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from umtkit.config import Settings, group, setting
from umtkit.embeddings.vectors import read_vector_pair
from umtkit.errors import InputError
from umtkit.lexicon.csls import match_vectors, mutual_pairs, unit_length
from umtkit.lexicon.shortlists import (
    DenseShortlistSettings,
    Evidence,
    VectorCosines,
    WordPairs,
    best_among,
    csls_scores,
)
from umtkit.lexicon.spelling import Spellings
from umtkit.text.vocabulary import Vocabulary

_CHECKED_WORDS = 200


@dataclass(frozen=True)
class PretrainedSettings(Settings):
    """The settings that say how far a pretrained encoder's word vectors are trusted."""

    weight: float = setting(0.5, "Of the vectors' cosine, if they are fully trusted")
    discount: float = setting(0.25, "What the contexts' cosine then loses of its weight", high=1)
    judged_words: int = setting(1000, "Frequent words on which the two are compared", low=10)
    alike: float = setting(0.5, "Likeness of spelling from which a pair proves nothing", high=1)
    untrusted: float = setting(0.1, "Agreement up to which the vectors are ignored", high=0.9)
    trusted: float = setting(0.5, "Agreement from which they are fully trusted", 0.01, 1)
    sureness: float = setting(1.0, "How sure a start is of a pair, for each unit of its CSLS")
    shortlist: DenseShortlistSettings = group(DenseShortlistSettings(dimensions=256))


def read_spaces(files: Sequence[Path], words: Sequence[Vocabulary]) -> list[np.ndarray]:
    """Read a vector of unit length for each word of both languages, or zeros where it has none."""
    spaces = []
    for vectors, own, path in zip(read_vector_pair(files[0], files[1]), words, files, strict=True):
        rows = np.array([vectors.index.get(word, -1) for word in own.words])
        if np.mean(rows[:_CHECKED_WORDS] >= 0) < 0.75:
            remedy = "make them from the same tokens, and check which is --src-vectors"
            raise InputError(f"lacks many of the text's frequent words; {remedy}", path)
        spaces.append(unit_length(vectors.matrix[rows]))
        spaces[-1][rows < 0] = 0
    return spaces


class Pretrained:
    """A pretrained encoder's vectors for two vocabularies, and the pairs that they suggest."""

    def __init__(
        self, spaces: Sequence[np.ndarray], spellings: Spellings, settings: PretrainedSettings
    ) -> None:
        self.cosines = VectorCosines(spaces, settings.shortlist)
        self.spellings, self.settings = spellings, settings
        self.shape = len(spaces[0]), len(spaces[1])

    @cached_property
    def shortlist(self) -> list[WordPairs]:
        """The pairs that the vectors propose, which are searched for only once."""
        return self.cosines.shortlist()

    def likely_pairs(self, shape: tuple[int, int]) -> sparse.csr_array:
        """Say, from 0 to 1, how sure the vectors alone are of frequent words' mutual matches."""
        x, y = (rows[: self.settings.shortlist.exact_words] for rows in self.cosines.spaces)
        forward, backward = match_vectors(x, y, 1)
        src, tgt = mutual_pairs(forward, backward).T
        sureness = (self.settings.sureness * forward.scores[src, 0]).clip(0, 1)
        return sparse.csr_array((sureness, (src, tgt)), shape=shape)


class Blend:
    """Contexts and pretrained vectors, as one kind of evidence."""

    def __init__(self, contexts: Evidence, pretrained: Pretrained) -> None:
        self._contexts, self._pretrained = contexts, pretrained
        self.figures: dict[str, float] = {}  # filled in by `scores`

    def shortlist(self) -> list[WordPairs]:
        """Propose the pairs that either the contexts or the pretrained vectors do."""
        return [*self._contexts.shortlist(), *self._pretrained.shortlist]

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Mix the two cosines, weighting the vectors by how well they agree with the contexts."""
        s = self._pretrained.settings
        contexts, vectors = self._contexts.scores(pairs), self._pretrained.cosines.scores(pairs)
        agreement = self._agreement(pairs, contexts, vectors)
        trust = float(np.interp(agreement, (s.untrusted, s.trusted), (0, 1)))
        self.figures = {"encoder_agreement": agreement, "encoder_weight": s.weight * trust}
        return (1 - s.discount * trust) * contexts + s.weight * trust * vectors

    def _agreement(self, pairs: WordPairs, contexts: np.ndarray, vectors: np.ndarray) -> float:
        """Give the share of the contexts' frequent pairs that the vectors find too.

        Words that are spelled alike do not count: an encoder pairs those in any language.
        """
        shape, settings = self._pretrained.shape, self._pretrained.settings
        frequent = np.maximum(*pairs) < settings.judged_words
        pairs = WordPairs(pairs.src[frequent], pairs.tgt[frequent])
        by_contexts, by_vectors = (
            best_among(pairs, csls_scores(pairs, own[frequent], shape), shape, 1)
            for own in (contexts, vectors)
        )
        src, tgt = mutual_pairs(*by_contexts).astype(np.int32).T.copy()
        unlike = self._pretrained.spellings.similarities(WordPairs(src, tgt)) < settings.alike
        unlike &= by_contexts[0].scores[src, 0] > -np.inf
        agreed = unlike & (by_vectors[0].ids[src, 0] == tgt)
        return float(agreed.sum() / max(1, unlike.sum()))
