"""Stretches of text that stay one token, exactly as they are written: URLs, times and the like."""

import re

import regex

from umtkit.text.scripts import UNSPACED

_IN_URL = rf"[[\w\-.~:/?#@!$&'*+,;=%|]--[{UNSPACED}]]"
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*+"
_KINDS = (
    rf"(?i:[a-z]{{2,12}}://|www\.)(?:{_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?'])",
    r"[A-Za-z0-9_.+\-]{1,64}@[A-Za-z0-9\-]{1,64}(?:\.[A-Za-z0-9\-]+)+",
    rf"[@#][\w--[{UNSPACED}]]+",
    rf"(?<![.,\-])(?:[A-Z0-9]{{1,8}}-)?{_NUMBER}(?:[:/]{_NUMBER})++(?:/[A-Z]+)?(?![A-Za-z\-])",
)
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
_DOTTED_LINE = r"\.{20,}"  # Moses takes time in the square of its length
_VERBATIM = regex.compile(
    rf"((?<![\w--[{UNSPACED}]])(?:{'|'.join(_KINDS)})|{_EMOJI}|{_DOTTED_LINE})", regex.V1
)
_MAY_HOLD_ONE = re.compile(r"[:/@#]\S|[wW.]\.\S|[\u2300-\u2bff\U0001f000-\U0001ffff]")


def around_verbatim(line: str) -> list[str]:
    """The line in parts. Those at odd places are verbatim."""
    return _VERBATIM.split(line) if _MAY_HOLD_ONE.search(line) else [line]


def is_verbatim(token: str) -> bool:
    return not token.isalpha() and around_verbatim(token) == ["", token, ""]
