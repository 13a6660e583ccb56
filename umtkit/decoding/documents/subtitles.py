"""SubRip subtitles. A cue keeps its times, its tags, and as many lines as it had."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, islice, pairwise

from pysubs2 import SSAFile

from umtkit.decoding.documents.inline import (
    CLOSE,
    EDGE,
    OPEN,
    Mark,
    Translate,
    defused,
    translated,
    with_marks,
    written,
)
from umtkit.errors import InputError

_BREAK = r"\N"  # in pysubs2
_MARKUP = re.compile(r"<(/?)([A-Za-z]+)[^<>]*>|\{\\[^{}]*\}")
_SPEAKER = r"(?:<[^<>]*>|\{\\[^{}]*\})*[-–—]"
_MARKS = re.compile(rf"{_MARKUP.pattern}|^[-–—] ?|(?<=[>}}])[-–—] ?")
_SPECIAL = re.compile(rf"{_MARKUP.pattern}|\\[Nnh]|-->")
_WORD = re.compile(r"(?:<[A-Za-z][^<>]*>|\S)+")


def _mark(source: str) -> Mark:
    found = _MARKUP.fullmatch(source)
    if found and found[2]:
        return Mark(source, CLOSE if found[1] else OPEN, found[2].lower())
    return Mark(source, kind=EDGE)


def _turns(cue: str) -> list[list[str]]:
    """Its lines, by speaker: a dash starts another's."""
    return [turn.split(_BREAK) for turn in re.split(rf"\\N(?={_SPEAKER})", cue)]


def _wrapped(text: str, lines: int) -> Iterator[str]:
    """Into lines of about one length."""
    words = _WORD.findall(text)
    ends = list(accumulate(len(_MARKUP.sub("", word)) + 1 for word in words))
    cuts = {
        min(range(1, len(words)), key=lambda n: abs(ends[n - 1] - line * ends[-1] / lines))
        for line in range(1, lines if words[1:] else 1)
    }
    bounds = [0, *sorted(cuts), len(words)]
    return (" ".join(words[start:end]) for start, end in pairwise(bounds))


def translate_subtitles(document: str, translate: Translate, language: str) -> str:
    cues = SSAFile.from_string(document, "srt", keep_html_tags=True)
    if not cues:
        raise InputError("has no subtitle with two times; give a SubRip file, or --format text")
    turns = [_turns(cue.text) for cue in cues]
    segments = [with_marks(" ".join(lines), _MARKS, _mark) for own in turns for lines in own]
    texts = (
        written(parts, partial(defused, _SPECIAL)) for parts in translated(segments, translate)
    )
    for cue, own in zip(cues, turns, strict=True):
        wrapped = map(_wrapped, islice(texts, len(own)), map(len, own))
        cue.text = _BREAK.join(line for lines in wrapped for line in lines)
    return cues.to_string("srt", keep_ssa_tags=True)
