"""Reading raw text that may be a WMT test set, which looks like XML but is not well formed."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import read_lines

_FIRST_TAG = re.compile(r"\s*<(\?xml|srcset|refset|tstset|mteval)\b", re.IGNORECASE)
_OPENING = re.compile(r"<seg\b([^<>]*)>", re.IGNORECASE)
_CLOSING = re.compile(r"</seg\s*>", re.IGNORECASE)
_SIDE = re.compile(r"<(src|ref|hyp|srcset|refset|tstset)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")


def read_text(path: Path, allow_empty: bool = False) -> Iterator[str]:
    """Give the lines of a raw text, or the segments of a WMT test set.

    A test set is known by its name or its first tag.
    """
    return text_in(read_lines(path, allow_empty=allow_empty), path)


def text_in(lines: Iterator[str], path: Path) -> Iterator[str]:
    """Pass a file's lines on, or take the segments out of them if they are a WMT test set."""
    if (first := next(lines, None)) is None:
        return
    named = {".sgm", ".sgml"} & {suffix.lower() for suffix in path.suffixes}
    lines = chain([first], lines)
    yield from _segments("\n".join(lines), path) if named or _FIRST_TAG.match(first) else lines


def _segments(content: str, path: Path) -> Iterator[str]:
    before, *parts = _OPENING.split(content)
    if not parts:
        raise InputError("has no <seg> element; give plain text, or a WMT test set", path)
    if len({side.lower() for side in _SIDE.findall(content)}) > 1:
        raise InputError("holds both sides of a test set; give each in a file of its own", path)
    line = 1 + before.count("\n")
    for attributes, rest in zip(parts[::2], parts[1::2], strict=True):
        text, *after = ("", rest) if attributes.endswith("/") else _CLOSING.split(rest)
        if len(after) != 1:
            raise InputError("a <seg> has no </seg> of its own; correct the line", path, line)
        # Only whole entities: html.unescape alone would also rewrite "&copy=1" in a URL.
        yield _ENTITY.sub(lambda found: html.unescape(found[0]), text).replace("\n", " ").strip()
        line += (attributes + rest).count("\n")
