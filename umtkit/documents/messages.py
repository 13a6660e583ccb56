"""Reading a program's messages in PO and XLIFF, with their placeholders, code and shortcuts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache

from umtkit.documents.spans import (
    Mark,
    Part,
    Role,
    cut,
    defused,
    merged,
    text_of,
    written,
)

_PRINTF = (
    r"%(?:\d++\$|\([^()]++\)|\[\d++\])?[-+#0'{space}]*+(?:\d++|\*(?:\d++\$)?)?"
    r"(?:\.(?:\d++|\*(?:\d++\$)?)?)?(?:(?:hh?|ll?|[LqjztEO])?[A-Za-z@]|<\w++>)"
)
_BRANCH = r"\s*+[=\w]++\s*+\{"
_CHOICE = (
    rf"\{{\s*+[\w.]++\s*+,\s*+(?:plural|select|selectordinal)\s*+,(?:\s*+offset:\d++)?{_BRANCH}"
)
# The syntax around the branches of a choice (plural or select) in ICU's messages. After the end
# of a choice, a word before a placeholder does not start a branch.
_IN_CHOICES = rf"{_CHOICE}|\}}{_BRANCH}|\}}(?:\s*+\}})*+(?:{_BRANCH}(?!\w++[,}}]))?"
_TAG = r"<(?P<closes>/?)(?P<tag>[^\W_][\w:-]*+)[^<>]*+>"
_PLACEHOLDERS = (
    rf"%L?\d++|\{{\{{[^{{}}]*+\}}\}}|[$%#]?\{{(?:[^{{}}]|\{{\w*+\}})*+\}}|\$\w++|&#?\w++;|{_TAG}"
)
_DATE_PART = r"(?:dd?|DD|M{2,4}|yy(?:yy)?|YY(?:YY)?|HH|hh|mm|ss)"
_CODE = (
    r"(?::[\w:.-]{1,40}:)?(?P<ticks>`{1,3})[^`]++(?P=ticks)_*+",
    r"\*\.[\w*]++(?:[;, ]{1,2}\*\.[\w*]++)*+",
    r"(?<![\w-])(?:--[A-Za-z][\w-]*+|-[A-Za-z]\b)(?:\[?=[^\s,;]*[^\s,;.])?",
    r"(?<![\w:]):[A-Za-z_]\w*+",
    rf"\b{_DATE_PART}(?:[/.:, -]{{1,2}}{_DATE_PART}){{1,6}}\b",
)
# A shortcut's sign stands before a letter. Within a word, an underscore may be an identifier's.
_SHORTCUT = re.compile(
    r"(?<![\w&])[&_](?=[^\W_])|(?<=[^\W\d_])&(?=[a-z])|\b[A-Z][a-z]*+(_)(?=[a-z]++\b)"
)
_COUNT = re.compile(r"#|%[^a-zA-Z]*[lhz]*[diu]|\W+(n|num\w*|count|total)\W*[sd]?|%\(\w+\)d")
_NOT_PRINTF = re.compile(r"no-|.*(brace|csharp|java|qt|kde|lisp|scheme|sh|rust)-format$")
_SPECIAL = re.compile(r"<(?=[/\w!])|\$(?=\w)|&(?=#?\w)|%(?=[\w({<\[#+.*'@-])")


@cache
def _syntax(is_printf: bool, has_choices: bool, has_tildes: bool, wraps: bool) -> re.Pattern[str]:
    walls = r"(?<!\s)(?:\s++(?<=[\r\n])| *+\t\s*+)" if wraps else r"\s{2,}+|[\r\n\t]"
    printf = _PRINTF.format(space=" ") if is_printf else r"(?<!\d)" + _PRINTF.format(space="")
    walls += f"|{_IN_CHOICES}" * has_choices
    signs = r"~\S*+|" * has_tildes + "%.?|" * is_printf + "[{}]++"
    return re.compile(
        rf"(?P<wall>{walls})|(?P<percent>%%)"
        r"|(?P<edge>\x1b\[[\d;]*+[A-Za-z]|[\0-\x08\x0b\x0c\x0e-\x1f])"
        r"|(?P<link>\[(?=[^\[\]]*+\]\()|\]\([^()\s]*+\))"
        rf"|{printf}|{_PLACEHOLDERS}|{'|'.join(_CODE)}{'|#' * has_choices}|(?P<sign>{signs})"
    )


def _mark(found: re.Match[str]) -> Mark:
    source = found[0]
    if found["tag"] and not source.endswith("/>"):
        name = found["tag"].lower()
        role = (
            Role.WALL if name in ("br", "li", "p") else Role.CLOSE if found["closes"] else Role.OPEN
        )
        return Mark(source, role, name)
    if found["link"]:
        return Mark(source, Role.OPEN if source == "[" else Role.CLOSE, "link")
    if found["wall"] or found["edge"] or re.match("<br", source):
        return Mark(source, Role.EDGE if found["edge"] else Role.WALL)
    if found["percent"]:
        return Mark(source, Role.TEXT, text="%")
    is_positional = re.match(r"%(?!\d+\$|L?\d+$|[({\[])|\{[!:}]", source)
    return Mark(
        source,
        is_count=bool(_COUNT.fullmatch(source)),
        is_ordered=bool(found["sign"] or is_positional),
    )


class Message:
    """The reader of one message, and the writer that keeps its translation's placeholders intact.

    No text of the translation may be taken for a directive. `flags` are gettext's, such as
    c-format. `escape` spells text as the file must have it. In a text that `wraps`, a line end
    before an indent is only a space.
    """

    def __init__(
        self,
        text: str,
        escape: Callable[[str], str],
        flags: Collection[str] = (),
        wraps: bool = False,
    ) -> None:
        formats = [flag for flag in flags if flag.endswith("-format")]
        is_printf = any(not _NOT_PRINTF.match(flag) for flag in formats)
        has_tildes = not {"lisp-format", "scheme-format"}.isdisjoint(formats)
        has_choices = bool(re.search(_CHOICE, text))
        self._syntax = _syntax(is_printf, has_choices, has_tildes, wraps)
        directives = (found[0] for found in self._syntax.finditer(text))
        self._doubles_percent = is_printf or any(re.match(r"%(?!L?\d+$|\{)", d) for d in directives)
        # Each sign that has a meaning here is followed by a harmless lookalike. Only the signs that
        # a translation adds are replaced, as the source's own are marks. In Java's and ICU's
        # messages, an apostrophe would quote the placeholders after it.
        signs = (
            "{(})" + "~∼" * has_tildes + "#№'’" * has_choices + "'’" * ("java-format" in formats)
        )
        self._lookalikes = str.maketrans(signs[::2], signs[1::2])
        self._escape, self._shortcut = escape, Mark("", Role.SILENT)
        self._has_one_sign = {sign: text.count(sign) == 1 for sign in "&_"}

    def parts(self, text: str) -> Iterator[Part]:
        """Cut the message into text and marks, or a stretch of it between the file's own marks."""
        for part in cut(text, self._syntax, _mark):
            if isinstance(part, Mark):
                yield replace(part, source=self._escape(part.source), text=part.text or part.source)
                continue
            found = _SHORTCUT.search(part)
            if found and self._has_one_sign[sign := found[0][-1]] and not self._shortcut.source:
                key = part[found.end()].lower()
                self._shortcut = Mark(self._escape(sign), Role.SILENT, kind=key)
                yield from self._escaped(part[: found.end() - 1])
                yield self._shortcut
                part = part[found.end() :]
            yield from self._escaped(part)

    def _escaped(self, text: str) -> list[Part]:
        def spelled(found: re.Match[str]) -> Part:
            source = self._escape(found[0])
            return source if source == found[0] else Mark(source, Role.TEXT, text=found[0])

        return merged(cut(text, re.compile(r'[&<>"\\\r\n\t]'), spelled))

    def write(self, new: list[Part], old: list[Part]) -> str | None:
        """Write a translation with its keyboard shortcut, or give None if its directives differ."""
        texts = (text_of(part) if text_of(part).strip() else part for part in new)
        parts = [
            self._harmless(part) if isinstance(part, str) else part
            for part in merged(part for part in texts if part is not self._shortcut)
        ]
        if self._directives(parts) != self._directives(old):
            return None
        return written(self._with_shortcut(parts) if self._shortcut in old else parts, self._escape)

    def _directives(self, parts: list[Part]) -> Counter[str]:
        """Count the placeholders that a program would see once text and marks are joined."""
        own = (p for p in parts if p is not self._shortcut)
        text = "".join(
            p if isinstance(p, str) else "%%" if p.source == "%%" else p.text for p in own
        )
        found = self._syntax.finditer(text)
        return Counter(own[0] for own in found if own[0][0] in "%{}$" and not own["percent"])

    def _harmless(self, text: str) -> str:
        text = text.translate(self._lookalikes)
        if self._doubles_percent:
            return "%%".join(defused(_SPECIAL, own) for own in text.split("%"))
        return defused(_SPECIAL, text)

    def _with_shortcut(self, parts: list[Part]) -> list[Part]:
        """Put the shortcut's sign before the same letter, or else the first that a keyboard has."""
        for letter in (re.escape(self._shortcut.kind), "[a-z]", r"[^\W\d_]"):
            for place, part in enumerate(parts):
                if isinstance(part, str) and (found := re.search(letter, part, re.IGNORECASE)):
                    before, after = part[: found.start()], part[found.start() :]
                    return [*parts[:place], before, self._shortcut, after, *parts[place + 1 :]]
        return parts
