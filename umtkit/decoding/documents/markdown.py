"""Markdown, as CommonMark with tables. Only running text is written anew, a paragraph a line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from umtkit.decoding.documents.inline import (
    ALONE,
    CLOSE,
    EDGE,
    OPEN,
    Inline,
    Mark,
    Translate,
    has_words,
    merged,
    run_by_run,
    translated,
    with_marks,
    written,
)
from umtkit.decoding.documents.web_page import VERBATIM, VOID, translate_html
from umtkit.runtime.progress import log

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?!\n)(?:.*\n)*?\1[ \t]*(?:\n|$)")
# What the usual extensions read: tasks, alerts, footnotes, heading ids, templates and bare links.
_AT_EDGES = r"^\[[ xX]\] |\[![A-Z]+\]\n?|\[\^[^\]\s]+\]:?|\{[#:][^{}\n]*\}|^(?:!!!|:::) ?\w*\n?"
_EXTENSIONS = re.compile(
    _AT_EDGES + r"|\{\{.{0,200}?\}\}|\{%.{0,200}?%\}|\$\$[^$]+\$\$|\$[^\s$\d][^$\n]*(?<! )\$"
    r"|(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)'\"]"
)
_SPECIAL = re.compile(r"[\\`*\[\]<]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
_HTML_TAG = re.compile(r"<(/?)([\w-]*)")


class _Parser(MarkdownIt):
    """Leaves each link's address as it was written."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _target(token: Token, attribute: str) -> str:
    """What follows a link's or an image's text."""
    if label := token.meta.get("label"):
        return f"][{label.lower()}]"
    address, title = str(token.attrs[attribute]), token.attrs.get("title")
    if re.search(r"[ ()<>\\]", address):
        address = "<{}>".format(re.sub(r"([<>\\])", r"\\\1", address))
    title = ' "{}"'.format(re.sub(r'(["\\])', r"\\\1", str(title))) if title else ""
    return f"]({address}{title})"


def _extension(source: str) -> Mark:
    return Mark(source, kind=EDGE if re.fullmatch(_AT_EDGES, source) else "")


def _inline(tokens: Sequence[Token], line_break: str) -> Iterator[str | Mark]:
    rest, link = iter(tokens), ""
    for token in rest:
        kind = token.type.rpartition("_")[0]
        if token.type in ("text", "softbreak"):
            yield token.content if token.type == "text" else "\n"
        elif token.type == "hardbreak":
            yield Mark(f"\\{line_break}", is_ordered=True)
        elif token.type == "code_inline":
            text = token.content
            space = " " if re.search("^`|`$|^ .*[^ ].* $", text) else ""
            yield Mark(f"{token.markup}{space}{text}{space}{token.markup}")
        elif token.type == "html_inline":
            yield _html(token, rest)
        elif token.type == "image":
            yield Mark("![", OPEN, "image")
            yield from _inline(token.children or (), line_break)
            yield Mark(_target(token, "src"), CLOSE, "image")
        elif token.markup == "autolink":
            yield Mark(f"<{next(rest).content}>")
            next(rest)
        elif token.type == "link_open":
            link = _target(token, "href")
            yield Mark("[", OPEN, kind)
        else:
            yield Mark(link if kind == "link" else token.markup, token.nesting, kind)


def _html(token: Token, rest: Iterator[Token]) -> Mark:
    found, source = _HTML_TAG.match(token.content), token.content.replace("\n", " ")
    closes, name = (found[1], found[2].lower()) if found else ("", "")
    if not name or name in VOID or source.endswith("/>"):
        return Mark(source, ALONE, EDGE)
    if name in VERBATIM and not closes:
        inner = []
        for own in rest:
            inner.append(own)
            if own.content.lower() == f"</{name}>":
                break
        marks = (Mark(own.content) if own.type == "html_inline" else None for own in inner)
        plain = (mark or next(_inline([own], "\n")) for mark, own in zip(marks, inner, strict=True))
        return Mark(source + written(list(plain), _escaped))
    return Mark(source, CLOSE if closes else OPEN, name)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text.replace("\n", " "))


def _tightened(parts: Inline) -> Inline:
    """Emphasis counts only if it touches its words, so spaces move out of each pair."""
    tight: Inline = []
    for part in merged(parts):
        last = tight[-1] if tight else None
        if isinstance(part, str) and part[0] == " " and _side(last) == OPEN:
            tight[-1:] = [" ", tight[-1], part.lstrip(" ")]
        elif isinstance(last, str) and last.endswith(" ") and _side(part) == CLOSE:
            tight[-1:] = [last.rstrip(" "), part, " "]
        else:
            tight.append(part)
    return [re.sub("  +", " ", part) if isinstance(part, str) else part for part in merged(tight)]


