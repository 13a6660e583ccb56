"""Mending a monolingual text as people bring it: hard-wrapped, or full of boilerplate."""

import logging
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import regex

from umtkit.data.documents import files_in, is_plain, read_document, read_plain
from umtkit.documents.formats import TMX, format_at
from umtkit.errors import InputError
from umtkit.files import rereader
from umtkit.runtime.progress import NOTICE, log
from umtkit.text.scripts import UNSPACED, starts_in_lower_case
from umtkit.text.sentences import after_each_end, ends_a_sentence, has_inner_end

# Hard wrapping: telling it from a sentence a line, and joining the paragraphs again.

NARROWEST, WIDEST = 20, 200  # columns
FULL_SHARE = 0.1  # in a wrapped text, the margin cuts short at least this share of the lines
RAGGED = 0.7  # in a proportional font, a line with this share of the width may be full
RAGGED_SHARE = 0.4  # the share of such lines that a text needs, to count as wrapped
_BEYOND, _CLIFF = 6, 5  # _CLIFF times fewer lines end in the _BEYOND columns past a margin

_first_word = regex.compile(rf"[{UNSPACED}]|\S*").match
_is_unspaced = regex.compile(rf"[{UNSPACED}\p{{East_Asian_Width=F}}、。]").match
_broken_word = regex.compile(r"(?r)(\p{L}+)[\-\xad]$").match
_is_page_number = regex.compile(r"\W{0,9}\d{1,4}\W{0,9}").fullmatch
_words = regex.compile(r"\p{L}+(?:-\p{L}+)*").findall


def _with_next_word(line: str, following: str) -> int:
    word = _first_word(following.lstrip())
    return len(line) + 1 + (word.end() if word else 0)


def _across_pages(lines: Iterable[str]) -> Iterator[str]:
    """Leave out pages' numbers, and the empty lines where a page ends within a sentence."""
    before, is_apart, is_new_page = "", False, False
    for line in lines:
        is_number = bool(_is_page_number(line.strip())) and (is_apart or line[0] == "\f")
        is_new_page |= is_number or line[:1] == "\f"
        if is_number or not line.strip():
            is_apart = True
            continue
        goes_on = is_new_page or starts_in_lower_case(line.lstrip())
        if is_apart and not (goes_on and before and not ends_a_sentence(before)):
            yield ""
        yield (before := line.lstrip("\f"))
        is_apart = is_new_page = False


@dataclass(frozen=True)
class Wrapping:
    """The margin at which a text was hard-wrapped, with what it takes to undo that."""

    width: float  # a line is full if the next word would pass this column
    words: Counter[str]  # to tell a hyphen that breaks a word from one that is part of it

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Wrapping | None":
        """Find the margin of a text, or give None if it is not hard-wrapped.

        `lines` must have no spaces at their ends.
        """
        # A repeated line would look like a margin of its own.
        pairs = {line: following for line, following in pairwise(lines) if line}
        unended = [pair for pair in pairs.items() if pair[1] and not ends_a_sentence(pair[0])]
        if not unended:
            return None
        lengths = np.array(list(map(len, pairs)))
        own, needed = np.array([(len(a), _with_next_word(a, b)) for a, b in unended]).T

        def evidence(width: int) -> int:
            beyond = (width < lengths) & (lengths <= width + _BEYOND)
            return int(((own <= width) & (width < needed)).sum() - _CLIFF * beyond.sum())

        width: float = max(range(NARROWEST, WIDEST), key=evidence)
        if evidence(int(width)) < max(_CLIFF, FULL_SHARE * len(pairs)):
            width = RAGGED * float(np.quantile(lengths, 0.95))
            inner, final = (sum(map(bool, map(f, pairs))) for f in (has_inner_end, ends_a_sentence))
            if inner <= final or width > WIDEST or (own > width).sum() < RAGGED_SHARE * len(pairs):
                return None
        return cls(width, Counter(word for line in lines for word in _words(line.lower())))

    def paragraphs(self, lines: Iterable[str]) -> Iterator[str]:
        """Join wrapped lines into paragraphs again, mending the words that a hyphen broke.

        A paragraph may come in several parts, each of whole sentences.
        """
        parts: list[str] = []
        before = ""
        for line in _across_pages(lines):
            if before and line and self._goes_on(before, line):
                parts[-1] = self._before(parts[-1], line.lstrip())
            elif parts:
                yield "".join(parts)
                parts = []
            parts += [line.lstrip()] if line else []
            before = line
        if parts:
            yield "".join(parts)

    def _goes_on(self, line: str, following: str) -> bool:
        is_full = _with_next_word(line, following) > self.width
        if ends_a_sentence(line):  # or an abbreviation, which the tokeniser knows
            return is_full and (len(line.rpartition(" ")[2]) <= 5 or not following[0].isupper())
        return is_full or bool(starts_in_lower_case(following.lstrip()))

    def _before(self, line: str, following: str) -> str:
        """Give a line ready to join the next: with a space, less its hyphen, or as it is."""
        if broken := _broken_word(line):
            first, second = broken[1].lower(), "".join(_words(following.lower())[:1])
            is_one = self.words[first + second] > self.words[f"{first}-{second}"]
            return line[:-1] if is_one else line
        return line if _is_unspaced(line[-1]) and _is_unspaced(following[0]) else f"{line} "


