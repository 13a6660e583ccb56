"""Sentence pairs as translators keep them: in memories, in tables, or as two Bibles."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from umtkit.data.documents import MEMORIES, files_in, units_in
from umtkit.data.ids import Lines, matched
from umtkit.documents.document import Document, verses_in
from umtkit.documents.formats import FORMATS, TEXT, format_at
from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.lexicon.dictionary import in_fitting_order
from umtkit.lexicon.word_lists import table_of
from umtkit.text.sgml import read_text

_LINES_TO_JUDGE_BY = 20_000
_TWO_COLUMNS = "give TMX, XLIFF, PO, or two columns with a tab between them"


def _frequent_words(path: Path) -> Iterator[str]:
    lines = islice(read_lines(path), _LINES_TO_JUDGE_BY)
    counts = Counter(word for line in lines for word in re.findall(r"\w+", line.lower()))
    yield from (word for word, _ in counts.most_common())


def _in_table(path: Path, labels: Sequence[str], texts: Sequence[Path]) -> list[tuple[str, str]]:
    lines = list(read_lines(path))
    table = table_of(lines, path, labels)
    # Sentences have commas of their own, so those part cells only where a name or titles say so.
    is_parted = table.separator == "\t" or table.names_languages or ".csv" in path.name.lower()
    if table.separator == " " or not is_parted:
        raise InputError(f"has no columns; {_TWO_COLUMNS}", path)
    if not table.rows:
        raise InputError(f"has no row with two texts; {_TWO_COLUMNS}", path)
    rows = [cells for _, cells in table.rows]
    has_ids = not table.names_languages and Lines.of(map("\t".join, rows)).have_ids
    pairs = []
    for number, cells in table.rows:
        if table.separator == "\t" and "\t" not in lines[number - 1]:
            raise InputError("has no tab; give each pair on one line", path, number)
        # Tatoeba's rows have a number before each sentence.
        own = (
            (cells[1::2] if cells[2:] and cells[2].isdecimal() else cells[1:]) if has_ids else cells
        )
        if not own[1:]:
            remedy = "give the files of two languages as --src-parallel and --tgt-parallel"
            raise InputError(f"has an id and only one text; {remedy}", path, number)
        pairs.append((own[0], own[1]))
    if table.names_languages or not texts:
        return pairs
    return in_fitting_order(pairs, list(map(_frequent_words, texts)), path)


def pairs_in(
    paths: Sequence[Path], labels: Sequence[str], texts: Sequence[Path] = ()
) -> Iterator[tuple[str, ...]]:
    """Give the pairs of files that have both languages.

    `texts` in the two languages show which way round a table with no titles is.
    """
    for path in files_in(paths):
        kind = format_at(path, labels)
        if kind in MEMORIES:
            yield from units_in(path, kind, labels)
        elif kind in (TEXT, "csv"):
            yield from _in_table(path, labels, texts)
        else:
            raise InputError(
                f"is {FORMATS[kind].title}, which holds no pairs; {_TWO_COLUMNS}", path
            )


def _side(path: Path, label: str) -> Iterator[str]:
    """Give the lines of one language's file or folder.

    The lines of USFM are its verses, each after its id.
    """
    for file in files_in([path]):
        kind = format_at(file, [label])
        if kind == "usfm":
            verses = verses_in(list(Document.read(file, kind).flows()))
            yield from (f"{name.strip()}\t{text}" for name, text in verses)
        elif kind in (TEXT, "csv"):
            yield from read_text(file)
        else:
            remedy = "give it as --pairs" if kind in MEMORIES else "give lines, or USFM"
            raise InputError(f"is {FORMATS[kind].title}, not one side of pairs; {remedy}", file)


def pairs_of(sides: Sequence[Path], labels: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Give the pairs of a file or a folder in each language."""
    return matched(sides, list(map(_side, sides, labels)))
