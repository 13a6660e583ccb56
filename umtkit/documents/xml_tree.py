"""Reading XML as a tree of elements that know their places in the source, and editing tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from umtkit.documents.spans import Addition, Mark, Part, Role, cut, inserted
from umtkit.errors import InputError

DEEPEST = 200  # elements within each other

_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_TAG_NAME = re.compile(r"</?([^\s/>]*+)")
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""")
_DECLARED = re.compile(r"""\s*<\?xml[^<>]{1,200}?encoding\s*=\s*["']([\w.-]+)""")
_ESCAPES = re.compile(r"&(#?\w+);|<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>", re.DOTALL)
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


@dataclass(slots=True)
class Element:
    """An XML element, with the places of its tags and its content in the source."""

    space: str  # its namespace
    name: str
    attributes: dict[str, str]
    start: int
    inner: int  # where its content starts
    close: int = 0  # where its content ends
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    def child(self, name: str) -> "Element | None":
        """Give the first child of this name, or None."""
        return next((own for own in self.children if own.name == name), None)

    def descendants(self) -> Iterator["Element"]:
        """Give all the elements within this one, in document order."""
        waiting = self.children[::-1]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.children[::-1]


def parsed(text: str) -> Element:
    """Parse XML and give its root element.

    No entity is expanded, and nothing but the text itself is read.
    """
    parser, around = expat.ParserCreate("utf-8"), [Element("", "", {}, 0, 0)]
    spaces: dict[str, str] = {}  # by their prefixes, which many tools forget to declare
    skipped = len(text) - len(text.lstrip())

    def refuse(cause: str) -> None:
        line = parser.CurrentLineNumber + text.count("\n", 0, skipped)
        raise InputError(cause, line=line)

    def tag_end(start: int) -> int:
        return found.end() if (found := _TAG.match(text, start)) else start

    def opened(name: str, attributes: dict[str, str]) -> None:
        if len(around) > DEEPEST:
            refuse(f"has elements over {DEEPEST} deep; check the program that wrote it")
        spaces.update((key[6:], own) for key, own in attributes.items() if key[:5] == "xmlns")
        (prefix, _, name), start = name.rpartition(":"), skipped + parser.CurrentByteIndex
        around.append(Element(spaces.get(prefix, ""), name, attributes, start, tag_end(start)))
        around[-2].children.append(around[-1])

    def closed(_: str) -> None:
        element = around.pop()
        if text[element.inner - 2] == "/":
            element.close = element.end = element.inner
        else:
            element.close = skipped + parser.CurrentByteIndex
            element.end = tag_end(element.close)

    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    parser.EntityDeclHandler = lambda *_: refuse("declares entities; export it without them")
    try:
        # Expat counts bytes, so it gets one for each character.
        parser.Parse(re.sub(r"[^\0-\x7f]", "_", text[skipped:]), True)
    except expat.ExpatError as error:
        refuse(f"is not well-formed XML ({expat.ErrorString(error.code)}); export it again")
    return around[0].children[0]


def _escape(found: re.Match[str]) -> Mark:
    name, data = found.groups()
    if name and name[0] == "#":
        data = chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    if data := _ENTITIES.get(name, data):
        return Mark(found[0], Role.TEXT, text=data)
    return Mark(found[0], Role.WORD if name else Role.SILENT)


def content_of(source: str) -> list[Part]:
    """Cut what stands between two tags into text, and marks for entities, CDATA and comments."""
    return cut(source, _ESCAPES, _escape)


def name_at(text: str, start: int) -> str:
    """Give the name of the tag at `start` as it is written, with any prefix."""
    return found[1] if (found := _TAG_NAME.match(text, start)) else ""


def attributes_at(text: str, start: int, end: int) -> dict[str, tuple[int, int]]:
    """Give the place of each attribute's value in a tag of XML or HTML, without its quotes."""
    matches = list(_ATTRIBUTE.finditer(text, start + 1 + len(name_at(text, start)), end))
    return {
        found[1].lower(): found.span(found.lastindex or 0) if found[0] != found[1] else (-1, -1)
        for found in reversed(matches)
    }


def with_attribute(text: str, start: int, end: int, name: str, value: str) -> Addition:
    """Make the addition that sets an attribute of the tag at `start:end`."""
    if span := attributes_at(text, start, end).get(name.lower()):
        return Addition(*span, [value])
    return inserted(end - 1 - (text[end - 2] == "/"), f' {name}="{value}"')


def declared_encoding(start: str) -> str | None:
    """Give the encoding that the XML declaration at the start of a text names, or None."""
    return found[1] if (found := _DECLARED.match(start)) else None


def as_utf8(text: str) -> Iterator[Addition]:
    """Make the declaration say that a translated document is UTF-8."""
    if (found := _DECLARED.match(text)) and found[1].lower() != "utf-8":
        yield Addition(*found.span(1), ["UTF-8"])
