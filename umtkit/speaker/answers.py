"""The table of questions and answers as a spreadsheet saves it, and a work folder's answers."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import regex

from umtkit.errors import InputError, MethodFailed
from umtkit.files import opened, read_lines, write_lines
from umtkit.runtime.authorship import digest_of
from umtkit.runtime.progress import log
from umtkit.runtime.staging import STANDARD_STREAM, staged_file

QUESTION, LANGUAGE, ANSWER = "question", "from", "answer"
EXACT = "exact"  # a column of the web page's table; if filled, the answer is taken as it is
LONGEST_TERM = 3  # in words; the answer to a longer question is not split at punctuation
_FORMULA = "[=+@＝＋－＠-]"
# A spreadsheet may split at another separator than ours, and so start a cell inside one of ours.
_CELL_START = '(?:^|(?<=[;,\t|])|(?<=[;,\t|]"))'
_BETWEEN_ANSWERS = ";；/,，、،"
_SEPARATORS = "\t,;|"
_SEARCHED_BYTES = 1 << 14
_BRACKETED = r"\p{Ps}(?:[^\p{Ps}\p{Pe}]++|\p{Ps}[^\p{Ps}\p{Pe}]*+\p{Pe})*+\p{Pe}"
_ENCLOSED = rf'(?:{_BRACKETED}|"[^"]*+"|[«“][^«»“”]*+[»”])(*SKIP)(*FAIL)'
_REMARK = regex.compile(r"[(\[（](?:[^()\[\]（）]++|(?R))*+[)\]）]")
_AT_BARS = regex.compile(rf"{_ENCLOSED}|\n|\|")
_AT_ANY_MARK = regex.compile(rf"{_ENCLOSED}|\n|\||\s/\s|(?!(?<=\d).\d)[;；,，、،]")
_SINGLE_WORDS = regex.compile(r"[^\s/\d]{2,}(?:/\s?[^\s/\d]{2,})+|\p{Lo}+(?:/\p{Lo}+)+")
_NO_ANSWER = regex.compile(r"(?i)n ?/ ?a|n\. ?a\.?")
_ERROR_VALUE = regex.compile(
    r"#\p{Lu}[\p{Lu}\d/_ ]*[!?]|#¿?\p{Lu}+\?|#¡\p{Lu}+!|#N[/.]?[ADV]|Err:\d+"
)


class Answer(NamedTuple):
    """A speaker's translation of one word, phrase or sentence."""

    question: str
    language: str  # of the question
    answer: str


