"""Putting translations into a document. Every other character of it stays as it was."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from umtkit.documents.segments import Segment, runs_of
from umtkit.documents.spans import (
    Addition,
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Writer,
    between_walls,
    has_words,
    source_of,
)

Translate = Callable[[list[str]], list[str]]


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(slots=True)
class _Span:
    """A segment in its place, and its translation if that is another text."""

    start: int
    end: int
    parts: list[Part]
    write: Writer
    new: list[Part] | None = None
    text: str | None = None

    def takes(self, new: list[Part] | None) -> bool:
        """Keep a translation if the format can write it, and say whether it can."""
        if new and new != self.parts:
            self.new, self.text = new, self.write(new, self.parts)
        return new == self.parts or bool(self.text)

    def around(self, inner: Iterable[_Edit]) -> str:
        """Write it with the edits that lie within its marks, such as a footnote's text."""
        waiting, start, patched = deque(inner), self.start, dict[Part, Part]()
        for part in self.parts:
            source, own = source_of([part]), []
            while waiting and waiting[0].start < start + len(source):
                own.append(waiting.popleft())
            if own and isinstance(part, Mark):
                patched[part] = replace(part, source=_spliced(source, own, start))
            start += len(source)
        new, old = ([patched.get(p, p) for p in parts] for parts in (self.new or (), self.parts))
        return (patched and self.write(new, old)) or self.text or ""


def _spans(flow: Flow) -> Iterator[_Span]:
    start = flow.start
    for parts in between_walls(flow.parts):
        end = start + len(source_of(parts))
        if has_words(parts):
            yield _Span(start, end, parts, flow.write)
        start = end


def _spliced(text: str, edits: Iterable[_Edit], offset: int = 0) -> str:
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done : start - offset], new]
        done = end - offset
    return "".join([*pieces, text[done:]])


def _outermost(items: Iterable[_Span | _Edit]) -> list[_Edit]:
    """Give the edits in their order, each with those that lie within it."""
    edits: list[_Edit] = []
    for item in sorted(items, key=lambda own: (own.end, own.start == own.end, -own.start)):
        inner: deque[_Edit] = deque()
        while item.text is not None and edits and edits[-1].end > item.start:
            inner.appendleft(edits.pop())
        if item.text is not None:
            text = item.around(inner) if inner and isinstance(item, _Span) else item.text
            edits.append(_Edit(item.start, item.end, text))
    return edits


def _translations(
    sources: Iterable[list[Part]], translate: Translate
) -> Iterator[list[Part] | None]:
    """Give each segment's translation, its own parts if that is the same, or None if unfit."""
    segments = list(map(Segment, sources))
    wanted: list[str] = [own.line for own in segments if not own.is_too_marked]
    made = iter(translate(wanted) if wanted else ())
    for own in segments:
        yield None if own.is_too_marked else own.restored(next(made))


def _translate_whole(spans: Sequence[_Span], translate: Translate) -> list[_Span]:
    """Translate each span with its marks, and return those whose marks did not come back."""
    made = _translations((span.parts for span in spans), translate)
    return [span for span, new in zip(spans, made, strict=True) if not span.takes(new)]


def _translate_runs(spans: Sequence[_Span], translate: Translate) -> Iterator[_Span]:
    """Leave every mark in its place. This reads worse, but seldom fails."""
    runs = [runs_of(span.parts) for span in spans]
    made = _translations(filter(has_words, chain(*runs)), translate)
    for span, own in zip(spans, runs, strict=True):
        new = [next(made) if has_words(run) else run for run in own]
        parts = [part for run, other in zip(own, new, strict=True) for part in other or run]
        if not span.takes(parts) or None in new:
            yield span


def with_translations(
    text: str, found: Iterable[Found], translate: Translate
) -> tuple[str, list[Notice]]:
    """Give the translated document, and what the user must know of it.

    If no text changes, nothing is added either.
    """
    own: list[_Span] = []
    added: list[tuple[Addition, list[list[_Span]]]] = []
    spans, notices = list[_Span](), list[Notice]()
    for item in found:
        if isinstance(item, Notice):
            notices.append(item)
        elif isinstance(item, Flow):
            own += (new := list(_spans(item)))
            spans += new
        else:
            added.append(
                (item, [list(_spans(p)) if isinstance(p, Flow) else [] for p in item.pieces])
            )
            spans += chain(*added[-1][1])
    for span in _translate_runs(_translate_whole(spans, translate), translate):
        notices.append(Notice(span.start, "is left as it was, as its translation would not fit"))
    if all(span.text is None for span in spans):
        return text, notices
    edits = (
        _Edit(addition.start, addition.end, "".join(map(_written, addition.pieces, inner)))
        for addition, inner in added
    )
    return _spliced(text, _outermost([*own, *edits])), notices


def _written(piece: str | Flow, spans: list[_Span]) -> str:
    if isinstance(piece, str):
        return piece
    return _spliced(source_of(piece.parts), _outermost(spans), piece.start)
