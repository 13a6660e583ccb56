"""HTML in which text stays text: whatever is not `Markup` is escaped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import starmap
from typing import Any


@dataclass(frozen=True)
class Markup:
    html: str


Content = Markup | str
_VOID = ("input", "meta")


def _attribute(key: str, value: object) -> str:
    """In its name, a last `_` is dropped and any other becomes `-`."""
    shown = f"{value:.2f}" if isinstance(value, float) else str(value)
    return f' {key.rstrip("_").replace("_", "-")}="{escape(shown)}"'


def tag(name: str, /, *children: Content, **attributes: object) -> Markup:
    pairs = starmap(_attribute, attributes.items())
    inside = "".join(c.html if isinstance(c, Markup) else escape(c) for c in children)
    return Markup(f"<{name}{''.join(pairs)}>{inside}" + ("" if name in _VOID else f"</{name}>"))


def text(words: str) -> Markup:
    """Users' text, which may run from right to left."""
    return tag("bdi", words)


def table(head: Sequence[str], rows: Iterable[Sequence[Any]], kind: str = "") -> Markup:
    titles = tag("thead", tag("tr", *(tag("th", title) for title in head)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", *([titles] if head else []), body, class_=kind), class_="scroll")


def figure(caption: Content, *content: Markup) -> Markup:
    return tag("figure", tag("figcaption", caption), *content)


def grid(*figures: Markup) -> Markup:
    return tag("div", *figures, class_="grid")


def note(words: str) -> Markup:
    return tag("p", words, class_="note")
