"""Reading lines that start with an id, such as a verse's, and matching two texts by those ids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

from umtkit.data.splits import rows_in_step
from umtkit.errors import InputError
from umtkit.runtime.progress import NOTICE, log

_LINES_TO_JUDGE_BY = 200
_MOST_TITLES = 2  # lines with no id that may stand above those with ids
_USUAL = 0.9  # the share of its lines that must have an id, for a text to count as having ids
_LONGEST_BRIDGE = 30  # the most verses that are translated as one, as in 3:16-18
_VERSE = r"(?:[1-4]\s?)?(?:[^\W\d]{2,20}\.?\s){0,3}\d++:\d++(?:[-–]\d++)?"
_NAME = r"(?=[^\t]{0,50}\d)(?:[\w.:/#-]{1,50} ){0,3}[\w.:/#-]{1,50}"
# A language's code may follow a number, as in Tatoeba's files.
_ID = re.compile(
    rf' *"?(?:(\d++\|\d++)\||({_NAME})"? *(?:\t[a-z]{{2,3}}(?=\t))?\t|({_VERSE})"?(?:[\s;,|]|$)'
    r"|(\d++)$)"
)
_BRIDGE = re.compile(r"(.*[:.])(\d{1,3})[a-z]?[-–,](\d{1,3})[a-z]?")


class Lines(NamedTuple):
    """A text's lines, each parted into its id and the rest."""

    have_ids: bool
    rows: Iterator[tuple[str, str]]  # each line's id, which may be empty, and its text

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Lines":
        """Judge from the first lines whether a text has ids, and part them off if it has."""
        rest = iter(lines)
        head = list(islice(rest, _LINES_TO_JUDGE_BY))
        rows = [_parted(line) for line in head if line.strip() and line[0] != "#"]
        named = [text for name, text in rows if name]
        titles = sum(not name for name, _ in rows[:_MOST_TITLES]) * (len(named) > _MOST_TITLES)
        if len(named) < _USUAL * (len(rows) - titles) or not any(named):
            return cls(False, (("", line) for line in chain(head, rest)))
        return cls(True, (_parted(line) for line in chain(head, rest) if line[:1] != "#"))

    def texts(self) -> Iterator[str]:
        """Give the lines without their ids, using up `rows`."""
        return (text for _, text in self.rows)


def _parted(line: str) -> tuple[str, str]:
    """Part a line into its id, which may be empty, and its text.

    Of several cells after an id, the longest is the text.
    """
    if not (found := _ID.match(line)):
        return "", line
    text = max(line[found.end() :].split("\t"), key=len).strip()
    is_quoted = '"' in found[0] or found[0][-1] in ";,"  # as a spreadsheet saves a cell
    if is_quoted and len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    return found[found.lastindex or 0], text


def _keys(name: str) -> tuple[str, ...]:
    """Give the verses that an id stands for, however it is cased, padded and punctuated."""
    bridge = _BRIDGE.fullmatch(name)
    numbers = range(int(bridge[2]), int(bridge[3]) + 1) if bridge else range(0)
    names = (
        [f"{bridge[1]}{n}" for n in numbers]
        if bridge and 0 < len(numbers) <= _LONGEST_BRIDGE
        else [name]
    )
    words = (re.findall(r"\d+|[^\W\d_]+", own.casefold()) for own in names)
    return tuple(" ".join(word.lstrip("0") for word in own) for own in words)


def _passages(rows: Iterable[tuple[str, str]]) -> list[tuple[tuple[str, ...], str]]:
    """Join the lines that follow each other and have one id."""
    runs = groupby(((_keys(name), text) for name, text in rows if name), lambda row: row[0])
    return [(keys, " ".join(text for _, text in own).strip()) for keys, own in runs]


def matched(paths: Sequence[Path], texts: Sequence[Iterable[str]]) -> Iterator[tuple[str, ...]]:
    """Give the pairs of two texts: by their ids if both have them, and else line for line."""
    sides = list(map(Lines.of, texts))
    if sides[0].have_ids != sides[1].have_ids:
        said = "only one of them has ids, so they are matched line for line"
        log.warning("umt: warning: %s and %s: %s", *paths, said)
    if not all(side.have_ids for side in sides):
        return rows_in_step(paths, [side.texts() for side in sides])
    passages = [_passages(side.rows) for side in sides]
    ids = [[keys for keys, _ in own] for own in passages]
    if ids[0] == ids[1]:
        return zip(*([text for _, text in own] for own in passages), strict=True)
    for path, own in zip(paths, ids, strict=True):
        if len(set(own)) < _USUAL * len(own):
            raise InputError("its ids come again and again; give each line its own", path)
    if not (pairs := list(_shared(passages))):
        cause = f"has no id that {paths[1]} has: it starts with {ids[0][0][0]!r}, and that with"
        raise InputError(f"{cause} {ids[1][0][0]!r}; write the ids alike", paths[0])
    counts = (f"{count:,}" for count in (len(pairs), *map(len, passages)))
    log.log(NOTICE, "%s and %s: %s pairs match by their ids, of %s and %s", *paths, *counts)
    return iter(pairs)


def _shared(passages: Sequence[list[tuple[tuple[str, ...], str]]]) -> Iterator[tuple[str, ...]]:
    """Give the pairs of texts for the verses that both sides have.

    Where one side has several verses as one, the other's are joined too.
    """
    first_of: dict[str, str] = {}
    for keys in sorted((keys for keys, _ in chain(*passages) if keys[1:]), key=_order):
        first_of |= dict.fromkeys(keys, first_of.get(keys[0], keys[0]))
    sides: list[dict[str, dict[tuple[str, ...], str]]] = [{}, {}]
    for side, own in zip(sides, passages, strict=True):
        for keys, text in filter(lambda passage: passage[1], own):
            side.setdefault(first_of.get(keys[0], keys[0]), {}).setdefault(keys, text)
    for key, own_verses in sides[0].items():
        both = own_verses, sides[1].get(key, {})
        if set(chain(*both[0])) == set(chain(*both[1])):
            yield tuple(" ".join(verses.values()) for verses in both)


def _order(keys: Sequence[str]) -> tuple[int, str]:
    return len(keys[0]), keys[0]
