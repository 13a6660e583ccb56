"""Turning a segment of running text into a line for a model, and its translation back again.

The line has plain spaces, and a numbered tag for each mark. The translation gets back the marks,
the line ends and the unusual spaces.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, count, groupby

import regex

from umtkit.documents.spans import Mark, Part, Role, has_role, merged, source_of, text_of
from umtkit.text.scripts import UNSPACED

# Putting gaps (line ends and unusual spaces) back among the words of a translation.

_NO_BREAK = frozenset("\xa0\u2007\u202f")
_BETWEEN_WORDS = re.compile(r"[\w>] [\w<]")
_LINE_REACH, _REACH = 2, 10  # how many words a line end, or another gap, may move


def _ends(words: Sequence[str]) -> list[int]:
    return list(accumulate(len(word) + 1 for word in words))


def _likeness(old: Sequence[str], new: Sequence[str]) -> int:
    """Count what the two words around one space have in common with those around another."""
    has_same_stop = old[0][-1:] == new[0][-1:] and not old[0][-1:].isalnum()
    return (old[0] == new[0]) + (old[1] == new[1]) + has_same_stop


def placed(gaps: Mapping[int, Mark], old: Sequence[str], new: Sequence[str]) -> dict[int, Mark]:
    """Move each gap from after its word of `old` to after a word of `new`.

    A gap stays beside the same word or punctuation. Failing that, a line end or a no-break space
    between two words keeps its share of the text before it, and any other gap becomes a plain
    space.
    """
    if len(old) == len(new):
        return dict(gaps)
    old_ends, new_ends, found = _ends(old), _ends(new), dict[int, Mark]()
    for number, gap in gaps.items():
        around, is_line_end = old[number : number + 2], not {*gap.text}.isdisjoint("\r\n")
        share = old_ends[number] * new_ends[-1] / old_ends[-1]
        guess, reach = bisect_left(new_ends, share), _LINE_REACH if is_line_end else _REACH
        near = range(max(0, guess - reach), min(len(new) - 1, guess + reach))
        ranked = (
            (_likeness(around, new[n : n + 2]), -abs(new_ends[n] - share), n)
            for n in near
            if n not in found
        )
        likeness, _, place = max(ranked, default=(0, 0, -1))
        joins_words = gap.text in _NO_BREAK and _BETWEEN_WORDS.search(" ".join(around))
        if place >= 0 and (likeness or is_line_end or joins_words):
            found[place] = gap
    return found


# Replacing marks with numbered tags, and tags with their marks.

ANY_TAG = r"</?\d{1,3}/?>"
TAG = re.compile(f"({ANY_TAG})")
MOST_MARKS = 999

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_JOINT = r"(?:(?<!\p{Ll})|(?!(?:</?\d{1,3}>)++\p{Lu}))(?:</?\d{1,3}>)++"
_BROKEN_WORD = regex.compile(rf"(?<!{_LETTER}){_LETTER}++(?:{_JOINT}{_LETTER}++)++", regex.V1)
_DROP_CAP = regex.compile(r"(<\d{1,3}>)(\p{Lu})(</\d{1,3}>)(?=\p{L})")
_INDEX = r"<\d{1,3}>[\d+−-]{1,3}</\d{1,3}>"
_FORMULA = regex.compile(
    rf"(?<!\w)(?:(?:(?:[A-Z][a-z]?){{2,6}}|[A-Za-z]|[kcm]m){_INDEX}(?:[A-Z][a-z]?|{_INDEX}){{0,20}}"
    r"|\d{1,9}<\d{1,3}>\p{Ll}{1,3}</\d{1,3}>)(?!\w)"
)
_FIRST_LETTER = regex.compile(r"\p{L}\p{M}*")
_SPACES = re.compile(r"(\s+)")
_UNUSUAL_SPACES = re.compile(r"(\s{2,}|[^\S ])")
_BREAKS = re.compile(r"[^\S\xa0\u202f]+")
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f\ufffe\uffff]")  # XML cannot hold these
_LOOSE_PAIR = re.compile(r"((?:<\d{1,3}>)+) | ((?:</\d{1,3}>)+)")


class Tagged(str):
    """A line for a model, which knows what its numbered tags stand for."""

    marks: dict[str, str]  # each tag's mark, as it is shown to people
    counts: set[str]  # the tags that stand for numbers
    fits: Callable[[str], bool]  # whether a translation has all the tags, in a valid order


def _closers(parts: Sequence[Part]) -> dict[int, int]:
    """Map the place of each mark that opens a pair to the place of the mark that closes it."""
    closers, waiting = {}, list[tuple[int, str]]()
    for place, part in enumerate(parts):
        if isinstance(part, Mark) and part.role is Role.OPEN:
            waiting.append((place, part.kind))
        elif isinstance(part, Mark) and part.role is Role.CLOSE:  # noqa: SIM102
            if waiting and part.kind == waiting[-1][1]:
                closers[waiting.pop()[0]] = place
    return closers


def _edges_apart(parts: Iterable[Part]) -> Iterator[Part]:
    """Make marks of the spaces at each text's ends, so that they can stay as they are."""
    for part in merged(parts):
        if isinstance(part, Mark) or (words := part.strip()) == part:
            yield part
            continue
        before, _, after = part.partition(words) if words else (part, "", "")
        yield from filter(None, (_gap(before), words, _gap(after)))


