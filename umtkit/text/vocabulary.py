"""The words of a corpus, most frequent first."""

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
    words: list[str]
    counts: np.ndarray

    @classmethod
    def count(cls, sentences: Iterable[Iterable[str]]) -> "Vocabulary":
        counts: Counter[str] = Counter()
        for sentence in sentences:
            counts.update(sentence)
        return cls._ranked(counts)

    @classmethod
    def uncounted(cls, words: list[str]) -> "Vocabulary":
        return cls(words, np.ones(len(words), np.int64))

    @classmethod
    def joint(cls, vocabularies: Iterable["Vocabulary"]) -> "Vocabulary":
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
        words, counts = [], []
        for number, line in enumerate(read_lines(path), 1):
            count, _, word = line.partition("\t")
            if not (word and count.isdecimal() and len(count) < 19):
                raise InputError("expected a count and a word; copy the file again", path, number)
            words.append(word)
            counts.append(int(count))
        return cls(words, np.array(counts, np.int64))

    def write(self, path: Path) -> None:
        write_lines(path, (f"{n}\t{word}" for word, n in zip(self.words, self.counts, strict=True)))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    def top(self, size: int) -> "Vocabulary":
        return Vocabulary(self.words[:size], self.counts[:size])

    def seen_at_least(self, count: int) -> "Vocabulary":
        return self.top(int((self.counts >= count).sum()))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        index = self.index
        return [index.get(token, UNKNOWN) for token in tokens]
