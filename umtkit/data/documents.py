"""Raw text as people keep it: in several files, in folders, or in a field of JSON lines."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path

from umtkit.errors import InputError
from umtkit.runtime.digests import visible_files
from umtkit.runtime.staging import STANDARD_STREAM
from umtkit.text.sgml import markup_of, read_text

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


def read_document(path: Path, field: str | None = None, allow_empty: bool = False) -> Iterator[str]:
    """The lines of plain text, or of the `field` of JSON lines. An empty one follows a record."""
    lines = enumerate(map(str.rstrip, read_text(path, allow_empty)), 1)
    head = list(islice(dropwhile(lambda numbered: not numbered[1], lines), _LINES_TO_JUDGE_BY))
    kinds = [markup_of(line) for _, line in head]
    # Records below a comment or a title are records still, and that line is then refused.
    kind = "JSON" if field and "JSON" in kinds else next(iter(kinds), None)
    if kind == "JSON" and field:
        for number, line in chain(head, lines):
            yield from map(str.rstrip, f"{_field(line, field, path, number)}\n".split("\n"))
    elif kind:
        remedy = _JSON_REMEDY if kind == "JSON" else "take its text out, a paragraph a line"
        raise InputError(f"is {kind}, not plain text; {remedy}", path)
    else:
        yield from (line for _, line in chain(head, lines))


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
