"""Reading word lists as text editors and spreadsheets save them, and quoting cells for those.

The separator, the comments, the header and the order of the columns are all told from the file.
"""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, compress, dropwhile
from pathlib import Path
from typing import NamedTuple

from umtkit.errors import InputError
from umtkit.languages import code_of, is_known, named_by
from umtkit.runtime.progress import log

# Headers: whether a word list's first row names its columns.
# Capitals alone prove nothing, as the entry "Paris,Parigi" shows.

_SOURCE = (
    "source|src|word|term|headword|lemma|original|front|"
    "wort|quelle|begriff|mot|terme|palabra|origen|parola|palavra|слово"
)
_TARGET = (
    "target|tgt|trg|translation|meaning|definition|gloss|back|"
    "übersetzung|ziel|traduction|cible|traducción|destino|traduzione|tradução|перевод"
)
_TITLE = re.compile(rf"(?:(?P<source>{_SOURCE})|(?P<target>{_TARGET}))s?(?P<more>[ _-]\w+|\d)?")
_SCORES = ("score", "probability", "prob", "similarity", "weight", "confidence")
_NUMBERED = re.compile(r"(column|col|field|language|lang|l)[ _-]?[\dab]")
_CODE = re.compile(
    "(ar|bg|cs|da|de|el|en|es|et|fi|fr|he|hi|hu|id|it|ja|ko|nl|pl|pt|ro|ru|sv|sw|th|tr|uk|vi|zh|"
    "ara|deu|eng|fra|hin|ita|jpn|kor|nld|pol|por|rus|spa|swa|tur|ukr|zho)([_-][a-z]{2,4})?"
)
# Each language's names. Two names of one language are a word and its translation.
_NAMES = (
    "english englisch anglais inglés inglês inglese engels kiingereza английский 英语 英語",
    "french französisch français francés francês francese frans kifaransa французский 法语",
    "german deutsch allemand alemán alemão tedesco duits kijerumani немецкий 德语",
    "spanish spanisch espagnol español espanhol spagnolo spaans испанский",
    "italian italienisch italien italiano итальянский",
    "portuguese portugiesisch portugais portugués português portoghese",
    "russian russisch russe ruso russo русский",
    "chinese chinesisch chinois chino cinese 中文 汉语",
    "japanese japanisch japonais japonés 日本語",
    "dutch niederländisch néerlandais nederlands",
    "polish polnisch polonais polski",
    "arabic arabisch arabe العربية",
    *("czech čeština", "greek ελληνικά", "hindi हिन्दी", "korean 한국어", "swahili kiswahili"),
    *("swedish svenska", "thai ไทย", "turkish türkçe", "ukrainian українська", "vietnamese"),
)
_LANGUAGES = {name: names for names in _NAMES for name in names.split()}


def columns_of(header: list[str], languages: Sequence[int] = ()) -> list[int]:
    """Order a header's columns as source, target, score, and then any that follow the words."""
    titles = {n: cell.lower() for n, cell in enumerate(header) if cell}
    found = {n: title for n, cell in titles.items() if (title := _TITLE.fullmatch(cell))}
    sources, targets = ([n for n in found if found[n][side]] for side in ("source", "target"))
    scores = [n for n in titles if titles[n] in _SCORES]
    if languages:
        return [*languages, *scores]
    words = [n for n in titles if n not in scores][:2]
    if sources and targets:
        words = [sources[0], targets[0]]
    elif words[:1] == targets:
        words.reverse()
    return [*words, *scores, *(n for n in titles if n > max(words, default=0) and n not in scores)]


def _role(cell: str) -> str | None:
    """Give what a title says of its column, or None if the cell is no title.

    A word and its translation, such as "word,mot", have the same role, so they make no header.
    """
    if title := _TITLE.fullmatch(cell):
        return f"{bool(title['target'])}{title['more']}"
    if _CODE.fullmatch(cell) or _NUMBERED.fullmatch(cell):
        return cell
    return _LANGUAGES.get(cell.partition(" (")[0])


