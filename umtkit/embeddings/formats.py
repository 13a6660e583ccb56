"""The field's formats of word vectors: text, word2vec's binary, and fastText's models."""

import math
import re
import struct
from collections import Counter
from collections.abc import Iterator
from io import RawIOBase
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from umtkit.errors import InputError
from umtkit.files import mended_lines
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.runtime.progress import log
from umtkit.threads import slices

# Fast reading and writing of decimal numbers, of which a vector file holds tens of millions.

LARGEST = 1e18  # the largest number that can be written

_SPACE, _TAB, _END, _PLUS, _MINUS, _POINT, _ZERO, _E = b" \t\n+-.0e"
_POWERS = 10.0 ** np.arange(100)
_DIGITS = 6  # significant digits that the largest number of a row keeps


@inner_kernel
def _digits(text: np.ndarray, place: int, value: float) -> tuple[int, float]:
    while _ZERO <= text[place] <= _ZERO + 9:
        place, value = place + 1, 10 * value + (text[place] - _ZERO)
    return place, value


@inner_kernel
def _number(text: np.ndarray, start: int) -> tuple[int, float]:
    """Parse a number, and give where it ends and its value, which is NaN unless it is plain."""
    first = start + (text[start] == _MINUS)
    place, value = _digits(text, first, 0.0)
    exponent = 0.0
    if place == first:
        return place, math.nan
    if text[place] == _POINT:
        point = place + 1
        place, value = _digits(text, point, value)
        exponent = point - place
    if text[place] == _E:
        sign = text[place + 1]
        first = place + 1 + (sign in (_PLUS, _MINUS))
        place, power = _digits(text, first, 0.0)
        exponent += math.nan if place == first else -power if sign == _MINUS else power
    if not abs(exponent) < len(_POWERS):
        return place, math.nan
    scale = _POWERS[int(abs(exponent))]
    value = value / scale if exponent < 0 else value * scale
    return place, -value if text[start] == _MINUS else value


@kernel
def _parse_rows(text: np.ndarray, matrix: np.ndarray) -> bool:
    place = 0
    for row in matrix:
        for column in range(len(row)):
            while text[place] in (_SPACE, _TAB):
                place += 1
            place, row[column] = _number(text, place)
            if math.isnan(row[column]) or text[place] not in (_SPACE, _TAB, _END):
                return False
        if text[place] != _END:
            return False
        place += 1
    return True


def parse_rows(rows: list[str], dimension: int) -> np.ndarray | None:
    """Parse rows into a matrix, or give None unless each is `dimension` plain, finite numbers."""
    text = np.frombuffer("\n".join([*rows, ""]).encode(), np.uint8)
    matrix = np.empty((len(rows), dimension), np.float32)
    return matrix if _parse_rows(text, matrix) and np.isfinite(matrix).all() else None


@kernel
def _format(row: np.ndarray, text: np.ndarray) -> int:
    """Write a row's numbers into the end of `text`, and return where they start."""
    decimals = max(1, _DIGITS - math.ceil(math.log10(max(np.abs(row).max(), 1e-38))))
    place = len(text)
    for value in row[::-1]:
        rest, written = np.uint64(abs(value) * _POWERS[decimals] + 0.5), 0
        while rest or written <= decimals:
            if written == decimals:
                place -= 1
                text[place] = _POINT
            place, written = place - 1, written + 1
            text[place] = _ZERO + rest % np.uint64(10)
            rest //= np.uint64(10)
        if value < 0:
            place -= 1
            text[place] = _MINUS
        place -= 1
        text[place] = _SPACE
    return place


def format_row(row: np.ndarray) -> str:
    """Write a vector as text, with a space before each number.

    No number may be NaN, or beyond `LARGEST`.
    """
    text = np.empty(50 * len(row), np.uint8)
    return text[_format(row, text) :].tobytes().decode()


# Word vectors as text: word2vec's format, or GloVe's, which has no header.

