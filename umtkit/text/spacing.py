"""Where a language usually writes no space between two tokens."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from umtkit.text.scripts import UNSPACED_RUN, has_ideographs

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
    """Whether each token follows the one before it with no space. Case makes no difference."""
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
    """No space stands beside them, unless the line parts its words by spaces."""
    runs = [bool(UNSPACED_RUN.match(token)) for token in tokens]
    is_quoted = 3 * sum(runs) < sum(token[:1].isalpha() for token in tokens)
    has_spaces = is_quoted or any(map(all, pairwise(runs)))
    for place, two in enumerate(pairwise(tokens), 1):
        beside_run = (runs[place - 1] or runs[place]) and not has_spaces
        glued[place] |= beside_run or any(map(_is_foreign_mark, two))
