"""Telling scripts and their habits apart, by what Unicode says of them.

No rule here is for one language.
"""

import unicodedata
from collections.abc import Iterable

import regex
from anyascii import anyascii

IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_TIBETAN, _TSHEG = r"\u0f40-\u0fbc", r"\u0f0b\u0f0c"  # a tsheg ends a syllable, not a word
# Thai, Lao, Khmer and Myanmar are those whose line breaks need a dictionary.
UNSPACED = rf"{IDEOGRAPHIC}\p{{Line_Break=Complex_Context}}{_TIBETAN}{_TSHEG}"
UNSPACED_RUN = regex.compile(rf"(?!\p{{Mark}})[{UNSPACED}][{UNSPACED}\p{{Mark}}\u200c\u200d]*")
_SHORTEST_MEAN_RUN = 4.5  # in letters; text that is already cut into words has shorter runs
_LEAST_SHARE = 0.05  # a smaller share of unspaced characters is just foreign names and quotations

has_ideographs = regex.compile(f"[{IDEOGRAPHIC}]").search
is_spelled_word = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{IDEOGRAPHIC}]]{{1,40}}", regex.V1).fullmatch
letters_of = regex.compile(rf"[{_TIBETAN}]+[{_TSHEG}]?|\X").findall  # each with its marks
# Georgian's letters count as lower case, but its sentences start with them.
starts_in_lower_case = regex.compile(
    r"[\p{Lowercase}&&\p{Changes_When_Titlecased}]", regex.V1
).match


def lacks_spaces(texts: Iterable[str]) -> bool:
    """Say whether a text has words with no spaces between them, whatever else stands among them."""
    characters = unspaced = letters = runs = 0
    for text in texts:
        characters += len(text)
        for run in () if text.isascii() else UNSPACED_RUN.findall(text):
            unspaced, letters, runs = unspaced + len(run), letters + len(letters_of(run)), runs + 1
    return unspaced > _LEAST_SHARE * characters and letters >= _SHORTEST_MEAN_RUN * runs


def romanized(word: str) -> str:
    """Spell a word in lower-case ASCII, by anyascii's table for each letter."""
    return anyascii(word).lower() or word


def script_of(word: str) -> str:
    """Name the script of a word's first letter, as in LATIN or KATAKANA."""
    return unicodedata.name(word[0], "").partition(" ")[0]
