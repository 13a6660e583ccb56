"""Stems, from suffixes that a vocabulary itself shows."""

from collections import Counter

import numpy as np


def learn_suffixes(words: list[str], count: int, longest: int, shortest_stem: int) -> list[str]:
    """The endings that most often turn one word of the vocabulary into another."""
    known = set(words)
    endings = Counter(
        word[-size:]
        for word in words
        for size in range(1, min(longest, len(word) - shortest_stem) + 1)
        if word[:-size] in known
    )
    return [ending for ending, _ in endings.most_common(count)]


def stem_ids(words: list[str], suffixes: list[str], shortest_stem: int) -> np.ndarray:
    """Number each word's stem, in order of first appearance."""
    suffixes = sorted(suffixes, key=len, reverse=True)

    def stem(word: str) -> str:
        """Strip suffixes while enough is left, so that stacked endings come off too."""
        for suffix in suffixes:
            rest = word.removesuffix(suffix)
            if rest != word and len(rest) >= shortest_stem + (len(suffix) > 1):
                return stem(rest) if len(rest) > shortest_stem + 1 else rest
        return word

    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(stem(word), len(numbers)) for word in words], np.int32)
