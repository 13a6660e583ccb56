"""Finding the text in HTML, and in the attributes that people read."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import NamedTuple

from umtkit.documents.spans import (
    Addition,
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Role,
    cut,
    escaping,
    has_words,
    inserted,
    source_of,
    written,
)
from umtkit.documents.xml_tree import as_utf8, attributes_at, name_at


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_RAW_TEXT = ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
_VERBATIM = _names("code kbd samp tt var math svg pre").union(_RAW_TEXT) - {"title"}
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_INLINE = _names(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd mark math nobr q s "
    "samp small span strike strong sub sup svg time tt u var wbr"
)
_SECTIONS = _names("tbody tfoot thead")
# The elements whose end tag may be left out, and the start tags that then end them.
_ENDED_BY = {
    "p": _SECTIONS
    | _names(
        "address article aside blockquote dd details dialog div dl dt fieldset figcaption figure "
        "footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section table "
        "td th tr ul"
    ),
    "li": _names("li"),
    "option": _names("option optgroup"),
    "optgroup": _names("optgroup"),
    "tr": _SECTIONS | {"tr"},
    "head": _names("body"),
    **dict.fromkeys(("dd", "dt"), _names("dd dt")),
    **dict.fromkeys(("rp", "rt"), _names("rp rt")),
    **dict.fromkeys(("caption", "colgroup", "td", "th"), _SECTIONS | _names("td th tr")),
    **dict.fromkeys(_SECTIONS, _SECTIONS),
}
_READ_ATTRIBUTES = _names("alt aria-description aria-label label placeholder title")
_READ_METADATA = re.compile("(og:|twitter:)?(description|title)")
_BUTTONS = _names("button reset submit")
_ICON = re.compile("material-(icons|symbols)")  # fonts that draw a word as a picture


def _enclosed(opener: str, closer: str, never: str = "") -> str:
    """Make a pattern that matches from an opener to its closer.

    It gives up at the next opener, and so takes linear time.
    """
    return rf"{opener}(?:(?!{opener}|{closer}{never})[\s\S])*+{closer}"


_UNLIKELY = r"|</|\n\s*\n"
STATEMENT = "|".join(
    [
        _enclosed(r"\{%", r"%\}", _UNLIKELY),
        _enclosed(r"\{#\s", r"#\}", _UNLIKELY),
        _enclosed(r"\{\{(?=[#/^!<%]|-?\s*(?:if|else|end|range|with)\b)", r"\}\}", _UNLIKELY),
        _enclosed(r"<\?(?!=)", r"\?>"),
        _enclosed("<%(?!=)", "%>"),
    ]
)
EXPRESSION = "|".join(
    [
        _enclosed(r"\{\{\{?+", r"\}\}\}?", _UNLIKELY),
        _enclosed(r"<\?=", r"\?>"),
        _enclosed("<%=", "%>"),
    ]
)
_UNPARSED = re.compile(rf"{STATEMENT}|{EXPRESSION}|&|(?<=<!)\[")
_SYNTAX = re.compile(
    rf"(?P<wall>{STATEMENT})|{EXPRESSION}|\$?\{{[\w.:]*+\}}|(?P<brace>[{{}}])"
    r"|(?P<entity>&#?\w{1,32};|&(?:amp|copy|gt|lt|nbsp|quot)\b(?!=))"
)
_BRACES = str.maketrans({"{": "&#123;", "}": "&#125;"})
_NEXT_LINK = re.compile(r"(?:[ \t]*+[\r\n]\s*+)?<a[\s>]", re.IGNORECASE)
_OPTION_TEXT = re.compile(r"[^<{]*+(?=<|$)")
_write_value = escaping(lambda text: escape(text).translate(_BRACES))


def _write_text(new: list[Part], old: list[Part], signs: str) -> str:
    raw = "".join(part for part in old if isinstance(part, str))
    entities = _BRACES | {ord(sign): f"&#{ord(sign)};" for sign in signs if sign not in raw}
    return written(new, lambda text: escape(text, quote=False).translate(entities))


def entity(source: str) -> Mark:
    """Make a mark of an entity, which counts as text if it stands for one character."""
    text = unescape(source)
    return Mark(source, Role.TEXT, text=text) if len(text) == 1 else Mark(source)


def _syntax(found: re.Match[str]) -> Mark:
    if found["entity"]:
        return entity(found[0])
    return Mark(
        found[0], Role.WALL if found["wall"] else Role.WORD, is_ordered=bool(found["brace"])
    )


class _Open(NamedTuple):
    name: str
    is_kept: bool  # whether its content stays untranslated
    block: int  # the depth of the innermost element that is not inline


class Elements:
    """A collector of a flow's parts, from HTML tags and what stands between them."""

    def __init__(self, text: str, language: str) -> None:
        self._text, self._language = text, language
        self._open, self._counts = [_Open("", False, 0)], Counter[str]()
        self._parts, self._kept = list[Part](), list[Part]()
        self._kept_as, self._kept_from = Role.WORD, 0
        self.found: list[Found] = []  # the attributes' flows, and additions and notices

    def add(self, *parts: Part) -> None:
        """Append parts to the flow, or set them aside within an element that is not translated."""
        if self._open[-1].is_kept:
            self._kept += parts
        else:
            self._end_kept()
            self._parts += parts

    def parts(self) -> list[Part]:
        """End the flow and give its parts, with a notice if a missing end tag hides text."""
        unclosed = [own.name for own in self._open if own.is_kept][:1]
        if unclosed and unclosed[0] not in _ENDED_BY and has_words(self._kept):
            message = f"<{unclosed[0]}> has no end tag, so what follows it is left as it was"
            self.found.append(Notice(self._kept_from, message))
        self._end_kept()
        return self._parts

    def _end_kept(self) -> None:
        """Make one mark of the elements that are not translated."""
        if self._kept:
            self._parts.append(Mark(source_of(self._kept), self._kept_as))
        self._kept, self._kept_as = [], Role.WORD

    def _close_to(self, depth: int) -> None:
        self._counts.subtract(own.name for own in self._open[depth:])
        del self._open[depth:]

    def tag(self, start: int, end: int) -> None:
        """Add the tag or comment at `start:end` as a mark, and open or close its element."""
        source, name = self._text[start:end], name_at(self._text, start).lower()
        if not name[:1].isalpha():  # a comment or a declaration, which may stand for a tag
            self.add(Mark(source, Role.SILENT if source[:5] in ("<!-- ", "<!---") else Role.WALL))
        elif source[1] != "/":
            self._start_tag(name, start, end)
        else:
            role = Role.CLOSE if name in _INLINE else Role.WALL
            depth = len(self._open)
            while self._counts[name] and self._open[depth := depth - 1].name != name:
                pass
            self._close_to(depth + 1)
            self.add(Mark(source, role, name))
            self._close_to(depth)
            if name == "a" and _NEXT_LINK.match(self._text, end):  # as in a menu
                self.add(Mark("", Role.WALL))

    def _start_tag(self, name: str, start: int, end: int) -> None:
        while name in _ENDED_BY.get(self._open[block := self._open[-1].block].name, ()):
            self._close_to(block)
        source, places = self._text[start:end], attributes_at(self._text, start, end)
        values = {key: self._text[slice(*span)].lower() for key, span in places.items()}
        is_icon, wish = _ICON.search(values.get("class", "")), values.get("translate")
        refuses = wish == "no" or "notranslate" in values.get("class", "").split()
        is_exempt = refuses or (self._open[-1].is_kept and wish != "yes")
        is_kept = is_exempt or name in _VERBATIM or bool(is_icon)
        self.found += self._declarations(name, values, places)
        if not is_exempt:
            self.found += self._read_attributes(name, values, places, end)
        role = (
            Role.EDGE if is_icon or name == "img" else Role.OPEN if name in _INLINE else Role.WALL
        )
        if is_kept and not self._open[-1].is_kept:
            self._kept_from = start
            self._kept_as = self._kept_as if role is Role.OPEN else role
        self._open.append(_Open(name, is_kept, block if name in _INLINE else len(self._open)))
        self._counts[name] += 1
        is_void = name in _VOID or source.endswith("/>")
        role = (
            Role.SILENT if name == "wbr" else Role.EDGE if is_void and role is Role.OPEN else role
        )
        self.add(Mark(source, role, name))
        if is_void:
            self._close_to(len(self._open) - 1)

    def _read_attributes(
        self, name: str, values: dict[str, str], places: dict[str, tuple[int, int]], end: int
    ) -> Iterator[Found]:
        read = set(_READ_ATTRIBUTES)
        if name == "meta" and _READ_METADATA.fullmatch(
            values.get("name", values.get("property", ""))
        ):
            read.add("content")
        # A button with a name sends its value to a program.
        if name == "input" and values.get("type") in _BUTTONS and "name" not in values:
            read.add("value")
        for start, stop in sorted(places[key] for key in read & places.keys()):
            if has_words(parts := cut(self._text[start:stop], _SYNTAX, _syntax)):
                yield Flow(start, parts, _write_value)
                if self._text[start - 1] not in "\"'":
                    yield from (inserted(start, '"'), inserted(stop, '"'))
        label = _OPTION_TEXT.match(self._text, end) if name == "option" else None
        if label and "value" not in values and has_words([label[0]]):  # a form sends its text
            value = " ".join(label[0].split()).replace('"', "&quot;")
            yield inserted(end - 1, f' value="{value}"')

    def _declarations(
        self, name: str, values: dict[str, str], places: dict[str, tuple[int, int]]
    ) -> Iterator[Addition]:
        """Make the page declare its new language, and that it is written in UTF-8."""
        new = dict.fromkeys(("lang", "xml:lang"), escape(self._language)) if name == "html" else {}
        if name == "meta":
            new["charset"] = "utf-8"
        if name == "meta" and values.get("http-equiv") == "content-type":
            new["content"] = re.sub("(?<=charset=).*", "utf-8", values.get("content", ""))
        for key, value in new.items():
            if values.get(key) and values[key] != value and "{" not in values[key]:
                yield Addition(*places[key], [value])


