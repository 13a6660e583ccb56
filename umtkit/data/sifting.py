"""Leaving out the lines of one text that are plainly in the other text's language."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from umtkit.files import read_lines, rereader
from umtkit.runtime.progress import NOTICE, log
from umtkit.text.language_id import Guesser, counted, words_of

_COUNTED_LINES = 100_000

Reader = Callable[[], Iterable[str]]


def sample_of(read: Reader) -> Iterator[str]:
    """Give lines from all over a text, few enough to count quickly."""
    return islice(read(), 0, None, 1 + sum(1 for _ in read()) // _COUNTED_LINES)


def guesser_for(own: Reader, other: Reader) -> Guesser:
    """Learn from two texts of tokens which lines of the first are in the second's language."""
    return Guesser(counted(words_of, sample_of(own)), counted(words_of, sample_of(other)))


def sift(path: Path, other: Path) -> Iterator[str]:
    """Give the lines of the tokens in `path`, less those in the language of `other`."""
    read = rereader(read_lines, path)
    guesser, foreign, total = guesser_for(read, rereader(read_lines, other)), 0, 0
    for line in read():
        total += 1
        if guesser.is_foreign(line):
            foreign += 1
        else:
            yield line
    said = f"left out {foreign:,} of {total:,} lines, as they are in the other language"
    log.log(NOTICE if foreign else logging.INFO, "%s: %s", path, said)
