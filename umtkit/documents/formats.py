"""The formats of documents, and how to tell which one a file has."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import NamedTuple

from umtkit.errors import InputError
from umtkit.files import encoding_given, read_bytes, refuse_binary
from umtkit.runtime.staging import is_stream

TEXT, DOCX, TMX, JSON = "text", "docx", "tmx", "json"
HEAD = 2000  # bytes at a file's start, by which its format is told


class Format(NamedTuple):
    """How to recognise a file format, and its parser or the advice to give if it has none."""

    title: str
    suffixes: str
    start: str = ""  # a pattern for how its files start
    parser: str = ""  # its module and function, if it can be translated
    remedy: str = ""  # what the user should do, if it cannot


_XML = r"(?:<\?xml[^<>]*+>|<!--.*?-->|<!DOCTYPE (?!html)[^<>]*+>|\s)*+"
_CONVERT = "convert it to Markdown or HTML, as with pandoc"
_EXTRACT = "have its strings put into PO or XLIFF, as by the Translate Toolkit"
FORMATS = {
    "html": Format(
        "HTML", "html htm xhtml", rf"{_XML}<(!doctype\s+html|html)\b", "web_page:in_html"
    ),
    "markdown": Format("Markdown", "md markdown mdx", "", "markdown:in_markdown"),
    "srt": Format("SubRip", "srt", r"\d+\s+\d+:\d+:\d+,\d+ -->", "subtitles:in_subrip"),
    "vtt": Format("WebVTT", "vtt", r"WEBVTT\b", "subtitles:in_webvtt"),
    "po": Format("PO", "po pot", r'(#[^\n]*+\s*+)*+msg(id|ctxt) "', "catalogue:in_catalogue"),
    "xliff": Format(
        "XLIFF", "xliff xlf sdlxliff mqxliff mxliff", rf"{_XML}<xliff\b", "xliff:in_xliff"
    ),
    "usfm": Format("USFM", "usfm sfm", r"\\id \w{3}\b", "usfm:in_usfm"),
    DOCX: Format("DOCX", "docx docm dotx", "", "docx:in_docx_part"),
    TMX: Format(
        "a TMX translation memory",
        "tmx",
        rf"{_XML}<tmx\b",
        remedy="learn from it with 'umt run --pairs', or take one side out with 'umt tidy --lang'",
    ),
    "ass": Format("ASS subtitles", "ass", r"\[Script Info\]", remedy="convert it to SRT"),
    "timed": Format("timed text", "sbv ttml dfxp", r"\{\d+\}\{\d+\}", remedy="convert it to SRT"),
    "latex": Format("LaTeX", "tex", r"(%[^\n]*+\s*+)*+\\documentclass", remedy=_CONVERT),
    "rst": Format("reStructuredText", "rst", remedy=_CONVERT),
    "asciidoc": Format("AsciiDoc", "adoc asciidoc", remedy=_CONVERT),
    "csv": Format("CSV", "csv", remedy="save it with tabs between its cells, as .tsv"),
    "yaml": Format("YAML", "yaml yml", remedy=_EXTRACT),
    "strings": Format("a program's strings", "properties strings ftl ini toml", remedy=_EXTRACT),
    "code": Format("source code", "css js py", remedy=_EXTRACT),
    JSON: Format("JSON", "json ipynb", r'[\[\s]*+\{\s*+"[^"\n]*+"\s*+:', remedy=_EXTRACT),
    TEXT: Format("text", "sgm sgml", rf"{_XML}<(srcset|refset|tstset|mteval|dataset|doc|seg)\b"),
    "xml": Format(
        "XML of a kind that umtkit does not know", "xml usx svg", r"<\?xml\b", remedy=_EXTRACT
    ),
}
TRANSLATED = [kind for kind, own in FORMATS.items() if own.parser]
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def _matching(name: str, start: str, labels: Sequence[str]) -> Iterator[str]:
    suffixes = [own for own in PurePath(name.lower()).suffixes if own not in _COMPRESSED]
    suffix = "".join(suffixes[-1:])[1:]
    named = [
        k for k, own in FORMATS.items() if suffix in own.suffixes.split() and suffix not in labels
    ]
    yield from (kind for kind in named if kind == TEXT or FORMATS[kind].parser)
    start = start.lstrip("\ufeff \t\r\n")
    patterns = ((kind, own.start) for kind, own in FORMATS.items() if own.start)
    yield from (kind for kind, own in patterns if re.match(own, start, re.IGNORECASE | re.DOTALL))
    yield from named


def format_of(name: str, start: str = "", labels: Sequence[str] = ()) -> str:
    """Tell a format by the suffix of a file's name, or else by how its text starts.

    A suffix that is among the languages' `labels` names no format.
    """
    return next(_matching(name, start[:HEAD], labels), TEXT)


def format_in(start: bytes, path: Path, labels: Sequence[str] = ()) -> str:
    """Tell the format of a file that starts with these bytes, and refuse one that is no text."""
    usual = "utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
    kind = format_of(
        path.name, start[:HEAD].decode(encoding_given(path) or usual, "ignore"), labels
    )
    if not (kind == DOCX and start[:2] == b"PK"):
        refuse_binary(start, path)
    return kind


def format_at(path: Path, labels: Sequence[str] = ()) -> str:
    """Tell the format of the file at a path, by its name and its first bytes.

    A stream can be read only once, so it goes by its name alone.
    """
    return format_in(b"" if is_stream(path) else read_bytes(path, HEAD), path, labels)


def plain_lines(lines: Iterator[str], path: Path) -> Iterator[str]:
    """Pass lines on, but refuse a stream whose first line shows that it is not plain text.

    The stream is already being read, so it is too late to take it as a document.
    """
    first = list(islice(lines, 1))
    if is_stream(path) and (kind := format_of("", "".join(first))) not in (TEXT, JSON, "xml"):
        raise InputError(
            f"is {FORMATS[kind].title}, not plain text; give it as a file, or name its format", path
        )
    yield from chain(first, lines)


def refusal(kind: str, path: Path | None = None) -> InputError:
    """Make the error that says that a format is not read, and what to do about it."""
    return InputError(f"is {FORMATS[kind].title}, not plain text; {FORMATS[kind].remedy}", path)
