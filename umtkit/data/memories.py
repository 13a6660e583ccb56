"""Files that hold each text in several languages: TMX, XLIFF and PO."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from umtkit.documents.document import Document
from umtkit.documents.formats import TMX
from umtkit.errors import InputError
from umtkit.files import encoding_given, opened
from umtkit.languages import code_of, named_by

MEMORIES = (TMX, "xliff", "po")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(segment: Element) -> str:
    """Leave out the elements that hold the original's markup."""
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
    """Stream the units, as a memory may have millions."""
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
