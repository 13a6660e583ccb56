"""What a parser finds in a document: running text with its markup, and what is to be added."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple


class Role(Enum):
    """What a piece of markup is to the sentence around it."""

    TEXT = auto()  # characters in the format's own spelling, such as &amp;
    OPEN = auto()
    CLOSE = auto()
    WORD = auto()  # stands for a word, as a placeholder or code does
    EDGE = auto()  # is no word, as a footnote; one at a sentence's start or end stays there
    SILENT = auto()  # is not shown to a model, and goes with the next mark
    WALL = auto()  # ends a segment


@dataclass(frozen=True, eq=False, slots=True)
class Mark:
    """A piece of markup within running text, which a translation carries across unchanged.

    Only the source's own marks come back as markup.
    """

    source: str  # as it is written in the document
    role: Role = Role.WORD
    kind: str = ""  # what the two marks of a pair have in common
    text: str = ""  # what a reader sees of it
    is_ordered: bool = False  # it keeps its order among such marks, as %s and %d must
    is_count: bool = False  # it is the placeholder of a number


Part = str | Mark
# A writer spells a translated segment in its format, given also the segment's source. It gives
# None if the markup would be misread.
Writer = Callable[[list[Part], list[Part]], str | None]


class Flow(NamedTuple):
    """A stretch of running text with its markup, and the writer for its translation.

    The sources of its parts, joined, are what stands at `start` in the document.
    """

    start: int
    parts: list[Part]
    write: Writer
    verse: str = ""  # its id, in a Bible


class Addition(NamedTuple):
    """What a translated document has in place of `start:end`, such as a new attribute or target.

    The flows among its pieces are translated too.
    """

    start: int
    end: int
    pieces: Sequence[str | Flow]


class Notice(NamedTuple):
    """What the user must be told of a place, such as that it stays untranslated."""

    start: int
    message: str


Found = Flow | Addition | Notice


def inserted(place: int, text: str) -> Addition:
    """Make an addition that puts text at a place, and replaces nothing."""
    return Addition(place, place, [text])


def line_at(text: str, place: int) -> int:
    """Give the number of the line that a place is on, counted from 1."""
    return text.count("\n", 0, place) + 1


def newline_of(text: str) -> str:
    """Give the line end that a document has, for the lines that are added to it."""
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def cut(text: str, pattern: re.Pattern[str], mark: Callable[[re.Match[str]], Part]) -> list[Part]:
    """Cut a text into parts, with a mark for each match of the pattern."""
    parts: list[Part] = []
    end = 0
    for found in pattern.finditer(text):
        parts += [text[end : found.start()], mark(found)]
        end = found.end()
    return list(filter(None, [*parts, text[end:]]))


def by_group(found: re.Match[str]) -> Mark:
    """Make a mark whose role is the name of the group that matched."""
    return Mark(found[0], Role[str(found.lastgroup).upper()])


def has_role(part: Part, *roles: Role) -> bool:
    """Say whether a part is a mark with one of these roles."""
    return isinstance(part, Mark) and part.role in roles


def source_of(parts: Iterable[Part]) -> str:
    """Join parts as they are written in the document, markup included."""
    return "".join(part if isinstance(part, str) else part.source for part in parts)


def text_of(part: Part) -> str:
    """Give the characters of running text that a part has."""
    return part if isinstance(part, str) else part.text if part.role is Role.TEXT else ""


def plain(parts: Iterable[Part]) -> str:
    """Give the running text alone, as one line."""
    texts = (" " if has_role(part, Role.WALL) else text_of(part) for part in parts)
    return " ".join("".join(texts).split())


def has_words(parts: Iterable[Part]) -> bool:
    """Say whether the running text has a letter, and so anything to translate."""
    return any(any(map(str.isalpha, text_of(part))) for part in parts)


def merged(parts: Iterable[Part]) -> list[Part]:
    """Join the texts that follow each other."""
    runs = groupby(filter(None, parts), lambda part: isinstance(part, str))
    return [p for is_text, run in runs for p in ([source_of(run)] if is_text else run)]


def between_walls(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Cut a flow into its segments and the walls between them."""
    return (list(run) for _, run in groupby(parts, lambda part: has_role(part, Role.WALL)))


def written(parts: Iterable[Part], escape: Callable[[str], str]) -> str:
    """Join parts for a document, with the text escaped and the marks as they were."""
    return "".join(escape(p) if isinstance(p, str) else p.source for p in merged(parts))


def escaping(escape: Callable[[str], str]) -> Writer:
    """Make the writer of a format in which any text can be escaped."""
    return lambda parts, _: written(parts, escape)


def defused(pattern: re.Pattern[str], text: str) -> str:
    """Break up with a space what would be read as markup, in a format with no escapes."""
    return pattern.sub(lambda found: f"{found[0][0]} {defused(pattern, found[0][1:])}", text)
