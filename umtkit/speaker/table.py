"""The table of questions and answers, as a spreadsheet opens and saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.runtime.staging import STANDARD_STREAM

QUESTION, LANGUAGE, ANSWER = "question", "from", "answer"
LONGEST_TERM = 3  # words. The answer to a longer question is not parted at punctuation
_FORMULA = "[=+@＝＋－＠-]"
_BETWEEN_ANSWERS = ";；/,，、،"
_SEPARATORS = "\t,;|"


class Answer(NamedTuple):
    question: str
    language: str  # of the question
    answer: str


def write_table(path: Path, titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """With commas for `.csv`, and else with tabs. No cell can be taken for a formula."""
    text = io.StringIO()
    mark = "," if ".csv" in map(str.lower, path.suffixes) else "\t"
    guarded = ([re.sub(f"^(?={_FORMULA})", "'", cell) for cell in row] for row in rows)
    csv.writer(text, delimiter=mark, lineterminator="\n").writerows([titles, *guarded])
    bom = "" if path == STANDARD_STREAM else "\ufeff"  # without it, Excel does not read UTF-8
    write_lines(path, [bom + text.getvalue().removesuffix("\n")])


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """Its place, the separator, and the titles."""
    for place, line in enumerate(lines[:20]):
        for mark in _SEPARATORS:
            titles = [cell.strip(' "\xa0').lower() for cell in line.split(mark)]
            if {QUESTION, LANGUAGE, ANSWER} <= set(titles):
                return place, mark, titles
    cause = f"has no row with the titles {QUESTION}, {LANGUAGE} and {ANSWER}"
    raise InputError(f"{cause}; keep the first row that 'umt ask' wrote", path)


def _rows(lines: list[str], first: int, mark: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines[first:]), delimiter=mark, strict=True)
    number = first + 1
    try:
        for row in reader:
            cells = (unicodedata.normalize("NFC", cell).strip() for cell in row)
            yield number, [re.sub(f"^'(?={_FORMULA})", "", cell) for cell in cells]
            number = first + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a cell is broken ({error}); correct its quotes", path, number) from error


def _alternatives(question: str, cell: str) -> list[str]:
    """A mark that the question has too, or a number's, parts nothing."""
    is_sentence = unicodedata.category(question[-1])[0] == "P"
    is_term = len(question.split()) <= LONGEST_TERM and not is_sentence
    has_mark = any(mark in question for mark in _BETWEEN_ANSWERS)
    between = rf"\n|\||(?!(?<=\d).\d)[{_BETWEEN_ANSWERS}]" if is_term and not has_mark else r"\n|\|"
    answers = (" ".join(part.split()) for part in re.split(between, cell))
    return [answer for answer in answers if any(map(str.isalnum, answer))]  # not "?" or "-"


def read_answers(path: Path, languages: Sequence[str], parted: bool = True) -> list[Answer]:
    """A row that is left blank is no answer. With `parted`, a cell may have several."""
    lines = list(read_lines(path))
    place, mark, titles = _header(lines, path)
    labels = {language.lower(): language for language in languages}
    answers: list[Answer] = []
    for number, cells in _rows(lines, place + 1, mark, path):
        named = list(zip(titles, cells + [""] * len(titles), strict=False))
        row = dict(named)
        # Several answers that were typed in a text editor spill over into further cells.
        given = [cell for title, cell in named if title.startswith(ANSWER)]
        given += cells[len(titles) :] if titles[-1] == ANSWER else []
        question, language = " ".join(row[QUESTION].split()), row[LANGUAGE].lower()
        if not any(given) or language == LANGUAGE:  # or the titles of a second table
            continue
        if not question:
            raise InputError("has an answer but no question; fill that in", path, number)
        if language not in labels:
            remedy = f"write {' or '.join(languages)} there, for the question's language"
            raise InputError(f"has {language!r} under '{LANGUAGE}'; {remedy}", path, number)
        own = _alternatives(question, "\n".join(given)) if parted else filter(None, given)
        answers += (Answer(question, labels[language], answer) for answer in own)
    return list(dict.fromkeys(answers))
