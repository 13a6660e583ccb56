"""Finding the text in SubRip and WebVTT subtitles.

Each speaker's turn is a segment, and keeps its number of lines.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from typing import cast

import regex
from webvtt.vtt import WebVTTCommentBlock, WebVTTCueBlock, WebVTTRegionBlock, WebVTTStyleBlock

from umtkit.documents.spans import (
    Flow,
    Found,
    Mark,
    Notice,
    Role,
    cut,
    defused,
    escaping,
    has_words,
)
from umtkit.documents.web_page import entity
from umtkit.errors import InputError

_END = r"(?:\r\n?+|\n)"
_LINE_START = r"(?:^|(?<=[\r\n]))"
_TIME = r"-?\d++(?::\d++){1,2}(?:[,.:]\d++)?"
_SUBRIP_HEAD = re.compile(
    rf"{_LINE_START}(?:\ufeff?[ \t]*+\d++[ \t]*+{_END})?[ \t]*+{_TIME}[ \t]*+-+>[^\r\n]*+"
)
_LINE = re.compile(rf"([^\r\n]*+)(?:{_END}|$)")
_WEBVTT_ASIDES = (WebVTTCommentBlock, WebVTTStyleBlock, WebVTTRegionBlock)

_TAG = r"</?(?P<name>[A-Za-z]\w*+)[^<>\r\n]*+>"
_OVERRIDE = r"\{(?:\\|[A-Za-z]:)[^{}\r\n]*+\}"
_STYLES = r"(?:<[^<>\r\n]{1,200}>|\{[^{}\r\n]{1,200}\}|[ \t]){0,9}"
_SIGN = r"(?:[-‐–—]{1,3}(?![\d>])|(?:>|&gt;){2,3})"
_NAME = (
    r"(?:\p{Lu}[\p{Lu}\d .'’#-]{1,30}|\p{Lu}\p{Ll}{1,20}(?=: \p{Lu}))"
    r"(?: ?\([^()\r\n]{1,30}\))?:(?!\d)"
)
_NOTE = r"[♪♫♬♩¶]"
_AT_START = rf"(?<={_LINE_START}{_STYLES}(?:{_SIGN}{_STYLES})?)"
_WALLS = (
    rf"{_END}(?={_STYLES}(?:{_END}|{_SIGN}|{_NAME}|[(\[#]))",
    rf"(?<=[)\]#]{_STYLES}){_END}",
    rf"{_AT_START}(?:{_SIGN}|{_NAME})",
    rf"{_NOTE}++|\t|<v[ .][^<>]*+>|</v>|</?rt>|<br ?/?>",
)
_SYNTAX = regex.compile(
    rf"(?P<wall>{'|'.join(_WALLS)})|{_TAG}|(?P<edge>{_OVERRIDE}|\\[Nh](?!\p{{Ll}}))"
    r"|(?P<time><\d[\d:.]++>)|(?P<entity>&#?\w{1,32};)|[A-Za-z]:\\[\w\\.]*\w|-->"
)
_SPECIAL = re.compile(rf"{_TAG}|\{{(?:\\|[A-Za-z]:)|\\N|->")
_write_subrip = escaping(lambda text: defused(_SPECIAL, text))
_write_webvtt = escaping(lambda text: escape(text, quote=False))


def _mark(found: re.Match[str]) -> Mark:
    source = found[0]
    if found["name"]:
        return Mark(source, Role.CLOSE if source[1] == "/" else Role.OPEN, found["name"].lower())
    if found["entity"]:
        return entity(source)
    role = (
        Role.WALL if found["wall"] else Role.EDGE if found["edge"] or found["time"] else Role.WORD
    )
    return Mark(source, role, is_ordered=bool(found["time"]))


def _cue(text: str, start: int, end: int, is_webvtt: bool) -> Flow:
    parts = cut(text[start:end], cast(re.Pattern[str], _SYNTAX), _mark)
    return Flow(start, parts, _write_webvtt if is_webvtt else _write_subrip)


def in_subrip(text: str, language: str) -> Iterator[Found]:
    """Find the text of each cue in a SubRip file.

    All that stands between two lines of times is a cue's text, even after an empty line.
    """
    heads = [head.span() for head in _SUBRIP_HEAD.finditer(text)]
    if not heads:
        raise InputError("has no subtitle with two times; give a SubRip file, or --format text")
    if has_words([text[: heads[0][0]]]):
        yield Notice(0, "what stands before the first subtitle is left as it was")
    for (_, start), (end, _) in pairwise([*heads, (len(text), 0)]):
        yield _cue(text, start, end, False)


def _blocks(text: str) -> Iterator[list[re.Match[str]]]:
    """Give the lines of each block of a WebVTT file.

    An empty line ends a block, and so does a second line of times.
    """
    block: list[re.Match[str]] = []
    for line in _LINE.finditer(text):
        has_room = len(block) < 2 and not any("-->" in own[1] for own in block)
        if block and (not line[1] or ("-->" in line[1] and not has_room)):
            yield block
            block = []
        if line[1].strip() or (block and line[1]):
            block.append(line)


def in_webvtt(text: str, language: str) -> Iterator[Found]:
    """Find the text of each cue in a WebVTT file, and leave its notes and styles alone."""
    if not text.lstrip().startswith("WEBVTT"):
        raise InputError("does not start with WEBVTT; give a WebVTT file, or --format text")
    for number, block in enumerate(_blocks(text)):
        lines = [line[1] for line in block]
        if WebVTTCueBlock.is_valid(lines):
            if payload := WebVTTCueBlock.from_lines(lines).payload:
                yield _cue(text, block[-len(payload)].start(), block[-1].end(1), True)
        elif number and has_words(lines) and not any(own.is_valid(lines) for own in _WEBVTT_ASIDES):
            yield Notice(block[0].start(), "is no cue with two times, and is left as it was")