class _Tokenizer(HTMLParser):
    """An HTML parser that only finds where each tag and each text starts."""

    CDATA_CONTENT_ELEMENTS = _RAW_TEXT  # type: ignore[misc]

    def __init__(self, html: str) -> None:
        super().__init__()
        self._lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self.starts: list[tuple[int, bool]] = []  # and whether a tag starts there
        # Templates are hidden from the parser as they hold < and >, and <![ as it cannot read that.
        # It is never closed: it would then search the rest of the page again at each unended tag.
        self.feed(_UNPARSED.sub(lambda found: re.sub(".", "_", found[0]), html))
        self._add()

    def _add(self, *_: object, is_tag: bool = True) -> None:
        line, column = self.getpos()
        self.starts.append((self._lines[line - 1] + column, is_tag))

    def handle_data(self, data: str) -> None:
        if not self.starts or self.starts[-1][1]:
            self._add(is_tag=False)

    handle_starttag = handle_startendtag = handle_endtag = _add  # type: ignore[assignment]
    handle_comment = handle_decl = handle_pi = _add  # type: ignore[assignment]


def in_fragment(text: str, language: str, start: int, end: int, signs: str = "") -> Iterator[Found]:
    """Find the text in the stretch `start:end` of a document, which is read as HTML.

    Any of the `signs` that a translation adds is written as an entity.
    """
    elements = Elements(text, language)
    starts = [(start + place, is_tag) for place, is_tag in _Tokenizer(text[start:end]).starts]
    for (first, is_tag), (last, _) in pairwise(starts):
        if is_tag:
            elements.tag(first, last)
        else:
            elements.add(*cut(text[first:last], _SYNTAX, _syntax))
    yield Flow(starts[0][0], elements.parts(), partial(_write_text, signs=signs))
    yield from elements.found
    if has_words([text[starts[-1][0] : end]]):
        yield Notice(starts[-1][0], "a tag or a comment has no end, so the rest is left as it was")


def in_html(text: str, language: str) -> Iterator[Found]:
    """Find the text of a whole web page, and update the language and encoding that it declares."""
    yield from in_fragment(text, language, 0, len(text))
    yield from as_utf8(text)
