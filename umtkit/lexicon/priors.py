"""The orthographic prior: what spelling and frequency say about two words being translations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.lexicon.shortlists import WordPairs, best_among, both_ways, union
from umtkit.lexicon.spelling import Spellings, Transliterator
from umtkit.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class OrthographySettings(Settings):
    """The settings for finding words that are spelled alike, and for how much that counts."""

    chance: float = setting(0.55, "Similarity of two spellings that chance gives", high=0.99)
    fading: float = setting(7.5, "Log count at which spelling would no longer count", low=0.1)
    floor: float = setting(1 / 3, "Share of its weight that it keeps for any word", high=1)
    respelled: float = setting(0.8, "Share of the likeness that is after respelling", high=1)
    searched: int = setting(30, "Words that are found for a word by their runs of letters", 1, 1000)
    budget: int = setting(8000, "Entries of the index that this search reads for a word", low=1)
    shortlist: int = setting(12, "The likest of those, which are proposed", 1, 1000)


class PriorWeights(NamedTuple):
    """How much like spelling, a gap in frequency and a known pair each count in the prior."""

    spelling: float
    frequency: float
    known: float


class OrthographicPrior:
    """A bonus for like spelling and for a known pair, less the gap between log frequencies."""

    def __init__(
        self,
        words: Sequence[Vocabulary],
        known: sparse.csr_array | None,
        weights: PriorWeights,
        settings: OrthographySettings,
    ) -> None:
        self._weights, self._settings = weights, settings
        self._shape = len(words[0]), len(words[1])
        self._words, self.spellings = words, Spellings([own.words for own in words])
        self._transliterators: list[Transliterator] = []
        self._respelled: list[Spellings] = []
        self._proposed: list[WordPairs] = []
        self._known = (
            sparse.csr_array(self._shape)
            if known is None
            else known[: self._shape[0], : self._shape[1]]
        )
        self._log_shares = [
            np.log(own.counts / own.counts.sum(), dtype=np.float32) for own in words
        ]
        # Spelling counts less for frequent words: their contexts say enough.
        faded = (1 - np.log(own.counts, dtype=np.float32) / settings.fading for own in words)
        self._trust = [np.maximum(settings.floor, trust) for trust in faded]

    def shortlist(self) -> list[WordPairs]:
        """Propose the pairs that look alike, are known, or that respelling has found."""
        return self._shortlist + self._proposed

    def respell(self, transliterators: Sequence[Transliterator]) -> None:
        """From now on, also compare each word as it would be spelled in the other language."""
        if list(transliterators) == self._transliterators:
            return
        self._transliterators, self._respelled, self._proposed = list(transliterators), [], []
        for src, transliterator in enumerate(transliterators):
            words, other = self._words[src].words, self._words[1 - src]
            spellings, step = transliterator.spellings(words), 1 - 2 * src
            best = [own[0][0] if own else word for word, own in zip(words, spellings, strict=True)]
            self._respelled.append(Spellings([best, other.words][::step], exact=True))
            found = [(n, other.index.get(w, -1)) for n, own in enumerate(spellings) for w, _ in own]
            pairs = np.array([pair for pair in found if pair[1] >= 0], np.int32).reshape(-1, 2)
            self._proposed.append(WordPairs(*pairs.T[::step]))

    def _likeness(self, pairs: WordPairs) -> np.ndarray:
        plain = self.spellings.similarities(pairs)
        likeness = plain.copy()
        for own in self._respelled:
            likeness += self._settings.respelled / 2 * (own.similarities(pairs) - plain)
        return likeness

    @cached_property
    def _shortlist(self) -> list[WordPairs]:
        settings = self._settings
        pairs = union(self.spellings.shortlist(settings.searched, settings.budget))
        likeness = self.spellings.similarities(pairs)
        likeness[likeness <= settings.chance] = -np.inf
        best = best_among(pairs, likeness, self._shape, settings.shortlist)
        return [union([*both_ways(*best), WordPairs(*self._known.nonzero())])]

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Give each pair's bonus for spelling and for being known, less its gap in frequency."""
        weights, chance = self._weights, self._settings.chance
        # Squared: a near match is far more often a cognate than a loose one is.
        bonus = ((self._likeness(pairs) - chance).clip(0) / (1 - chance)) ** 2
        bonus *= weights.spelling * np.maximum(self._trust[0][pairs.src], self._trust[1][pairs.tgt])
        bonus -= weights.frequency * np.abs(
            self._log_shares[0][pairs.src] - self._log_shares[1][pairs.tgt]
        )
        if self._known.nnz:
            bonus += weights.known * self._known[pairs.src, pairs.tgt]
        return bonus

    def block(self, size: int) -> np.ndarray:
        """Score all pairs of the first `size` words, as [source words, target words]."""
        shape = [min(size, words) for words in self._shape]
        return self.scores(WordPairs(*np.indices(shape, np.int32).reshape(2, -1))).reshape(shape)
