"""Building the report's HTML: elements, tables and charts.

Text stays text: whatever is not `Markup` is escaped.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import starmap
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Markup:
    """HTML that is safe to put into the page as it is."""

    html: str


Content = Markup | str
_VOID = ("input", "meta")


def _attribute(key: str, value: object) -> str:
    """Write one attribute of a tag, from a keyword argument.

    In its name, a last `_` is dropped and any other becomes `-`.
    """
    shown = f"{value:.2f}" if isinstance(value, float) else str(value)
    return f' {key.rstrip("_").replace("_", "-")}="{escape(shown)}"'


def tag(name: str, /, *children: Content, **attributes: object) -> Markup:
    """Make an HTML element, with its attributes and any plain text in it escaped."""
    pairs = starmap(_attribute, attributes.items())
    inside = "".join(c.html if isinstance(c, Markup) else escape(c) for c in children)
    return Markup(f"<{name}{''.join(pairs)}>{inside}" + ("" if name in _VOID else f"</{name}>"))


def text(words: str) -> Markup:
    """Set a user's text apart from its surroundings, as it may run from right to left."""
    return tag("bdi", words)


def table(head: Sequence[str], rows: Iterable[Sequence[Any]], kind: str = "") -> Markup:
    """Make a table that scrolls if it is too wide; `kind` is its class in the style sheet."""
    titles = tag("thead", tag("tr", *(tag("th", title) for title in head)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", *([titles] if head else []), body, class_=kind), class_="scroll")


def figure(caption: Content, *content: Markup) -> Markup:
    """Put a caption above a chart or a table."""
    return tag("figure", tag("figcaption", caption), *content)


def grid(*figures: Markup) -> Markup:
    """Lay figures out side by side, as far as there is room."""
    return tag("div", *figures, class_="grid")


def note(words: str) -> Markup:
    """Make a paragraph of small print, such as one that explains a figure."""
    return tag("p", words, class_="note")


# Charts, as inline SVG or tables.

WIDTH, CURVE_HEIGHT, SCATTER_HEIGHT = 360, 170, 300
MARGIN = 34
COLOURS = 6  # as many as the style sheet has
_MOST_TICKS = 8
_LETTER_WIDTH, _LINE_HEIGHT = 6, 12  # of a label


def bar(value: float, largest: float, shown: str) -> Markup:
    """Draw a value as a bar whose full length is `largest`, with the label `shown`."""
    length = tag("rect", width=f"{100 * value / (largest or 1):.1f}%", height="100%")
    return tag("span", tag("span", shown), tag("svg", length, aria_hidden="true"), class_="bar")


def _svg(label: str, height: int, parts: Sequence[Markup]) -> Markup:
    return tag(
        "svg", *parts, viewBox=f"0 0 {WIDTH} {height}", role="img", aria_label=label, class_="chart"
    )


def legend(names: Sequence[str]) -> Markup:
    """Make a chart's key, with each name in the colour of its series."""
    keys = (tag("span", text(name), class_=f"c{n % COLOURS}") for n, name in enumerate(names))
    return tag("div", *keys, class_="legend")


def curves(series: Mapping[str, Sequence[float]], unit: str = "round", size: int = 1) -> Markup:
    """Draw a line chart of several series, with its legend.

    Each series has one value, or NaN, for every `size` units along the horizontal axis.
    """
    values = [value for points in series.values() for value in points if math.isfinite(value)]
    low, high = min(values, default=0), max(values, default=0)
    low, high = (low, high) if high > low else (low - 1, high + 1)
    rounds = max(map(len, series.values()))
    xs = np.linspace(MARGIN + 16, WIDTH - 12, rounds).tolist()

    def y_of(value: float) -> float:
        return 10 + (high - value) / (high - low) * (CURVE_HEIGHT - MARGIN)

    radius = 3 if rounds <= 2 * _MOST_TICKS else 1
    parts = [tag("text", unit, x=MARGIN, y=CURVE_HEIGHT - 4, text_anchor="end")]
    for value in np.linspace(low, high, 4).tolist():
        y = y_of(value)
        parts.append(tag("line", x1=MARGIN + 6, x2=WIDTH, y1=y, y2=y, class_="rule"))
        parts.append(tag("text", f"{value:.3g}", x=MARGIN, y=y + 3, text_anchor="end"))
    for n in range(0, rounds, math.ceil(rounds / _MOST_TICKS)):
        parts.append(
            tag("text", str((n + 1) * size), x=xs[n], y=CURVE_HEIGHT - 4, text_anchor="middle")
        )
    for n, (name, points) in enumerate(series.items()):
        known = [(x, y_of(v), v) for x, v in zip(xs, points, strict=True) if math.isfinite(v)]
        line = tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y, _ in known))
        dots = (
            tag("circle", tag("title", f"{name}: {v:.4g}"), cx=x, cy=y, r=radius)
            for x, y, v in known
        )
        parts.append(tag("g", line, *dots, class_=f"c{n % COLOURS}"))
    return tag("div", _svg(", ".join(series), CURVE_HEIGHT, parts), legend(list(series)))


def scatter(
    words: Sequence[Sequence[str]], places: Sequence[np.ndarray], pairs: Sequence[tuple[int, int]]
) -> Markup:
    """Plot two languages' words as dots, each language's at its `places` [words, 2].

    The `pairs` are joined by lines, and labelled where there is room.
    """
    both = np.vstack(places)
    room = np.array([WIDTH, SCATTER_HEIGHT]) - 24
    xy = [
        (12 + (own - both.min(0)) / (np.ptp(both, axis=0) + 1e-9) * room).tolist() for own in places
    ]
    parts = []
    for side in (0, 1):
        dots = (
            tag("circle", tag("title", word), cx=x, cy=y, r=2.2)
            for word, (x, y) in zip(words[side], xy[side], strict=True)
        )
        parts.append(tag("g", *dots, class_=f"c{side} cloud"))
    taken: list[tuple[float, float, float]] = []
    for first, second in pairs:
        (x1, y1), (x2, y2) = xy[0][first], xy[1][second]
        parts.append(tag("line", x1=x1, y1=y1, x2=x2, y2=y2, class_="link"))
        for side, word, x, y in (
            (0, words[0][first], x1, y1 - 4),
            (1, words[1][second], x2, y2 + 10),
        ):
            half = _LETTER_WIDTH * len(word) / 2
            x = min(max(x, half), WIDTH - half)
            if all(abs(x - a) > half + h or abs(y - b) > _LINE_HEIGHT for a, b, h in taken):
                taken.append((x, y, half))
                parts.append(
                    tag("text", word, x=x, y=y, text_anchor="middle", class_=f"c{side} word")
                )
    return _svg("the words of both languages", SCATTER_HEIGHT, parts)


def heat_map(columns: Sequence[str], rows: Sequence[str], weights: np.ndarray) -> Markup:
    """Draw `weights` [rows, columns] as a table of words whose cells are shaded by weight."""

    def cell(weight: float) -> Markup:
        filled = tag(
            "rect", tag("title", f"{weight:.2f}"), width="100%", height="100%", opacity=weight
        )
        return tag("svg", filled)

    body = [[text(word), *map(cell, row)] for word, row in zip(rows, weights.tolist(), strict=True)]
    return table(
        (), [["", *(tag("span", text(word), class_="upright") for word in columns)], *body], "heat"
    )
