"""What the usual extensions of Markdown read: templates, formulas, footnotes and containers.

They are masked, letter for letter, so that a parser of CommonMark leaves them alone and its places
are still the source's.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from umtkit.documents.spans import Role
from umtkit.documents.web_page import EXPRESSION, STATEMENT

_MASK = "§"
_ITEM = "-   "  # what is indented below a list item is its text, and so it is below these
_INDENT = r"(?:^|(?<=\r)|(?<=^[-*] )|(?<=^[-*:]   ))[ \t>]*+"
_REST = r"[^\r\n]*+"
_LINE_END = r"[ \t]*+(?![^\r\n])"
_IN_A_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*+\r?\n))"
_CODE_TAGS = "highlight|comment|capture|codeblock|mermaid|katex|math"
_IN_URL = r"[^\s<>()\[\]|\"`]"


def _up_to(closer: str, opener: str, letter: str = _IN_A_PARAGRAPH) -> str:
    """Match the rest of something. It gives up at the next opener, and so takes linear time."""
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
    def __init__(self, source: str, start: int = 0) -> None:
        """What stands before `start` is hidden altogether."""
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
        """Give what is masked between two places."""
        number = bisect_right(self._spans, start, key=lambda span: span[1])
        while number < len(self._spans) and self._spans[number][0] < end:
            first, last, role = self._spans[number]
            yield max(first, start), min(last, end), role
            number += 1
