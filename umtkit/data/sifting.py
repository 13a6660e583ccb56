"""Leaving out the lines of one text that are plainly in the other text's language."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from umtkit.files import read_lines, rereader
from umtkit.runtime.progress import NOTICE, log
from umtkit.text.scripts import UNSPACED_RUN, letters_of

FEWEST_WORDS = 4  # of a line that can be judged
ODDS = 1.5  # for each word of a foreign line, that it is from the other text
LINE_ODDS = 100  # and for the whole line
FOREIGN_WORDS = 0.75  # the share of its words that the other text has more often
_COUNTED_LINES = 100_000


def _words(line: str) -> list[str]:
    """In a script with no spaces, letters stand in for words. Names say nothing of a language."""
    tokens = line.split()
    words = [
        t.lower() for n, t in enumerate(tokens) if t[0].isalpha() and not (n and t[0].isupper())
    ]
    if line.isascii() or not UNSPACED_RUN.search(line):
        return words
    return [
        part
        for word in words
        for part in (letters_of(word) if UNSPACED_RUN.match(word) else [word])
    ]


def _counts(lines: Iterable[str], total: int) -> Counter[str]:
    sample = islice(lines, 0, None, 1 + total // _COUNTED_LINES)
    return Counter(chain.from_iterable(map(_words, sample)))


def sift(path: Path, other: Path) -> Iterator[str]:
    """The lines of the tokens in `path`, less those that naive Bayes gives to `other`."""
    readers = [rereader(read_lines, text) for text in (path, other)]
    totals = [sum(1 for _ in read()) for read in readers]
    own, theirs = (_counts(read(), total) for read, total in zip(readers, totals, strict=True))
    scale = (own.total() + 1) / (theirs.total() + 1)
    # A line's own use of a word is no evidence, and nor is a word that the other text lacks.
    log_odds = {word: math.log(scale * n / max(0.5, own[word] - 0.5)) for word, n in theirs.items()}
    leaning = {word for word, odds in log_odds.items() if odds > 0}

    def is_foreign(line: str) -> bool:
        words = _words(line)
        if len(words) < FEWEST_WORDS or sum(map(leaning.__contains__, words)) < FOREIGN_WORDS * len(
            words
        ):
            return False
        evidence = sum(log_odds.get(word, 0) for word in words)
        return evidence > max(len(words) * math.log(ODDS), math.log(LINE_ODDS))

    foreign = 0
    for line in readers[0]():
        if is_foreign(line):
            foreign += 1
        else:
            yield line
    counted = f"left out {foreign:,} of {totals[0]:,} lines, as they are in the other language"
    log.log(NOTICE if foreign else logging.INFO, "%s: %s", path, counted)
