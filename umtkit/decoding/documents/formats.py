"""Translating a document with a model."""

import re
from itertools import count

from umtkit.documents.document import Document, Translate
from umtkit.documents.segments import TAG, Tagged
from umtkit.runtime.streams import in_chunks

_NUMBER = re.compile(r"(?<![\w</])\d+")


def _with_numbers(line: str) -> tuple[str, dict[str, str]]:
    """Put a number in place of each count before a word, and give the tag of each such number.

    A model knows where a number goes, but takes a tag for an adjective.
    """
    if not (isinstance(line, Tagged) and line.counts):
        return str(line), {}
    pieces, taken, tags = TAG.split(line), set(_NUMBER.findall(line)), {}
    for place, tag in list(enumerate(pieces))[1::2]:
        is_apart = not pieces[place - 1][-1:].strip() and re.match(r" \w", pieces[place + 1])
        if is_apart and tag in line.counts:
            pieces[place] = next(own for own in map(str, count(2)) if own not in taken)
            taken.add(pieces[place])
            tags[pieces[place]] = tag
    return "".join(pieces), tags


def for_documents(translate: Translate) -> Translate:
    """Adapt a translator of lines to a document's segments, so that repeats are translated once."""

    def with_tags(line: str, tags: dict[str, str]) -> str:
        return _NUMBER.sub(lambda found: tags.get(found[0], found[0]), line) if tags else line

    def translated(segments: list[str]) -> list[str]:
        lines = list(map(_with_numbers, segments))
        distinct = list(dict.fromkeys(line for line, _ in lines))
        made = dict(zip(distinct, in_chunks(translate, distinct), strict=True))
        return [with_tags(made[line], tags) for line, tags in lines]

    return translated


def translate_document(document: str, kind: str, translate: Translate, language: str) -> str:
    """Translate a document of a format such as `html` or `po` into `language`.

    `translate` is for lines, as from `Model.line_translator`. For a file's bytes, as of a DOCX,
    use `Document.translated`.
    """
    return Document(document, kind).translated_text(for_documents(translate), language)
