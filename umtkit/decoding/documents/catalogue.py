"""gettext's PO files. A message with no translation gets one, marked fuzzy to be checked."""

import re
from functools import partial
from itertools import islice

import polib

from umtkit.decoding.documents.inline import (
    CLOSE,
    OPEN,
    Mark,
    Translate,
    defused,
    translated,
    with_marks,
    written,
)
from umtkit.errors import InputError

_PRINTF = r"%(?:\d+\$|\([^()]+\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[Lqjzt])?[a-zA-Z@]"
_PLACEHOLDER = re.compile(
    rf"%%|{_PRINTF}|%<\w+>|%\d+|\{{\{{[^{{}}]*\}}\}}|[$%]?\{{[^\s{{}}]*\}}|\$\w+|&#?\w+;"
    r"|<(?P<closes>/?)(?P<tag>[A-Za-z][\w:-]*)[^<>]*>|(?::[\w:.-]+:)?(?P<ticks>`+)[^`]+(?P=ticks)_*"
)
_WALLS = re.compile(r"(\s*[\n\t]\s*|  +)")  # as in the columns of a program's help


def _mark(source: str) -> Mark:
    found = _PLACEHOLDER.fullmatch(source)
    if found and found["tag"] and not source.endswith("/>"):
        return Mark(source, CLOSE if found["closes"] else OPEN, found["tag"])
    is_positional = re.match(r"%(?!%|\d+\$|\d+$|[({<])|\{[!:}]", source)
    return Mark(source, is_ordered=bool(is_positional))


def _messages(messages: list[str], translate: Translate) -> list[str]:
    parts = [_WALLS.split(message) for message in messages]
    segments = [with_marks(text, _PLACEHOLDER, _mark) for own in parts for text in own[::2]]
    texts = (
        written(own, partial(defused, _PLACEHOLDER)) for own in translated(segments, translate)
    )
    for own in parts:
        own[::2] = islice(texts, len(own[::2]))
    return list(map("".join, parts))


def translate_catalogue(document: str, translate: Translate, language: str) -> str:
    try:
        # polib takes a string for a path, if such a file exists.
        catalogue = polib.pofile(f"{document}\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        raise InputError(
            f"is not a PO file ({error}); correct it, or give --format text"
        ) from error
    entries = [
        e for e in catalogue if not (e.obsolete or e.msgstr or any(e.msgstr_plural.values()))
    ]
    sources = [text for entry in entries for text in (entry.msgid, entry.msgid_plural)]
    made = _messages(sources, translate)
    for entry, singular, plural in zip(entries, made[::2], made[1::2], strict=True):
        if entry.msgid_plural:
            forms = entry.msgstr_plural or (0, 1)
            entry.msgstr_plural = {
                n: singular if n == 0 and len(forms) > 1 else plural for n in forms
            }
        else:
            entry.msgstr = singular
        entry.fuzzy = True
    catalogue.metadata |= {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    return str(catalogue)
