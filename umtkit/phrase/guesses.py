"""Translations for rare and unseen words: by their letters, and through other forms of the word."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import Prefix
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.lexicon.spelling import Transliterator
from umtkit.text.scripts import is_spelled_word, script_of
from umtkit.text.vocabulary import Vocabulary

Guesses = dict[str, float]  # target words, and scores like those of the weighted phrase table
_FREQUENT_WORDS = 1000


@dataclass(frozen=True)
class GuessSettings(Settings):
    """Which words get guessed translations, and how the guesses are scored."""

    rare: int = setting(5, "Uses below which a word is also offered respelled")
    spelling: float = setting(1.3, "Score of a sure spelling, if all words are cognates", low=-100)
    kinship: float = setting(1.0, "Weight of the log of the share of words that are cognates")
    doubt: float = setting(0.5, "Weight of the log of a guess's probability")
    form: float = setting(-1.4, "Score of the translation of another form of a word", low=-100)
    shared: float = setting(0.6, "Share of a word's letters that the other form has", high=1)
    shortest_stem: int = setting(4, "Letters that they share, at least", low=1)
    translations: int = setting(3, "Of the other form, which are offered", low=1)


@lru_cache(4)
def _sorted_words(vocabulary: Vocabulary, size: int, step: int) -> list[str]:
    return sorted(word[::step] for word in vocabulary.words[:size] if is_spelled_word(word))


@dataclass(frozen=True, eq=False)
class Guesser:
    """A source of scored translations for words that a phrase table knows badly or not at all."""

    src: Vocabulary
    tgt: Vocabulary
    lexicon: sparse.csr_array
    transliterator: Transliterator | None
    cognate_share: float
    settings: GuessSettings

    @property
    def first_rare(self) -> int:
        """The id from which words get guesses; those before it are left to the phrase table."""
        frequent = self.src.seen_at_least(self.settings.rare if self.transliterator else 0)
        return min(len(frequent), self._listed)

    @cached_property
    def _listed(self) -> int:
        """How many source words the lexicon covers: of a large vocabulary, the frequent ones."""
        return int(np.searchsorted(self.lexicon.indptr, self.lexicon.nnz))

    @cached_property
    def _scripts(self) -> set[str]:
        """The source language's own scripts; a quotation in another is not respelled."""
        return set(map(script_of, self.src.words[:_FREQUENT_WORDS]))

    def __call__(self, words: Sequence[str]) -> list[Guesses]:
        """Give each word's guesses: its respellings, and the translations of its other forms."""
        guesses = self._respelled(words)
        for word, own in zip(words, guesses, strict=True):
            if self.src.index.get(word, self._listed) >= self._listed and is_spelled_word(word):
                for translation, score in self._through_forms(word):
                    own[translation] = max(score, own.get(translation, score))
        return guesses

    def _respelled(self, words: Sequence[str]) -> list[Guesses]:
        if not self.transliterator:
            return [{} for _ in words]
        s = self.settings
        sure = s.spelling + s.kinship * math.log(max(self.cognate_share, 1e-3))
        guesses = []
        for word, spellings in zip(words, self.transliterator.spellings(words), strict=True):
            own = spellings if script_of(word) in self._scripts else ()
            guesses.append({w: sure + s.doubt * p for w, p in own})
        return guesses

    def _forms(self, word: str) -> Iterator[str]:
        """Yield the known words that start or end most like `word`."""
        s = self.settings
        for step in (1, -1):
            words, own = _sorted_words(self.src, self._listed, step), word[::step]
            place = bisect_left(words, own)
            for other in words[max(0, place - 2) : place + 2]:
                shared = Prefix.similarity(own, other)
                if shared >= max(s.shortest_stem, s.shared * max(len(own), len(other))):
                    yield other[::step]

    def _through_forms(self, word: str) -> Iterator[tuple[str, float]]:
        s, lexicon = self.settings, self.lexicon
        for form in self._forms(word):
            row = slice(*lexicon.indptr[self.src.index[form] :][:2])
            likely = sorted(zip(lexicon.data[row], lexicon.indices[row], strict=True), reverse=True)
            for prob, translation in likely[: s.translations]:
                if is_spelled_word(self.tgt.words[translation]):
                    yield self.tgt.words[translation], s.form + s.doubt * math.log(prob)