def _capitalised(cells: list[str]) -> bool:
    return all(cell[0].isupper() for cell in cells[:2])


def are_titles(first: list[str], others: list[list[str]]) -> bool:
    """Say whether the first row's cells are titles of columns, and not a word pair."""
    source, target, *_ = columns_of(first)
    titles = [first[source].lower(), first[target].lower()]
    roles = set(map(_role, titles))
    if None not in roles:
        return len(roles) == 2
    # `_NAMES` lacks many languages, so one known name may do, as in "English,Sorbian".
    named = any(title in _LANGUAGES for title in titles)
    return named and _capitalised(first) and not any(map(_capitalised, others))


def language_columns(
    first: list[str], labels: Sequence[str], is_header: bool, path: Path
) -> list[int]:
    """Give the columns of the two languages, if the first row names them.

    Many words are also a language's code or name, so it takes two of them to make a header.
    """
    named = {n: code for n, cell in enumerate(first) if (code := named_by(cell, labels))}
    codes = list(map(code_of, labels))
    if len(set(codes)) < len(codes):  # two varieties of one language
        named |= {n: cell.lower() for n, cell in enumerate(first) if n in named}
        codes = list(map(str.lower, labels))
    found = [next((n for n in named if named[n] == code), None) for code in codes]
    known = [n for n in found if n is not None]
    if len(known) == 2:
        return known
    if not (named and (is_header or len(set(named.values())) > 2)):
        return []
    is_foreign = labels and all(map(is_known, labels)) and len(set(named.values())) > 1
    if is_foreign or len(named) > 2:
        titles = ", ".join(first[n] for n in named)
        wanted = f"title two of them {' and '.join(labels)}" if labels else "keep only two of them"
        raise InputError(f"its columns are {titles}; {wanted}", path)
    if not known:
        return []
    other = next(n for n in columns_of(first) if n not in known)
    return [other if n is None else n for n in found]


# Rows: parting lines into cells, and leaving out what is not an entry.

Row = tuple[int, list[str]]  # a line's number, and its cells


class Table(NamedTuple):
    """The entries of a word list as rows of cells, with what was found out about its layout."""

    rows: list[Row]
    separator: str
    names_languages: bool = False  # if so, the columns are surely in the right order


_SAMPLE = 200  # lines that show the layout
_MOST_TITLE_ROWS = 5
_EXCEL_HINT = re.compile('"?sep=([,;|\t])"?', re.IGNORECASE)
_SPACED_WITH_DECIMAL_COMMA = re.compile(r"\S+ +\S+ +-?\d+,\d+ *")
_FORMULA = re.compile("[=+@＝＋－＠-]")
_GUARD = re.compile(f"^'(?='*{_FORMULA.pattern})")
_NEEDS_QUOTES = re.compile('["\r\ufeff]|^ +$')
_COMMENT = re.compile(r' *"?(#|//|%|;(?= ))')


def as_cell(word: str) -> str:
    """Quote a word if need be, so that `csv` and spreadsheets read it as text between tabs.

    An apostrophe guards what would be a formula. The quotes tell that apostrophe from a word's own.
    """
    if not (_FORMULA.match(word) or _NEEDS_QUOTES.search(word)):
        return word
    guard = "'" if _FORMULA.match(word.lstrip("'")) else ""
    return '"' + guard + word.replace('"', '""') + '"'


