"""Finding words in a script that leaves no spaces between them, with no dictionary.

Words carry no marker, so each has one form. A space of the text is a token of its own.
"""

import math
from collections import Counter
from pathlib import Path

import regex

from umtkit.errors import InputError
from umtkit.files import write_lines
from umtkit.text.scripts import UNSPACED, UNSPACED_RUN, letters_of
from umtkit.text.verbatim import is_verbatim

HEADER = "#umtkit unspaced 1"
SPACE = "<space>"  # no token of Moses', which splits off the brackets
LONGEST_WORD = 16  # letters
UNKNOWN_LOG_PROB = -30.0
_OTHER_SCRIPT = regex.compile(rf"([[\p{{L}}\p{{N}}]--[{UNSPACED}]][^{UNSPACED}]*)", regex.V1)


def _is_word(part: str) -> bool:
    return bool(UNSPACED_RUN.search(part)) or (
        any(map(str.isalnum, part)) and not is_verbatim(part)
    )


def _would_join(first: str, second: str) -> bool:
    return bool(UNSPACED_RUN.search(first + second)) and _is_word(first) and _is_word(second)


def by_script(tokens: list[str]) -> list[str]:
    """A name or a number within unspaced text becomes a token of its own."""
    cut = (
        _OTHER_SCRIPT.split(t) if not t.isascii() and UNSPACED_RUN.search(t) else [t]
        for t in tokens
    )
    return [part for parts in cut for part in parts if part]


class WordFinder:
    def __init__(self, log_probs: dict[str, float]) -> None:
        self._log_probs = log_probs

    @classmethod
    def learn(cls, counts: Counter[str]) -> "WordFinder":
        from umtkit.text.cohesion import cohesive_words  # NumPy is slow to load

        runs = (run for token in counts.elements() for run in UNSPACED_RUN.findall(token))
        if not (words := cohesive_words(map(letters_of, runs))):
            raise InputError("no word is in a script without spaces; use another --method")
        total = words.total()
        return cls({word: round(math.log(n / total), 3) for word, n in words.most_common()})

    @classmethod
    def parse(cls, lines: list[str], path: Path) -> "WordFinder":
        log_probs = {}
        for number, line in enumerate(lines[1:], 2):
            if found := regex.fullmatch(r"(\S+)\s+(-?[0-9]+\.?[0-9]*)\s*", line):
                log_probs[found[1]] = float(found[2])
            elif line.strip():
                raise InputError("expected a word and its score; learn it again", path, number)
        return cls(log_probs)

    def write(self, path: Path) -> None:
        write_lines(path, [HEADER, *map("{0[0]} {0[1]:.3f}".format, self._log_probs.items())])

    def _likeliest(self, text: str) -> list[str]:
        """No word ends between a letter and its marks."""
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
        if not UNSPACED_RUN.search(token):
            return [token]
        parts: list[str] = []
        for n, text in enumerate(_OTHER_SCRIPT.split(token)):
            for part in [text] if n % 2 else self._likeliest(text):
                if parts and not _would_join(parts[-1], part):  # such as a hyphen
                    parts[-1] += part
                else:
                    parts.append(part)
        return parts

    def apply(self, tokens: list[str]) -> list[str]:
        parts: list[str] = []
        for cut in map(self._cut, tokens):
            parts += [SPACE, *cut] if parts and _would_join(parts[-1], cut[0]) else cut
        return parts

    def undo(self, parts: list[str]) -> list[str]:
        texts = []
        for before, part in zip([SPACE, *parts], parts, strict=False):
            if part != SPACE:
                texts.append(part if before != SPACE and _would_join(before, part) else f" {part}")
        return "".join(texts).split()
