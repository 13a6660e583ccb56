"""Raw text as people keep it: in folders, in documents, after ids, or in a field of JSON lines."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path

from umtkit.data.ids import Lines
from umtkit.data.memories import MEMORIES, units_in
from umtkit.documents.document import Document
from umtkit.documents.formats import JSON, TEXT, TRANSLATED, plain_lines, refusal
from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.runtime.digests import visible_files
from umtkit.runtime.staging import STANDARD_STREAM
from umtkit.text.sgml import text_in

_LINES_TO_JUDGE_BY = 5
_JSON_REMEDY = "give JSON lines, and name the field that has the text with --field"


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its files at any depth, less hidden ones."""
    files = []
    for path in paths:
        found = visible_files(path) if path != STANDARD_STREAM and path.is_dir() else [path]
        if not found:
            raise InputError("holds no files; give a folder with text in it", path)
        files += found
    return files


def is_plain(kind: str) -> bool:
    return kind in (TEXT, JSON)


def read_document(path: Path, kind: str, language: str | None = None) -> Iterator[str]:
    """Give a document's text with no markup. Of one in several languages, give `language`."""
    if kind in MEMORIES and (language or kind not in TRANSLATED):
        if not language:
            raise InputError("has several languages; name one with --lang", path)
        return (text for (text,) in units_in(path, kind, [language]))
    if kind in MEMORIES:
        return (list(unit.values())[-1] for unit in Document.read(path, kind).units([]))
    if kind not in TRANSLATED:
        raise refusal(kind, path)
    return Document.read(path, kind).lines()


def read_plain(path: Path, field: str | None = None, allow_empty: bool = False) -> Iterator[str]:
    """Give lines without their ids, or the `field` of JSON lines. An empty one follows a record."""
    text = text_in(plain_lines(read_lines(path, allow_empty=allow_empty), path), path)
    lines = enumerate(map(str.rstrip, text), 1)
    head = list(islice(dropwhile(lambda numbered: not numbered[1], lines), _LINES_TO_JUDGE_BY))
    are_records = [_is_json(line) for _, line in head]
    # Records below a comment or a title are records still, and that line is then refused.
    if field and any(are_records):
        for number, line in chain(head, lines):
            yield from map(str.rstrip, f"{_field(line, field, path, number)}\n".split("\n"))
    elif any(are_records[:1]):
        raise InputError(f"is JSON, not plain text; {_JSON_REMEDY}", path)
    else:
        yield from Lines.of(line for _, line in chain(head, lines)).texts()


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line.rstrip(",")), dict)
    except (ValueError, RecursionError):
        return line.strip() in ("[", "{", "[{") or line.startswith('[{"')


def _field(line: str, field: str, path: Path, number: int) -> str:
    """Dots lead into nested objects, as in `translation.en`."""
    try:
        value = json.loads(line) if line else {field: ""}
    except (ValueError, RecursionError) as error:
        remedy = "give one whole record on each line"
        raise InputError(f"is not a JSON line ({error}); {remedy}", path, number) from error
    for key in [field] if isinstance(value, dict) and field in value else field.split("."):
        if not (isinstance(value, dict) and key in value):
            known = ", ".join(value) if value and isinstance(value, dict) else "none"
            raise InputError(f"has no field '{key}'; its fields are: {known}", path, number)
        value = value[key]
    if not isinstance(value, str | None):
        raise InputError(f"its field '{field}' is not text; name another", path, number)
    # JSON can spell half of a surrogate pair, as where a tweet was cut short.
    return (value or "").encode(errors="ignore").decode()
