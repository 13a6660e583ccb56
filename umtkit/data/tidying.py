"""Mending a monolingual text as people bring it: hard-wrapped, or full of boilerplate."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import regex

from umtkit.data.wrapping import Wrapping
from umtkit.errors import InputError
from umtkit.files import rereader
from umtkit.runtime.progress import log
from umtkit.text.scripts import starts_in_lower_case
from umtkit.text.sgml import markup_of, read_text

BOILERPLATE = 20  # uses. A line or a sentence that has more is kept only once
SHORTEST_SENTENCE = 20  # letters: "Thank you." and "Mr." are no boilerplate within a line
_LINES_TO_JUDGE_BY = 50_000

_after_sentences = regex.compile(r"(?<=[.?!] )|(?<=[\p{Sentence_Terminal}--[.?!]])", regex.V1).split
_no_letters = regex.compile(r"[^\p{L}\p{M}]+").sub


def _key(text: str) -> str:
    """A page's number or a date does not make a line new."""
    return _no_letters("", text)


class _Repeats:
    def __init__(self, keys: Iterable[str]) -> None:
        hashes, counts = np.unique(array("q", map(hash, filter(None, keys))), return_counts=True)
        self._repeated = set(hashes[counts > BOILERPLATE].tolist())
        self.count = int((counts[counts > BOILERPLATE] - 1).sum())

    def without(self, key_of: Callable[[str], str]) -> Callable[[str], bool]:
        """A filter for one pass over the text."""
        seen: set[int] = set()

        def is_kept(text: str) -> bool:
            if not self._repeated or (key := hash(key_of(text))) not in self._repeated:
                return True
            is_first = key not in seen
            seen.add(key)
            return is_first

        return is_kept


def _sentence_key(text: str) -> str:
    return key if len(key := _key(text)) >= SHORTEST_SENTENCE else ""


def tidy(path: Path, unwrap: bool = True) -> Iterator[str]:
    """The text's lines, mended. One line of the log says how."""
    read = rereader(lambda path: map(str.rstrip, read_text(path)), path)
    sample = list(islice(read(), _LINES_TO_JUDGE_BY))
    if kind := markup_of(next(filter(None, sample), "")):
        raise InputError(f"is {kind}, not plain text; take its text out, a paragraph a line", path)
    wrapping = Wrapping.of(sample) if unwrap else None

    def line_key(line: str) -> str:
        """Many paragraphs end in the same few words."""
        is_rest = wrapping and starts_in_lower_case(line.lstrip())
        return _sentence_key(line) if is_rest else _key(line)

    lines = _Repeats(map(line_key, read()))

    def paragraphs() -> Iterable[str]:
        kept = filter(lines.without(line_key), read())
        return wrapping.paragraphs(kept) if wrapping else kept

    sentences = _Repeats(_sentence_key(s) for line in paragraphs() for s in _after_sentences(line))
    is_kept, remaining = sentences.without(_sentence_key), 0
    for line in paragraphs():
        kept = (
            "".join(filter(is_kept, _after_sentences(line))).rstrip() if sentences.count else line
        )
        if kept:
            remaining += 1
            yield kept
    repeats = lines.count + sentences.count
    done = ["joined its hard-wrapped lines"] if wrapping else []
    done += [f"left out {repeats:,} repeats of boilerplate"] if repeats else []
    what = " and ".join(done) or "found no hard-wrapped lines and no boilerplate"
    log.info("%s: %s; %s lines remain", path, what, f"{remaining:,}")
