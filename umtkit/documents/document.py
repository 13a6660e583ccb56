"""A document of any format: its translation, and its text for training."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name

from umtkit.documents import docx
from umtkit.documents.formats import DOCX, FORMATS, TEXT, refusal
from umtkit.documents.spans import (
    Flow,
    Found,
    Notice,
    between_walls,
    has_words,
    line_at,
    plain,
)
from umtkit.documents.splicing import Translate, with_translations
from umtkit.documents.xml_tree import declared_encoding
from umtkit.errors import InputError
from umtkit.files import decoded, encoding_given, read_bytes
from umtkit.runtime.progress import log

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
    """`warnings` says, after a translation, what was left as it was."""

    def __init__(self, content: bytes | str, kind: str, path: Path | None = None) -> None:
        if kind != TEXT and not FORMATS[kind].parser:
            raise refusal(kind, path)
        self._content, self.kind, self._path = content, kind, path
        self.warnings: list[str] = []
        with self._named():
            self._texts = self._decoded(content)

    @classmethod
    def read(cls, path: Path, kind: str) -> "Document":
        limit = docx.LARGEST_FILE if kind == DOCX else 4 * LARGEST
        return cls(read_bytes(path, limit + 1), kind, path)

    def _decoded(self, content: bytes | str) -> dict[str, str]:
        """Give its text. A DOCX has several parts, each with its name."""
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
        for text in self._texts.values():
            found = self._found(text.removeprefix(_BOM), "")
            yield from (own for own in found if isinstance(own, Flow))

    def lines(self) -> Iterator[str]:
        """Give its text with no markup: a verse or a segment on each line."""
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
        """`translate` gets all the segments in their order, with their repeats."""
        return self._translated(translate, language)[""]

    def translated(self, translate: Translate, language: str) -> bytes:
        """Give the translated file, in UTF-8. If no text changes, it is the file itself."""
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
