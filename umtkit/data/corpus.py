"""Holding tokenised text compactly as word ids, and grouping its sentences into batches."""

import hashlib
import random
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from umtkit.files import read_tokens
from umtkit.text.vocabulary import UNKNOWN, Vocabulary
from umtkit.threads import slices

Sentence = list[str]

_BLOCK = 1 << 22  # tokens
_SENTENCES_AT_ONCE = 4096


class Packed(NamedTuple):
    """Sentences of ids, laid end to end in one array.

    Sentence `i` is `ids[starts[i]:starts[i + 1]]`.
    """

    ids: np.ndarray
    starts: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each sentence."""
        return np.diff(self.starts)

    @property
    def size(self) -> int:
        """The number of sentences."""
        return len(self.starts) - 1


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Give the offset at which each sentence starts, and lastly the total length."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def pack(sentences: Sequence[Sequence[int]]) -> Packed:
    """Lay sentences of ids end to end in one array."""
    ids = np.fromiter(chain.from_iterable(sentences), np.int32)
    return Packed(ids, starts_of([len(sentence) for sentence in sentences]))


def encoded(sentences: Sequence[Sentence], vocabulary: Vocabulary) -> Packed:
    """Pack sentences of words as ids, with `UNKNOWN` for a word that the vocabulary lacks."""
    ids = map(vocabulary.index.get, chain.from_iterable(sentences), repeat(UNKNOWN))
    return Packed(np.fromiter(ids, np.int32), starts_of(lengths_of(sentences)))


def spelled(words: Sequence[str]) -> tuple[Packed, list[str]]:
    """Pack each word as the numbers of its letters, and give the alphabet too."""
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.int32)
    alphabet, letters = np.unique(codes, return_inverse=True)
    starts = starts_of(list(map(len, words)))
    return Packed(letters.astype(np.int32), starts), list(map(chr, alphabet))


def unpack(packed: Packed) -> list[list[int]]:
    """Give packed sentences back as a list of ids each."""
    ids = packed.ids.tolist()
    return [ids[start:end] for start, end in pairwise(packed.starts.tolist())]


def join(parts: Sequence[Packed]) -> Packed:
    """Concatenate several packs of sentences, in their order."""
    lengths = np.concatenate([part.lengths for part in parts])
    return Packed(np.concatenate([part.ids for part in parts]), starts_of(lengths))


def take(packed: Packed, numbers: np.ndarray) -> Packed:
    """Pack the sentences that have these `numbers`, in the order given."""
    lengths = packed.starts[numbers + 1] - packed.starts[numbers]
    starts = starts_of(lengths)
    shifts = np.repeat(packed.starts[numbers] - starts[:-1], lengths)
    return Packed(packed.ids[np.arange(starts[-1]) + shifts], starts)


@dataclass(frozen=True, eq=False)
class Corpus:
    """A text as packed word ids, with the vocabulary that spells them."""

    vocabulary: Vocabulary
    packed: Packed

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Corpus":
        """Count and number the words of some sentences, in a single pass over them.

        Empty sentences are left out. The ids are memory-mapped from a temporary file.
        """
        numbers: dict[str, int] = defaultdict(count().__next__)
        lengths = array("i")
        with TemporaryFile() as file:
            for sentence in filter(None, sentences):
                lengths.append(len(sentence))
                file.write(array("i", map(numbers.__getitem__, sentence)))
            file.flush()
            ids = np.asarray(np.memmap(file, np.int32)) if lengths else np.zeros(0, np.int32)
        blocks = slices(len(ids), _BLOCK)
        counts = np.zeros(len(numbers), np.int64)
        for block in blocks:
            counts += np.bincount(ids[block], minlength=len(numbers))
        ranked = np.argsort(-counts, kind="stable")
        words = list(numbers)
        vocabulary = Vocabulary([words[number] for number in ranked], counts[ranked])
        ranks = np.argsort(ranked).astype(np.int32)
        for block in blocks:
            ids[block] = ranks[ids[block]]
        return cls(vocabulary, Packed(ids, starts_of(lengths)))

    @classmethod
    def read(cls, path: Path) -> "Corpus":
        """Build a corpus from a file of tokens, a sentence a line."""
        return cls.of(read_tokens(path))

    def __len__(self) -> int:
        return self.packed.size

    @property
    def mean_length(self) -> float:
        """The number of tokens in an average sentence."""
        return len(self.packed.ids) / len(self)

    def sentences(self, numbers: np.ndarray | None = None) -> list[Sentence]:
        """Spell out as words the sentences that have these `numbers`, or all of them."""
        packed = self.packed if numbers is None else take(self.packed, numbers)
        tokens = list(map(self.vocabulary.words.__getitem__, packed.ids.tolist()))
        return [tokens[start:end] for start, end in pairwise(packed.starts.tolist())]

    def view(self) -> "Sentences":
        """Give all the sentences as a sequence that spells each out only when it is asked for."""
        return Sentences(self, np.arange(len(self)))

    def at_most(self, tokens: int) -> Packed:
        """Thin the text to about so many `tokens`, taking sentences from all over it."""
        step = -(-len(self.packed.ids) // tokens)
        return self.packed if step <= 1 else take(self.packed, np.arange(0, len(self), step))

    def sample(self, tokens: int, rng: np.random.Generator) -> np.ndarray:
        """Give the numbers of random sentences with about so many `tokens`, in corpus order."""
        shuffled = rng.permutation(len(self))
        enough = np.searchsorted(np.cumsum(self.packed.lengths[shuffled]), tokens) + 1
        return np.sort(shuffled[:enough])


@dataclass(frozen=True, eq=False)
class Sentences(Sequence[Sentence]):
    """Some of a corpus's sentences, each turned into words only when it is asked for."""

    corpus: Corpus
    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, place: Any) -> Any:
        if not isinstance(place, int):
            return Sentences(self.corpus, self.numbers[place])
        (ids, starts), number = self.corpus.packed, self.numbers[place]
        words = self.corpus.vocabulary.words
        return [words[word] for word in ids[starts[number] : starts[number + 1]].tolist()]

    def __iter__(self) -> Iterator[Sentence]:
        for part in slices(len(self), _SENTENCES_AT_ONCE):
            yield from self.corpus.sentences(self.numbers[part])


