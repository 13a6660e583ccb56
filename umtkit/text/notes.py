"""Writing tokens as text, with notes that say where the line was not written in the usual way.

`￭` stands before a token that had no space before it, and `￭_` before one that had a space. `￭=…`
stands after a token, and gives it as it was written. Only undoing reads notes: models never see
them.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote, unquote

from umtkit.files import NOTE

_GLUED, SPACED, _WRITTEN = NOTE, f"{NOTE}_", f"{NOTE}="


class Token(NamedTuple):
    """A token, with what it takes to write it again as it stood in its line."""

    text: str
    glued: bool | None = None  # to the token before it; None leaves that to the usual spacing
    written: str = ""  # its spelling where that is not `text`: with invisible characters, say


def _escaped(text: str) -> str:
    return "".join(c if c.isprintable() and c not in " %" else quote(c) for c in text)


def noted(tokens: Sequence[Token], usually_glued: Sequence[bool]) -> list[str]:
    """Give the tokens as strings, with a note wherever spacing or spelling is not the usual."""
    parts: list[str] = []
    for (text, glued, written), usual in zip(tokens, usually_glued, strict=True):
        if glued is not None and glued != usual and parts:
            parts.append(_GLUED if glued else SPACED)
        if text:
            parts.append(text)
        if written:
            parts.append(_WRITTEN + _escaped(written))
    return parts


def parsed(parts: Iterable[str]) -> list[Token]:
    """Read strings with notes among them back into tokens, undoing `noted`."""
    tokens: list[Token] = []
    glued = None
    for part in parts:
        if part in (_GLUED, SPACED):
            glued = part == _GLUED
        elif part.startswith(_WRITTEN):
            before = tokens.pop() if tokens else Token("")
            tokens.append(before._replace(written=unquote(part.removeprefix(_WRITTEN))))
        else:
            tokens.append(Token(part, glued))
            glued = None
    return tokens


def between_notes(change: Callable[[list[str]], list[str]], line: str) -> str:
    """Change a line's tokens, and leave its notes where they are."""
    if NOTE not in line:
        return " ".join(change(line.split()))
    runs = groupby(line.split(), lambda part: part[0] == NOTE)
    return " ".join(part for is_note, run in runs for part in (run if is_note else change([*run])))
