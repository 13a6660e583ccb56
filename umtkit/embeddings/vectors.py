"""Word vectors, read from any of the field's formats and written as word2vec text."""

from dataclasses import dataclass
from functools import cached_property
from io import BufferedReader
from itertools import chain
from pathlib import Path

import numpy as np

from umtkit.embeddings import formats
from umtkit.embeddings.formats import LARGEST, format_row, is_fasttext, read_fasttext, read_text
from umtkit.errors import InputError, MethodFailed
from umtkit.files import LONGEST_LINE, opened, write_lines
from umtkit.runtime.progress import log

_HEAD = 4096  # bytes that tell the formats apart
_OTHER_FORMATS = {
    b"PK\x03\x04": "is a zip archive; unpack it, and give the vector file inside",
    b"\x80": "is a Python pickle, which could run code; in gensim, use save_word2vec_format",
    b"\x93NUMPY": "is a NumPy array, which has no words; save word2vec text vectors",
}


@dataclass(frozen=True, eq=False)
class Vectors:
    """The words of one language and their embeddings, a row for each word."""

    words: list[str]  # most frequent first
    matrix: np.ndarray  # [words, dimension]

    def __len__(self) -> int:
        return len(self.words)

    @property
    def dimension(self) -> int:
        """The number of values in each word's vector."""
        return self.matrix.shape[1]

    @cached_property
    def index(self) -> dict[str, int]:
        """The row of each word in the matrix."""
        return {word: row for row, word in enumerate(self.words)}


def read_vectors(path: Path, max_words: int | None = None) -> Vectors:
    """Read word vectors in any format, which is told by the file's content and not its name."""
    with opened(path) as stream:
        head = stream.read(_HEAD) + stream.readline(LONGEST_LINE)
        binary = formats.Bytes(head, stream, path)
        if is_fasttext(head):  # first, as an old model of 128 dimensions starts like a pickle
            return _usable(*read_fasttext(binary, max_words), path)
        for magic, message in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise InputError(message, path)
        if formats.is_word2vec_binary(head):
            words, matrix = formats.read_word2vec_binary(binary, max_words)
        else:
            words, matrix = read_text(BufferedReader(binary), path, max_words)
    return _usable(words, matrix, path)


def _usable(words: list[str], matrix: np.ndarray, path: Path) -> Vectors:
    """Drop repeated words and rows of zeros, and refuse vectors that are not finite.

    Of a repeated word the first row counts. Rows of zeros have no direction.
    """
    for row in np.flatnonzero(~np.isfinite(matrix).all(axis=1))[:1]:
        raise InputError(f"the vector of {words[row]!r} holds NaN or infinity; train again", path)
    rows: dict[str, int] = {}
    for row in np.flatnonzero(matrix.any(axis=1)).tolist():
        rows.setdefault(words[row], row)
    if not rows:
        raise InputError("holds no vectors; check the step that made it", path)
    if len(rows) == len(words):
        return Vectors(words, matrix)
    log.warning("%s: left out %d repeated or all-zero rows", path, len(words) - len(rows))
    return Vectors(list(rows), matrix[list(rows.values())])


def read_vector_pair(
    src_path: Path, tgt_path: Path, max_words: int | None = None
) -> tuple[Vectors, Vectors]:
    """Read the vectors of two languages, which must have the same dimension."""
    src, tgt = read_vectors(src_path, max_words), read_vectors(tgt_path, max_words)
    if src.dimension != tgt.dimension:
        raise InputError(
            f"has {src.dimension} dimensions but {tgt_path} has {tgt.dimension}; "
            "train both with the same --dim",
            src_path,
        )
    return src, tgt


def write_vectors(path: Path, vectors: Vectors) -> None:
    """Write vectors as word2vec text, or refuse them if their training has diverged."""
    if not -LARGEST < vectors.matrix.min() <= vectors.matrix.max() < LARGEST:
        raise MethodFailed("the vectors are no longer finite; train them with other settings")
    pairs = zip(vectors.words, vectors.matrix, strict=True)
    rows = (word + format_row(vector) for word, vector in pairs)
    write_lines(path, chain([f"{len(vectors)} {vectors.dimension}"], rows))
