"""Translating a document of any format, and taking its text out for training.

A translation replaces only the running text. Every other character stays as it was.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from umtkit.documents import docx
from umtkit.documents.formats import DOCX, FORMATS, TEXT, refusal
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
    line_at,
    plain,
    source_of,
)
from umtkit.documents.xml_tree import declared_encoding
from umtkit.errors import InputError
from umtkit.files import decoded, encoding_given, read_bytes
from umtkit.runtime.progress import log

# Putting translations into a document's text.

Translate = Callable[[list[str]], list[str]]


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(slots=True)
class _Span:
    """A segment at its place in the document, with its translation if that differs from it."""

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
        """Write the translation with the edits that lie within its marks, as in a footnote."""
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
    """Give the edits in their order, with each nested edit merged into the one around it."""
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
    """Translate each segment, or give None for one whose marks do not come back in order.

    A segment that its translation leaves the same gets its own parts back.
    """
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
    """Translate the text between marks run by run, and give the spans that still do not fit.

    Every mark stays in its place. This reads worse, but seldom fails.
    """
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
    """Translate what a parser found in a text, and give the new text with notices for the user.

    If no running text changes, the parser's additions are left out too.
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


# Reading, translating and writing a whole document.

LARGEST = 20_000_000  # characters
_MOST_NOTICES = 5
_BOM = "\ufeff"
_BETWEEN_LINES = re.compile(r"(^\ufeff?\s*+|(?<!\s)[^\S\t\r\n]*+(?:[\t\r\n]\s*+|\Z))")


def _xml_encoding(content: bytes) -> str | None:
    """Give the encoding that XML names for itself, by a byte order mark or its declaration."""
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return "utf-16"
    declared = declared_encoding(content[:300].decode("latin-1"))
    return None if not declared or declared.lower().startswith("utf") else declared


class Document:
    """The content of a file in one of the formats, to translate or to take the text from.

    `warnings` says, after a translation, what was left as it was.
    """

    def __init__(self, content: bytes | str, kind: str, path: Path | None = None) -> None:
        if kind != TEXT and not FORMATS[kind].parser:
            raise refusal(kind, path)
        self._content, self.kind, self._path = content, kind, path
        self.warnings: list[str] = []
        with self._named():
            self._texts = self._decoded(content)

    @classmethod
    def read(cls, path: Path, kind: str) -> "Document":
        """Load a file as a document of the format `kind`, and refuse one that is too large."""
        limit = docx.LARGEST_FILE if kind == DOCX else 4 * LARGEST
        return cls(read_bytes(path, limit + 1), kind, path)

    def _decoded(self, content: bytes | str) -> dict[str, str]:
        """Give the text of each part by its name; only a DOCX has several parts."""
        if self.kind == DOCX:
            parts = docx.text_parts(content.encode() if isinstance(content, str) else content)
            return {name: decoded(own, _xml_encoding(own)) for name, own in parts.items()}
        if isinstance(content, bytes) and len(content) <= 4 * LARGEST:
            given = self._path and encoding_given(self._path)
            content = decoded(
                content, given or (_xml_encoding(content) if self.kind == "xliff" else None)
            )
        if isinstance(content, bytes) or len(content) > LARGEST:
            raise InputError(f"has more than {LARGEST:,} characters; give it in parts")
        return {"": content}

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(error.cause, self._path, error.line) from error

    def _found(self, text: str, language: str) -> Iterator[Found]:
        parser: Callable[..., Iterator[Found]] = resolve_name(
            f"{__package__}.{FORMATS[self.kind].parser}"
        )
        with self._named():
            yield from parser(text, language) if text.strip() else ()

    def flows(self) -> Iterator[Flow]:
        """Give the stretches of running text that the format's parser finds, with their markup."""
        for text in self._texts.values():
            found = self._found(text.removeprefix(_BOM), "")
            yield from (own for own in found if isinstance(own, Flow))

    def lines(self) -> Iterator[str]:
        """Give the text with no markup, a verse or a segment on each line."""
        if self.kind == TEXT:
            yield from self._texts[""].splitlines()
            return
        flows = list(self.flows())
        yield from (text for _, text in verses_in(flows))
        for flow in (own for own in flows if not own.verse):
            yield from map(plain, filter(has_words, between_walls(flow.parts)))

    def units(self, labels: Sequence[str]) -> Iterator[dict[str, str]]:
        """Give each message of a PO or XLIFF file, by the codes of its languages."""
        name = {"po": "catalogue:catalogue_units", "xliff": "xliff:xliff_units"}[self.kind]
        with self._named():
            yield from resolve_name(f"{__package__}.{name}")(
                self._texts[""].removeprefix(_BOM), labels
            )

    def translated_text(self, translate: Translate, language: str) -> str:
        """Give the translated document as a string, for any format but DOCX.

        `translate` gets all the segments in their order, with their repeats.
        """
        return self._translated(translate, language)[""]

    def translated(self, translate: Translate, language: str) -> bytes:
        """Give the translated file in UTF-8, or the file itself if no text changes."""
        made = self._translated(translate, language)
        changed = {name: text.encode() for name, text in made.items() if text != self._texts[name]}
        if isinstance(self._content, str) or (changed and self.kind != DOCX):
            return made[""].encode()
        with self._named():
            return docx.with_parts(self._content, changed) if changed else self._content

    def _translated(self, translate: Translate, language: str) -> dict[str, str]:
        if self.kind == TEXT:
            pieces = _BETWEEN_LINES.split(self._texts[""])
            made_lines = iter(translate(list(filter(None, pieces[::2]))))
            pieces[::2] = (line and next(made_lines) for line in pieces[::2])
            return {"": "".join(pieces)}
        made, self.warnings, has_text = {}, [], False

        def noting(lines: list[str]) -> list[str]:
            nonlocal has_text
            has_text = True
            return translate(lines)

        for name, whole in self._texts.items():
            text = whole.removeprefix(_BOM)
            new, notices = with_translations(text, self._found(text, language), noting)
            made[name] = whole[: len(whole) - len(text)] + new
            self._warn(name, text, sorted(notices))
        if not has_text and any(map(str.strip, self._texts.values())):
            self._warn("", "", [Notice(0, "has no text left to translate")])
        return made

    def _warn(self, part: str, text: str, notices: list[Notice]) -> None:
        said = [
            str(InputError(message, part or self._path, line_at(text, start) if start else None))
            for start, message in notices[:_MOST_NOTICES]
        ]
        if rest := notices[_MOST_NOTICES:]:
            said.append(f"{len(rest):,} more places are left as they were")
        for warning in said:
            log.warning("umt: warning: %s", warning)
        self.warnings += said


def verses_in(flows: Sequence[Flow]) -> Iterator[tuple[str, str]]:
    """Give each verse's id and text, without its notes or the headings within it."""
    for verse, own in groupby((flow for flow in flows if flow.verse), lambda flow: flow.verse):
        if text := " ".join(filter(None, (plain(flow.parts) for flow in own))):
            yield verse, text