def _side(part: str | Mark | None) -> int:
    return part.side if isinstance(part, Mark) else ALONE


def _outline(tokens: Sequence[Token]) -> Counter[str]:
    return Counter(token.type for token in tokens if token.type not in ("text", "softbreak"))


class _Paragraph(NamedTuple):
    start: int
    end: int
    parts: Inline
    token: Token
    is_cell: bool


class _Document:
    def __init__(self, text: str) -> None:
        self.text, self._references = text, dict[str, Any]()
        self._parser = _Parser("commonmark", {"store_labels": True}).enable(
            ["table", "strikethrough"]
        )
        self.tokens = self._parser.parse(text, self._references)
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]

    def _place(self, content: str, line: int) -> tuple[int, int]:
        """Of text that starts in that line, or -1. Its later lines have lost their indents."""
        lines = [own.strip() for own in content.split("\n")]
        start, last = (
            self.text.rfind(lines[n], self.line_starts[line + n], self.line_starts[line + n + 1])
            for n in (0, len(lines) - 1)
        )
        return start if last >= 0 else -1, last + len(lines[-1])

    def paragraphs(self) -> Iterator[_Paragraph]:
        end = 0
        for before, token in pairwise(self.tokens):
            if token.type != "inline" or not (token.map and token.content):
                continue
            is_cell, line = before.tag in ("th", "td"), token.map[0]
            content = token.content.replace("|", "\\|") if is_cell else token.content
            if is_cell:
                start = self.text.find(content, max(end, self.line_starts[line]))
                end = start + len(content)
            else:
                start, end = self._place(content, line)
            if start < 0:
                log.warning("umt: warning: left as it was: %.60s", content)
                continue
            indent = re.sub(r"[^>\t]", " ", self.text[self.line_starts[line] : start])
            parts = merged(list(_inline(token.children or (), f"\n{indent}")))
            cut = (
                with_marks(p, _EXTENSIONS, _extension) if isinstance(p, str) else [p] for p in parts
            )
            parts = [_continued(part, indent) for own in cut for part in own]
            if has_words(parts):
                yield _Paragraph(start, end, parts, token, is_cell)

    def written(self, paragraph: _Paragraph, parts: Inline) -> str | None:
        """None if it would be read with other markup than the source was."""
        parts = _tightened(parts)
        if isinstance(parts[0], str):
            parts[:1] = _guarded(parts[0].lstrip())
        text = written(parts, _escaped).strip()
        (again,) = self._parser.parseInline(text, self._references)
        if _outline(again.children or ()) != _outline(paragraph.token.children or ()):
            return None
        return text.replace("|", "\\|") if paragraph.is_cell else text


def _continued(part: str | Mark, indent: str) -> str | Mark:
    """A mark that holds a line's end must go on within the same quotation or list item."""
    if isinstance(part, Mark) and not part.is_ordered and "\n" in part.source:
        return Mark(part.source.replace("\n", f"\n{indent}"), part.side, part.kind)
    return part


def _guarded(text: str) -> Inline:
    """So that it cannot start a list, a heading or a quotation."""
    found = re.match(r"\d{1,9}(?=[.)](?: |$))|(?=>|[#+=-]+(?: |$))", text)
    return [text[: found.end()], Mark("\\"), text[found.end() :]] if found else [text]


def translate_markdown(document: str, translate: Translate, language: str) -> str:
    front = found[0] if (found := _FRONT_MATTER.match(document)) else ""
    body = _Document(document[len(front) :])
    paragraphs, changes = list(body.paragraphs()), []
    for own, parts in zip(
        paragraphs, translated([p.parts for p in paragraphs], translate), strict=True
    ):
        text = body.written(own, parts) or body.written(own, run_by_run(own.parts, translate))
        if text is None:
            log.warning(
                "umt: warning: left as it was, to keep its markup: %.60s", own.token.content
            )
        changes += [(own.start, own.end, text)] if text else []
    for token in body.tokens:
        if token.type == "html_block" and token.map and not token.level:
            start, end = (body.line_starts[line] for line in token.map)
            changes.append((start, end, translate_html(body.text[start:end], translate, language)))
    texts, done = [front], 0
    for start, end, text in sorted(changes):
        texts += [body.text[done:start], text]
        done = end
    return "".join([*texts, body.text[done:]])
