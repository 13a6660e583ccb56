"""Finding the lines of a test set in training text, however either is cut into lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import regex

from umtkit.data.splits import letters_alone
from umtkit.files import plain_tokens, read_lines
from umtkit.runtime.streams import map_lines
from umtkit.text.private import anonymized
from umtkit.text.scripts import IDEOGRAPHIC
from umtkit.text.sentences import END_MARK
from umtkit.text.sgml import read_text

SHORTEST_LEAK = 25  # letters; a shorter match is no leak, as any text may have "Thank you."
# Tokens and raw text must be cut alike, so spaces and abbreviations do not count.
_at_sentence_ends = regex.compile(rf"{END_MARK}|\t").split
_ideographs = regex.compile(f"[{IDEOGRAPHIC}]").findall


def _keys(line: str) -> list[str]:
    """Give the letters of a whole line, and then those of each of its sentences."""
    cells = (" ".join(plain_tokens(cell)) for cell in anonymized(line).split("\t"))
    sentences = list(filter(None, map(letters_alone, _at_sentence_ends("\t".join(cells)))))
    return ["".join(sentences), *sentences]


def _joined_keys(line: str) -> str:
    return " ".join(_keys(line))


def _is_long(key: str) -> bool:
    return len(key) + len(_ideographs(key)) >= SHORTEST_LEAK  # an ideograph says more


def _telling(line: str) -> set[str]:
    """Give the keys that only a copy of this line would have."""
    whole, *sentences = _keys(line)
    return {whole, *(filter(_is_long, sentences))} | {max(sentences, key=len, default=whole)}


def leaked_lines(tests: Sequence[Path], training: Sequence[Path]) -> dict[Path, list[str]]:
    """Find the lines of each test file that have leaked into the training text.

    A line has leaked if the training text has a long sentence of it, or all of a long line.
    """
    lines = {path: [(line, _keys(line)) for line in read_text(path)] for path in tests}
    wanted = {key for _, keys in chain(*lines.values()) for key in keys}
    text = (line for path in training for line in read_lines(path, allow_empty=True))
    seen: set[str] = set()
    for found in map_lines(_joined_keys, text) if wanted else ():
        seen |= wanted.intersection(found.split())

    def is_leaked(keys: list[str]) -> bool:
        has_all = _is_long(keys[0]) and seen.issuperset(keys[1:])
        return has_all or any(key in seen and _is_long(key) for key in keys)

    return {path: [line for line, keys in own if is_leaked(keys)] for path, own in lines.items()}


def without(lines: Iterable[str], leaked: Iterable[str]) -> Iterator[str]:
    """Empty each line that holds a leaked one.

    The lines are emptied and not dropped, so that the sides of pairs stay in step.
    """
    keys = set().union(*map(_telling, leaked)) - {""}
    return ("" if keys and not keys.isdisjoint(_keys(line)) else line for line in lines)