MAX_DIMENSION = 10_000  # a mapping takes memory in its square, and time in its cube
_ROWS_AT_ONCE = 4096
# Only spaces and tabs part the fields: fastText has words that are, or hold, a no-break space.
_SEPARATOR = re.compile("[ \t]+")
_ROWS_TO_JUDGE_BY = 20
# A cut character, as surrogate escapes: its first bytes end a word, or its last bytes start one.
_CUT = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}(?=[ \t])|^[\udc80-\udcbf]{1,3}")
_NUMBER = re.compile(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?")
_NUMBER_OF_A_NAME = re.compile(r"\d+|[1-9]\d*\.\d\d?")
_Row = tuple[int, str]  # a line's number and text


def check_dimension(dimension: int, path: Path) -> None:
    """Refuse a file whose vectors have too few or too many dimensions to be mapped."""
    if not 2 <= dimension <= MAX_DIMENSION:
        raise InputError(f"has {dimension} dimensions; give vectors of 2 to {MAX_DIMENSION}", path)


def read_text(stream: IO[bytes], path: Path, max_words: int | None) -> tuple[list[str], np.ndarray]:
    """Read up to `max_words` words and their matrix from text, with or without a header."""
    cut = 0

    def mend(line: str) -> str:
        """Replace a character that was cut in two, as word2vec cuts long words at a byte.

        Bad bytes within a word are left alone: they are a sign of another encoding.
        """
        nonlocal cut
        cut += 1
        return _CUT.sub("\ufffd", line)

    lines = enumerate(mended_lines(stream, path, mend), 1)
    stripped = ((number, line.rstrip(" \t")) for number, line in lines)
    rows: Iterator[_Row] = (row for row in stripped if row[1])
    first = list(islice(rows, _ROWS_TO_JUDGE_BY))
    fields = _fields(first[0][1])
    if len(fields) == 2 and all(re.fullmatch("[0-9]{1,12}", field) for field in fields):
        promised, dimension = map(int, fields)
        del first[0]
    else:
        widths = Counter(len(_fields(text)) - 1 for _, text in first)
        promised, dimension = 0, widths.most_common(1)[0][0]
    if dimension < 2:
        raise InputError("expected a word and its numbers, parted by spaces; give vectors", path, 1)
    check_dimension(dimension, path)
    rows = islice(chain(first, rows), max_words)
    words: list[str] = []
    blocks = [np.empty((0, dimension), np.float32)]
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        block_words, matrix = _parse(block, dimension, path)
        words += block_words
        blocks.append(matrix)
    if promised and len(words) not in (promised, max_words):
        log.warning("%s: the header says %d words, but there are %d", path, promised, len(words))
    if cut:
        remedy = "if the file is not UTF-8, name its encoding with --encoding"
        log.warning("%s: %d word(s) are cut inside a character; %s", path, cut, remedy)
    return words, np.concatenate(blocks)


def _fields(text: str) -> list[str]:
    return _SEPARATOR.split(text.lstrip(" \t"))


def _parse(rows: list[_Row], dimension: int, path: Path) -> tuple[list[str], np.ndarray]:
    fields = [_SEPARATOR.split(text.lstrip(" \t"), maxsplit=1) for _, text in rows]
    matrix = parse_rows([row[-1] if len(row) > 1 else "" for row in fields], dimension)
    if matrix is not None:
        return [row[0] for row in fields], matrix
    # Fall back on slow parsing, which reads rare spellings and can name the line of a fault.
    parsed = [_parse_row(text, dimension, path, number) for number, text in rows]
    return [word for word, _ in parsed], np.stack([vector for _, vector in parsed])


def _is_a_value(field: str, values: list[str]) -> bool:
    """Say whether a field is one number too many, rather than a part of the word.

    A word may hold spaces and numbers (". . .", "route 66"), but none like its row's values.
    """
    if not _NUMBER_OF_A_NAME.fullmatch(field):
        return bool(_NUMBER.fullmatch(field))
    numbers = list(filter(_NUMBER.fullmatch, values))
    as_precise = all(len(n.partition(".")[2]) <= len(field.partition(".")[2]) for n in numbers)
    return as_precise and any(float(field) <= 2 * abs(float(n)) for n in numbers)


def _parse_row(text: str, dimension: int, path: Path, number: int) -> tuple[str, np.ndarray]:
    fields = _fields(text)
    word, values = fields[:-dimension], fields[-dimension:]
    if len(fields) == dimension and text[0] in " \t" and _NUMBER.fullmatch(fields[0]):
        word = [" "]
    if not word or any(_is_a_value(field, values) for field in word[1:]):
        raise InputError(
            f"has {len(fields) - 1} numbers, not {dimension}; all rows need one dimension",
            path,
            number,
        )
    try:
        with np.errstate(over="ignore"):
            vector = np.array(values, np.float32)
    except ValueError as error:
        raise InputError(f"{error}; write numbers like -0.25", path, number) from error
    if not np.isfinite(vector).all():
        raise InputError("holds NaN or infinity; delete the row or train again", path, number)
    return " ".join(word), vector


# Binary files as streams, and word vectors in word2vec's binary format.

FLOAT = np.dtype("<f4")
_CHUNK = 1 << 24  # bytes
_HEADER = re.compile(rb"(\d{1,12}) +(\d{1,12}) *\r?\n")
_TEXT_ROW = re.compile(rb"[^ ]+( [-+.\deE]+){2,} ?\r?\n")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Bytes(RawIOBase):
    """A reader of a binary stream, which starts with the `head` that was already read from it."""

    def __init__(self, head: bytes, stream: IO[bytes], path: Path) -> None:
        self._buffer, self._place = head, 0
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        """Say that the stream can be read, as `BufferedReader` requires."""
        return True

    def readinto(self, into: Any) -> int:
        """Copy the next bytes to `into`, the buffered ones first, and return their number."""
        part = self._buffer[self._place : self._place + len(into)]
        self._place += len(part)
        part = part or self._stream.read(len(into))
        into[: len(part)] = part
        return len(part)

    def error(self, message: str) -> InputError:
        """Make an input error that names the stream's file."""
        return InputError(message, self._path)

    def _read_on(self) -> None:
        if not (more := self._stream.read(_CHUNK)):
            raise self.error("ends too early; copy or download it again")
        self._buffer, self._place = self._buffer[self._place :] + more, 0

    def take(self, count: int) -> bytes:
        """Read exactly `count` bytes, or refuse a file that ends too early."""
        while len(self._buffer) - self._place < count:
            self._read_on()
        self._place += count
        return self._buffer[self._place - count : self._place]

    def numbers(self, layout: str) -> tuple[int, ...]:
        """Read the next numbers, as a `struct` layout describes them."""
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def until(self, end: bytes) -> bytes:
        """Read past the next byte `end`, and give what came before it."""
        while (found := self._buffer.find(end, self._place)) < 0:
            if len(self._buffer) - self._place > _CHUNK:
                raise self.error("is damaged: a word has no end; copy or download it again")
            self._read_on()
        return self.take(found + 1 - self._place)[:-1]

    def check_dimension(self, dimension: int) -> None:
        """Refuse this file if its vectors have too few or too many dimensions."""
        check_dimension(dimension, self._path)


def is_word2vec_binary(head: bytes) -> bool:
    """Say whether a file's first bytes are of word2vec's binary format rather than text.

    The header is text in both formats. After it, raw floats are full of control bytes.
    """
    header = _HEADER.match(head)
    if not header or _TEXT_ROW.match(head, header.end()):
        return False
    return bool(_CONTROL_BYTE.search(head))


def read_word2vec_binary(source: Bytes, max_words: int | None) -> tuple[list[str], np.ndarray]:
    """Read up to `max_words` words and their matrix from word2vec's binary format."""
    size, dimension = map(int, source.until(b"\n").split())
    source.check_dimension(dimension)
    words, floats = [], bytearray()
    for _ in range(min(size, max_words or size)):
        word = source.until(b" ").lstrip(b"\n")  # word2vec ends a row so; gensim does not
        words.append(word.decode(errors="replace"))  # it may be cut inside a character
        floats += source.take(dimension * FLOAT.itemsize)
    return words, np.frombuffer(floats, FLOAT).reshape(-1, dimension)


# The word vectors of a fastText model, with or without the signature of its later versions.

_MAGIC = 793712314
_LAST_OLD_VERSION = 11  # up to this version, a classifier has no n-grams, whatever its settings say
_CLASSIFIER = 3
_END_OF_SENTENCE = b"</s>"  # the one word that has no n-grams in the later versions
_BYTES_AT_ONCE = 1 << 24
_FNV_START, _FNV_PRIME = 2166136261, 16777619


def is_fasttext(head: bytes) -> bool:
    """Say whether a file's first bytes are those of a fastText model.

    An old model has no signature. It starts with its settings, which are small numbers and so
    cannot be text.
    """
    first, loss, model = struct.unpack_from("<i20x2i", head.ljust(32, b"\0"))
    return first == _MAGIC or (0 < first <= MAX_DIMENSION and 1 <= loss <= 3 and 1 <= model <= 3)


@kernel
def _ngram_hashes(word: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """Hash a word's character n-grams with FNV-1a, taking bytes as signed, as fastText does."""
    hashes = []
    starts = np.append(np.flatnonzero(word & 0xC0 != 0x80), len(word))
    characters = len(starts) - 1
    for first in range(characters):
        value = np.int64(_FNV_START)
        for end in range(first + 1, min(first + longest, characters) + 1):
            for byte in word[starts[end - 1] : starts[end]]:
                value = (value ^ np.int64(byte)) * _FNV_PRIME & 0xFFFFFFFF
            if end - first >= shortest and end > 1 and first < characters - 1:  # no lone < or >
                hashes.append(value)
    return np.array(hashes)


def read_fasttext(source: Bytes, max_words: int | None) -> tuple[list[str], np.ndarray]:
    """Read up to `max_words` words of a fastText model, and compute their vectors.

    A word's vector is the mean of its own row and the rows of its character n-grams.
    """
    (dimension,), version = source.numbers("<i"), 0
    if signed := dimension == _MAGIC:
        version, dimension = source.numbers("<2i")
    source.check_dimension(dimension)
    model, buckets, shortest, longest = source.numbers("<24x4i12x")
    if model == _CLASSIFIER and version <= _LAST_OLD_VERSION:
        longest = 0
    entries, size = source.numbers("<2i12x")
    pruned = signed and source.numbers("<q")[0] >= 0
    words = []
    for _ in range(entries):  # the words, and then a classifier's labels
        words.append(source.until(b"\0"))
        source.take(9)  # its count and kind
    if pruned or (signed and source.numbers("<?")[0]):
        raise source.error("is a quantised fastText model; give its .bin or .vec file")
    if source.numbers("<2q") != (size + buckets, dimension) or min(size, buckets, shortest) < 0:
        raise source.error("is a damaged fastText model; copy or download it again")
    words = words[: min(size, max_words or size)]

    def rows_of(number: int, word: bytes) -> np.ndarray:
        if not buckets or (signed and word == _END_OF_SENTENCE):
            return np.array([number])
        hashes = _ngram_hashes(np.frombuffer(b"<%s>" % word, np.int8), shortest, longest)
        return np.append(number, size + hashes % buckets)

    matrix = _means(source, [rows_of(*entry) for entry in enumerate(words)], dimension)
    return [word.decode(errors="replace") for word in words], matrix


def _means(source: Bytes, rows: list[np.ndarray], dimension: int) -> np.ndarray:
    """Average each set of rows of a stored matrix, which need not fit in memory."""
    from scipy import sparse

    matrix = np.zeros((len(rows), dimension), np.float32)
    if not rows:
        return matrix
    counts = np.array(list(map(len, rows)), np.int64)
    owners, wanted = np.repeat(np.arange(len(rows)), counts), np.concatenate(rows)
    means = sparse.csc_array((1 / counts[owners], (owners, wanted)), dtype=np.float32)
    row_bytes = dimension * FLOAT.itemsize
    for part in slices(means.shape[1], _BYTES_AT_ONCE // row_bytes):
        stored = np.frombuffer(source.take((part.stop - part.start) * row_bytes), FLOAT)
        shares = means[:, part].tocsr()
        users = np.flatnonzero(np.diff(shares.indptr))
        matrix[users] += shares[users] @ stored.reshape(-1, dimension)
    return matrix
