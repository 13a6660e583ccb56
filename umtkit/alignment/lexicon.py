"""Lexicons and dictionaries: rows of a word, a translation and, perhaps, a score."""

import csv
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines

if TYPE_CHECKING:
    from umtkit.alignment.search import Matches

Lexicon = dict[str, list[tuple[str, float]]]  # each word's translations and scores, best first
Entry = tuple[str, list[tuple[str, float]]]

FREQUENT_WORDS = 1000
TEMPERATURE = 0.025
_COLUMN_TITLES = {"source", "src", "word", "target", "tgt", "translation"}


def entries_of(matches: "Matches", src_words: list[str], tgt_words: list[str]) -> Iterator[Entry]:
    for word, ids, scores in zip(src_words, *matches, strict=True):
        translations = (tgt_words[match] for match in ids.tolist())
        yield word, list(zip(translations, scores.tolist(), strict=True))


def write_lexicon(path: Path, entries: Iterable[Entry]) -> None:
    write_lines(
        path,
        (
            f"{word}\t{translation}\t{score:.5g}"
            for word, candidates in entries
            for translation, score in candidates
        ),
    )


def read_lexicon(path: Path) -> Lexicon:
    """Candidates are ranked by score. Without scores they keep their order, and score 0."""
    rows = list(_rows(path))
    if rows and _is_header(rows[0][1]):
        del rows[0]
    scores = [_score(fields[2]) if len(fields) > 2 else None for _, fields in rows]
    # If few rows have a number there, the third field is a remark, as in MUSE's dictionaries.
    scored = 2 * scores.count(None) < len(rows)
    lexicon: dict[str, dict[str, float]] = {}
    for (number, fields), score in zip(rows, scores, strict=True):
        if len(fields) < 2:
            remedy = "separate them by a tab"
            raise InputError(f"expected a word and its translation; {remedy}", path, number)
        if scored and score is None:
            raise InputError("has no score, as other rows do; give it a number", path, number)
        lexicon.setdefault(fields[0], {}).setdefault(fields[1], (scored and score) or 0.0)
    if not lexicon:
        raise InputError("holds no word pairs; check the step that made it", path)
    return {
        word: sorted(candidates.items(), key=lambda candidate: -candidate[1])
        for word, candidates in lexicon.items()
    }


def _is_header(fields: list[str]) -> bool:
    titles = [field.lower() for field in fields]
    return len(_COLUMN_TITLES.intersection(titles[:2])) == 2 or titles[2:3] == ["score"]


def _score(field: str) -> float | None:
    try:
        score = float(field.replace(",", "."))
    except ValueError:
        return None
    return score if math.isfinite(score) else None


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Fields are parted by tabs or spaces or, if every line has them, by semicolons or commas."""
    lines = {
        number: unicodedata.normalize("NFC", line)
        for number, line in enumerate(read_lines(path), 1)
        if line.strip(" \t")
    }
    texts = lines.values()
    tabbed = any("\t" in text for text in texts)
    marks = [mark for mark in ";," if not tabbed and all(mark in text for text in texts)]
    for number, line in lines.items():
        if marks:
            fields = next(csv.reader([line], delimiter=marks[0], skipinitialspace=True))
        elif "\t" in line.strip(" \t"):
            fields = line.split("\t")
            # A quotation mark is a word too, so quotes count only around every field.
            if all(len(field) > 1 and field[0] == field[-1] == '"' for field in fields):
                fields = next(csv.reader([line], delimiter="\t"))
        else:
            fields = line.split(" ")
        if filled := [word for field in fields if (word := field.strip(" \t"))]:
            yield number, filled


def as_known(word: str, known: "dict[str, int] | Lexicon") -> str | None:
    """The word as a vocabulary has it. A dictionary's capitals need not match."""
    return next((form for form in (word, word.lower(), word.capitalize()) if form in known), None)


def probabilities(lexicon: Lexicon) -> Lexicon:
    """The lexicon with probabilities for scores. Similarities go through a sharp softmax."""
    rows = [[score for _, score in candidates] for candidates in lexicon.values()]
    if all(row[0] > 0 and row[-1] >= 0 and sum(row) < 1.001 for row in rows):
        return lexicon

    def softmax(candidates: list[tuple[str, float]]) -> list[tuple[str, float]]:
        best = candidates[0][1]
        weights = {word: math.exp((score - best) / TEMPERATURE) for word, score in candidates}
        total = sum(weights.values())
        return [(word, weight / total) for word, weight in weights.items()]

    return {word: softmax(candidates) for word, candidates in lexicon.items()}


def check_fit(lexicons: Sequence[Lexicon], words: Sequence[list[str]]) -> None:
    """Refuse a lexicon each way that is not for texts with these words, most frequent first."""

    def known(way: int, side: int) -> int:
        written = set(words[1 - side])
        entries = (lexicons[way].get(word, []) for word in words[side][:FREQUENT_WORDS])
        return sum(any(word in written for word, _ in candidates) for candidates in entries)

    if any(known(way, way) < max(1, known(way, 1 - way)) for way in (0, 1)):
        raise InputError(
            "the lexicon does not fit the texts; check that it was made from the same tokens, "
            "with the languages in the same order"
        )
