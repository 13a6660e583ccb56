"""Files that are plainly no text, known by their first bytes."""

import re
from os import PathLike
from pathlib import PurePath

from umtkit.errors import InputError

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
    for signature, known in _KINDS.items():
        if re.match(signature, start, re.DOTALL):
            zipped = _ZIPPED.get(PurePath(path).suffix.lower()) if start[:2] == b"PK" else None
            raise InputError("is {}, not text; {}".format(*zipped or known), path)