# Leaving out boilerplate, and tidying whole files.

BOILERPLATE = 20  # a line or a sentence that occurs more often than this is kept only once
SHORTEST_SENTENCE = 20  # letters: "Thank you." and "Mr." are no boilerplate within a line
_LINES_TO_JUDGE_BY = 50_000
_SHORT_FILE = 500  # lines
_LONGEST_TITLE = 5  # the most words in a title that has a number in its middle

_no_letters = regex.compile(r"[^\p{L}\p{M}]+").sub
_no_letters_or_digits = regex.compile(r"[^\p{L}\p{M}\p{N}]+").sub
_has_number_at_an_edge = regex.compile(r"^\W{0,3}\d|\d\W{0,3}$").search

Reader = Callable[[], Iterable[str]]


def _key(text: str) -> str:
    """Reduce a line or a sentence to the key by which its repeats are counted.

    A page's number or a date does not make a title new, but any number makes a sentence new.
    """
    is_short = len(text.split()) <= _LONGEST_TITLE
    is_sentence = ends_a_sentence(text) or not (is_short or _has_number_at_an_edge(text))
    return (_no_letters if text.isupper() or not is_sentence else _no_letters_or_digits)("", text)


class _Repeats:
    def __init__(self, keys: Iterable[str]) -> None:
        hashes, counts = np.unique(array("q", map(hash, filter(None, keys))), return_counts=True)
        self._repeated = set(hashes[counts > BOILERPLATE].tolist())
        self.count = int((counts[counts > BOILERPLATE] - 1).sum())

    def first_uses(self) -> Callable[[str], bool]:
        """Make a filter, for one pass over the text, that lets boilerplate through only once."""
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
        """Give the key by which a line's repeats are counted.

        A short line that continues a wrapped sentence has none, as many paragraphs end in the same
        few words.
        """
        is_rest = self.wrapping and starts_in_lower_case(line.lstrip())
        return _sentence_key(line) if is_rest else _key(line)


def _parts(
    files: Sequence[Path], field: str | None, unwrap: bool, language: str | None
) -> list[_Part]:
    """Group files into parts whose wrapping is judged as one.

    A long file is judged by itself. Short ones show their margin only together.
    """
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
    """Give the lines of files and folders, unwrapped and without repeats of boilerplate.

    One line of the log says what was done. `field` has the text in any file of JSON lines.
    `language` is the one to take from a file that has several.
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

    sentences = _Repeats(_sentence_key(s) for line in paragraphs() for s in after_each_end(line))
    is_kept, remaining = sentences.first_uses(), 0
    for kept in paragraphs():
        if sentences.count:
            kept = "".join(s for s in after_each_end(kept) if is_kept(_sentence_key(s))).rstrip()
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
