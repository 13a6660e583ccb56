"""The formats of documents, and which one a file has."""

from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from pkgutil import resolve_name

from umtkit.decoding.documents.inline import Translate
from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.runtime.streams import in_chunks

TEXT = "text"
LARGEST = 20_000_000  # characters
_TRANSLATORS = {
    "html": "web_page:translate_html",
    "markdown": "markdown:translate_markdown",
    "srt": "subtitles:translate_subtitles",
    "po": "catalogue:translate_catalogue",
}
_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".po", ".pot"), "po"),
    ".srt": "srt",
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def format_of(name: str) -> str:
    """By the suffix of a file's name."""
    suffixes = [own for own in PurePath(name.lower()).suffixes if own not in _COMPRESSED]
    return _SUFFIXES.get("".join(suffixes[-1:]), TEXT)


def translate_document(document: str, kind: str, translate: Translate, language: str) -> str:
    """`translate` is for lines, as from `Model.line_translator`. `language` is the target."""

    def each_once(texts: list[str]) -> list[str]:
        lines = [" ".join(text.split()) for text in texts]
        distinct = list(dict.fromkeys(lines))
        made = dict(zip(distinct, in_chunks(translate, distinct), strict=True))
        return [made[line] for line in lines]

    return with_lines_replaced(document, kind, each_once, language)


def with_lines_replaced(document: str, kind: str, replace: Translate, language: str) -> str:
    """`replace` gets all the lines of text in their order, with their spaces and their repeats."""
    if len(document) > LARGEST:
        raise InputError(f"has more than {LARGEST:,} characters; give it in parts")
    document = document.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if kind == TEXT:
        return "\n".join(replace(document.split("\n")))
    by_format: Callable[..., str] = resolve_name(f"{__package__}.{_TRANSLATORS[kind]}")
    return by_format(document, replace, language)


def translate_file(path: Path, kind: str, translate: Translate, language: str) -> Iterator[str]:
    """The lines of the translated document."""
    document = "".join(f"{line}\n" for line in read_lines(path, allow_empty=True))
    try:
        made = translate_document(document, kind, translate, language) if document.strip() else ""
    except InputError as error:
        raise InputError(str(error), path) from error
    yield from made.removesuffix("\n").split("\n") if made else ()
