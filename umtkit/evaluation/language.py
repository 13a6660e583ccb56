"""How much output is in the wrong language, judged by samples of each language and no rules."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

LETTERS = 4  # in the longest sequence that is counted
RAREST = 1e-6  # the frequency that a sample is taken to have of a sequence that it lacks


def _sequences(line: str) -> list[str]:
    words = "".join(c if c.isalpha() else " " for c in line.casefold()).split()
    return [
        word[start : start + size]
        for word in map(" {} ".format, words)
        for size in range(2, LETTERS + 1)
        for start in range(len(word) - size + 1)
    ]


def _profile(lines: Iterable[str]) -> dict[str, float]:
    counts = Counter(sequence for line in lines for sequence in _sequences(line))
    total = counts.total()
    return {sequence: math.log1p(count / total / RAREST) for sequence, count in counts.items()}


def wrong_language(
    lines: Iterable[str], right: Iterable[str], others: Sequence[Iterable[str]]
) -> float:
    """The percentage of lines whose letters are likelier in one of `others` than in `right`."""
    profiles = list(map(_profile, (right, *others)))

    def is_wrong(sequences: list[str]) -> bool:
        scores = [sum(profile.get(sequence, 0) for sequence in sequences) for profile in profiles]
        return max(scores) > scores[0]

    return 100 * fmean(map(is_wrong, map(_sequences, lines)))
