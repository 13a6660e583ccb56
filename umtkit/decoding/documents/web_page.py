"""HTML. All but the text, and the attributes that people read, is written back as it was."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser
from itertools import accumulate

from umtkit.decoding.documents.inline import (
    ALONE,
    CLOSE,
    EDGE,
    OPEN,
    Inline,
    Mark,
    Translate,
    has_words,
    translated,
    written,
)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


VERBATIM = _names(
    "code kbd samp tt var math svg pre script style textarea xmp iframe noembed noframes"
)
VOID = _names("area base br col embed hr img input link meta param source track wbr")
_INLINE = _names(
    "a abbr b bdi bdo big br cite code data del dfn em font i img ins kbd mark math q s samp "
    "small span strike strong sub sup svg time tt u var wbr"
)
_READ_ATTRIBUTES = _names("alt aria-label placeholder title")
_READ_METADATA = _names("description og:description og:title")


@dataclass
class _Piece:
    """Of the document: a tag, a text, or anything else."""

    start: int
    name: str = ""
    side: int = ALONE
    is_text: bool = False
    attributes: dict[str, str | None] = field(default_factory=dict)
    source: str = ""

    @property
    def is_verbatim(self) -> bool:
        classes = (self.attributes.get("class") or "").split()
        refuses = (self.attributes.get("translate") or "").lower() == "no"
        return self.name in VERBATIM or refuses or "notranslate" in classes

    def read_attributes(self) -> Iterator[str]:
        own, names = self.attributes, set(_READ_ATTRIBUTES)
        if self.name == "meta" and (own.get("name") or own.get("property")) in _READ_METADATA:
            names.add("content")
        return (name for name in own if name in names and has_words([own[name] or ""]))


class _Reader(HTMLParser):
    def __init__(self, document: str) -> None:
        super().__init__()
        self._lines = [0, *accumulate(len(line) + 1 for line in document.split("\n"))]
        self.pieces = [_Piece(0)]
        self.feed(document)
        self.close()
        ends = [piece.start for piece in self.pieces[1:]] + [len(document)]
        for piece, end in zip(self.pieces, ends, strict=True):
            piece.source = document[piece.start : end]

    def _add(self, *_: object) -> _Piece:
        line, column = self.getpos()
        self.pieces.append(_Piece(self._lines[line - 1] + column))
        return self.pieces[-1]

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        piece = self._add()
        piece.name, piece.attributes = tag, dict(attrs)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_startendtag(tag, attrs)
        self.pieces[-1].side = ALONE if tag in VOID else OPEN

    def handle_endtag(self, tag: str) -> None:
        piece = self._add()
        piece.name, piece.side = tag, CLOSE

    def handle_data(self, data: str) -> None:
        self._add().is_text = True

    handle_comment = handle_decl = handle_pi = unknown_decl = _add  # type: ignore[assignment]


def _verbatim_joined(pieces: list[_Piece]) -> Iterator[_Piece]:
    """An element that is not translated becomes one piece."""
    rest = iter(pieces)
    for piece in rest:
        if not piece.is_verbatim:
            yield piece
            continue
        depth, sources = int(piece.side == OPEN), [piece.source]
        while depth and (inner := next(rest, None)):
            depth += inner.side * (inner.name == piece.name)
            sources.append(inner.source)
        yield _Piece(piece.start, piece.name, source="".join(sources))


def _with_attributes(piece: _Piece, changes: dict[str, str]) -> None:
    if any(piece.attributes[name] != value for name, value in changes.items()):
        pairs = (piece.attributes | changes).items()
        cells = "".join(
            f" {n}" if value is None else f' {n}="{escape(value)}"' for n, value in pairs
        )
        piece.source = f"<{piece.name}{cells}{' /' * piece.source.endswith('/>')}>"


def _declarations(piece: _Piece, language: str) -> dict[str, str]:
    """The page's language has changed, and it is written in UTF-8."""
    own = piece.attributes
    if piece.name == "html":
        return {name: language for name in ("lang", "xml:lang") if name in own}
    if piece.name == "meta" and (own.get("charset") or "utf-8").lower() != "utf-8":
        return {"charset": "utf-8"}
    is_type = piece.name == "meta" and (own.get("http-equiv") or "").lower() == "content-type"
    return {"content": "text/html; charset=utf-8"} if is_type and "content" in own else {}


def _segments(pieces: list[_Piece]) -> Iterator[Inline]:
    segment: Inline = []
    for piece in pieces:
        if piece.is_text:
            segment.append(unescape(piece.source))
        elif piece.name in _INLINE or not piece.name:
            is_word = piece.side != ALONE or piece.name in VERBATIM
            segment.append(Mark(piece.source, piece.side, piece.name if is_word else EDGE))
        else:
            yield segment
            yield [Mark(piece.source)]
            segment = []
    yield segment


def translate_html(document: str, translate: Translate, language: str) -> str:
    pieces = list(_verbatim_joined(_Reader(document).pieces))
    texts = [str(piece.attributes[name]) for piece in pieces for name in piece.read_attributes()]
    made = iter(translate(texts))
    for piece in pieces:
        changes = {name: next(made) for name in piece.read_attributes()}
        _with_attributes(piece, changes | _declarations(piece, language))
    segments = translated(list(_segments(pieces)), translate)
    return "".join(written(parts, partial(escape, quote=False)) for parts in segments)
