"""Telling which of two languages a line is in, by naive Bayes on a sample of each."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from statistics import fmean

from umtkit.text.scripts import UNSPACED_RUN, letters_of

_LETTERS = 4  # the length of the longest character n-gram that is counted
FEWEST_WORDS = 4  # a line with fewer words is never called foreign
ODDS = 1.5  # the odds for the other language that a foreign line needs, per word
LINE_ODDS = 100  # the odds that it needs as a whole
FOREIGN_WORDS = 0.75  # the share of its words that must be more frequent in the other text


def words_of(line: str) -> list[str]:
    """Give a line's words in lower case, less its names.

    In a script with no spaces, letters stand in for words.
    """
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


def letter_runs(line: str) -> list[str]:
    """Give the character n-grams of a line's words.

    Even a small sample has most of a language's n-grams.
    """
    words = "".join(c if c.isalpha() else " " for c in line.casefold()).split()
    return [
        word[start : start + size]
        for word in map(" {} ".format, words)
        for size in range(2, _LETTERS + 1)
        for start in range(len(word) - size + 1)
    ]


def counted(units_of: Callable[[str], list[str]], lines: Iterable[str]) -> Counter[str]:
    """Count the words, or the runs of letters, of a sample."""
    return Counter(chain.from_iterable(map(units_of, lines)))


class Guesser:
    """A naive Bayes test of whether a line is in the `other` sample's language, not its `own`."""

    def __init__(self, own: Counter[str], other: Counter[str]) -> None:
        scale = (own.total() + 1) / (other.total() + 1)
        # A line's own use of a word is no evidence, and nor is a word that the other text lacks.
        self._log_odds = {u: math.log(scale * n / max(0.5, own[u] - 0.5)) for u, n in other.items()}

    def evidence(self, units: Iterable[str]) -> float:
        """Give the log of the odds for the other language."""
        return sum(self._log_odds.get(unit, 0) for unit in units)

    def is_foreign(self, line: str) -> bool:
        """Say whether a line of tokens is plainly in the other language, and no mere quotation."""
        words = words_of(line)
        leaning = sum(self._log_odds.get(word, 0) > 0 for word in words)
        if len(words) < FEWEST_WORDS or leaning < FOREIGN_WORDS * len(words):
            return False
        return self.evidence(words) > max(len(words) * math.log(ODDS), math.log(LINE_ODDS))


def wrong_language(
    lines: Iterable[str], right: Iterable[str], others: Sequence[Iterable[str]]
) -> float:
    """Give the percentage of lines that are likelier in one of `others` than in `right`."""
    own, *foreign = (counted(letter_runs, sample) for sample in (right, *others))
    rivals = [(Guesser(own, other), Guesser(other, own)) for other in foreign]
    return 100 * fmean(
        any(against.evidence(runs) > in_favour.evidence(runs) for against, in_favour in rivals)
        for runs in map(letter_runs, lines)
    )
