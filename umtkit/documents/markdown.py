"""Finding the text in Markdown, read as CommonMark with tables and the usual extensions.

A translated paragraph keeps its number of lines.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from umtkit.documents.spans import (
    Flow,
    Found,
    Mark,
    Notice,
    Part,
    Role,
    by_group,
    cut,
    has_role,
    inserted,
    line_at,
    merged,
    source_of,
    text_of,
)
from umtkit.documents.web_page import EXPRESSION, STATEMENT, Elements, entity, in_fragment
from umtkit.errors import InputError

# Masking the extensions: templates, formulas, footnotes and containers.

_MASK = "§"
_ITEM = "-   "  # masks `_ITEMS` as list items, so that what is indented below is their text
_INDENT = r"(?:^|(?<=\r)|(?<=^[-*] )|(?<=^[-*:]   ))[ \t>]*+"
_REST = r"[^\r\n]*+"
_LINE_END = r"[ \t]*+(?![^\r\n])"
_IN_A_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*+\r?\n))"
_CODE_TAGS = "highlight|comment|capture|codeblock|mermaid|katex|math"
_IN_URL = r"[^\s<>()\[\]|\"`]"


def _up_to(closer: str, opener: str, letter: str = _IN_A_PARAGRAPH) -> str:
    """Make a pattern that matches the rest of a construct, up to its closer.

    It gives up at the next opener, and so takes linear time.
    """
    return rf"(?:(?!{closer}|{opener}){letter})*+{closer}"


_COMMONMARK = (
    rf"{_INDENT}(?:[-*+] ++|\d++\. ++)?(?P<fence>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)"
    rf"(?:{_REST}[\r\n]++(?![ \t>]*+(?P=fence)))*+{_REST}[\r\n]*+{_REST}",
    rf"(?<!`)(?P<ticks>`++)(?:(?!`){_IN_A_PARAGRAPH}|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)",
    r"<[A-Za-z][\w+.-]{1,31}:[^\s<>]*+>",
    r"\\[\\`${}\[\]:]",
)
_ITEMS = (
    rf'(?:!!!|\?\?\?\+?|===[+!]?) (?:[^"\r\n]*+"(?=[^\r\n]*"{_LINE_END})|{_REST})',
    r"\[\^[^\[\]\s]++\]:[ \t]?",
    r": {1,3}(?=\S)",
)
_LINES = (
    r"(?::{3,}+|/{3,}+)[ \t]*+(?:\{[^{}\r\n]*+\}|[\w.-]*+)[ \t]*+\|?",
    rf"(?:\[(?i:toc)\]|-+8<-+{_REST}|\[![A-Za-z]++\][+-]?|\*\[[^\[\]\r\n]++\]:)",
    rf"(?:import [^\r\n]*['\"];?|export (?:const|default|function) {_REST}){_LINE_END}",
)
_WALLS = (
    rf"\{{(?:%-?|\{{[<%])\s*+(?P<tag>{_CODE_TAGS})\b"
    + _up_to(
        r"\{[{%<-]{1,2}\s*+(?:end|/\s*+)(?P=tag)[^{}]*+\}++",
        rf"\{{[{{%<-]{{1,2}}\s*+(?:{_CODE_TAGS})\b",
        r"[\s\S]",
    ),
    STATEMENT,
    r"\\begin\{(?P<environment>\w++\*?)\}"
    + _up_to(r"\\end\{(?P=environment)\}", r"\\begin\{(?:align|equation|(?P=environment))"),
    r"(?<=[-*+.] )\[[ xX]\](?= )",
)
_WORDS = (
    EXPRESSION,
    r"\$\$" + _up_to(r"\$\$", r"\$\$"),
    r"\$(?![\s$])(?:[^$`\\\r\n]|\\.)++(?<!\s)\$(?!\d)",
    r"\\\(" + _up_to(r"\\\)", r"\\\("),
    r"\\\[(?=\s|[^\[\]]{0,200}[=^+_{])" + _up_to(r"\\\]", r"\\\["),
    r"\[\[[^\[\]\r\n]*+\]\](?![(\[])|\[-?@[^\[\]\r\n]*+\](?![(\[:])|\+\+[\w+-]{1,40}\+\+",
    rf"\b(?:https?://|www\.)(?:{_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?'*_~])",
    r"\{(?! *+[#.:]|[^{}\r\n]*=)[^{}\r\n]*+\}",
)
_EDGES = (
    r"\x1b\[[\d;]*+m",
    r"\[\^[^\[\]\s]++\]",
    r"\{[^{}\r\n]*+\}",
    r"(?<![\w:]):[a-z][a-z\d_+-]{1,60}:(?!\w)",
)
_EXTENSIONS = re.compile(
    rf"(?P<skipped>{_COMMONMARK[0]})|{_INDENT}(?:(?P<item>{'|'.join(_ITEMS)})"
    rf"|(?P<line>{'|'.join(_LINES)}))|(?P<wall>{'|'.join(_WALLS)})|(?P<word>{'|'.join(_WORDS)})"
    rf"|(?P<edge>{'|'.join(_EDGES)})|{'|'.join(_COMMONMARK[1:])}",
    re.MULTILINE,
)
_ROLES = {
    "item": Role.WALL,
    "line": Role.WALL,
    "wall": Role.WALL,
    "word": Role.WORD,
    "edge": Role.EDGE,
}
_TITLE_END = re.compile(rf'[^\r\n]*(?="{_LINE_END})')
_rest_of_line = re.compile(_REST).match


class Masked:
    """Markdown with its extensions masked, so that a parser of CommonMark leaves them alone.

    They are masked letter for letter, so a place in `text` is the same place in the source.
    """

    def __init__(self, source: str, start: int = 0) -> None:
        """Mask the extensions in `source`, and hide all that stands before `start`."""
        self.line_ends: set[int] = set()  # those that end a segment too
        self._spans: list[tuple[int, int, Role]] = []
        pieces, done = [" " * (start - 1) + "\n"] if start else [], start
        for first, end, role, prefix in sorted(self._found(source, start)):
            if first >= done:
                self._spans.append((first, end, role))
                pieces += [source[done:first], prefix[: end - first].ljust(end - first, _MASK)]
                done = end
        self.text = "".join([*pieces, source[done:]])

    def _found(self, source: str, start: int) -> Iterator[tuple[int, int, Role, str]]:
        for found in _EXTENSIONS.finditer(source, start):
            kind = next((name for name in _ROLES if found[name]), None)
            if kind:
                yield *found.span(kind), _ROLES[kind], _ITEM * (kind == "item")
            if kind == "line" and (rest := _rest_of_line(source, found.end())):
                self.line_ends.add(found.end() + len(rest[0].rstrip()))
            is_titled = kind == "item" and found[0].endswith('"')
            if is_titled and (title := _TITLE_END.match(source, found.end())):
                yield title.end(), title.end() + 1, Role.WALL, ""

    def spans(self, start: int, end: int) -> Iterator[tuple[int, int, Role]]:
        """Give the start, end and role of each masked stretch between two places."""
        number = bisect_right(self._spans, start, key=lambda span: span[1])
        while number < len(self._spans) and self._spans[number][0] < end:
            first, last, role = self._spans[number]
            yield max(first, start), min(last, end), role
            number += 1


# Parsing the masked text as CommonMark, and writing translations as Markdown.

DEEPEST = 100  # levels of nesting; a list takes two, and a quotation one

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?!\r?\n)(?:.*\n)*?\1[ \t]*(?:\r?\n|$)")
_BREAK = re.compile(r"[ \t]*+\\?(?:\n[ \t]*+)?")
_LINKED = re.compile(r"""(?:\]\(<?|\]: +|href=["'])#([^\s()<>"']+)""")
_NAMED = re.compile(r"""(?:\b(?:id|name)=["']|\{:? ?#)([^\s"'{}]+)""")
# Brackets in plain text may be a link whose target another file defines.
_BRACKETS = re.compile(r"(?P<open>\[)|(?P<close>\](?:\[[^\[\]]*+\])?)")
_SPECIAL = frozenset("`*_[]~$")
_ALWAYS = r"[\\|{}]|<(?=[A-Za-z/!?%]|$)|&(?=#?\w+;)|!$"
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=>|[#+=*_:!?~-]+(?:\s|$))")

Rule = Callable[[StateInline, bool], bool]


def _measuring(rule: Rule) -> Rule:
    """Wrap an inline rule so that it notes the length of what it finds.

    The parser's tokens have no places within a line.
    """

    def measured(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens) + bool(state.pending)
        if (is_found := rule(state, silent)) and state.tokens[first : first + 1]:
            state.tokens[first].meta["length"] = state.pos - start
        return is_found

    return measured


def _parser(deepest: int) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": deepest}).enable(["table", "strikethrough"])
    parser.core.ruler.disable(["inline", "text_join"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    rules = {"backticks": rules_inline.backtick, "autolink": rules_inline.autolink}
    rules |= {"link": rules_inline.link, "image": rules_inline.image}
    for name, rule in rules.items():
        parser.inline.ruler.at(name, _measuring(rule))
    return parser


def _key(title: str) -> str:
    """Reduce a heading or an anchor to what the anchors of all renderers have in common."""
    return re.sub(r"[\W_]", "", title.lower())


def _escaped(parts: Sequence[Part], special: frozenset[str]) -> str:
    pattern = re.compile("|".join([_ALWAYS, *map(re.escape, sorted(special))]))
    texts, starts_line = [], True
    for part in merged(parts):
        text = pattern.sub(r"\\\g<0>", part) if isinstance(part, str) else part.source
        if isinstance(part, Mark) and part.role is Role.CLOSE and part.text:
            text = re.sub(r"^\](\[\])?", part.text.replace("\\", r"\\"), text)
        if isinstance(part, str) and starts_line and (block := _BLOCK_START.match(text)):
            text = f"{text[: block.end()]}\\{text[block.end() :]}"
        texts.append(text)
        starts_line = text_of(part).isspace() and (starts_line or "\n" in text_of(part))
    return "".join(texts)


class _Markdown:
    def __init__(self, source: str, language: str, references: dict[str, Any], start: int = 0):
        self._source, self._language, self._references = source, language, references
        self._masked = Masked(source, start)

    def found(self) -> Iterator[Found]:
        source, text = self._source, self._masked.text
        starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
        linked = set(_LINKED.findall(source)) - set(_NAMED.findall(source))
        anchors, headings, end = (
            {_key(unquote(own)): own for own in sorted(linked)},
            Counter[str](),
            0,
        )
        for before, token in pairwise([Token("", "", 0), *_BLOCKS.parse(text, self._references)]):
            first, last = token.map or (0, 0)
            if token.level >= DEEPEST - 1:
                cause = f"has lists over {DEEPEST // 2} deep, or quotations over {DEEPEST}"
                raise InputError(f"{cause}; flatten them", line=line_at(source, end))
            if token.type == "html_block":
                yield from self._html(starts[first : last + 1])
            if token.type != "inline" or not token.content:
                continue
            lines = list(self._lines(token.content, starts, first, end, before.tag in ("td", "th")))
            if min(lines)[0] < 0:
                yield Notice(starts[first], "is left as it was, as its place is not clear")
                continue
            end, (flow, *more) = lines[-1][1], self._paragraph(lines)
            yield from (flow, *more)
            if before.type == "heading_open" and isinstance(flow, Flow):
                seen = (p for p in flow.parts if not has_role(p, Role.OPEN, Role.CLOSE, Role.EDGE))
                key = _key(source_of(seen))
                if anchor := anchors.get(
                    f"{key}{headings[key] or ''}"
                ):  # links must still reach it
                    yield inserted(flow.start, f'<a id="{unquote(anchor)}"></a>')
                headings[key] += 1

    def _html(self, starts: Sequence[int]) -> Iterator[Found]:
        """Find the text in a block of HTML, whose lines begin at `starts`.

        Within a quotation, each line is read by itself. Some renderers read Markdown in HTML, so
        its signs are escaped there too.
        """
        source = self._source
        is_quoted = ">" in source[starts[0] : source.find("<", starts[0])]
        for start, end in pairwise(starts) if is_quoted else [(starts[0], starts[-1])]:
            indent = re.compile(r"[ \t>]*+" if start > starts[0] else "[^<]*+").match(
                source, start, end
            )
            yield from in_fragment(
                source, self._language, indent.end() if indent else start, end, "".join(_SPECIAL)
            )

    def _lines(
        self, content: str, starts: Sequence[int], line: int, done: int, is_cell: bool
    ) -> Iterator[tuple[int, int]]:
        """Give the place of each line of a paragraph, whose content has lost its indents."""
        text = self._masked.text
        for number, own in enumerate(content.split("\n"), line):
            own = own.replace("|", "\\|") if is_cell else own.strip(" \t")
            find = text.find if is_cell else text.rfind
            start = find(own, max(done, starts[number]), starts[number + 1])
            yield start, start + len(own)

    def _paragraph(self, lines: Sequence[tuple[int, int]]) -> list[Found]:
        """Give a paragraph's flow, and then what lies within its marks."""
        text, start = self._masked.text, lines[0][0]
        pieces = [text[slice(*lines[0])]]
        for (_, end), (first, last) in pairwise(lines):
            spaces = len(between := text[end:first]) - len(between.lstrip(" \t"))
            pieces += [f"{between[:spaces]}\n".ljust(len(between)), text[first:last]]
        content = "".join(pieces)
        tokens = _INLINE.inline.parse(content, _INLINE, self._references, [])
        elements = Elements(self._source, self._language)
        self._read(tokens, content, start, start, elements)
        return [Flow(start, _attributes_joined(elements.parts()), self._write), *elements.found]

    def _read(
        self, tokens: Sequence[Token], content: str, offset: int, place: int, elements: Elements
    ) -> int:
        """Add the tokens, which start at `place`, and give where they end."""
        source, link, rest = self._source, (0, 0), iter(tokens)
        for token in rest:
            kind, start = token.type.rpartition("_")[0], place
            place += token.meta.get("length") or len(token.markup or token.content)
            if token.type == "text":
                place = start + len(token.content)
                elements.add(*self._text(start, place))
            elif token.type == "text_special":
                is_escape = token.markup[0] == "\\"
                escape = Mark(source[start:place], Role.TEXT, text=token.content)
                elements.add(escape if is_escape else entity(source[start:place]))
            elif token.type in ("softbreak", "hardbreak"):
                found = _BREAK.match(content, start - offset)
                place = offset + found.end() if found else start
                is_hard = token.type == "hardbreak" or start in self._masked.line_ends
                elements.add(
                    Mark(source[start:place], Role.WALL if is_hard else Role.TEXT, text="\n")
                )
            elif token.type == "html_inline":
                elements.tag(start, place)
            elif token.type == "image":
                elements.add(Mark("![", Role.OPEN, "link"))
                end = self._read(token.children or (), content, offset, start + 2, elements)
                self._close_link(start + 2, end, place, elements)
            elif token.markup == "autolink" or token.type == "code_inline":
                elements.add(Mark(source[start:place]))
                while token.nesting >= 0 and token.type != "code_inline":
                    token = next(rest)
            elif token.type == "link_open":
                link, place = (start + 1, place), start + 1
                elements.add(Mark("[", Role.OPEN, kind))
            elif token.type == "link_close":
                self._close_link(link[0], start, place := link[1], elements)
            else:
                elements.add(
                    Mark(token.markup, Role.OPEN if token.nesting > 0 else Role.CLOSE, kind)
                )
        return place

    def _close_link(self, label: int, start: int, end: int, elements: Elements) -> None:
        """Add the mark that closes a link or an image.

        If a link's text is also the name of its target, a translated link needs both.
        """
        source = self._source[start:end]
        name = re.sub(r"\s*\n[\s>]*", " ", self._source[label:start])
        elements.add(Mark(source, Role.CLOSE, "link", f"][{name}]" * (source in ("]", "][]"))))

    def _text(self, start: int, end: int) -> Iterator[Part]:
        for first, last, role in self._masked.spans(start, end):
            yield from cut(self._source[start:first], _BRACKETS, by_group)
            yield Mark(self._source[first:last], role)
            start = last
        yield from cut(self._source[start:end], _BRACKETS, by_group)

    def _write(self, new: list[Part], old: list[Part]) -> str | None:
        """Write a translation with its signs escaped, or give None if its markup would change.

        A sign stays unescaped if the source has it so, and if it is not then read as markup.
        """
        source = source_of(old)
        raw = set().union(*(part for part in old if isinstance(part, str)))
        for special in (_SPECIAL - raw, _SPECIAL):
            text = _escaped(new, special)
            if _SPECIAL.isdisjoint(text) or self._outline(text) == self._outline(source):
                return text
        return None

    def _outline(self, text: str) -> Counter[tuple[Role, str]]:
        text = text.strip().replace("\r", " ")
        flow = _Markdown(text, self._language, self._references)._paragraph([(0, len(text))])[0]
        parts = flow.parts if isinstance(flow, Flow) else []
        marks = (part for part in parts if isinstance(part, Mark) and part.role is not Role.TEXT)
        return Counter((mark.role, mark.kind) for mark in marks)


def _attributes_joined(parts: Sequence[Part]) -> list[Part]:
    """Keep `{ width=50% }` with the image, link or code that it follows."""
    joined: list[Part] = []
    for part in merged(parts):
        last = joined[-1] if joined else ""
        is_attribute = has_role(part, Role.EDGE) and source_of([part])[0] == "{"
        if is_attribute and isinstance(last, Mark) and last.role is not Role.TEXT:
            joined[-1] = replace(last, source=source_of([last, part]))
        else:
            joined.append(part)
    return joined


_BLOCKS = _parser(DEEPEST)
_INLINE = _parser(10)  # a bracket's time grows with this depth; deeper ones are still marks


def in_markdown(text: str, language: str) -> Iterator[Found]:
    """Find the text of a Markdown document, and leave its front matter and code alone."""
    front = _FRONT_MATTER.match(text)
    return _Markdown(text, language, {}, front.end() if front else 0).found()