def chosen(sentences: Sequence[Sentence], numbers: np.ndarray) -> Sequence[Sentence]:
    """Give the sentences that have these `numbers`, without spelling out those of a corpus."""
    if isinstance(sentences, Sentences):
        return sentences[numbers]
    return [sentences[number] for number in numbers.tolist()]


def lengths_of(sentences: Sequence[Sentence]) -> np.ndarray:
    """Count each sentence's tokens, without spelling out those of a corpus."""
    if isinstance(sentences, Sentences):
        return sentences.corpus.packed.lengths[sentences.numbers]
    return np.fromiter(map(len, sentences), np.int64)


def digest_of(*texts: Iterable[Sentence]) -> str:
    """Give a SHA-256 fingerprint of the sentences of some texts, in their order."""
    digest = hashlib.sha256()
    for text in texts:
        for sentence in chain(text, [["\n"]]):
            digest.update(f"{' '.join(sentence)}\n".encode())
    return digest.hexdigest()


# Batches, which are counted in tokens so that long sentences do not exhaust memory.


def token_batches(
    lengths: Sequence[int], tokens: int, rng: random.Random | None = None, sentences: int = 0
) -> list[list[int]]:
    """Group positions of like length, each group within `tokens` when padded.

    A group has at most `sentences` members, unless that is 0.
    With `rng`, the members and the order of the groups are random.
    """
    order = list(range(len(lengths)))
    if rng:
        rng.shuffle(order)
    batches: list[list[int]] = []
    for position in sorted(order, key=lengths.__getitem__):
        size = len(batches[-1]) if batches else 0
        if size in (0, sentences) or (size + 1) * lengths[position] > tokens:
            batches.append([])
        batches[-1].append(position)
    if rng:
        rng.shuffle(batches)
    return batches
