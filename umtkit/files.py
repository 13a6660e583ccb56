"""Reading and writing text, tokens, JSON and bytes, and refusing files that are plainly no text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, BytesIO, RawIOBase, TextIOWrapper
from itertools import islice
from os import PathLike
from pathlib import Path, PurePath
from typing import IO, Any

from xopen import xopen

from umtkit.errors import InputError
from umtkit.runtime.staging import STANDARD_STREAM, is_stream, staged_file
from umtkit.threads import Item

# Recognising binary files by their first bytes.

_EXPORT = "save its text as DOCX or as plain UTF-8 text"
_TABLE = "save it as CSV in UTF-8"
_NO_TEXT = "give a file of text"
_KINDS = {
    rb"%PDF-\d": ("a PDF", "take its text out with pdftotext"),
    rb"\{\\rtf\d": ("RTF", _EXPORT),
    rb"\xd0\xcf\x11\xe0": (
        "an old or locked file of Microsoft Office",
        f"{_EXPORT}, or a table as CSV",
    ),
    rb"PK\x03\x04": ("a zip archive", "unpack it"),
    rb"7z\xbc\xaf|Rar!\x1a": ("an archive", "unpack it"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": ("an image", "have its text read by OCR"),
    rb"ID3[\2-\4]|OggS\0|fLaC\0|RIFF....(WAVE|AVI |WEBP)|\0...ftyp|\x1aE\xdf\xa3": (
        "media",
        _NO_TEXT,
    ),
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": ("a compiled MO file", "make a PO file with msgunfmt"),
    rb"SQLite format 3\0|PAR1\x15|ARROW1\0": ("a database", "export its text, a paragraph a line"),
    rb"\x7fELF|MZ\x90\0": ("a program", _NO_TEXT),
}
_ZIPPED = {
    ".docx": ("a DOCX document", "'umt tidy' takes its text out"),
    ".odt": ("an ODT document", _EXPORT),
    ".epub": ("an EPUB book", "unpack it, and give its HTML files"),
    **dict.fromkeys((".xlsx", ".ods"), ("a spreadsheet, as XLSX or ODS", _TABLE)),
    **dict.fromkeys((".pptx", ".odp"), ("a presentation, as PPTX or ODP", _EXPORT)),
}


def refuse_binary(start: bytes, path: str | PathLike[str]) -> None:
    """Refuse a file whose first bytes show a known binary format, and say what to do instead."""
    for signature, known in _KINDS.items():
        if re.match(signature, start, re.DOTALL):
            zipped = _ZIPPED.get(PurePath(path).suffix.lower()) if start[:2] == b"PK" else None
            raise InputError("is {}, not text; {}".format(*zipped or known), path)


# Reading and writing.

NOTE = "￭"  # starts a token that only undoing reads; see text/notes.py
LONGEST_LINE = 10_000_000  # characters: several novels
_LINES_AT_ONCE = 256
_BLOCK = 1 << 16  # bytes
_REMEDY = "save the file as UTF-8 text, or name its encoding with --encoding FILE=NAME"
_HAS_NUL = f"holds NUL bytes, as UTF-16 and binary files do; {_REMEDY}"
_encodings: dict[Path, str] = {}


class _Content(RawIOBase):
    """A stream that turns any failure to read or decompress into an OSError.

    Each library that decompresses has errors of its own, with no base class but Exception.
    """

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, into: Any) -> int:
        try:
            return self._stream.readinto1(into)
        except Exception as error:
            raise OSError(getattr(error, "strerror", None) or str(error)) from error


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, plain or compressed, or standard input, to read its bytes."""
    try:
        if path == STANDARD_STREAM:
            # Python aborts if it exits while a thread waits for input within the buffer's lock.
            yield getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
            return
        with xopen(path, "rb", threads=0) as stream:
            content = BufferedReader(_Content(stream), _BLOCK)
            try:
                yield content
            except InputError:
                # Damage first shows as nonsense. The checksum at the end names the real cause.
                while path.is_file() and content.read(_BLOCK):
                    pass
                raise
    except OSError as error:
        remedy = "check the path and the file" if error.filename else "copy or download it again"
        raise InputError(f"cannot be read ({error.strerror or error}); {remedy}", path) from error


@contextmanager
def encoded(encodings: Mapping[Path, str]) -> Iterator[None]:
    """Make every reader take these files to be in these encodings, not UTF-8, within the block."""
    before = _encodings.copy()
    _encodings.update({path.absolute(): name for path, name in encodings.items()})
    try:
        yield
    finally:
        _encodings.clear()
        _encodings.update(before)


def encoding_given(path: Path) -> str | None:
    """Give the encoding that `encoded` has set for a file or a folder above it, if any."""
    places = (path.absolute(), *path.absolute().parents)  # a folder's encoding covers its files
    return next(filter(None, map(_encodings.get, places)), None)


def read_bytes(path: Path, most: int) -> bytes:
    """Read the start of a file, plain or compressed."""
    with opened(path) as stream:
        content = BytesIO()
        while (wanted := most - content.tell()) and (block := stream.read(min(wanted, _BLOCK))):
            content.write(block)
        return content.getvalue()


