"""Filling in XLIFF 1.2 and 2, and reading its units as sentence pairs.

A unit with no translation gets a target, which waits to be reviewed.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from umtkit.documents.messages import Message
from umtkit.documents.spans import (
    Addition,
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Role,
    has_words,
    plain,
    text_of,
)
from umtkit.documents.xml_tree import (
    Element,
    as_utf8,
    content_of,
    name_at,
    parsed,
    with_attribute,
)
from umtkit.errors import InputError
from umtkit.languages import code_of, differ, named_by

_SPACE = "xml:space"
_ENCLOSING = ("g", "mrk", "pc")
_ROLES = dict.fromkeys(("bpt", "bx", "sc", "sm"), Role.OPEN) | dict.fromkeys(
    ("ept", "ex", "ec", "em"), Role.CLOSE
)
_DONE = ("translated", "reviewed", "final", "signed-off")
_UNCHECKED = re.compile("new|needs-")
_INDENT = re.compile(r"[\r\n][ \t\r\n]{0,200}\Z")


class _Unit(NamedTuple):
    element: Element  # a trans-unit of version 1, or a segment of version 2
    source: Element
    inherited: dict[str, str]  # its attributes, and those of the elements around it

    @property
    def target(self) -> Element | None:
        return self.element.child("target")

    @property
    def state(self) -> str:
        return (self.inherited | (self.target.attributes if self.target else {})).get("state", "")

    def language(self, side: int) -> str:
        names = [("source-language", "srcLang"), ("target-language", "trgLang")][side]
        return next(filter(None, map(self.inherited.get, names)), "")


def _root(text: str) -> Element:
    root = parsed(text)
    if root.name != "xliff":
        raise InputError(f"is XML, but <{root.name}> and not XLIFF; export it as XLIFF")
    return root


def _units(element: Element, inherited: dict[str, str]) -> Iterator[_Unit]:
    inherited = inherited | element.attributes
    if element.name in ("trans-unit", "segment"):
        if source := element.child("seg-source") or element.child("source"):
            yield _Unit(element, source, inherited | source.attributes)
    elif element.name in ("xliff", "file", "body", "group", "unit"):
        for child in element.children:
            yield from _units(child, inherited)


def _pieces(text: str, element: Element) -> Iterator[Part]:
    """Give an element's content: its text with no escapes, and a mark for each inline element."""
    done = element.inner
    for child in [*element.children, None]:
        between = text[done : child.start if child else element.close]
        yield "".join(map(text_of, content_of(between)))
        if not child:
            return
        own, done = child.attributes, child.end
        is_ordered = own.get("canReorder", "yes") != "yes"
        is_kept = own.get("mtype") == "protected" or own.get("translate") == "no"
        if child.name in _ENCLOSING and child.inner < child.close and not is_kept:
            roles = [Role.WALL] * 2 if own.get("mtype") == "seg" else [Role.OPEN, Role.CLOSE]
            yield Mark(text[child.start : child.inner], roles[0], is_ordered=is_ordered)
            yield from _pieces(text, child)
            yield Mark(text[child.close : child.end], roles[1])
            continue
        is_break = own.get("ctype") == "lb" or own.get("subType") == "xlf:lb"
        role = Role.WALL if is_break else _ROLES.get(child.name, Role.WORD)
        kind = own.get("rid") or own.get("startRef") or own.get("id", "")
        yield Mark(text[child.start : child.end], role, kind, "◇", is_ordered)


def _flow(text: str, element: Element, unit: _Unit) -> Flow:
    pieces = list(_pieces(text, element))
    whole, wraps = " ".join(map(text_of, pieces)), unit.inherited.get(_SPACE) != "preserve"
    message = Message(whole, lambda own: escape(own, quote=False), wraps=wraps)
    parts = [p for own in pieces for p in (message.parts(own) if isinstance(own, str) else [own])]
    return Flow(element.inner, parts, message.write)


def _with_target(text: str, unit: _Unit, flow: Flow) -> Iterator[Addition]:
    source, target = unit.source, unit.target
    name = re.sub("[^:]*$", "target", name_at(text, source.start), count=1)
    if target:
        tag = text[target.start : target.inner].removesuffix(">").removesuffix("/").rstrip() + ">"
    else:
        tag = (
            f'<{name} xml:space="{source.attributes[_SPACE]}">'
            if _SPACE in source.attributes
            else f"<{name}>"
        )
    if unit.element.name == "segment":
        yield with_attribute(text, unit.element.start, unit.element.inner, "state", "translated")
    else:
        state = with_attribute(tag, 0, len(tag), "state", "needs-review-translation")
        tag = f"{tag[: state.start]}{state.pieces[0]}{tag[state.end :]}"
    if target:
        yield Addition(target.start, target.end, [tag, flow, f"</{name}>"])
    else:
        indent = _INDENT.search(text, max(0, source.start - 200), source.start)
        yield Addition(
            source.end, source.end, [indent[0] if indent else "", tag, flow, f"</{name}>"]
        )


def _is_translated(text: str, unit: _Unit, source: Flow) -> bool:
    """Say whether a unit already has a real translation.

    Many tools fill each target with a copy of its source.
    """
    if not unit.target or not (own := plain(_flow(text, unit.target, unit).parts)):
        return bool(unit.target and unit.target.children and not has_words(source.parts))
    is_done = unit.state in _DONE or unit.inherited.get("approved") == "yes"
    return is_done or own != plain(source.parts) or not has_words(source.parts)


def in_xliff(text: str, language: str) -> Iterator[Found]:
    """Find the untranslated units of an XLIFF file, and set its target language."""
    root = _root(text)
    name = "trgLang" if root.attributes.get("version", "1")[:1] == "2" else "target-language"
    for own in [root] if name == "trgLang" else [c for c in root.children if c.name == "file"]:
        stated = own.attributes.get(name, "")
        is_source = code_of(stated) == code_of(own.attributes.get("source-language", "?"))
        if differ(stated, language) and not is_source:
            raise InputError(f"asks for {stated}, not {language}; change its {name}, or --to")
        if code_of(stated) != code_of(language):
            yield with_attribute(text, own.start, own.inner, name, escape(language))
    for unit in _units(root, {}):
        flow = _flow(text, unit.source, unit)
        if unit.inherited.get("translate") != "no" and not _is_translated(text, unit, flow):
            yield from _with_target(text, unit, flow)
            if any(own.name == "sub" for own in unit.source.descendants()):
                yield Notice(unit.source.start, "the text within <sub> is left as it was")
    yield from as_utf8(text)


def xliff_units(text: str, labels: Sequence[str]) -> Iterator[dict[str, str]]:
    """Give the source and the target of each unit, by the codes of their languages.

    A language that the file does not name is the label that is left over. A target that is
    unchecked, or a copy of its source, counts as empty.
    """
    for unit in _units(_root(text), {}):
        stated = [named_by(unit.language(side), labels) for side in (0, 1)]
        others = (code for code in map(code_of, labels) if code not in stated)
        source, target = (code or next(others, "") for code in stated)
        texts = [
            plain(_flow(text, own, unit).parts) if own else "" for own in (unit.source, unit.target)
        ]
        is_checked = texts[0] != texts[1] and not _UNCHECKED.match(unit.state)
        if unit.inherited.get("translate") != "no":
            yield {target: texts[1] * is_checked, source: texts[0]}
