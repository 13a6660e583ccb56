"""Counting the words of a corpus, and numbering them by frequency."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words of a corpus with their counts, most frequent first."""

    words: list[str]
    counts: np.ndarray

    @classmethod
    def count(cls, sentences: Iterable[Iterable[str]]) -> "Vocabulary":
        """Build a vocabulary from the tokens of some sentences."""
        counts: Counter[str] = Counter()
        for sentence in sentences:
            counts.update(sentence)
        return cls._ranked(counts)

    @classmethod
    def uncounted(cls, words: list[str]) -> "Vocabulary":
        """Make a vocabulary of words whose frequencies are unknown, each with a count of 1."""
        return cls(words, np.ones(len(words), np.int64))

    @classmethod
    def joint(cls, vocabularies: Iterable["Vocabulary"]) -> "Vocabulary":
        """Merge several vocabularies, adding up the counts of the words that they share."""
        counts: Counter[str] = Counter()
        for vocabulary in vocabularies:
            counts.update(dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)))
        return cls._ranked(counts)

    @classmethod
    def _ranked(cls, counts: Counter[str]) -> "Vocabulary":
        ranked = counts.most_common()
        return cls([word for word, _ in ranked], np.array([n for _, n in ranked], np.int64))

    @classmethod
    def read(cls, path: Path) -> "Vocabulary":
        """Read a file that has a count, a tab and a word on each line."""
        words, counts = [], []
        for number, line in enumerate(read_lines(path), 1):
            count, _, word = line.partition("\t")
            if not (word and count.isdecimal() and len(count) < 19):
                raise InputError("expected a count and a word; copy the file again", path, number)
            words.append(word)
            counts.append(int(count))
        return cls(words, np.array(counts, np.int64))

    def write(self, path: Path) -> None:
        """Write a count, a tab and a word on each line."""
        write_lines(path, (f"{n}\t{word}" for word, n in zip(self.words, self.counts, strict=True)))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's id, which is its place in `words`."""
        return {word: position for position, word in enumerate(self.words)}

    def top(self, size: int) -> "Vocabulary":
        """Give a vocabulary of only the `size` most frequent words."""
        return Vocabulary(self.words[:size], self.counts[:size])

    def seen_at_least(self, count: int) -> "Vocabulary":
        """Give a vocabulary without the words that occur fewer than `count` times."""
        return self.top(int((self.counts >= count).sum()))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """Give each token's id, or `UNKNOWN` for one that the vocabulary lacks."""
        index = self.index
        return [index.get(token, UNKNOWN) for token in tokens]