def decoded(content: bytes, encoding: str | None) -> str:
    """Give the text of a whole file, with its line ends and any byte order mark."""
    encoding = encoding or "UTF-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"byte {content[error.start]:#04x} is not {encoding}; {_REMEDY}"
        raise InputError(cause, line=content.count(b"\n", 0, error.start) + 1) from error
    except (LookupError, UnicodeError) as error:
        raise InputError(f"is not {encoding}; {_REMEDY}") from error
    if "\0" in text:
        raise InputError(_HAS_NUL)
    return text


def read_lines(path: Path, *, allow_empty: bool = False) -> Iterator[str]:
    """Stream the lines of a text file, plain or compressed, without their ends.

    Only LF ends a line: a stray CR or U+2028 must not shift a parallel file.
    """
    with opened(path) as stream:
        yield from mended_lines(stream, path, str, allow_empty=allow_empty)


def mended_lines(
    stream: IO[bytes], path: Path, mend: Callable[[str], str], *, allow_empty: bool = False
) -> Iterator[str]:
    """Decode a stream into lines, letting `mend` repair those that hold bad bytes.

    `mend` gets the bad bytes as surrogates. Any that it leaves are refused.
    """
    encoding = encoding_given(path) or "UTF-8"
    # A bad byte is let through as a surrogate, so that its line can be named.
    text = TextIOWrapper(stream, encoding, "surrogateescape", newline="\n")
    number, blank = 0, True
    try:
        for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
            if number == 1:
                refuse_binary(line[:20].encode(errors="surrogateescape"), path)
            try:
                line.encode()
            except UnicodeEncodeError:
                line = mend(line)
                line.encode()
            if len(line) > LONGEST_LINE:
                cause = f"is longer than {LONGEST_LINE:,} characters"
                remedy = "give a sentence or a paragraph a line, ended by LF or CRLF"
                raise InputError(f"{cause}; {remedy}", path, number)
            if number == 1:
                *earlier, line = _first_lines(line, path)
                blank = not "".join(earlier).strip()
                yield from earlier
            blank = blank and not line.strip()
            yield line.rstrip("\r\n")
    except UnicodeEncodeError as error:
        byte = ord(error.object[error.start]) & 0xFF
        raise InputError(f"byte {byte:#04x} is not {encoding}; {_REMEDY}", path, number) from error
    except UnicodeError as error:
        raise InputError(f"is not {encoding}; {_REMEDY}", path) from error
    finally:
        if not stream.closed:
            text.detach()
    if blank and not allow_empty:
        raise InputError("is empty; check the step that made it", path)


def _first_lines(line: str, path: Path) -> list[str]:
    """Check a file's first line, drop its byte order mark, and cut it at CRs if it has no LF.

    Only in a file with no LF at all does CR end a line, as Excel saves it for a Mac.
    """
    if "\0" in line:
        raise InputError(_HAS_NUL, path, 1)
    line = line.removeprefix("\ufeff")
    return [line] if line.endswith("\n") else line.removesuffix("\r").split("\r")


def plain_tokens(line: str) -> list[str]:
    """Give a line's tokens, without the notes on how it was written."""
    parts = line.split()
    return [part for part in parts if part[0] != NOTE] if NOTE in line else parts


def read_tokens(path: Path) -> Iterator[list[str]]:
    """Stream the tokens of each line of a file, without their notes."""
    return map(plain_tokens, read_lines(path))


def rereader(read: Callable[[Path], Iterable[Item]], path: Path) -> Callable[[], Iterable[Item]]:
    """Make a function that reads a file afresh for each of several passes.

    A stream can be read only once, so its content is kept in memory.
    """
    if not is_stream(path):
        return lambda: read(path)
    kept = list(read(path))
    return lambda: kept


def read_json(path: Path) -> Any:
    """Parse a JSON file, plain or compressed, and raise `InputError` if it is malformed."""
    try:
        return json.loads("\n".join(read_lines(path)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not JSON ({error}); make it again", path) from error


@contextmanager
def _output_stream(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with staged_file(path) as staged, xopen(staged, "wb", threads=0) as stream:
            yield stream


def write_lines(path: Path, lines: Iterable[str], *, promptly: bool = False) -> None:
    """Write UTF-8 lines, compressed if the name asks for it.

    With `promptly`, the reader of a pipe gets each line as soon as it is made.
    """
    promptly = promptly and is_stream(path)
    rest = iter(lines)
    with _output_stream(path) as stream:
        while some := list(islice(rest, 1 if promptly else _LINES_AT_ONCE)):
            stream.write("\n".join([*some, ""]).encode())
            if promptly:
                stream.flush()


def write_bytes(path: Path, content: bytes) -> None:
    """Write a whole file or standard output, compressed if the name asks for it."""
    with _output_stream(path) as stream:
        stream.write(content)


def write_tokens(path: Path, sentences: Iterable[Iterable[str]]) -> None:
    """Write a sentence a line, with spaces between its tokens."""
    write_lines(path, map(" ".join, sentences))


def write_json(path: Path, content: Any) -> None:
    """Write a value as indented JSON, leaving letters outside ASCII readable."""
    write_lines(path, [json.dumps(content, indent=2, ensure_ascii=False)])
