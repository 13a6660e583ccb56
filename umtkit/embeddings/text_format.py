"""Word vectors as text: word2vec's format, or GloVe's, which has no header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from umtkit.embeddings.decimals import parse_rows
from umtkit.errors import InputError
from umtkit.files import mended_lines
from umtkit.runtime.progress import log

MAX_DIMENSION = 10_000  # a mapping takes memory in its square, and time in its cube
_ROWS_AT_ONCE = 4096
# Not any white space: fastText has words that are, or hold, a no-break space.
_SEPARATOR = re.compile("[ \t]+")
_ROWS_TO_JUDGE_BY = 20
# As surrogates: a character's first bytes at a word's end, or its last ones at the start.
_CUT = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}(?=[ \t])|^[\udc80-\udcbf]{1,3}")
_NUMBER = re.compile(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?")
_NUMBER_OF_A_NAME = re.compile(r"\d+|[1-9]\d*\.\d\d?")
_Row = tuple[int, str]  # a line's number and text


def check_dimension(dimension: int, path: Path) -> None:
    if not 2 <= dimension <= MAX_DIMENSION:
        raise InputError(f"has {dimension} dimensions; give vectors of 2 to {MAX_DIMENSION}", path)


def read_text(stream: IO[bytes], path: Path, max_words: int | None) -> tuple[list[str], np.ndarray]:
    cut = 0

    def mend(line: str) -> str:
        """word2vec cuts long words at a byte. Bad bytes within a word are another encoding."""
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
    # Slowly, for rare spellings and to name the line of a fault.
    parsed = [_parse_row(text, dimension, path, number) for number, text in rows]
    return [word for word, _ in parsed], np.stack([vector for _, vector in parsed])


def _is_a_value(field: str, values: list[str]) -> bool:
    """A word may hold spaces and numbers (". . .", "route 66"), but none like its row's values."""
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
