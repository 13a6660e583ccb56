"""Lexicons and dictionaries: rows of a word, a translation and, perhaps, a score."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.lexicon.word_lists import Row, as_cell, number_in, table_of, word_in
from umtkit.runtime.arrays import as_array, as_words, deflated, read_arrays, write_arrays

if TYPE_CHECKING:
    from umtkit.lexicon.search import Matches


Lexicon = dict[str, list[tuple[str, float]]]  # each word's translations and scores, best first
Entry = tuple[str, list[tuple[str, float]]]

FREQUENT_WORDS = 1000
TEMPERATURE = 0.025


def entries_of(matches: "Matches", src_words: list[str], tgt_words: list[str]) -> Iterator[Entry]:
    """Turn matches by id into lexicon entries: each word with its translations and scores."""
    for word, ids, scores in zip(src_words, *matches, strict=True):
        translations = (tgt_words[match] for match in ids.tolist())
        yield word, list(zip(translations, scores.tolist(), strict=True))


def write_lexicon(path: Path, entries: Iterable[Entry]) -> None:
    """Write a line for each candidate: the word, its translation and a score, parted by tabs."""
    cell = cache(as_cell)
    write_lines(
        path,
        (
            f"{cell(word)}\t{cell(translation)}\t{score:.5g}"
            for word, candidates in entries
            for translation, score in candidates
        ),
    )


def _as_written(lines: list[str]) -> Lexicon | None:
    """Parse a large lexicon quickly if it is just as `write_lexicon` leaves one, or give None."""
    if set(map(str.count, lines, repeat("\t"))) != {2}:
        return None
    cells = unicodedata.normalize("NFC", "\t".join(lines)).split("\t")
    words = {cell: word_in(cell) for cell in {*cells[::3], *cells[1::3]}}
    try:
        scores = list(map(float, cells[2::3]))
    except ValueError:
        return None
    if not math.isfinite(sum(scores)) or any(
        as_cell(word) != cell or not word or " " in word for cell, word in words.items()
    ):
        return None
    lexicon: Lexicon = {}
    candidates = zip(map(words.__getitem__, cells[1::3]), scores, strict=True)
    for cell, run in groupby(cells[::3]):
        own = list(islice(candidates, len(list(run))))
        if words[cell] in lexicon or len(dict(own)) < len(own):
            return None
        lexicon[words[cell]] = sorted(own, key=itemgetter(1), reverse=True)
    return lexicon


def read_lexicon(path: Path) -> Lexicon:
    """Read a lexicon or a word list, with each word's candidates ranked by score.

    Without scores they keep their order, and score 0.
    """
    return read_between(path, ())[0]


def read_between(path: Path, labels: Sequence[str]) -> tuple[Lexicon, bool]:
    """Read a lexicon from one language to another, and say whether the file names them."""
    lines = list(read_lines(path))
    if lexicon := _as_written(lines):
        return lexicon, False
    table = table_of(lines, path, labels)
    return lexicon_of(table.rows, path), table.names_languages


def lexicon_of(rows: list[Row], path: Path) -> Lexicon:
    """Gather a table's rows into a lexicon, with scores if most rows have one."""
    scores = [number_in(cells[2]) if len(cells) > 2 else None for _, cells in rows]
    # If few rows have a number there, the third field is a remark, as in MUSE's dictionaries.
    scored = 2 * scores.count(None) < len(rows)
    numbers = (number_in(cells[1]) is not None for _, cells in rows)
    if not scored and rows and all(numbers) and any(cells[0].isalpha() for _, cells in rows):
        raise InputError("its second column has only numbers; put translations there", path)
    lexicon: dict[str, dict[str, float]] = {}
    for (number, cells), score in zip(rows, scores, strict=True):
        if scored and score is None:
            raise InputError("has no score, as other rows do; give it a number", path, number)
        lexicon.setdefault(cells[0], {}).setdefault(cells[1], (scored and score) or 0.0)
    if not lexicon:
        raise InputError("holds no word pairs; give a word and its translation on each line", path)
    return {
        word: sorted(candidates.items(), key=lambda candidate: -candidate[1])
        for word, candidates in lexicon.items()
    }


def as_known(word: str, known: "dict[str, int] | Lexicon") -> str | None:
    """Give the word as a vocabulary has it, or None; a dictionary's capitals need not match."""
    return next((form for form in (word, word.lower(), word.capitalize()) if form in known), None)


def probabilities(lexicon: Lexicon) -> Lexicon:
    """Turn scores into probabilities by a sharp softmax, unless they are probabilities already."""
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
    """Refuse a pair of lexicons, one each way, that was not made for these two texts.

    `words` has each text's words, most frequent first.
    """

    def known(way: int, side: int) -> int:
        written = set(words[1 - side])
        entries = (lexicons[way].get(word, []) for word in words[side][:FREQUENT_WORDS])
        return sum(any(word in written for word, _ in candidates) for candidates in entries)

    if any(known(way, way) < max(1, known(way, 1 - way)) for way in (0, 1)):
        raise InputError(
            "the lexicon does not fit the texts; check that it was made from the same tokens, "
            "with the languages in the same order"
        )


# A lexicon as arrays, within a model folder.


def save_lexicon(path: Path, lexicon: Lexicon) -> None:
    """Write a lexicon as arrays, which a model opens many times as fast as text."""
    translations, scores = zip(*chain.from_iterable(lexicon.values()), strict=True)
    numbers = {word: number for number, word in enumerate(dict.fromkeys(translations))}
    arrays = {"words": as_array(lexicon), "other_words": as_array(numbers)}
    arrays["sizes"] = np.array(list(map(len, lexicon.values())))
    arrays["translations"] = np.array(list(map(numbers.__getitem__, translations)))
    write_arrays(path, deflated(arrays | {"scores": np.array(scores, np.float32)}))


def load_lexicon(path: Path) -> Lexicon:
    """Read a lexicon from the arrays that `save_lexicon` wrote."""
    arrays = read_arrays(path)
    translations = map(as_words(arrays["other_words"]).__getitem__, arrays["translations"].tolist())
    candidates = zip(translations, arrays["scores"].tolist(), strict=True)
    sizes = zip(as_words(arrays["words"]), arrays["sizes"].tolist(), strict=True)
    return {word: list(islice(candidates, size)) for word, size in sizes}
