"""Word vectors as text: word2vec's format, or GloVe's, which has no header."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from umtkit.embeddings.decimals import parse_rows
from umtkit.errors import InputError
from umtkit.progress import log

MAX_DIMENSION = 10_000  # a mapping takes memory in its square, and time in its cube
_ROWS_AT_ONCE = 4096
# Not any white space: fastText has words that are, or hold, a no-break space.
_SEPARATOR = re.compile("[ \t]+")
_Row = tuple[int, str]  # a line's number and text


def check_dimension(dimension: int, path: Path) -> None:
    if not 2 <= dimension <= MAX_DIMENSION:
        raise InputError(f"has {dimension} dimensions; give vectors of 2 to {MAX_DIMENSION}", path)


def read_text(
    lines: Iterator[str], path: Path, max_words: int | None
) -> tuple[list[str], np.ndarray]:
    stripped = ((number, line.strip(" \t")) for number, line in enumerate(lines, 1))
    rows: Iterator[_Row] = (row for row in stripped if row[1])
    first = next(rows)
    fields = _SEPARATOR.split(first[1])
    if len(fields) == 2 and all(re.fullmatch("[0-9]{1,12}", field) for field in fields):
        promised, dimension = map(int, fields)
    else:
        promised, dimension, rows = 0, len(fields) - 1, chain([first], rows)
    if dimension < 2:
        raise InputError("expected a word and its numbers, parted by spaces; give vectors", path, 1)
    check_dimension(dimension, path)
    rows = islice(rows, max_words)
    words: list[str] = []
    blocks = [np.empty((0, dimension), np.float32)]
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        block_words, matrix = _parse(block, dimension, path)
        words += block_words
        blocks.append(matrix)
    if promised and len(words) not in (promised, max_words):
        log.warning("%s: the header says %d words, but there are %d", path, promised, len(words))
    return words, np.concatenate(blocks)


def _parse(rows: list[_Row], dimension: int, path: Path) -> tuple[list[str], np.ndarray]:
    fields = [_SEPARATOR.split(text, maxsplit=1) for _, text in rows]
    matrix = parse_rows([row[-1] if len(row) > 1 else "" for row in fields], dimension)
    if matrix is not None:
        return [row[0] for row in fields], matrix
    # Slowly, for rare spellings and to name the line of a fault.
    parsed = [_parse_row(text, dimension, path, number) for number, text in rows]
    return [word for word, _ in parsed], np.stack([vector for _, vector in parsed])


def _parse_row(text: str, dimension: int, path: Path, number: int) -> tuple[str, np.ndarray]:
    fields = _SEPARATOR.split(text)
    word, values = fields[:-dimension], fields[-dimension:]
    # GloVe has a few words that hold spaces, such as ". . .".
    if not word or (len(word) > 1 and re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?", word[-1])):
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
