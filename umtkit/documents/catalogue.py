"""Filling in gettext's PO files, and reading their messages as sentence pairs.

A message with no translation gets one, which is marked fuzzy so that someone checks it.
"""

import gettext
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from umtkit.documents.messages import Message
from umtkit.documents.spans import (
    Addition,
    Flow,
    Found,
    Notice,
    has_words,
    inserted,
    line_at,
    newline_of,
    plain,
)
from umtkit.errors import InputError
from umtkit.languages import code_of, differ, named_by, plural_forms

_STRING = r'"((?:[^"\\\r\n]|\\.)*+)"'
_ITEM = re.compile(
    r"\s*+(?:(?P<comment>#[^\r\n]*+)|(?P<key>domain|msg(?:ctxt|id_plural|id|str)(?:\[\d++\])?)"
    rf"(?P<strings>(?:\s*+{_STRING})++)|(?P<wrong>\S))"
)
_ESCAPES = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))
_ESCAPED = re.compile(rb"\\([0-7]{1,3}|x[0-9A-Fa-f]{1,2}|.)")
_SPELLINGS = {code: f"\\{code:03o}" for code in range(32)} | {
    ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()
}
_PLURAL_FORMS = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_ENGLISH_FORMS = "nplurals=2; plural=(n != 1);"
_FEW = 5  # gettext lets a plural form omit its number if it is for at most this many numbers


def _unescaped(found: re.Match[bytes]) -> bytes:
    code = found[1].decode("latin-1")
    if code[0] in "01234567" or code[1:]:
        return bytes([int(code.lstrip("x"), 16 if code[0] == "x" else 8) % 256])
    return _ESCAPES[code].encode() if code in _ESCAPES else found[0]


def _escaped(text: str) -> str:
    return text.translate(_SPELLINGS)


@dataclass
class _Entry:
    comments: list[re.Match[str]] = field(default_factory=list)
    items: dict[str, re.Match[str]] = field(default_factory=dict)  # by their keywords

    def text(self, key: str) -> str:
        strings = re.findall(_STRING, self.items[key]["strings"]) if key in self.items else []
        return _ESCAPED.sub(_unescaped, "".join(strings).encode()).decode(errors="replace")

    @property
    def forms(self) -> list[str]:
        return [key for key in self.items if key.startswith("msgstr")]

    @property
    def flags(self) -> list[str]:
        lines = (own["comment"][2:] for own in self.comments if own["comment"].startswith("#,"))
        return " ".join(lines).replace(",", " ").split()

    def message(self, key: str) -> Flow:
        message = Message(self.text(key), _escaped, self.flags)
        start = self.items[key].start("key") if key in self.items else 0
        return Flow(start, list(message.parts(self.text(key))), message.write)

    def with_forms(self, pieces: Sequence[str | Flow]) -> Addition:
        first, last = self.items[self.forms[0]], self.items[self.forms[-1]]
        return Addition(first.start("key"), last.end(), pieces)

    def as_fuzzy(self, newline: str) -> Addition:
        lines = {own["comment"][:2]: own.start("comment") for own in reversed(self.comments)}
        if "#," in lines:
            return inserted(lines["#,"] + 2, "" if "fuzzy" in self.flags else " fuzzy,")
        first = next(iter(self.items.values()))
        return inserted(lines.get("#|", first.start("key")), f"#, fuzzy{newline}")


def _entries(text: str) -> Iterator[_Entry]:
    entry = _Entry()
    for item in _ITEM.finditer(text.rstrip()):
        key = item["key"] or ""
        if entry.forms and not key.startswith("msgstr"):
            yield entry
            entry = _Entry()
        if item["wrong"] or key in entry.items or (key[:6] == "msgstr" and not entry.items):
            remedy = "correct the line, or give --format text"
            raise InputError(f"is not a PO file; {remedy}", line=line_at(text, item.end()))
        if (item["comment"] or "").startswith("#~"):  # the flags so far are an obsolete entry's
            entry.comments.clear()
        elif item["comment"]:
            entry.comments.append(item)
        elif key != "domain":
            entry.items[key] = item
    if entry.forms:
        yield entry
    elif entry.items:
        raise InputError("its last message has no msgstr; copy the file again")


class _Plurals(NamedTuple):
    header: str
    uses: list[int]  # how many of the numbers below 1000 take each form
    singular: int  # the form for 1

    @classmethod
    def of(cls, header: str) -> "_Plurals | None":
        with suppress(ValueError, ArithmeticError, RecursionError):
            if found := _PLURAL_FORMS.match(header):
                form = gettext.c2py(found[2])
                uses = Counter(map(form, range(1000)))
                return cls(header, [uses[n] for n in range(int(found[1]))], form(1))
        return None

    def sources(self, singular: Flow, plural: Flow) -> list[Flow]:
        """Choose the singular or the plural message as the source of each plural form.

        A form for 1 that is also for 21 needs a source that shows its number.
        """
        marks = [sum(not isinstance(part, str) for part in own.parts) for own in (singular, plural)]
        fits = self.uses[1:] and marks[0] >= marks[1]
        return [
            singular if n == self.singular and (fits or uses <= _FEW) else plural
            for n, uses in enumerate(self.uses)
        ]


