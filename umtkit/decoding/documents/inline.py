"""Running text with inline markup. A model sees each mark as a numbered tag.

Only the source's own marks come back as markup, so a translation can never become any.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

Translate = Callable[[list[str]], list[str]]
OPEN, ALONE, CLOSE = 1, 0, -1
EDGE = "edge"  # the kind of a lone mark that is no word, and so stays at a sentence's start or end
TAG = re.compile(r"(</?\d{1,3}/?>)")
_MOST_MARKS = 999


@dataclass(frozen=True, eq=False)
class Mark:
    source: str  # as it is written in the document
    side: int = ALONE
    kind: str = ""  # that a pair has in common
    is_ordered: bool = False  # it must not pass another such, as %s must not pass %d


Inline = list[str | Mark]


class Tagged(str):
    """A line for a model, which knows what its numbered tags stand for."""

    marks: dict[str, str]  # each tag's mark, as it is written in the document
    fits: Callable[[str], bool]  # whether a translation has all the tags, in a valid order


def with_marks(text: str, pattern: re.Pattern[str], mark: Callable[[str], Mark] = Mark) -> Inline:
    """Each match of the pattern becomes a mark."""
    parts: Inline = []
    end = 0
    for found in pattern.finditer(text):
        parts += [text[end : found.start()], mark(found[0])]
        end = found.end()
    return [part for part in [*parts, text[end:]] if part]


def merged(parts: Inline) -> Inline:
    """With no two texts in a row."""
    runs = groupby(filter(None, parts), lambda part: isinstance(part, str))
    return [p for is_text, run in runs for p in (["".join(map(str, run))] if is_text else run)]


def has_words(parts: Inline) -> bool:
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts)


def _closers(parts: Inline) -> dict[int, int]:
    """For the place of each mark that opens a pair, that of the one that closes it."""
    closers, waiting = {}, list[tuple[int, str]]()
    for place, part in enumerate(parts):
        if isinstance(part, Mark) and part.side == OPEN:
            waiting.append((place, part.kind))
        elif (
            isinstance(part, Mark) and waiting and (part.side, part.kind) == (CLOSE, waiting[-1][1])
        ):
            closers[waiting.pop()[0]] = place
    return closers


class _Segment:
    def __init__(self, parts: Inline) -> None:
        cut = (
            with_marks(part, TAG, _Literal) if isinstance(part, str) else [part]
            for part in merged(parts)
        )
        self._parts = list(chain.from_iterable(cut))
        closers = _closers(self._parts)
        self._start, self._end = self._core(closers)
        tags: dict[int, str] = {}
        for place in range(self._start, self._end):
            if isinstance(self._parts[place], Mark) and place not in tags:
                number = len(tags) + 1
                if place in closers:
                    tags[place], tags[closers[place]] = f"<{number}>", f"</{number}>"
                else:
                    tags[place] = f"<{number}/>"
        self._marks = {tags[place]: self._parts[place] for place in sorted(tags)}
        self._pairs = {(self._parts[a], self._parts[b]) for a, b in closers.items() if a in tags}
        core = (tags.get(n) or str(self._parts[n]) for n in range(self._start, self._end))
        self.line = Tagged("".join(core))
        self.line.marks = {tag: m.source for tag, m in self._marks.items() if isinstance(m, Mark)}
        self.line.fits = lambda translation: self.restored(translation) is not None

    def _core(self, closers: dict[int, int]) -> tuple[int, int]:
        """Less the spaces at both ends, and the marks there that are no part of a sentence."""
        start, end, paired = 0, len(self._parts), {*closers, *closers.values()}

        def is_outside(place: int) -> bool:
            part = self._parts[place]
            if isinstance(part, str):
                return part.isspace()
            return part.kind == EDGE or (part.side != ALONE and place not in paired)

        while start < end:
            if is_outside(start):
                start += 1
            elif is_outside(end - 1):
                end -= 1
            elif closers.get(start) == end - 1:
                start, end = start + 1, end - 1
            else:
                break
        return start, end

    def restored(self, translation: str) -> Inline | None:
        """None if a mark is lost, doubled or out of place."""
        texts = TAG.split(_spaced_as(self.line, translation))
        if len(self._marks) > _MOST_MARKS or sorted(texts[1::2]) != sorted(self._marks):
            return None
        core: Inline = [
            self._marks[text] if n % 2 else text for n, text in enumerate(texts) if text
        ]
        if {(core[a], core[b]) for a, b in _closers(core).items()} != self._pairs:
            return None
        if list(filter(_keeps_order, core)) != list(filter(_keeps_order, self._marks.values())):
            return None
        parts = [*self._parts[: self._start], *core, *self._parts[self._end :]]
        return merged([part.source if isinstance(part, _Literal) else part for part in parts])


class _Literal(Mark):
    """Text that looks like one of the numbered tags."""


def _keeps_order(part: str | Mark) -> bool:
    return isinstance(part, Mark) and part.is_ordered


def _spaced_as(source: str, translation: str) -> str:
    before, after = source[: len(source) - len(source.lstrip())], source[len(source.rstrip()) :]
    return before + translation.strip() + after


def run_by_run(parts: Inline, translate: Translate) -> Inline:
    """Every mark stays in its place. This reads worse, but cannot go wrong."""
    parts = merged(parts)
    texts = [part for part in parts if isinstance(part, str) and has_words([part])]
    made = dict(zip(texts, map(_spaced_as, texts, translate(texts)), strict=True))
    return [made.get(part, part) if isinstance(part, str) else part for part in parts]


def translated(segments: Sequence[Inline], translate: Translate) -> Iterator[Inline]:
    """Each with its marks around the words that they belong to."""
    wanted = {n: _Segment(parts) for n, parts in enumerate(segments) if has_words(parts)}
    lines = iter(translate([segment.line for segment in wanted.values()]))
    for number, parts in enumerate(segments):
        if number in wanted:
            yield wanted[number].restored(next(lines)) or run_by_run(parts, translate)
        else:
            yield parts


def written(parts: Inline, escape: Callable[[str], str]) -> str:
    return "".join(escape(part) if isinstance(part, str) else part.source for part in parts)


def defused(pattern: re.Pattern[str], text: str) -> str:
    """For a format with no escapes: a space breaks up what would be read as markup."""
    return pattern.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)
