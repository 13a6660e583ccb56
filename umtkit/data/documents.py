"""Reading raw text as people keep it: in folders, in documents, after ids, or in JSON lines.

This includes translation memories (TMX, XLIFF and PO), which hold each text in several languages.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from umtkit.data.ids import Lines
from umtkit.documents.document import Document
from umtkit.documents.formats import JSON, TEXT, TMX, TRANSLATED, plain_lines, refusal
from umtkit.errors import InputError
from umtkit.files import encoding_given, opened, read_lines
from umtkit.languages import code_of, named_by
from umtkit.runtime.authorship import visible_files
from umtkit.runtime.staging import STANDARD_STREAM
from umtkit.text.sgml import text_in

# Translation memories: TMX, XLIFF and PO.

MEMORIES = (TMX, "xliff", "po")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(segment: Element) -> str:
    """Give a TMX segment's text, without the elements that hold the original's markup."""
    pieces, waiting = [], [segment]
    while waiting:
        element = waiting.pop()
        is_read = _name(element) in ("seg", "hi")
        pieces.append((element.text or "") * is_read)
        for child in reversed(element if is_read else []):
            waiting += [Element("hi"), child]
            waiting[-2].text = child.tail
    return " ".join("".join(pieces).split())


def _tmx_units(path: Path, labels: Sequence[str]) -> Iterator[dict[str, str]]:
    """Give each unit of a TMX file as its texts by language code.

    The units are streamed, as a memory may have millions.
    """
    code = cache(partial(named_by, labels=labels))
    with opened(path) as stream:
        parser, body = XMLParser(encoding=encoding_given(path)), Element("body")
        try:
            for event, element in iterparse(stream, ("start", "end"), parser):
                if _name(element) == "body":
                    body = element
                elif (event, _name(element)) == ("end", "tu"):
                    tags = ((own.get(_LANGUAGE) or own.get("lang", ""), own) for own in element)
                    yield {
                        code(tag) or code_of(tag): _text(segment)
                        for tag, variant in reversed(list(tags))
                        for segment in variant.findall("{*}seg")
                    }
                    body.clear()
        except (ParseError, LookupError, ValueError) as error:
            raise InputError(f"is not well-formed XML ({error}); export it again", path) from error


def units_in(path: Path, kind: str, labels: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Give the texts of each unit that has all these languages."""
    units = _tmx_units(path, labels) if kind == TMX else Document.read(path, kind).units(labels)
    codes, found, is_empty = list(map(code_of, labels)), set[str](), True
    if len(set(codes)) < len(codes):
        cause = f"{' and '.join(labels)} are one language to it"
        raise InputError(f"{cause}; export its pairs as two columns", path)
    for unit in units:
        found.update(code for code, text in unit.items() if code and text)
        if all(texts := tuple(unit.get(code, "") for code in codes)):
            is_empty = False
            yield texts
    if is_empty:
        has = ", ".join(sorted(found)) or "no language"
        cause = f"has no finished text in {' and '.join(labels)}, but has {has}"
        raise InputError(f"{cause}; check the file and the languages' labels", path)


# Folders, documents, plain text and JSON lines.

_LINES_TO_JUDGE_BY = 5
_JSON_REMEDY = "give JSON lines, and name the field that has the text with --field"


def files_in(paths: Sequence[Path]) -> list[Path]:
    """List the files that some paths name, a folder giving its visible files at any depth."""
    files = []
    for path in paths:
        found = visible_files(path) if path != STANDARD_STREAM and path.is_dir() else [path]
        if not found:
            raise InputError("holds no files; give a folder with text in it", path)
        files += found
    return files


def is_plain(kind: str) -> bool:
    """Say whether a format is read line by line, by `read_plain`, rather than as a document."""
    return kind in (TEXT, JSON)


def read_document(path: Path, kind: str, language: str | None = None) -> Iterator[str]:
    """Give a document's text with no markup.

    Of a document in several languages, only the text in `language` is given.
    """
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
    """Give a file's lines without their ids, or the `field` of each of its JSON lines.

    An empty line follows the text of each JSON record.
    """
    text = text_in(plain_lines(read_lines(path, allow_empty=allow_empty), path), path)
    lines = enumerate(map(str.rstrip, text), 1)
    head = list(islice(dropwhile(lambda numbered: not numbered[1], lines), _LINES_TO_JUDGE_BY))
    are_records = [_is_json(line) for _, line in head]
    # A comment or a title above the records does not make the file plain text: it is refused.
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
    """Give the text in one field of a JSON line.

    Dots lead into nested objects, as in `translation.en`.
    """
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