def number_in(cell: str) -> float | None:
    """Read a finite number with a decimal point or comma, or a percentage; else give None."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-").removesuffix("%"))
    except ValueError:
        return None
    return number / (100 if cell.endswith("%") else 1) if math.isfinite(number) else None


def table_of(text: list[str], path: Path, labels: Sequence[str] = ()) -> Table:
    """Give rows of two cells or more, without comments, titles, empty columns or row numbers.

    If the file names its languages, those of `labels` come first, in that order.
    """
    lines = {
        number: unicodedata.normalize("NFC", line)
        for number, line in enumerate(text, 1)
        if line.strip(" \t")
    }
    hint = _EXCEL_HINT.fullmatch(next(iter(lines.values())))
    mark = hint[1] if hint else _separator(list(lines.values()))
    rows = [row for row in list(_parted(lines, mark, path))[bool(hint) :] if any(row[1])]
    if mark == "\t" and all(len(c) == 3 and all(c) and _is_scored(c) for _, c in rows):
        return Table(rows, mark)  # umtkit's own layout, in which every row is an entry
    titles = len(rows) - len(list(dropwhile(lambda row: _is_title(row[1]), rows)))
    rows = _without_row_numbers(rows[titles if titles <= _MOST_TITLE_ROWS else 0 :])
    if _has_languages_by_row(rows):
        return Table(_filled(_rows_between(rows, labels, path), mark, path), mark, bool(labels))
    is_header = bool(rows) and _is_header(rows)
    languages = language_columns(rows[0][1], labels, is_header, path) if rows else []
    if is_header or languages:
        (number, header), *rows = rows
        log.info("%s: line %d is taken as a header", path, number)
        order = columns_of(header, languages)
        if languages or order != [n for n, title in enumerate(header) if title]:
            widest = 0 if languages else max((len(cells) for _, cells in rows), default=0)
            order += range(max(order) + 1, widest)
            rows = [(n, ["".join(cells[c : c + 1]) for c in order]) for n, cells in rows]
    return Table(_filled(rows, mark, path), mark, bool(languages))


def _has_languages_by_row(rows: list[Row]) -> bool:
    """Say whether each term and its translation are followed by their two languages' codes."""
    codes = [cells[2:4] for _, cells in rows[len(rows) > 1 : _SAMPLE]]
    are_codes = (len(set(own)) == 2 and all(map(is_known, own)) for own in codes)
    return bool(codes) and all(are_codes)


def _rows_between(rows: list[Row], labels: Sequence[str], path: Path) -> list[Row]:
    ways = [tuple(map(code_of, cells[2:4])) for _, cells in rows]
    wanted = tuple(map(code_of, labels)) if labels and all(map(is_known, labels)) else ways[-1]
    for way, step in ((wanted, 1), (wanted[::-1], -1)):
        numbered = compress(rows, (own == way for own in ways))
        kept = [(number, cells[:2][::step]) for number, cells in numbered]
        if kept and (labels or len(set(ways[1:])) < 2):
            return kept
    remedy = f"give one from {labels[0]} to {labels[1]}" if labels else "keep the rows of one pair"
    raise InputError(f"its rows are of other pairs of languages; {remedy}", path)


def _separator(lines: list[str]) -> str:
    """Give the separator that most lines have.

    Tabs and spaces may be mixed, as in MUSE's dictionaries.
    """
    lines = [line for line in lines if not _COMMENT.match(line)] or lines
    del lines[_SAMPLE:]

    def usual(found: list[bool]) -> bool:
        return 2 * sum(found) > len(found)

    if not usual([bool(_SPACED_WITH_DECIMAL_COMMA.fullmatch(line)) for line in lines]):
        for mark in "\t;,|":
            if usual([mark in line for line in lines]):
                return mark
    return " "


def _parted(lines: dict[int, str], mark: str, path: Path) -> Iterator[Row]:
    rest, comments, begun = iter(lines.items()), [], False
    for number, line in rest:
        if _is_comment(line, mark, begun):
            comments.append(number)
            continue
        begun = True
        if mark in " \t":
            yield number, _spaced_cells(line)
            continue
        # A quoted cell may have several lines, which the reader then takes from the rest.
        ended = (f"{text}\n" for _, text in chain([(number, line)], rest))
        try:
            cells = next(csv.reader(ended, delimiter=mark, skipinitialspace=True, strict=True))
        except csv.Error as error:
            cause = f"a cell is broken ({error})"
            raise InputError(f"{cause}; correct its quotes", path, number) from error
        yield number, [_GUARD.sub("", c.replace("\n", " ").strip(" \t\xa0")) for c in cells]
    if comments:
        log.info("%s: took %d line(s) as comments, from line %d", path, len(comments), comments[0])