def _gap(spaces: str) -> Part:
    return Mark(spaces, Role.TEXT, text=spaces) if spaces else ""


def _is_space(part: Part) -> bool:
    return isinstance(part, Mark) and part.text.isspace()


def _core(parts: Sequence[Part], closers: dict[int, int]) -> slice:
    """Leave out the spaces at both ends, and the marks there that are no part of a sentence."""
    start, end, openers = 0, len(parts), {b: a for a, b in closers.items()}
    is_said = [has_role(p, Role.WORD) or bool(text_of(p).strip()) for p in parts]
    first, last = is_said.index(True), end - 1 - is_said[::-1].index(True)
    while start < first and not first <= closers.get(start, end) < last:
        start += 1
    while end - 1 > last and not start <= openers.get(end - 1, -1) <= last:
        end -= 1
    return slice(start, end)


def _whole_word(found: "regex.Match[str]") -> str:
    """Move the tags within a word to its ends, in their order."""
    pieces = TAG.split(found[0])
    tags, word = "".join(pieces[1::2]), "".join(pieces[::2])
    nested = re.fullmatch(r"((?:<\d{1,3}>)*)((?:</\d{1,3}>)*)", tags)
    return word.join(nested.groups()) if nested else word + tags


def _outline(tags: Iterable[str]) -> set[tuple[str, str]] | None:
    """Give each pair's tag with that of the pair around it, or None if pairs overlap."""
    outline, around = set(), [""]
    for tag in tags:
        if tag.startswith("</"):
            if around.pop() != tag.replace("/", ""):
                return None
        elif not tag.endswith("/>"):
            outline.add((tag, around[-1]))
            around.append(tag)
    return outline


