"""Binary files as streams, and word vectors in word2vec's binary format."""

import re
import struct
from io import RawIOBase
from pathlib import Path
from typing import IO, Any

import numpy as np

from umtkit.embeddings.text_format import check_dimension
from umtkit.errors import InputError

FLOAT = np.dtype("<f4")
_CHUNK = 1 << 24  # bytes
_HEADER = re.compile(rb"(\d{1,12}) +(\d{1,12}) *\r?\n")
_TEXT_ROW = re.compile(rb"[^ ]+( [-+.\deE]+){2,} ?\r?\n")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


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

    def until(self, end: bytes) -> bytes:
        while (found := self._buffer.find(end, self._place)) < 0:
            if len(self._buffer) - self._place > _CHUNK:
                raise self.error("is damaged: a word has no end; copy or download it again")
            self._read_on()
        return self.take(found + 1 - self._place)[:-1]

    def check_dimension(self, dimension: int) -> None:
        check_dimension(dimension, self._path)


def is_word2vec_binary(head: bytes) -> bool:
    """The header is text in both formats. After it, raw floats are full of control bytes."""
    header = _HEADER.match(head)
    if not header or _TEXT_ROW.match(head, header.end()):
        return False
    return bool(_CONTROL_BYTE.search(head))


def read_word2vec_binary(source: Bytes, max_words: int | None) -> tuple[list[str], np.ndarray]:
    size, dimension = map(int, source.until(b"\n").split())
    source.check_dimension(dimension)
    words, floats = [], bytearray()
    for _ in range(min(size, max_words or size)):
        word = source.until(b" ").lstrip(b"\n")  # word2vec ends a row so; gensim does not
        words.append(word.decode(errors="replace"))  # it may be cut inside a character
        floats += source.take(dimension * FLOAT.itemsize)
    return words, np.frombuffer(floats, FLOAT).reshape(-1, dimension)