def _is_comment(line: str, mark: str, begun: bool) -> bool:
    """Say whether a line is a comment.

    `#` and `#hashtag` are words too, so a line that is shaped like an entry counts as an entry.
    """
    if not _COMMENT.match(line) or (mark == ";" and line.lstrip(" ").startswith(mark)):
        return False
    own_mark = mark if mark not in " \t" else "\t" if "\t" in line else " "
    cells = [cell for part in line.split(own_mark) if (cell := part.strip(" "))]
    spaced = own_mark == " "
    if len(cells) < 2:
        return True
    if (len(cells) == 3 and _is_scored(cells) and not spaced) or cells[0] == cells[1]:
        return False
    if re.search(r" |\w:", cells[0]) or (len(cells[1]) > 1 and cells[1].endswith(":")):
        return True
    if not spaced:
        return False
    if len(cells) > 2 + _is_scored(cells) or cells[0].startswith(("##", "//")):
        return True
    # `# dièse` is an entry. `# Animals` and `# ----` are comments.
    heading = cells[1][0].isupper() or not any(map(str.isalpha, cells[1]))
    return cells[0] == "#" and (mark != " " or not begun or heading)


def _spaced_cells(line: str) -> list[str]:
    cells = line.split("\t") if "\t" in line else filter(None, line.split(" "))
    return list(map(word_in, cells))


def word_in(cell: str) -> str:
    """Give the word in a cell, without the quotes and the guard that `as_cell` adds.

    A quotation mark is a word too, so quotes count only around a whole cell.
    """
    if not (len(cell) > 2 and cell[0] == cell[-1] == '"'):
        return cell.strip(" ")
    word = _GUARD.sub("", cell[1:-1].replace('""', '"'))
    return word.strip(" ") or word


def _is_scored(cells: list[str]) -> bool:
    return len(cells) > 2 and number_in(cells[2]) is not None


def _is_title(cells: list[str]) -> bool:
    return len(list(filter(None, cells))) < 2


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """Drop the first column if it only numbers the rows.

    The first row is not checked: it may be a header, which has no number.
    """
    firsts = [cells[0] for _, cells in rows[1:] if len(cells) > 2]
    counting = any(firsts == [str(n + start) for n in range(len(rows) - 1)] for start in (0, 1, 2))
    return [(number, cells[1:]) for number, cells in rows] if firsts and counting else rows


def _is_header(rows: list[Row]) -> bool:
    first, *others = (list(filter(None, cells)) for _, cells in rows[:_SAMPLE])
    if len(first) < 2 or _is_scored(first):
        return False
    third = "".join(first[2:3]).lower()
    is_word = third.isalpha() and third not in ("nan", "na", "inf", "infinity")
    above_scores = is_word and bool(others) and all(map(_is_scored, others))
    return above_scores or third == "score" or are_titles(first, others)


def _filled(rows: list[Row], mark: str, path: Path) -> list[Row]:
    """Keep the rows that have both a word and a translation, without their empty cells.

    A row with an empty cell is a word that nobody has translated yet.
    """
    places = [tuple(n for n, cell in enumerate(cells) if cell)[:2] for _, cells in rows[:_SAMPLE]]
    columns = max(places, key=places.count, default=())
    kept = []
    for number, cells in rows:
        if len(cells) < 2:
            between = {" ": "a space", "\t": "a tab"}.get(mark, repr(mark))
            remedy = f"separate them by {between}"
            raise InputError(f"expected a word and its translation; {remedy}", path, number)
        words = list(filter(None, cells))
        # A remark must not pass for a missing translation, but a doubled tab is no missing cell.
        doubled = mark in " \t" and len(words) > 1 and number_in(words[1]) is None
        if len(words) > 1 and (doubled or all(any(cells[n : n + 1]) for n in columns)):
            kept.append((number, words))
    if len(kept) < len(rows):
        log.warning("%s: left out %d rows that lack a word", path, len(rows) - len(kept))
    return kept
