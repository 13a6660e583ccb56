"""Phrase tables, as arrays for the decoder."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from umtkit.runtime.compiled import kernel

LONGEST_PHRASE = 4
NO_WORD = -1
# Natural logs, in Moses' order, and then how far the lexicon agrees with the pair's links.
FEATURES = ("inverse phrase", "inverse lexical", "direct phrase", "direct lexical", "lexicon")


class PhraseTable(NamedTuple):
    """Rows sorted by source phrase. Phrases are word ids, filled up with NO_WORD."""

    sources: np.ndarray  # [pairs, LONGEST_PHRASE]
    targets: np.ndarray  # [pairs, LONGEST_PHRASE]
    features: np.ndarray  # [pairs, FEATURES]

    def take(self, rows: np.ndarray) -> "PhraseTable":
        return PhraseTable(*(column.take(rows, axis=0) for column in self))

    def sorted(self) -> "PhraseTable":
        return self.take(np.lexsort(self.sources.T[::-1]))

    def arrays(self) -> dict[str, np.ndarray]:
        """To store: each source phrase once, and no phrase filled up."""
        is_first = np.ones(len(self.sources), bool)
        is_first[1:] = (self.sources[1:] != self.sources[:-1]).any(axis=1)
        arrays = {"features": self.features.T}
        arrays["translations"] = np.diff(np.flatnonzero(is_first), append=len(is_first))
        for side, phrases in (("source", self.sources[is_first]), ("target", self.targets)):
            is_word = phrases != NO_WORD
            arrays |= {f"{side}_words": phrases[is_word], f"{side}_lengths": is_word.sum(axis=1)}
        return arrays

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "PhraseTable":
        if "sources" in arrays:  # format 1
            return cls(*(arrays[name] for name in cls._fields))

        def phrases(side: str) -> np.ndarray:
            is_word = np.arange(LONGEST_PHRASE) < arrays[f"{side}_lengths"][:, None]
            rows = np.full(is_word.shape, NO_WORD, np.int32)
            rows[is_word] = arrays[f"{side}_words"]
            return rows

        sources = np.repeat(phrases("source"), arrays["translations"], axis=0)
        return cls(sources, phrases("target"), arrays["features"].T.copy())

    def fits(self, src_words: int, tgt_words: int) -> bool:
        """Compiled code checks no bounds, so a table from a file must pass this first."""
        shape = len(self.features), LONGEST_PHRASE
        return all(
            phrases.shape == shape
            and NO_WORD <= phrases.min(initial=0) <= phrases.max(initial=0) < size
            for phrases, size in ((self.sources, src_words), (self.targets, tgt_words))
        )


def phrase_rows(*columns: np.ndarray) -> np.ndarray:
    """Phrases from their first words, their second words, and so on."""
    rows = np.full((len(columns[0]), LONGEST_PHRASE), NO_WORD, np.int32)
    rows[:, : len(columns)] = np.stack(columns, axis=1)
    return rows


@kernel
def best_rows(sources: np.ndarray, scores: np.ndarray, limit: int) -> np.ndarray:
    """The best `limit` rows, best first, of each run of rows that have one source phrase."""
    rows = np.empty(len(scores), np.int64)
    size = first = 0
    for end in range(1, len(scores) + 1):
        same = end < len(scores)
        for column in range(LONGEST_PHRASE):
            same = same and sources[end, column] == sources[first, column]
        if not same:
            best = np.argsort(-scores[first:end], kind="mergesort")[:limit]
            rows[size : size + len(best)] = first + best
            size, first = size + len(best), end
    return rows[:size]
