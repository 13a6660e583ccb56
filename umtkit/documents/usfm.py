"""Finding the text and the verses in USFM, the format in which Bibles are kept.

The category of each marker comes from usfmtc, the standard's own library.
"""

import re
from collections.abc import Iterator

from usfmtc.usfmparser import Grammar, Lexer, Tag

from umtkit.documents.spans import (
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Role,
    cut,
    escaping,
    has_words,
)
from umtkit.errors import InputError

_MARKER = re.compile(rf"(?:\|[^\\|]*+)?\\(?=[A-Za-z+*])({Lexer.tagre.pattern})", re.VERBOSE)
_NOTES = ("footnote", "crossreference")
_PARAGRAPHS_OF_VERSES = ("versepara", "list", "cell")
# These markers hold a number, a reference, a code or a foreign word. What follows one is not
# translated, up to the next marker or the end of the line.
_UNREAD = re.compile(
    "id|ide|rem|sts|usfm|restore|periph|toca?3|[cv][ap]|cat|f[mrv]|x(o|op|t|ot|nt)|ior|tl|w[agh]"
)
_NUMBER = re.compile(r"\s*+([^\s\\]*+)[ \t]?")
_SPACE = re.compile(r"(?:\r\n|\s)?")
_UP_TO_A_MARKER = re.compile(r"[^\\\r\n]*+")
_MILESTONE_END = re.compile(r"\s*+(?:\|[^\\]*+)?\\\*|(?<=-s) *+\|[^\\\r\n]*+")
_WITHIN_TEXT = re.compile(r"(?P<space>~)|(?<!:)//|\|[^\\]*+|\\.?")
_LOOKALIKES = str.maketrans("\\|~", "＼｜∼")
_write = escaping(lambda text: re.sub("(?<!:)/(?=/)", "/ ", text.translate(_LOOKALIKES)))


def _within_text(found: re.Match[str]) -> Mark:
    if found["space"]:
        return Mark(found[0], Role.TEXT, text="\xa0")
    return Mark(found[0], Role.EDGE, is_ordered=True)


def _category(name: str) -> str:
    known = Grammar.marker_categories
    return str(known.get(name) or known.get(re.sub(r"[\d-]*$", "", name), ""))


def _after(pattern: re.Pattern[str], text: str, place: int) -> int:
    return found.end() if (found := pattern.match(text, place)) else place


class _Book:
    def __init__(self, text: str) -> None:
        self._text = text
        self._book = self._chapter = self._verse = ""
        self._is_verse = False  # false in a heading, which lies between verses
        self._closed = set(re.findall(r"\\\+?([\w-]++)\*", text))

    def found(self, start: int, end: int, is_note: bool = False) -> Iterator[Found]:
        text, place = self._text, start
        parts: list[Part] = []

        def flow() -> Flow:
            is_verse = self._is_verse and self._verse and not is_note
            verse = f"{self._book} {self._chapter}:{self._verse}" if is_verse else ""
            return Flow(start, parts, _write, verse)

        while marker := _MARKER.search(text, place, end):
            parts += cut(text[place : marker.start()], _WITHIN_TEXT, _within_text)
            tag, first = Tag(marker[1]), marker.start()
            name, category = tag.basestr(), _category(tag.basestr())
            role, place = self._extent(tag, marker.end(), is_note)
            if role is Role.EDGE and (category in _NOTES or name == "fig") and not tag.isend:
                inner = _after(_SPACE if name == "fig" else _NUMBER, text, marker.end())
                yield from self.found(inner, place, is_note=True)
            elif role is Role.WALL and not category and has_words([text[marker.end() : place]]):
                yield Notice(first, f"\\{name} is no marker of USFM, so its text is left as it was")
            if role is Role.WALL:
                yield flow()
                self._enter(name, category, text[marker.end() : place].split())
                start, parts = place, []
            else:
                parts.append(Mark(text[first:place], role, name, "*" * (role is Role.EDGE)))
        parts += cut(text[place:end], _WITHIN_TEXT, _within_text)
        yield flow()

    def _extent(self, tag: Tag, place: int, is_note: bool) -> tuple[Role, int]:
        """Give a marker's role in the text around it, and the place where that text goes on."""
        text, name = self._text, tag.basestr()
        category = _category(name)
        is_inline = category in ("char", "introchar", "listchar") or name == "ref"
        if tag.isend:
            return Role.CLOSE if is_inline or not category else Role.WALL, place
        if milestone := _MILESTONE_END.match(text, place):
            return Role.SILENT if name[0] in "kz" else Role.EDGE, milestone.end()
        if (category in _NOTES or name == "fig") and not is_note:
            ends = re.compile(rf"\\{name}\*|(?=\\(?:{name}|[cv])\s)|\Z").search(text, place)
            return Role.EDGE, ends.end() if ends else place
        if name in ("c", "v"):
            return Role.WALL, _after(_NUMBER, text, place)
        if _UNREAD.fullmatch(name) or not (category or name in self._closed):
            place, closer = _after(_UP_TO_A_MARKER, text, place), f"\\{tag}*"
            if is_note or not text.startswith(closer, place):
                return Role.WALL, place
            return Role.WORD if is_inline else Role.EDGE, place + len(closer)
        return Role.OPEN if is_inline or not category else Role.WALL, _after(_SPACE, text, place)

    def _enter(self, name: str, category: str, arguments: list[str]) -> None:
        first = "".join(arguments[:1])
        if name == "id":
            self._book, self._chapter, self._verse = first.upper(), "", ""
        elif name == "c":
            self._chapter, self._verse = first, ""
        elif name == "v":
            self._verse, self._is_verse = first, True
        elif category in (*Grammar.category_tags["para"], "cell") or name == "esb":
            self._is_verse = category in _PARAGRAPHS_OF_VERSES and name != "d"


def in_usfm(text: str, language: str) -> Iterator[Found]:
    """Find the verses, headings and notes of a book, with each verse's id on its flows."""
    if not _MARKER.search(text):
        raise InputError("has no marker such as \\v; give a USFM file, or --format text")
    return _Book(text).found(0, len(text))
