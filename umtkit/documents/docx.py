"""Finding the text in Word's DOCX, and packing a translation into the same archive.

Only what stands within the text elements changes, so each run keeps its look.
"""

import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from umtkit.documents.spans import (
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Role,
    escaping,
    has_words,
    inserted,
)
from umtkit.documents.xml_tree import Element, as_utf8, attributes_at, content_of, parsed
from umtkit.errors import InputError

LARGEST_FILE = 500_000_000  # bytes, packed or not
LARGEST_XML = 100_000_000  # bytes: thousands of pages

_WITHOUT_TEXT = re.compile(r"/(theme|styles|settings|numbering|fontTable|webSettings|glossary)")
_TEXT_SPACES = re.compile(r"(word|drawingml)\w*/(2006/)?main$")
_UNSEEN = ("pPr", "rPr", "sdtPr", "del", "moveFrom", "rt")
_WALLS = ("br", "cr", "tab", "ptab")
_OBJECTS = (
    *("AlternateContent", "drawing", "object", "pict", "oMath", "oMathPara", "sym", "fld"),
    *("footnoteReference", "endnoteReference", "commentReference", "noBreakHyphen"),
)
_ENCLOSING = ("hyperlink", "fldSimple", "ins", "moveTo", "sdt")
_RANGES = {"begin": 1, "commentRangeStart": 1, "end": -1, "commentRangeEnd": -1}
# Word starts a new run where these differ, though they change nothing that a reader sees.
_UNSEEN_STYLES = re.compile(
    r"<\w+:(?:lang|noProof|webHidden|kern|spacing)\b[^<>]*/>|</?w:rPr/?>"
    r'|\s(?:lang|dirty|err)="[^"]*"|<w:rFonts w:hint="\w*"/>'
)
_write = escaping(lambda text: escape(text, quote=False))


class _Slot(NamedTuple):
    """A text element of a paragraph, with its content and its look."""

    element: Element
    parts: list[Part]
    look: tuple[str, int, int]  # its style, and the link and the field or comment that it is in
    after: Role | None  # what stands between it and the one before


class _Paragraph:
    def __init__(self, xml: str, paragraph: Element) -> None:
        self._xml, self._space = xml, paragraph.space
        self._slots: list[_Slot] = []
        self._after: Role | None = None
        self._ranges = self._range = 0
        self._read(paragraph, "", 0)

    def _read(self, element: Element, style: str, link: int) -> None:
        if own := element.child("rPr"):
            style = _UNSEEN_STYLES.sub("", self._xml[own.start : own.end])
        for child in element.children:
            kinds = (value for key, value in child.attributes.items() if key.endswith("CharType"))
            if step := _RANGES.get(next(kinds, child.name)):
                self._ranges = max(0, self._ranges + step)
                self._range = child.start if self._ranges else 0
            elif child.name == "t" and child.space == self._space:
                self._add(child, (style, link, self._range))
            elif child.name in _WALLS:
                self._after = Role.WALL
            elif child.name in _OBJECTS:
                self._after = self._after or Role.EDGE
            elif child.name not in (*_UNSEEN, "p"):
                self._read(child, style, child.start if child.name in _ENCLOSING else link)

    def _add(self, element: Element, look: tuple[str, int, int]) -> None:
        text = self._xml[element.inner : element.close]
        if text.isspace() and self._slots and not self._after:  # a space has no look
            look = self._slots[-1].look
        if text:
            self._slots.append(_Slot(element, content_of(text), look, self._after))
            self._after = None

    def found(self) -> Iterator[Found]:
        """Give the paragraph as one flow, with a pair of marks around text of an unusual look.

        The marks hold the XML between two text elements, so they must keep their order.
        """
        slots, sizes = self._slots, Counter[object]()
        if not any(has_words(slot.parts) for slot in slots):
            return
        for slot in slots:
            sizes[slot.look] += slot.element.close - slot.element.inner
        ((usual, _),) = sizes.most_common(1)

        def marks(xml: str, before: object, between: Role | None, after: object) -> list[Part]:
            if before == after and not between:
                return [Mark(xml, Role.SILENT)]
            roles = [Role.CLOSE] * (before != usual) + [between] + [Role.OPEN] * (after != usual)
            carrier = between or next(filter(None, roles))
            return [
                Mark(xml * (role is carrier), role, text="◇", is_ordered=True)
                for role in filter(None, roles)
            ]

        parts = [*marks("", usual, None, slots[0].look), *slots[0].parts]
        for before, slot in pairwise(slots):
            xml = self._xml[before.element.close : slot.element.inner]
            parts += [*marks(xml, before.look, slot.after, slot.look), *slot.parts]
        yield Flow(slots[0].element.inner, parts + marks("", slots[-1].look, None, usual), _write)
        for element in (slot.element for slot in slots if len(slots) > 1 and "word" in self._space):
            if not element.attributes:  # Word would drop the spaces at its ends
                yield inserted(element.inner - 1, ' xml:space="preserve"')


def in_docx_part(xml: str, language: str) -> Iterator[Found]:
    """Find the paragraphs and the descriptions of pictures in one XML part of a DOCX."""
    for element in parsed(xml).descendants():
        if element.name == "p" and _TEXT_SPACES.search(element.space):
            yield from _Paragraph(xml, element).found()
        elif element.name == "docPr":  # a picture's description
            places = attributes_at(xml, element.start, element.inner)
            for start, end in (places[key] for key in ("descr", "title") if key in places):
                yield Flow(start, content_of(xml[start:end]), escaping(escape))
        elif element.name == "altChunk":
            yield Notice(element.start, "an embedded document is left as it was")
    yield from as_utf8(xml)


@contextmanager
def _opened(content: bytes) -> Iterator[ZipFile]:
    try:
        with ZipFile(BytesIO(content)) as package:
            yield package
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        remedy = "save it again as DOCX, with no password"
        raise InputError(f"is not a DOCX file that can be read ({error}); {remedy}") from error


def text_parts(content: bytes) -> dict[str, bytes]:
    """Unpack the parts of a DOCX that may have text, the body first.

    Their sizes are checked before anything is unpacked.
    """
    with _opened(content) as package:
        entries = package.infolist()
        parts = [own for own in entries if re.fullmatch(r"word/.*\.xml", own.filename)]
        parts = [own for own in parts if not _WITHOUT_TEXT.search(own.filename)]
        for limit, own in ((LARGEST_XML, parts), (LARGEST_FILE, entries)):
            if sum(entry.file_size for entry in own) > limit:
                raise InputError(f"unpacks to over {limit // 10**6} MB; give it in parts")
        if not parts:
            raise InputError("is a zip archive with no Word document; save it as DOCX")
        parts.sort(key=lambda own: not own.filename.startswith("word/document"))
        # With no size given, zipfile would unpack more than the archive says that it holds.
        return {own.filename: package.open(own).read(own.file_size) for own in parts}


def with_parts(content: bytes, changed: Mapping[str, bytes]) -> bytes:
    """Give a copy of a DOCX in which the `changed` parts replace those of the same names."""
    packed = BytesIO()
    with _opened(content) as package, ZipFile(packed, "w") as new:
        for entry in package.infolist():
            own = changed.get(entry.filename)
            with BytesIO(own) if own else package.open(entry) as old, new.open(entry, "w") as copy:
                shutil.copyfileobj(old, copy)
    return packed.getvalue()
