"""The word vectors of a fastText model, with or without the signature of its later versions."""

import struct

import numpy as np

from umtkit.embeddings.binary_formats import FLOAT, Bytes
from umtkit.embeddings.text_format import MAX_DIMENSION
from umtkit.runtime.compiled import kernel
from umtkit.threads import slices

_MAGIC = 793712314
_LAST_OLD_VERSION = 11  # up to which a classifier has no n-grams, whatever its settings say
_CLASSIFIER = 3
_END_OF_SENTENCE = b"</s>"  # the one word that has no n-grams in the later versions
_BYTES_AT_ONCE = 1 << 24
_FNV_START, _FNV_PRIME = 2166136261, 16777619


def is_fasttext(head: bytes) -> bool:
    """An old model starts with its settings, which are small numbers and so no text."""
    first, loss, model = struct.unpack_from("<i20x2i", head.ljust(32, b"\0"))
    return first == _MAGIC or (0 < first <= MAX_DIMENSION and 1 <= loss <= 3 and 1 <= model <= 3)


@kernel
def _ngram_hashes(word: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """FNV-1a of each run of so many characters, with bytes as signed, as fastText has them."""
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
    """A word's vector is the mean of its own row and the rows of its character n-grams."""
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
    """The mean of each set of rows, of a stored matrix that need not fit in memory."""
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
