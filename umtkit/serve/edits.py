"""Carrying what is known of one wording of a sentence over to another: edits, doubts and tags."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

import regex
from rapidfuzz.distance import Levenshtein

from umtkit.decoding.doubts.doubter import Doubted
from umtkit.decoding.doubts.words import SPELLED_WORD
from umtkit.documents.segments import ANY_TAG, TAG
from umtkit.text.scripts import UNSPACED

# Each token has the space before it.
_tokens = regex.compile(rf"\s*(?:{SPELLED_WORD}|\X)", regex.V1).findall
_words = regex.compile(rf"{SPELLED_WORD}|(?P<unspaced>[{UNSPACED}\p{{Mark}}]+)", regex.V1).finditer


def _places(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Give where each item of `old` starts in `new`, and last the end of that."""
    places: list[int] = []
    for block in Levenshtein.opcodes(old, new):
        steps = range(block.src_end - block.src_start)
        places += (min(block.dest_start + step, block.dest_end) for step in steps)
    return [*places, len(new)]


def _bare(tokens: Sequence[str]) -> list[str]:
    return [token.strip() for token in tokens]


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Give each stretch in which two lists of tokens differ, in the one and in the other."""
    blocks = Levenshtein.opcodes(_bare(old), _bare(new))
    for is_equal, run in groupby(blocks, lambda block: block.tag == "equal"):
        first, last = (own := list(run))[0], own[-1]
        if not is_equal:
            yield slice(first.src_start, last.src_end), slice(first.dest_start, last.dest_end)


def with_edits(base: str, edited: str, other: str) -> str:
    """Make in `other` the edits that turned `base` into `edited`."""
    old, new, tokens = (_tokens(f" {text}") for text in (base, edited, other))
    words, places, end = _bare(tokens), _places(_bare(old), _bare(tokens)), len(tokens)
    edits = []
    for before, after in _differences(old, new):
        lost = _bare(old[before])
        found = [n for n in range(len(words)) if lost and words[n : n + len(lost)] == lost]
        start, stop = places[before.start], places[before.stop]
        start, stop = (found[0], found[0] + len(lost)) if len(found) == 1 else (start, stop)
        edits.append((start, stop, new[after]))
    for start, stop, put in sorted(edits, reverse=True):
        tokens[min(start, end) : min(stop, end)] = put
        end = min(start, end)
    return "".join(tokens).strip()


def marked_changes(shown: str, other: str) -> list[tuple[str, bool]]:
    """Cut `other` into parts, and say of each whether it is new. An empty new one is a gap."""
    tokens, parts, end = _tokens(other), [], 0
    for _, new in _differences(_tokens(shown), tokens):
        parts += [("".join(tokens[end : new.start]), False), ("".join(tokens[new]), True)]
        end = new.stop
    return [*parts, ("".join(tokens[end:]), False)]


def words_of(shown: str, doubted: Doubted) -> list[dict[str, Any]]:
    """Give the words of a perhaps corrected translation. The model's own keep their confidence."""
    owners = {n: word for word in doubted.words for n in range(word.start, word.end)}
    places = _places(shown, doubted.translation)
    found: list[dict[str, Any]] = []
    for match in _words(shown):
        letters = range(*match.span())
        runs = groupby(letters, lambda n: owners.get(places[n])) if match["unspaced"] else []
        for own in [list(run) for _, run in runs] or [list(letters)]:
            start, end = own[0], own[-1] + 1
            word = next(filter(None, (owners.get(places[n]) for n in own)), None)
            is_same = word and shown[start:end] in (word.word, *regex.findall(r"\w+", word.word))
            confidence = round(word.confidence, 3) if word and is_same else None
            source = " ".join(word.source) if word else ""
            found.append({"start": start, "end": end, "source": source, "confidence": confidence})
    return _with_neighbours(found)


def _with_neighbours(words: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A word with no source of its own, as an article often is, goes with one that has one."""
    linked = [n for n, word in enumerate(words) if word["source"]]
    joined = []
    for number, word in enumerate(words):
        other = words[min(linked, key=lambda n: (abs(n - number), -n), default=number)]
        span = min(word["start"], other["start"]), max(word["end"], other["end"])
        joined.append(word | {"source": other["source"], "span": span})
    return joined


def without_tags(text: str, marks: Mapping[str, str]) -> str:
    """Show a lone tag as the mark that it stands for, and hide the tags that enclose words."""
    if not marks:
        return text
    shown = TAG.sub(lambda tag: marks.get(tag[0], "") if tag[0].endswith("/>") else "", text)
    return " ".join(shown.split())


def with_tags(text: str, template: str, marks: Mapping[str, str], in_order: bool) -> str:
    """Give a shown text the tags of `template`, each beside the words that are likest its own.

    A mark that the text shows becomes its tag where it stands, unless all are to be `in_order`.
    """
    if not marks:
        return text
    parts = TAG.split(template)
    for number, tag in list(enumerate(parts))[1::2]:
        if tag.endswith("/>") and marks.get(tag) and marks[tag] in text:
            text = text.replace(marks[tag], "" if in_order else tag, 1)
            parts[number] = tag if in_order else ""
    old = _tokens("".join(parts[::2]))
    tokens = regex.findall(rf"\s*(?:{ANY_TAG}|{SPELLED_WORD}|\X)", text.strip(), regex.V1)
    places, ends = _places(_bare(old), _bare(tokens)), list(accumulate(map(len, old)))
    offsets = accumulate(map(len, parts[::2]))
    for number, offset in reversed(list(zip(range(1, len(parts), 2), offsets, strict=False))):
        tag, place = parts[number], places[sum(end <= offset for end in ends)]
        is_a_word = tag.endswith("/>") and parts[number + 1].startswith(" ")
        while is_a_word and 0 < place < len(tokens) and not tokens[place].startswith(" "):
            place -= 1
        following = tokens[place] if place < len(tokens) else " " * is_a_word
        space = "" if tag.startswith("</") else " " * following.startswith(" ")
        tokens[place : place + 1] = [space + tag + " " * is_a_word + following[len(space) :]]
    return "".join(tokens).strip()
