"""Choosing the lines of crawled text to train on, in memory that grows only with the sample."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from umtkit.data.splits import rows_in_step
from umtkit.errors import InputError
from umtkit.files import read_lines, rereader
from umtkit.runtime.progress import log, progress
from umtkit.runtime.streams import map_lines

Row = Sequence[str]  # a line, and its translation if there is one

_LETTER = re.compile(r"[^\W\d_]")
_GARBLED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_RANKED = np.dtype([("rank", np.uint64), ("number", np.int64)])
_FEWEST_AT_ONCE = 100_000


def clean(paths: Sequence[Path], max_words: int, sample: int | None, seed: int) -> Iterator[str]:
    """Give the usable lines of several files, each once and in order, or a random `sample`.

    A usable line has letters, at most `max_words` words, and no garbled characters.
    """
    readers = [rereader(read_lines, path) for path in paths]

    def rows() -> Iterator[Row]:
        return ((line,) for read in readers for line in read())

    return _chosen(rows, max_words, sample, seed)


def clean_side(
    path: Path, other: Path, max_words: int, sample: int | None, seed: int
) -> Iterator[str]:
    """Clean one side of a parallel corpus, keeping a line only if its translation is usable too.

    It chooses as `clean` does. With one seed, the two sides stay in step.
    """
    first, second = rereader(read_lines, path), rereader(read_lines, other)
    return _chosen(
        lambda: rows_in_step((path, other), (first(), second())), max_words, sample, seed
    )


def _chosen(
    rows: Callable[[], Iterable[Row]], max_words: int, sample: int | None, seed: int
) -> Iterator[str]:
    # A hash orders the rows at random, and gives a repeated one the same place.
    ranks = map_lines(partial(_rank, max_words, seed), map("\n".join, progress(rows(), "lines")))
    ranked = ((rank, number) for number, rank in enumerate(ranks) if rank is not None)
    kept = np.zeros(0, _RANKED)
    while len(more := np.fromiter(islice(ranked, max(len(kept), _FEWEST_AT_ONCE)), _RANKED)):
        kept = np.concatenate([kept, more])
        kept = kept[np.unique(kept["rank"], return_index=True)[1][:sample]]
    if not len(kept):
        raise InputError(f"no line has letters and at most {max_words} words; check the text")
    log.info("keeping %d lines", len(kept))
    numbers = map(int, np.sort(kept["number"]))
    wanted: int | None = next(numbers)
    for number, row in enumerate(progress(rows(), "lines")):
        if number == wanted:
            yield row[0]
            wanted = next(numbers, None)


def _usable(line: str, max_words: int) -> bool:
    return (
        len(line.split()) <= max_words and bool(_LETTER.search(line)) and not _GARBLED.search(line)
    )


def _rank(max_words: int, seed: int, lines: str) -> int | None:
    row = lines.split("\n")
    if not all(_usable(line, max_words) for line in row):
        return None
    text = "\n".join(sorted(" ".join(line.split()) for line in row))
    return int.from_bytes(hashlib.blake2b(f"{seed} {text}".encode(), digest_size=8).digest())
