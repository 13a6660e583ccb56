"""Finding words in a script that leaves no spaces between them, with no dictionary.

Words carry no marker, so each has one form. A space between two runs is a token of its own.
"""

import math
from collections import Counter
from pathlib import Path

import regex

from umtkit.errors import InputError
from umtkit.files import write_lines
from umtkit.text.scripts import UNSPACED_RUN, letters_of
from umtkit.text.segmenter_settings import MergeSettings
from umtkit.text.spans import SPACE, is_verbatim

HEADER = "#umtkit unspaced 1"
LONGEST_WORD = 16  # letters
UNKNOWN_LOG_PROB = -30.0
_AROUND_RUNS = regex.compile(f"({UNSPACED_RUN.pattern})")


def _would_join(first: str, second: str) -> bool:
    return bool(UNSPACED_RUN.match(first) and UNSPACED_RUN.match(second))


class WordFinder:
    """A segmenter that cuts unspaced text into its likeliest words, by a unigram model."""

    def __init__(self, log_probs: dict[str, float]) -> None:
        self._log_probs = log_probs

    @classmethod
    def learn(cls, counts: Counter[str], settings: MergeSettings) -> "WordFinder":
        """Learn words and their probabilities from the counts of tokens, by NPMI merges."""
        from umtkit.text.npmi_merges import merged_words  # NumPy is slow to load

        runs = (run for token in counts.elements() for run in UNSPACED_RUN.findall(token))
        words = merged_words(map(letters_of, runs), settings)
        total = words.total()
        return cls({word: round(math.log(n / total), 3) for word, n in words.most_common()})

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "WordFinder":
        """Rebuild a finder from its file's lines, header included; `path` is named in errors."""
        log_probs = {}
        for number, line in enumerate(lines[1:], 2):
            if found := regex.fullmatch(r"(\S+)\s+(-?[0-9]+\.?[0-9]*)\s*", line):
                log_probs[found[1]] = float(found[2])
            elif line.strip():
                raise InputError("expected a word and its score; learn it again", path, number)
        return cls(log_probs)

    def write(self, path: Path) -> None:
        """Save each word with its log-probability, under a header that names the kind of file."""
        write_lines(path, [HEADER, *map("{0[0]} {0[1]:.3f}".format, self._log_probs.items())])

    def _likeliest(self, text: str) -> list[str]:
        """Cut a run into its likeliest words, by the Viterbi algorithm.

        No word ends between a letter and its marks.
        """
        letters = letters_of(text)
        best = [(0.0, 0)]  # the score up to each place, and where its last word starts
        for end in range(1, len(letters) + 1):
            ways, word = [(best[-1][0] + UNKNOWN_LOG_PROB, end - 1)], ""
            for start in range(end - 1, max(-1, end - 1 - LONGEST_WORD), -1):
                word = letters[start] + word
                if word in self._log_probs:
                    ways.append((best[start][0] + self._log_probs[word], start))
            best.append(max(ways))
        words, end = [], len(letters)
        while end:
            words.append("".join(letters[best[end][1] : end]))
            end = best[end][1]
        return words[::-1]

    def _cut(self, token: str) -> list[str]:
        if token.isascii() or is_verbatim(token):
            return [token]
        texts = enumerate(_AROUND_RUNS.split(token))
        return [p for n, text in texts for p in (self._likeliest(text) if n % 2 else [text]) if p]

    def apply(self, tokens: list[str]) -> list[str]:
        """Cut unspaced runs into words, with a `SPACE` token where a space parted two runs."""
        parts: list[str] = []
        for cut in map(self._cut, tokens):
            parts += [SPACE, *cut] if parts and _would_join(parts[-1], cut[0]) else cut
        return parts

    def undo(self, parts: list[str]) -> list[str]:
        """Join neighbouring words of an unspaced script, except across a `SPACE` token."""
        texts = []
        for before, part in zip([SPACE, *parts], parts, strict=False):
            if part != SPACE:
                texts.append(part if before != SPACE and _would_join(before, part) else f" {part}")
        return "".join(texts).split()
