"""Finding protected spans, which are no words and so are never translated, by their shapes."""

import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

from umtkit.text.scripts import UNSPACED

SPACE = "<space>"  # the token for a space within unspaced text; it only looks like a tag
QUOTE = '"'
_EMPHASIS = ("*", "**", "***", "~~")  # as in Markdown
_MIXED_WORDS = 0.5  # if a larger share of words mix letters and digits, digits count as letters

IN_A_WORD = rf"[\w--[{UNSPACED}]]"
_IN_URL = rf"[[\w\-.~:/?#@!$&'*+,;=%|]--[{UNSPACED}]]"
_URL_REST = rf"(?:(?!&[a-z]{{2,8}};){_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?'])"
URL = rf"(?i:[a-z]{{2,12}}://|www\.|mailto:){_URL_REST}"
_HOST = r"[A-Za-z0-9][A-Za-z0-9\-]{0,62}+(?:\.[A-Za-z0-9\-]{1,63}+){1,8}"
# The symbols of units are the same in all languages. Those that are common words are left out.
UNIT = (
    r"(?:[kcmµμn]?m[²³23]?|[kmµμ]?g|[mcdh]?[lL]|[mµμ]?s|h|t|ha|min|[mkMGT]?Wh?|[mk]?V|mAh?|[kMG]?Hz"
    r"|[kM]J|[hkM]Pa|k?cal|mol|dB|ppm|rpm|mph|[kKMGT]i?B|[kMG]bit|[kMG]bps|px|ft|lbs?|oz|°[CF])"
)
_TAG = (
    r"""</?[A-Za-z][\w:.\-]*+(?:\s++[\w:\-]++(?:=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))?)*+\s*+/?>"""
    r"|</?\d{1,3}/?>|<!--[^<>]{0,500}?-->|\[/?(?:[biu]|url|code|quote)(?:=[^\s\]]{1,500})?\]"
)
_BRACES = r"\{\{[^{}]{1,100}\}\}|\{%[^{}]{1,200}%\}|[$%#]?\{[^\s{}]{0,100}\}"
_CODE = r"(?<![\w`])`[^`\s][^`']{0,200}`(?!`)"
MARKUP = regex.compile(rf"({_TAG}|{_BRACES}|{_CODE})")  # these may hold spaces
_AT_WORD_START = (
    URL,
    r"[A-Za-z0-9_.+\-]{1,64}@[A-Za-z0-9\-]{1,64}(?:\.[A-Za-z0-9\-]+)+",
    # A host, a file's name or a dotted identifier. Abbreviations have parts of one letter.
    rf"{_HOST}(?<=\.[a-z]{{2,63}})(?::\d{{2,5}})?(?:/(?:{_URL_REST})?|\?{_URL_REST}"
    rf"|(?<=\w\w\.[a-z]+(?::\d+)?)(?!{IN_A_WORD}))",
    rf"(?<!/)(?:~|\.\.?)?(?:/[A-Za-z0-9_.\-]*[A-Za-z0-9_]){{2,}}+/?(?!{IN_A_WORD})",
    r"[A-Za-z]:(?:\\[\w.\-]*\w)+",
    rf"[@#]{IN_A_WORD}+",
    r"\$[A-Za-z_][A-Za-z0-9_]*",
    rf"{UNIT}/{UNIT}(?!{IN_A_WORD})",
    r"^(?:[:;]-?[()DPp]|<3|:[a-z0-9_+\-]{2,40}:)$",
)
_ANYWHERE = (
    r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
    # After a number, the sign means per cent.
    r"(?<!\d)%(?:\d{1,2}\$|\(\w{1,40}\))?[\-+#0]?\d{0,3}(?:\.\d{1,2})?(?:ll?|z)?[sdifuxXgecr@]"
    r"(?![a-z])|(?<!\d)%(?:[A-Za-z_]{2,40}%|\d(?!\d))",
    r"\\[ntr]|\*{2,3}|~~",
    r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[0-9#*]\ufe0f?\u20e3)\X",
)
VERBATIM = rf"(?<!{IN_A_WORD})(?:{'|'.join(_AT_WORD_START)})|{'|'.join(_ANYWHERE)}"

_is_verbatim = regex.compile(
    rf"{VERBATIM}|{_TAG}|{_BRACES}|{_CODE}|\w*_\w*|[<{{]\S+[>}}]", regex.V1
).fullmatch
_is_symbol = regex.compile(r"[\p{Symbol}%‰‱§¶#@&*\\†‡•′″％＆＃＊٪]\p{Mark}*").fullmatch
_has_digit = regex.compile(r"[\p{Nd}\p{No}]").search
_is_number = regex.compile(r"\d+(?:[.,'٫٬]\d+)*\.?").fullmatch
_digit_runs = regex.compile(r"\d+").findall
_is_quote = regex.compile(r"[\p{Quotation_Mark}--['‘’]]", regex.V1).fullmatch
_is_bracket = regex.compile(r"[\p{Ps}\p{Pe}]").fullmatch
_tag_parts = regex.compile(r"[<\[](/?)([^\W_]+)(?:.*[^/])?[>\]]").fullmatch


class Kept(str):
    """A token that must be copied in this sentence, whatever its shape: a term, say."""


class Name(Kept):
    """A token that is kept as a name.

    A translator that spells its own words may inflect it.
    """


class Keeping(Enum):
    """Which protected tokens a kind of model puts in their places by itself."""

    ALL = auto()
    ALL_BUT_TAGS = auto()  # a network has seen no tags
    NONE = auto()


def is_verbatim(token: str) -> bool:
    """Say whether a token is a URL, handle, emoji, placeholder, tag, entity or identifier."""
    return not token.isalpha() and token != SPACE and bool(_is_verbatim(token))


def is_tag(token: str) -> bool:
    """Say whether a token is markup that opens or closes something."""
    return is_verbatim(token) and bool(enclosing(token))


def has_tags(tokens: Iterable[str]) -> bool:
    """Say whether any token is markup that opens or closes something."""
    return any(map(is_tag, tokens))


def is_number(token: str) -> bool:
    """Say whether a token is digits, perhaps with separators and a final full stop."""
    return bool(_is_number(token))


def signature(token: str) -> str:
    """Give what a translation must preserve of a protected token, or nothing for a word.

    A protected token may become only one with the same signature.
    """
    return "" if token.isalpha() else _signature(token)


@lru_cache(1 << 16)
def _signature(token: str) -> str:
    if _is_number(token):  # so 1.5 may become 1,5, and in any script
        runs = ("".join(str(unicodedata.decimal(d, d)) for d in run) for run in _digit_runs(token))
        return ".".join(runs)
    bare = token.removesuffix("@@").removeprefix("▁")  # as a subword
    if _is_quote(bare):
        return QUOTE
    if _is_bracket(bare) or _is_symbol(bare):
        return unicodedata.normalize("NFKC", bare) if bare == token else token
    return token if _has_digit(bare) or is_verbatim(bare) else ""


def signature_for(*vocabularies: Iterable[str]) -> Callable[[str], str]:
    """Choose the signature function that suits these vocabularies.

    It is `signature`, unless a language spells its words with digits, as with tone numbers. Then a
    mix of letters and digits counts as a word.
    """
    for words in vocabularies:
        mixed = [_is_mixed(word) for word in words if word.isalnum() and not word.isnumeric()]
        if sum(mixed) > _MIXED_WORDS * len(mixed):
            return lambda token: "" if _is_mixed(token) else signature(token)
    return signature


def _is_mixed(token: str) -> bool:
    return token.isalnum() and not token.isalpha() and not token.isnumeric()


@lru_cache(1 << 12)
def enclosing(mark: str) -> tuple[str, int] | None:
    """Give the kind and side of a quote, bracket or tag from its signature, or else None.

    The side is 1 if it opens, -1 if it closes, and 0 if it may do either.
    """
    if mark in (QUOTE, *_EMPHASIS):
        return mark, 0
    if _is_bracket(mark):
        return "(", 1 if unicodedata.category(mark) == "Ps" else -1
    if parts := _tag_parts(mark):
        return parts[2].lower(), -1 if parts[1] else 1
    return None


def enclosures(signatures: Sequence[str]) -> list[tuple[int, int]]:
    """Give the places of the marks that pair up, each pair after those within it.

    Pairs may nest, but never cross.
    """
    pairs: list[tuple[int, int]] = []
    waiting: list[tuple[str, int]] = []
    depths: dict[str, list[int]] = {}  # of each kind in `waiting`
    for place, mark in enumerate(signatures):
        if mark and (found := enclosing(mark)):
            kind, side = found
            if side < 1 and depths.get(kind):
                depth = depths[kind][-1]
                pairs.append((waiting[depth][1], place))
                while len(waiting) > depth:
                    depths[waiting.pop()[0]].pop()
            elif side > -1:
                depths.setdefault(kind, []).append(len(waiting))
                waiting.append((kind, place))
    return pairs


class Spans(NamedTuple):
    """The protected tokens of one sentence.

    Every kind of search, and mending, starts from this.
    """

    keys: list[str]  # each token's signature; or the token, if it is kept; or nothing, for a word

    @classmethod
    def of(cls, sentence: Sequence[str], sign: Callable[[str], str]) -> "Spans":
        """Find the protected tokens: those that have a signature, and those that are `Kept`."""
        return cls(
            [sign(token) or (token if isinstance(token, Kept) else "") for token in sentence]
        )

    def marks(self) -> list[int]:
        """Give the places of the quotes, brackets and tags."""
        return [place for place, key in enumerate(self.keys) if key and enclosing(key)]

    def pairs(self) -> list[tuple[int, int]]:
        """Give the places of the marks that pair up, each pair after those within it."""
        return enclosures(self.keys)

    def runs(self, loose: Container[int] = ()) -> Iterator[range]:
        """Give the neighbours that stay together, such as `$ 20` or a full name.

        A mark is in no run, and nor is a token at one of the `loose` places.
        """

        def is_tied(place: int) -> bool:
            return bool(self.keys[place]) and not enclosing(self.keys[place]) and place not in loose

        for tied, run in groupby(range(len(self.keys)), is_tied):
            if tied:
                places = list(run)
                yield range(places[0], places[-1] + 1)