class Segment:
    """A stretch of running text that a model translates as one line.

    Its parts have words and no wall. `line` is for the model, and `restored` turns the model's
    translation back into parts.
    """

    def __init__(self, parts: list[Part]) -> None:
        self._source, parts = parts, list(_edges_apart(parts))
        core = _core(parts, _closers(parts))
        self._before, self._after = parts[: core.start], parts[core.stop :]
        self._meanings: dict[str, list[Part]] = {}  # the parts that each tag stands for
        self._ordered: list[str] = []
        self._gaps: dict[int, Mark] = {}  # each by the number of the word before it
        self._numbers = count(1)
        pieces = self._with_tags(parts[core])
        self._spellings = _spellings(pieces)
        self.is_too_marked = next(self._numbers) > MOST_MARKS + 1
        self._text = "".join(self._with_plain_spaces(pieces))
        self._text = self._text if self.is_too_marked else self._mended(self._text)

    @cached_property
    def line(self) -> Tagged:
        """The text for the model, with plain spaces and a numbered tag for each mark."""
        line = Tagged(self._text)
        line.marks = {tag: "".join(map(_shown, own)) for tag, own in self._meanings.items()}
        lasts = ((tag, own[-1]) for tag, own in self._meanings.items())
        line.counts = {tag for tag, own in lasts if isinstance(own, Mark) and own.is_count}
        line.fits = lambda translation: self._checked(translation) is not None
        return line

    def _with_tags(self, parts: list[Part]) -> list[Part]:
        """Replace each mark that is not text with a numbered tag, and note what that stands for."""
        closers, closing = _closers(parts), dict[int, str]()
        pieces, silent = list[Part](), list[Part]()
        for is_text, run in groupby(enumerate(parts), lambda own: _is_text(own[1])):
            if is_text:
                own = [part for _, part in run]
                texts = [part for part in own if not has_role(part, Role.SILENT)]
                silent = [part for part in own if has_role(part, Role.SILENT)]
                pieces += self._without_lookalikes(texts)
                continue
            for place, part in run:
                tag = closing.get(place) or f"<{next(self._numbers)}{'/' * (place not in closers)}>"
                if place in closers:
                    closing[closers[place]] = tag.replace("<", "</")
                is_unpaired = tag.endswith("/>") and has_role(part, Role.OPEN, Role.CLOSE)
                if is_unpaired or (isinstance(part, Mark) and part.is_ordered):
                    self._ordered.append(tag)
                self._meanings[tag], silent = [*silent, part], []
                pieces.append(tag)
        self._after[:0] = silent
        return pieces

    def _without_lookalikes(self, texts: list[Part]) -> list[Part]:
        """Replace text that looks like a tag with a real tag that stands for it."""
        pieces = TAG.split("".join(map(text_of, texts)))
        for place in range(1, len(pieces), 2):
            tag = f"<{next(self._numbers)}/>"
            self._meanings[tag], pieces[place] = [pieces[place]], tag
        return [*pieces] if pieces[1:] else texts

    def _with_plain_spaces(self, pieces: list[Part]) -> Iterator[str]:
        spaces = 0
        for is_space, run in groupby(chain.from_iterable(map(_gaps_apart, pieces)), _is_space):
            own = list(run)
            text = "".join(map(text_of, own))
            if is_space and (source := source_of(own)) != " ":
                self._gaps[spaces] = Mark(source, Role.TEXT, text=text)
            spaces += is_space or text.count(" ")
            yield " " if is_space else text

    def _mended(self, line: str) -> str:
        """Make whole each word that has markup within it, such as a drop cap or a formula."""
        self._drop_cap = cap.group(1, 3) if (cap := _DROP_CAP.match(line)) else None
        if cap:
            line = cap[2] + line[cap.end() :]
        if not self._meanings:
            return line
        return _BROKEN_WORD.sub(_whole_word, _FORMULA.sub(self._as_one_mark, line))

    def _as_one_mark(self, formula: "regex.Match[str]") -> str:
        pieces = TAG.split(formula[0])
        tag = pieces[1].replace(">", "/>")
        self._meanings[tag] = [p for own in pieces for p in self._meanings.pop(own, [own])]
        self._ordered = [
            tag if own == pieces[1] else own for own in self._ordered if own not in pieces[2:]
        ]
        return tag

    def _checked(self, translation: str) -> str | None:
        """Give the translation with all the tags, or None if one is lost or out of place."""
        translation = _CONTROL.sub(lambda own: own[0] if own[0] in self._text else " ", translation)
        translation = _BREAKS.sub(" ", translation).strip()
        if self._drop_cap:
            translation = _FIRST_LETTER.sub(r"\g<0>".join(self._drop_cap), translation, 1)
        if not _LOOSE_PAIR.search(self._text):  # emphasis counts only if it touches its words
            tight = _LOOSE_PAIR.sub(
                lambda own: f" {own[1]}" if own[1] else f"{own[2]} ", translation
            )
            translation = re.sub("  +", " ", tight).strip()
        tags, ordered = TAG.findall(translation), set(self._ordered)
        is_whole = (
            sorted(tags) == sorted(self._meanings)
            and _outline(tags) == _outline([*(self._drop_cap or ()), *TAG.findall(self._text)])
            and [tag for tag in tags if tag in ordered] == self._ordered
        )
        return translation if is_whole and translation else None

    def restored(self, translation: str) -> list[Part] | None:
        """Give the translation with the marks in it, or None if it does not fit them."""
        if translation == self._text:
            return self._source
        if (checked := self._checked(translation)) is None:
            return None
        texts: list[Part] = [checked]
        if self._gaps:
            words = checked.split(" ")
            gaps = placed(self._gaps, self._text.split(" "), words)
            texts = merged(p for n, word in enumerate(words) for p in (gaps.get(n - 1, " "), word))
            texts[0] = source_of(texts[:1])[1:]
        core = (part for text in texts for part in self._untagged(text))
        return merged([*self._before, *core, *self._after])

    def _untagged(self, text: Part) -> Iterator[Part]:
        if isinstance(text, Mark):
            yield text
            return
        for number, piece in enumerate(TAG.split(text)):
            if number % 2:
                yield from self._meanings[piece]
            elif self._spellings:
                yield from (self._spellings.get(letter, letter) for letter in piece)
            else:
                yield piece


def _is_text(part: Part) -> bool:
    return isinstance(part, str) or part.role in (Role.TEXT, Role.SILENT)


def _shown(part: Part) -> str:
    if isinstance(part, str):
        return part
    return "" if part.role is Role.SILENT else part.text or part.source


def _gaps_apart(part: Part) -> Iterable[Part]:
    if isinstance(part, Mark):
        return [part]
    pieces = (_UNUSUAL_SPACES if part == part.strip() else _SPACES).split(part)
    return filter(None, (_gap(own) if n % 2 else own for n, own in enumerate(pieces)))


def _spellings(pieces: Sequence[Part]) -> dict[str, Mark]:
    """Give the characters that the source writes only as escapes, for the translation to do so."""
    escapes = {p.text: p for p in pieces if isinstance(p, Mark) and not p.text.isspace()}
    raw = {c for p in pieces if isinstance(p, str) for c in TAG.sub("", p)} if escapes else ()
    return {text: mark for text, mark in escapes.items() if text not in raw}


def runs_of(parts: Iterable[Part]) -> list[list[Part]]:
    """Cut a segment into runs of text and the runs of marks between them."""
    return [list(run) for _, run in groupby(parts, _is_text)]