def write_table(path: Path, titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write a table for a spreadsheet, with commas for `.csv` and else with tabs.

    Cells are guarded so that none can be taken for a formula.
    """
    _write(path, [], [titles, *rows], "," if ".csv" in map(str.lower, path.suffixes) else "\t")


def _write(path: Path, before: list[str], rows: Iterable[Sequence[str]], mark: str) -> None:
    text = io.StringIO()
    text.write("" if path == STANDARD_STREAM else "\ufeff")  # without it, Excel does not read UTF-8
    text.writelines(f"{line}\n" for line in before)
    for row in rows:
        guarded = [re.sub(f"{_CELL_START}(?={_FORMULA})", "'", cell) for cell in row]
        is_risky = any(re.search(f".'{_FORMULA}", cell) for cell in guarded)
        quoting: Any = csv.QUOTE_ALL if is_risky else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=mark, lineterminator="\n", quoting=quoting).writerow(guarded)
    write_lines(path, [text.getvalue().removesuffix("\n")])


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """Find the header row, and give its place, its separator and its titles."""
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
            yield number, [re.sub(f"{_CELL_START}'(?={_FORMULA})", "", cell) for cell in cells]
            number = first + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a cell is broken ({error}); correct its quotes", path, number) from error


def is_term(text: str) -> bool:
    """Say whether a text is a few words rather than a sentence."""
    return len(text.split()) <= LONGEST_TERM and unicodedata.category(text[-1])[0] != "P"


def _is_answer(text: str) -> bool:
    return any(map(str.isalnum, text)) and not _NO_ANSWER.fullmatch(text)  # not "?" or "-"


def _alternatives(question: str, cell: str) -> Iterator[str]:
    """Split a cell into its alternative answers.

    It is not split at a mark that the question has too, or at one within a number.
    """
    if (
        is_term(question)
        and not _REMARK.search(question)
        and _is_answer(bare := _REMARK.sub("", cell))
    ):
        cell = bare
    is_parted = is_term(question) and not any(mark in question for mark in _BETWEEN_ANSWERS)
    for part in (_AT_ANY_MARK if is_parted else _AT_BARS).split(cell):
        # Within a phrase, a slash offers two words, and not two answers.
        is_list = is_parted and _is_answer(part.strip()) and _SINGLE_WORDS.fullmatch(part.strip())
        yield from (" ".join(own.split()) for own in (part.split("/") if is_list else [part]))


def _filled_rows(path: Path) -> Iterator[tuple[int, dict[str, str], list[str]]]:
    """Yield each answered row's line number, its cells by title, and its answer cells."""
    lines = list(read_lines(path))
    place, mark, titles = _header(lines, path)
    for number, cells in _rows(lines, place + 1, mark, path):
        named = list(zip(titles, cells + [""] * len(titles), strict=False))
        # Several answers that were typed in a text editor spill over into further cells.
        given = [cell for title, cell in named if title.startswith(ANSWER)]
        given += cells[len(titles) :] if titles[-1] == ANSWER else []
        if any(given) and dict(named)[LANGUAGE].lower() != LANGUAGE:  # not a second header row
            yield number, dict(named), _rejoined(list(filter(None, given)), mark)


def _rejoined(cells: list[str], mark: str) -> list[str]:
    """Join cells that were split within brackets, where the separator was meant as text."""
    joined: list[str] = []
    for cell in cells:
        if joined and joined[-1].count("(") > joined[-1].count(")"):
            cell = f"{joined.pop()}{mark.strip()} {cell}"
        joined.append(cell)
    return joined


def answer_lines(path: Path, languages: Sequence[str], parted: bool = True) -> dict[Answer, int]:
    """Read a table's answers, each with the number of its line.

    With `parted`, a cell may hold several answers.
    """
    labels = {language.lower(): language for language in languages}
    answers: dict[Answer, int] = {}
    for number, row, given in _filled_rows(path):
        question, language = " ".join(row[QUESTION].split()), row[LANGUAGE].lower()
        if not question:
            raise InputError("has an answer but no question; fill that in", path, number)
        if language not in labels:
            remedy = f"write {' or '.join(languages)} there, for the question's language"
            raise InputError(f"has {language!r} under '{LANGUAGE}'; {remedy}", path, number)
        if lost := [cell for cell in (question, *given) if _ERROR_VALUE.fullmatch(cell)]:
            cause = (
                f"{lost[0]} is a spreadsheet's error, so it is left out; type the text after a '"
            )
            log.warning("umt: warning: %s, line %d: %s", path, number, cause)
            given = [] if question in lost else [cell for cell in given if cell not in lost]
        is_parted = parted and not row.get(EXACT)
        for answer in _alternatives(question, "\n".join(given)) if is_parted else given:
            if row.get(EXACT) or _is_answer(answer):
                answers.setdefault(Answer(question, labels[language], answer), number)
    return answers


def has_text(path: Path) -> bool:
    """Say whether a file exists and holds more than white space."""
    return path.exists() and any(map(str.strip, read_lines(path, allow_empty=True)))


def add_answers(path: Path, answers: Iterable[Answer]) -> None:
    """Add rows in the table's own layout, and leave all else in it as it is."""
    if not has_text(path):
        write_table(path, (QUESTION, LANGUAGE, ANSWER), answers)
        return
    lines = list(read_lines(path))
    _, mark, titles = _header(lines, path)
    named = (dict(zip((QUESTION, LANGUAGE, ANSWER), own, strict=True)) for own in answers)
    _write(path, lines, ([row.get(title, "") for title in titles] for row in named), mark)


def is_blank_table(path: Path) -> bool:
    """Say whether a file surely is a table of questions that nobody has answered."""
    with suppress(InputError):
        return not any(_filled_rows(path))
    return False


def check_no_answers(path: Path) -> None:
    """Refuse to write over a table that holds an answer, or that may, in whatever encoding."""
    start = b""
    with suppress(InputError), opened(path) if path.is_file() else io.BytesIO() as stream:
        start = stream.read(_SEARCHED_BYTES)
    try:
        _header(start.replace(b"\0", b"").decode("ascii", "ignore").splitlines(), path)
    except InputError:
        return
    if not is_blank_table(path):
        raise InputError("holds a speaker's answers, which would be lost; name another file", path)


# A work folder's answers. Like the texts, they are an input of its model.


class HarmfulAnswers(MethodFailed):
    """The error raised when new answers make the model clearly worse."""


class AnswerFile:
    """The table `answers.tsv`, in which a work folder keeps all of a speaker's answers."""

    def __init__(self, work: Path) -> None:
        self.path = work / "answers.tsv"

    def digest(self) -> str:
        """Give a hash of the file's content, or an empty string if there is no file."""
        return digest_of(self.path) if self.path.is_file() else ""

    def read(self, languages: Sequence[str]) -> dict[Answer, int]:
        """Give each answer with the number of its line."""
        return answer_lines(self.path, languages, parted=False) if has_text(self.path) else {}

    @contextmanager
    def adding(self, answers: Iterable[Answer]) -> Iterator[None]:
        """Add answers to the file, and take them out again if the block finds them harmful.

        They are written at once, so that a stop loses none.
        """
        before = self.path.read_bytes() if self.path.exists() else None
        if new := list(answers):
            add_answers(self.path, new)
        written = self.digest()
        try:
            yield
        except HarmfulAnswers:
            if new and self.digest() == written:  # keep the file if somebody changed it meanwhile
                if before is None:
                    self.path.unlink()
                else:
                    with staged_file(self.path) as staged:
                        staged.write_bytes(before)
            raise
