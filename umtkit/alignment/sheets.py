"""The rows of a word list, as a text editor or a spreadsheet saves it."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.progress import log

Row = tuple[int, list[str]]  # a line's number, and its cells

_SAMPLE = 200  # lines that show the layout
_MOST_TITLE_ROWS = 5
_EXCEL_HINT = re.compile('"?sep=([,;|\t])"?', re.IGNORECASE)
_SPACED_WITH_DECIMAL_COMMA = re.compile(r"\S+ +\S+ +-?\d+,\d+ *")
_FIRST_TITLE = re.compile(r"(source|src|word)s?([ _-]\w+)?")
_SECOND_TITLE = re.compile(r"(target|tgt|translation)s?([ _-]\w+)?")
# Only to know a header by. One with other names is known by its capitals, or is one wrong pair.
_LANGUAGE = re.compile(
    "ar|bg|cs|da|de|el|en|es|et|fi|fr|he|hi|hu|id|it|ja|ko|nl|pl|pt|ro|ru|sv|sw|th|tr|uk|vi|zh|"
    "arabic|chinese|czech|dutch|english|french|german|greek|hindi|italian|japanese|korean|polish|"
    "portuguese|russian|spanish|swahili|swedish|thai|turkish|ukrainian|vietnamese"
)


def number_in(cell: str) -> float | None:
    """With a point or a comma, and perhaps as a percentage."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-").removesuffix("%"))
    except ValueError:
        return None
    return number / (100 if cell.endswith("%") else 1) if math.isfinite(number) else None


def read_rows(path: Path) -> list[Row]:
    """Rows of two cells or more, without titles, a header, empty columns or row numbers."""
    lines = {
        number: unicodedata.normalize("NFC", line)
        for number, line in enumerate(read_lines(path), 1)
        if line.strip(" \t")
    }
    hint = _EXCEL_HINT.fullmatch(next(iter(lines.values())))
    mark = hint[1] if hint else _separator(list(islice(lines.values(), _SAMPLE)))
    rows = [row for row in list(_parted(lines, mark, path))[bool(hint) :] if any(row[1])]
    titles = len(rows) - len(list(dropwhile(lambda row: _is_title(row[1]), rows)))
    rows = _without_row_numbers(rows[titles if titles <= _MOST_TITLE_ROWS else 0 :])
    swapped = False
    if rows and _is_header(rows):
        (number, header), *rows = rows
        log.info("%s: line %d is taken as a header", path, number)
        swapped = bool(_SECOND_TITLE.fullmatch(next(filter(None, header)).lower()))
    rows = _filled(rows, mark, path)
    return [(n, [cells[1], cells[0], *cells[2:]]) for n, cells in rows] if swapped else rows


def _separator(lines: list[str]) -> str:
    """The one that most lines have. Tabs and spaces may be mixed, as in MUSE's dictionaries."""

    def usual(found: list[bool]) -> bool:
        return 2 * sum(found) > len(found)

    if not usual([bool(_SPACED_WITH_DECIMAL_COMMA.fullmatch(line)) for line in lines]):
        for mark in "\t;,|":
            if usual([mark in line for line in lines]):
                return mark
    return " "


def _parted(lines: dict[int, str], mark: str, path: Path) -> Iterator[Row]:
    if mark in " \t":
        yield from ((number, _spaced_cells(line)) for number, line in lines.items())
        return
    numbers, first = list(lines), 0
    ended = (f"{line}\n" for line in lines.values())  # a quoted cell may have several lines
    reader = csv.reader(ended, delimiter=mark, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield numbers[first], [cell.replace("\n", " ").strip(" \t\xa0") for cell in cells]
            first = reader.line_num
    except csv.Error as error:
        cause = f"a cell is broken ({error})"
        raise InputError(f"{cause}; correct its quotes", path, numbers[first]) from error


def _spaced_cells(line: str) -> list[str]:
    """A quotation mark is a word too, so quotes count only around a whole cell."""
    cells = line.split("\t") if "\t" in line else filter(None, line.split(" "))
    plain = (
        c[1:-1].replace('""', '"') if len(c) > 2 and c[0] == c[-1] == '"' else c for c in cells
    )
    return [cell.strip(" ") for cell in plain]


def _is_title(cells: list[str]) -> bool:
    words = list(filter(None, cells))
    return len(words) < 2 or (words[0].startswith("#") and len(words) > 3)


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """The first row may be a header, whose cell above the numbers is not one."""
    firsts = [cells[0] for _, cells in rows[1:] if len(cells) > 2]
    counting = any(firsts == [str(n + start) for n in range(len(rows) - 1)] for start in (0, 1, 2))
    return [(number, cells[1:]) for number, cells in rows] if firsts and counting else rows


def _is_header(rows: list[Row]) -> bool:
    first, *others = (list(filter(None, cells)) for _, cells in rows[:_SAMPLE])
    titles = [cell.lower() for cell in first[:2]]
    if len(set(titles)) < 2:
        return False

    def capitalised(cells: list[str]) -> bool:
        return all(cell[0].isupper() for cell in cells[:2])

    def scored(cells: list[str]) -> bool:
        return len(cells) > 2 and number_in(cells[2]) is not None

    return (
        all(_FIRST_TITLE.fullmatch(t) or _SECOND_TITLE.fullmatch(t) for t in titles)
        or first[2:3] in (["score"], ["Score"], ["SCORE"])
        or (all(map(_LANGUAGE.fullmatch, titles)) and not scored(first))
        or (
            len(others) > 1
            and capitalised(first)
            and not any(map(capitalised, others))
            and not scored(first)
        )
    )


def _filled(rows: list[Row], mark: str, path: Path) -> list[Row]:
    """A row with an empty cell is a word that nobody has translated yet."""
    places = [tuple(n for n, cell in enumerate(cells) if cell)[:2] for _, cells in rows[:_SAMPLE]]
    columns = max(places, key=places.count, default=())
    kept = []
    for number, cells in rows:
        if len(cells) < 2:
            between = {" ": "a space", "\t": "a tab"}.get(mark, repr(mark))
            remedy = f"separate them by {between}"
            raise InputError(f"expected a word and its translation; {remedy}", path, number)
        words = list(filter(None, cells))
        # A remark must not move up into an empty cell. But people double their tabs.
        doubled = mark in " \t" and len(words) > 1 and number_in(words[1]) is None
        if len(words) > 1 and (doubled or all(any(cells[n : n + 1]) for n in columns)):
            kept.append((number, words))
    if len(kept) < len(rows):
        log.warning("%s: left out %d rows that lack a word", path, len(rows) - len(kept))
    return kept
