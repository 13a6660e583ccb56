"""Word vectors in word2vec's binary format, and in a fastText model. Both are read as streams."""

import re
import struct
from io import RawIOBase
from pathlib import Path
from typing import IO, Any

import numpy as np

from umtkit.embeddings.text_format import check_dimension
from umtkit.errors import InputError
from umtkit.threads import slices

FASTTEXT_MAGIC = struct.pack("<i", 793712314)

_FLOAT = np.dtype("<f4")
_CHUNK = 1 << 24  # bytes
_HEADER = re.compile(rb"(\d{1,12}) +(\d{1,12}) *\r?\n")
_TEXT_ROW = re.compile(rb"[^ ]+( [-+.\deE]+){2,} ?\r?\n")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_END_OF_SENTENCE = "</s>"  # the one word for which fastText has no n-grams


class Bytes(RawIOBase):
    """A stream whose first bytes have been read already."""

    def __init__(self, head: bytes, stream: IO[bytes], path: Path) -> None:
        self._buffer, self._place = head, 0
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, into: Any) -> int:
        part = self._buffer[self._place : self._place + len(into)]
        self._place += len(part)
        part = part or self._stream.read(len(into))
        into[: len(part)] = part
        return len(part)

    def error(self, message: str) -> InputError:
        return InputError(message, self._path)

    def _read_on(self) -> None:
        if not (more := self._stream.read(_CHUNK)):
            raise self.error("ends too early; copy or download it again")
        self._buffer, self._place = self._buffer[self._place :] + more, 0

    def take(self, count: int) -> bytes:
        while len(self._buffer) - self._place < count:
            self._read_on()
        self._place += count
        return self._buffer[self._place - count : self._place]

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def word(self, end: bytes) -> str:
        """Both tools cut long words at a byte, which may be inside a character."""
        while (found := self._buffer.find(end, self._place)) < 0:
            if len(self._buffer) - self._place > _CHUNK:
                raise self.error("is damaged: a word has no end; copy or download it again")
            self._read_on()
        return self.take(found + 1 - self._place)[:-1].decode(errors="replace")

    def check_dimension(self, dimension: int) -> None:
        check_dimension(dimension, self._path)


def is_word2vec_binary(head: bytes) -> bool:
    """The header is text in both formats. After it, raw floats are full of control bytes."""
    header = _HEADER.match(head)
    if not header or _TEXT_ROW.match(head, header.end()):
        return False
    return bool(_CONTROL_BYTE.search(head))


def read_word2vec_binary(source: Bytes, max_words: int | None) -> tuple[list[str], np.ndarray]:
    size, dimension = map(int, source.word(b"\n").split())
    source.check_dimension(dimension)
    words, floats = [], bytearray()
    for _ in range(min(size, max_words or size)):
        words.append(source.word(b" ").lstrip("\n"))  # word2vec ends a row so; gensim does not
        floats += source.take(dimension * _FLOAT.itemsize)
    return words, np.frombuffer(floats, _FLOAT).reshape(-1, dimension)


def read_fasttext(source: Bytes, max_words: int | None) -> tuple[list[str], np.ndarray]:
    """A word's vector is the mean of its own row and the rows of its character n-grams."""
    from gensim.models.fasttext import ft_ngram_hashes
    from scipy import sparse

    dimension, buckets, shortest, longest = source.numbers("<8xi28x3i12x")
    source.check_dimension(dimension)
    entries, size, pruned = source.numbers("<2i12xq")
    words = []
    for _ in range(entries):  # the words, and then a classifier's labels
        words.append(source.word(b"\0"))
        source.take(9)  # its count and kind
    if pruned >= 0 or source.numbers("<?")[0]:
        raise source.error("is a quantised fastText model; give its .bin or .vec file")
    if source.numbers("<2q") != (size + buckets, dimension) or min(size, buckets, shortest) < 0:
        raise source.error("is a damaged fastText model; copy or download it again")
    words = words[: min(size, max_words or size)]

    def rows_of(number: int, word: str) -> np.ndarray:
        has_ngrams = buckets and word != _END_OF_SENTENCE
        hashes = ft_ngram_hashes(word, shortest, longest, buckets) if has_ngrams else []
        return np.array([number, *(size + bucket for bucket in hashes)], np.int64)

    rows = [rows_of(*entry) for entry in enumerate(words)]
    counts = np.array(list(map(len, rows)), np.int64)
    matrix = np.zeros((len(words), dimension), np.float32)
    if not words:
        return words, matrix
    owners, wanted = np.repeat(np.arange(len(words)), counts), np.concatenate(rows)
    means = sparse.csc_array((1 / counts[owners], (owners, wanted)), dtype=np.float32)
    row_bytes = dimension * _FLOAT.itemsize
    for part in slices(means.shape[1], _CHUNK // row_bytes):
        stored = np.frombuffer(source.take((part.stop - part.start) * row_bytes), _FLOAT)
        shares = means[:, part].tocsr()
        users = np.flatnonzero(np.diff(shares.indptr))
        matrix[users] += shares[users] @ stored.reshape(-1, dimension)
    return words, matrix
