"""Cutting text in any script into tokens as Moses does, in a way that can be undone.

Rules say where a language usually writes no space between two tokens, so only the exceptions need
notes. Only NFC, ligatures, runs of spaces, and the shapes of quotation marks and dashes are
normalised.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from umtkit.files import NOTE
from umtkit.text.notes import Token, noted, parsed
from umtkit.text.scripts import UNSPACED, UNSPACED_RUN, has_ideographs, starts_in_lower_case
from umtkit.text.spans import MARKUP, SPACE, VERBATIM

if TYPE_CHECKING:
    from umtkit.text.moses import Moses


# Spacing: where a language usually writes no space between two tokens.

_WIDE = r"[\p{P}&&[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]]"
_CLOSES = regex.compile(
    rf"[\p{{Pe}}\p{{Pf}}\p{{Terminal_Punctuation}}%‰°…]+|[/\\]|{_WIDE}|'\p{{L}}.*|</.+>", regex.V1
).fullmatch
_OPENS = regex.compile(
    rf"[\p{{Ps}}\p{{Pi}}¿¡/\\]|{_WIDE}|.*\p{{L}}'|<[A-Za-z](?:.*[^/])?>", regex.V1
).fullmatch
_is_currency = regex.compile(r"\p{Currency_Symbol}").fullmatch
_is_foreign_mark = regex.compile(r"[\p{P}--\p{ASCII}]", regex.V1).fullmatch
_SPACED_MARKS = {"fr": frozenset("?!:;%")}


@lru_cache(1 << 14)
def _sides(token: str) -> tuple[bool, bool]:
    return bool(_CLOSES(token)), bool(_OPENS(token))


def usually_glued(tokens: Sequence[str], language: str) -> list[bool]:
    """Say of each token whether it usually follows the one before it with no space.

    Case makes no difference.
    """
    glued, open_quotes = [False] * (len(tokens) + 1), set[str]()
    spaced = _SPACED_MARKS.get(language, ())
    last_single = len(tokens) - 1 - tokens[::-1].index("'") if "'" in tokens else None
    for place, token in enumerate(tokens):
        if token.isalnum() or token in spaced:
            continue
        before = tokens[place - 1] if place else ""
        after = tokens[place + 1] if place + 1 < len(tokens) else ""
        if token == "'" and len(before) == 1 and before.isalpha() and after.isalpha():
            closes = opens = True  # an elision that was typed with spaces
        elif token in ('"', "'"):
            # With no partner, a single quote is an apostrophe at the end of a word.
            closes = token in open_quotes or place == last_single
            open_quotes ^= {token}
            opens = not closes
        elif _is_currency(token):
            closes, opens = False, after[:1].isdigit() and not before[-1:].isdigit()
        else:
            closes, opens = _sides(token)
        glued[place] |= closes
        glued[place + 1] |= opens
    if not (line := "".join(tokens)).isascii() and has_ideographs(line):
        _glue_ideographs(tokens, glued)
    return glued[:-1]


def _glue_ideographs(tokens: Sequence[str], glued: list[bool]) -> None:
    """Mark in `glued` that no space stands beside ideographs, unless the line spaces its words."""
    runs = [bool(UNSPACED_RUN.match(token)) for token in tokens]
    is_quoted = 3 * sum(runs) < sum(token[:1].isalpha() for token in tokens)
    has_spaces = is_quoted or any(map(all, pairwise(runs)))
    for place, two in enumerate(pairwise(tokens), 1):
        beside_run = (runs[place - 1] or runs[place]) and not has_spaces
        glued[place] |= beside_run or any(map(_is_foreign_mark, two))


# Cutting a line into tokens, and writing it again.

# Joiners and variation selectors are spelling where they shape letters or emoji.
_UNSHAPED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{P}\d]"
_SHAPING = r"[\u200c\u200d\p{Variation_Selector}\U000e0020-\U000e007f]"
_INVISIBLE = regex.compile(
    r"\x1b\[[0-9;]*[mK]"  # a terminal's colour code
    rf"|[[\p{{Default_Ignorable_Code_Point}}\p{{Cc}}{NOTE}]--{_SHAPING}]"
    rf"|(?<=^|{_UNSHAPED}){_SHAPING}++(?!\u20e3)",
    regex.V1,
)
_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])[’‘´`](?=\p{L})")
_QUOTES = dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‘’‚‛", "'")
_HYPHENS = str.maketrans("‐‑", "--")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_RESPELLED = {"…": "...", "–": "-", "—": "-"}

_CHAR = rf"[[\p{{Alphabetic}}\p{{M}}\p{{Nd}}\p{{No}}\u200c\u200d_\-]--[{UNSPACED}]]"
_AFTER_LETTER = r"(?<=[\p{L}\p{M}])"
_WITHIN_WORD = (
    r"\.",
    r"(?<=\d)[,:/'–٫٬](?=\d)",
    rf"(?<=\d/\d+)/(?=[A-Z]++(?!{_CHAR}))",
    rf"{_AFTER_LETTER}(?:[·‧״׳՚՛՜՞]|:(?=\p{{Ll}}))(?=\p{{L}})",
    r'(?<=\p{Hebrew})"(?=\p{Hebrew})',
)
_INNER_APOSTROPHE = r"(?<=[\p{L}\p{M}\d])'(?=\p{L})"
_word_and_pause = regex.compile(
    r"([[\p{Latin}\p{Cyrillic}]&&[\p{Ll}\p{Lu}]]+\.?)(,?)", regex.V1
).fullmatch
_ELIDING = ("fr", "it", "ca", "ga")


@cache
def _token_pattern(language: str) -> regex.Pattern[str]:
    """Compile the pattern that matches one token of a language.

    Moses cuts English before an apostrophe, and some languages after it. Others keep it.
    """
    inner, start, end = list(_WITHIN_WORD), "", r"\.(?!\.)"
    if language == "en":
        start = f"(?:{_INNER_APOSTROPHE})?"
        inner.append(rf"{_AFTER_LETTER}'(?=\p{{Lu}}\p{{Ll}})")  # O'Brien
    elif language in _ELIDING:
        end += rf"|{_AFTER_LETTER}'(?=\p{{L}})"
    else:
        inner.append(_INNER_APOSTROPHE)
    word = rf"{start}{_CHAR}++(?:(?:{'|'.join(inner)}){_CHAR}++)*+(?:{end})?"
    kinds = rf"(?P<verbatim>{VERBATIM})|{UNSPACED_RUN.pattern}|{word}|\.+|\S\p{{M}}*"
    return regex.compile(kinds, regex.V1)


@cache
def _abbreviations(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """Give Moses' words that keep their full stop: always, and only before a number.

    A language with no list of its own gets the English one.
    """
    from sacremoses.corpus import NonbreakingPrefixes

    entries = [entry.split() for entry in NonbreakingPrefixes().words(language)]
    numeric = frozenset(word for word, *rest in entries if "#NUMERIC_ONLY#" in rest)
    return frozenset(word for word, *_ in entries) - numeric, numeric


def _seen(chunk: str) -> tuple[str, Sequence[int]]:
    """Give a chunk without its invisible characters, and where each of the others stood."""
    hidden = {place for found in _INVISIBLE.finditer(chunk) for place in range(*found.span())}
    if not hidden:
        return chunk, range(len(chunk))
    is_control = [unicodedata.category(character) == "Cc" for character in chunk]
    places = [place for place in range(len(chunk)) if place not in hidden or is_control[place]]
    return "".join(" " if is_control[place] else chunk[place] for place in places), places


@lru_cache(1 << 18)
def _cut(chunk: str, language: str, own_quotes: bool) -> tuple[Token, ...]:
    """Cut a stretch with no spaces into tokens, leaving a word the full stop that follows it."""
    if (spelled := chunk.translate(_LIGATURES)) != chunk:
        return _cut(spelled, language, own_quotes)
    if word := _word_and_pause(chunk):
        return (Token(word[1], False), Token(word[2], True))[: 1 + bool(word[2])]
    seen, places = _seen(chunk)
    shaped = _APOSTROPHE.sub("'", seen).translate(_HYPHENS)
    found = list(_token_pattern(language).finditer(shaped))
    starts = [0, *(places[match.start()] for match in found[1:]), len(chunk)]
    tokens = []
    for number, match in enumerate(found):
        text = as_seen = seen[slice(*match.span())]
        written = chunk[starts[number] : starts[number + 1]]
        if not match["verbatim"]:
            text = match[0] if own_quotes else _QUOTES.get(text, match[0])
        if text in _RESPELLED and not own_quotes:
            # Within a chunk, a plain hyphen would join the words around it.
            text, as_seen = _RESPELLED[text], "" if len(found) > 1 or text == "…" else as_seen
        tokens.append(Token(text, number > 0, "" if written == as_seen else written))
    return tuple(tokens) or (Token("", False, chunk),)


def _markup(text: str) -> Token:
    token = "_".join(text.split()).replace(SPACE, "<space_>")
    return Token(token, False, "" if token == text else text)


def _with_invisible_chunks_attached(tokens: list[Token]) -> list[Token]:
    runs: list[list[Token]] = []  # each with one token that can be seen
    visible = False
    for token in tokens:
        if not runs or (token.text and visible):
            runs.append([])
        runs[-1].append(token)
        visible |= bool(token.text)
    return [
        Token("".join(t.text for t in run), run[0].glued, _text_of(run)) if run[1:] else run[0]
        for run in runs
    ]


def _text_of(tokens: Iterable[Token]) -> str:
    parts = (("" if glued else " ") + (written or text) for text, glued, written in tokens)
    return "".join(parts).removeprefix(" ")


def _with_full_stops(tokens: Sequence[Token], after: str, language: str) -> list[Token]:
    """Part each full stop from its word, unless that is an abbreviation.

    `after` is the token that follows the last of these.
    """
    parted = []
    for place, token in enumerate(tokens, 1):
        text = token.text
        if text[-1:] == "." and (word := text[:-1]).strip("."):
            following = tokens[place].text if place < len(tokens) else after
            if not _is_abbreviation(word, following, language):
                before, _, rest = token.written.rpartition(".")
                parted.append(Token(word, token.glued, "" if before == word else before))
                token = Token(".", True, f".{rest}" if rest else "")
        parted.append(token)
    return parted


def _is_abbreviation(word: str, following: str, language: str) -> bool:
    always, before_numbers = _abbreviations(language)
    return (
        ("." in word and any(map(str.isalpha, word)))
        or word in always
        or bool(starts_in_lower_case(following))
        or (word in before_numbers and following[:1].isdigit())
    )


def cut_chunk(chunk: str, following: str, language: str) -> list[Token]:
    """Tokenise a stretch with no spaces, markup or ideographs, given the token `following` it."""
    return _with_full_stops(_cut(chunk, language, False), following, language)


class Tokenizer:
    """A reversible tokeniser for one language.

    Any label is taken as a language. Moses' rules for it apply if there are some (`fr`, `fr-CA`).
    """

    def __init__(self, language: str) -> None:
        self.code = re.split("[-_]", language.lower())[0]

    @cached_property
    def _moses(self) -> "Moses":
        from umtkit.text.moses import Moses

        return Moses(self.code)

    def moses_tokens(self, line: str) -> list[str]:
        """Give Moses' own tokens, which the papers' BLEU counts and which take a URL apart."""
        return self._moses.tokens(line)

    def cut(self, line: str) -> list[Token]:
        """Cut a line into tokens that hold all that it takes to write the line again."""
        line = " ".join(unicodedata.normalize("NFC", line).split())
        # Ideographs have punctuation of their own.
        own_quotes = not line.isascii() and bool(has_ideographs(line))
        tokens: list[Token] = []
        glued = False
        for number, part in enumerate(MARKUP.split(line)):
            first = len(tokens)
            if number % 2:
                tokens.append(_markup(part))
            else:
                for chunk in part.split():
                    tokens += _cut(chunk, self.code, own_quotes)
            if glued and len(tokens) > first and part[0] != " ":
                tokens[first] = tokens[first]._replace(glued=True)
            glued = part[-1] != " " if part else glued
        if not all(token.text for token in tokens):
            tokens = _with_invisible_chunks_attached(tokens)
        return _with_full_stops(tokens, "", self.code)

    def tokenize(self, line: str) -> list[str]:
        """Give a line's tokens as strings, with the notes that `detokenize` needs."""
        return self.noted(self.cut(line))

    def noted(self, tokens: Sequence[Token]) -> list[str]:
        """Give tokens as strings, with notes where they depart from this language's habits."""
        return noted(tokens, usually_glued([token.text for token in tokens], self.code))

    def detokenize(self, parts: Iterable[str]) -> str:
        """Turn tokens and their notes back into a line of ordinary text."""
        return self.text_of(parsed(parts))

    def text_of(self, tokens: Sequence[Token]) -> str:
        """Write tokens as a line, with the usual spacing wherever they do not state their own."""
        usual = usually_glued([token.text for token in tokens], self.code)
        return _text_of(
            token._replace(glued=glued) if token.glued is None else token
            for token, glued in zip(tokens, usual, strict=True)
        )
