"""Mending a monolingual text as people bring it: hard-wrapped, or full of boilerplate."""

import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import regex

from umtkit.data.documents import files_in, is_plain, read_document, read_plain
from umtkit.data.wrapping import Wrapping
from umtkit.documents.formats import TMX, format_at
from umtkit.errors import InputError
from umtkit.files import rereader
from umtkit.runtime.progress import NOTICE, log
from umtkit.text.scripts import starts_in_lower_case

BOILERPLATE = 20  # uses. A line or a sentence that has more is kept only once
SHORTEST_SENTENCE = 20  # letters: "Thank you." and "Mr." are no boilerplate within a line
_LINES_TO_JUDGE_BY = 50_000
_SHORT_FILE = 500  # lines
_LONGEST_TITLE = 5  # words, if its number is in its midst

_after_sentences = regex.compile(r"(?<=[.?!] )|(?<=[\p{Sentence_Terminal}--[.?!]])", regex.V1).split
_no_letters = regex.compile(r"[^\p{L}\p{M}]+").sub
_no_letters_or_digits = regex.compile(r"[^\p{L}\p{M}\p{N}]+").sub
_ends_a_sentence = regex.compile(r"\p{Sentence_Terminal}\W{0,3}$").search
_has_number_at_an_edge = regex.compile(r"^\W{0,3}\d|\d\W{0,3}$").search

Reader = Callable[[], Iterable[str]]


def _key(text: str) -> str:
    """A page's number or a date does not make a title new, but any number does so to a sentence."""
    is_short = len(text.split()) <= _LONGEST_TITLE
    is_sentence = _ends_a_sentence(text) or not (is_short or _has_number_at_an_edge(text))
    return (_no_letters if text.isupper() or not is_sentence else _no_letters_or_digits)("", text)


class _Repeats:
    def __init__(self, keys: Iterable[str]) -> None:
        hashes, counts = np.unique(array("q", map(hash, filter(None, keys))), return_counts=True)
        self._repeated = set(hashes[counts > BOILERPLATE].tolist())
        self.count = int((counts[counts > BOILERPLATE] - 1).sum())

    def first_uses(self) -> Callable[[str], bool]:
        """A filter on keys, for one pass over the text."""
        seen: set[int] = set()

        def is_kept(key: str) -> bool:
            if (number := hash(key)) not in self._repeated:
                return True
            is_first = number not in seen
            seen.add(number)
            return is_first

        return is_kept


def _sentence_key(text: str) -> str:
    return key if len(key := _key(text)) >= SHORTEST_SENTENCE else ""


class _Part:
    """Files that are taken to be wrapped alike."""

    def __init__(self, readers: Sequence[Reader], unwrap: bool) -> None:
        self._readers = readers
        self.wrapping = (
            Wrapping.of(list(islice(self.lines(), _LINES_TO_JUDGE_BY))) if unwrap else None
        )

    def lines(self) -> Iterator[str]:
        return (line for read in self._readers for line in chain(read(), [""]))

    def key(self, line: str) -> str:
        """Many paragraphs end in the same few words."""
        is_rest = self.wrapping and starts_in_lower_case(line.lstrip())
        return _sentence_key(line) if is_rest else _key(line)


def _parts(
    files: Sequence[Path], field: str | None, unwrap: bool, language: str | None
) -> list[_Part]:
    """A long file is judged by itself. Short ones show their margin only together."""
    read = partial(read_plain, field=field, allow_empty=len(files) > 1)
    groups: list[list[Reader]] = [[]]
    documents: list[Reader] = []
    for path in files:
        kind = format_at(path, [language or ""])
        if not is_plain(kind):
            reader = partial(read_document, path, kind, language)
            # Parsing is slow, and there are several passes. Only a memory may be too large to keep.
            documents.append(reader if kind == TMX else list(reader()).__iter__)
            continue
        lines = rereader(read, path)
        if any(True for _ in islice(lines(), _SHORT_FILE, None)):
            groups.append([lines])
        else:
            groups[0].append(lines)
    return [*(_Part(readers, unwrap) for readers in groups if readers), _Part(documents, False)]


def tidy(
    texts: Path | Sequence[Path],
    unwrap: bool = True,
    field: str | None = None,
    language: str | None = None,
) -> Iterator[str]:
    """The lines of files and folders, mended. One line of the log says how.

    `field` has the text in any file of JSON lines. `language` is the one to take from a file
    that has several.
    """
    paths = [texts] if isinstance(texts, Path) else texts
    name = f"{paths[0]} and {len(paths) - 1} more" if paths[1:] else paths[0]
    parts = _parts(files_in(paths), field, unwrap, language)
    lines = _Repeats(key for part in parts for key in map(part.key, part.lines()))

    def paragraphs() -> Iterator[str]:
        is_new = lines.first_uses()
        for part in parts:
            kept = (line for line in part.lines() if not lines.count or is_new(part.key(line)))
            yield from part.wrapping.paragraphs(kept) if part.wrapping else kept

    sentences = _Repeats(_sentence_key(s) for line in paragraphs() for s in _after_sentences(line))
    is_kept, remaining = sentences.first_uses(), 0
    for kept in paragraphs():
        if sentences.count:
            kept = "".join(s for s in _after_sentences(kept) if is_kept(_sentence_key(s))).rstrip()
        if kept:
            remaining += 1
            yield kept
    if not remaining:
        raise InputError("has no text; check the files, and any --field", name)
    repeats = lines.count + sentences.count
    done = ["joined its hard-wrapped lines"] if any(part.wrapping for part in parts) else []
    done += [f"left out {repeats:,} repeats of boilerplate"] if repeats else []
    what = " and ".join(done) or "found no hard-wrapped lines and no boilerplate"
    log.log(
        NOTICE if done else logging.INFO, "%s: %s; %s lines remain", name, what, f"{remaining:,}"
    )