class _Catalogue:
    def __init__(self, text: str) -> None:
        entries = list(_entries(text))
        self.newline = newline_of(text)
        self.messages = [own for own in entries if own.text("msgid") or "msgctxt" in own.items]
        self.header = next((own for own in entries if not own.text("msgid")), None)
        self.lines = self.header.text("msgstr").splitlines() if self.header else []
        self.done = [own for own in self.messages if any(map(own.text, own.forms))]

    def stated(self, name: str) -> str:
        found = (own for own in self.lines if own.lower().startswith(f"{name.lower()}:"))
        return next(found, "").partition(":")[2].strip()

    def plurals(self, language: str) -> _Plurals | None:
        """Give the plural forms to write in, or None if none are known.

        They are the language's, unless someone has chosen others for it or has written in them.
        """
        chosen, stated = _Plurals.of(self.stated("Plural-Forms")), self.stated("Language")
        is_default = not stated and chosen and chosen.uses == [1, 999]
        is_used = any("msgid_plural" in own.items for own in self.done)
        if chosen and (is_used or not (is_default or differ(stated, language))):
            return chosen
        return _Plurals.of(plural_forms(language) or "") or chosen

    def with_header(self, values: dict[str, str]) -> Addition:
        lines, new = self.lines.copy(), {k: v for k, v in values.items() if self.stated(k) != v}
        names = [line.partition(":")[0].lower() for line in lines]
        for name, value in new.items():
            place = names.index(name.lower()) if name.lower() in names else len(lines)
            lines[place : place + 1] = [f"{name}: {value}"]
        strings = self.newline.join(['msgstr ""', *(f'"{_escaped(line)}\\n"' for line in lines)])
        if not self.header:
            return inserted(0, self.newline.join(['msgid ""', strings, "", ""]))
        return self.header.with_forms([strings]) if new else inserted(0, "")


def _filled(entry: _Entry, plurals: _Plurals, newline: str) -> Iterator[Addition]:
    sources = {"msgstr": entry.message("msgid")}
    if "msgid_plural" in entry.items:
        forms = plurals.sources(sources["msgstr"], entry.message("msgid_plural"))
        sources = {f"msgstr[{number}]": flow for number, flow in enumerate(forms)}
    if all(map(entry.text, entry.forms)):
        return
    pieces: list[str | Flow] = []
    for key, flow in sources.items():
        kept = [entry.items[key][0].lstrip()] if entry.text(key) else []
        pieces += [newline, *(kept or (f'{key} "', flow, '"'))]
    yield from (entry.as_fuzzy(newline), entry.with_forms(pieces[1:]))


def in_catalogue(text: str, language: str) -> Iterator[Found]:
    """Find the untranslated messages of a PO file, and fit its header to the language."""
    catalogue = _Catalogue(text)
    stated, known = catalogue.stated("Language"), catalogue.plurals(language)
    plurals = known or _Plurals(_ENGLISH_FORMS, [1, 999], 0)
    if catalogue.done and differ(stated, language):
        yield Notice(0, f"its translations are in {stated}, and stay beside those in {language}")
    is_stated = code_of(stated) == code_of(language)
    values = {"Language": stated if is_stated else language}
    if not catalogue.stated("Content-Type").lower().endswith("=utf-8"):
        values["Content-Type"] = "text/plain; charset=UTF-8"
    has_plurals = any("msgid_plural" in own.items for own in catalogue.messages)
    if has_plurals or catalogue.stated("Plural-Forms"):
        values["Plural-Forms"] = plurals.header
    if has_plurals and not known:
        yield Notice(0, f"the plural forms of {language} are not known; check its Plural-Forms")
    yield catalogue.with_header(values)
    for entry in catalogue.messages:
        yield from _filled(entry, plurals, catalogue.newline)


def catalogue_units(text: str, labels: Sequence[str]) -> Iterator[dict[str, str]]:
    """Give each message of a PO file with its translation, by the codes of their languages.

    Unless the header says otherwise, the ids are taken to be English, or else in the first label's
    language. A fuzzy translation counts as empty.
    """
    catalogue, codes = _Catalogue(text), list(map(code_of, labels))
    target = named_by(catalogue.stated("Language"), labels)
    others = [code for code in codes if code != target]
    source = "en" if "en" in others or (len(codes) < 2 and catalogue.done) else [*others, ""][0]
    source = named_by(catalogue.stated("X-Source-Language"), labels) or source
    target = target or next((code for code in codes if code != source), "")
    for entry in catalogue.messages:
        keys = zip(("msgid", "msgid_plural"), (entry.forms[0], entry.forms[-1]), strict=True)
        for key, form in keys:
            if has_words(parts := entry.message(key).parts):
                is_checked = "fuzzy" not in entry.flags
                yield {target: plain(entry.message(form).parts) * is_checked, source: plain(parts)}
