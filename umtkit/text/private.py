"""Putting stand-ins where a text names a way to reach a person.

Such spans are only ever copied, so a model needs their shape and not their content.
"""

import regex

from umtkit.text.spans import IN_A_WORD, URL

_MAIL = rf"[{IN_A_WORD}.+\-]{{1,64}}@[{IN_A_WORD}\-]{{1,64}}(?:\.[{IN_A_WORD}\-]+)+"
# Seven digits or more may be a telephone or account number, however they are grouped.
_LONG_NUMBER = r"\d(?:(?:[.,/\s\p{Dash}]|\)[\s\-]?|\s?\(|\s[\p{Dash}/]\s)?\d){6,}"
_STAND_INS = {"url": "https://example.org", "mail": "name@example.org", "handle": "@name"}
_PRIVATE = regex.compile(
    rf"(?<!{IN_A_WORD})(?:(?P<url>{URL})|(?P<mail>{_MAIL})|(?P<handle>@{IN_A_WORD}+))|{_LONG_NUMBER}",
    regex.V1,
)
_may_have_any = regex.compile(r"@|://|(?i:www\.)|\d(?:\D{0,3}\d){6}").search


def anonymized(line: str) -> str:
    """Replace mail and web addresses and handles, and make each digit of a long number 0."""

    def stand_in(found: regex.Match[str]) -> str:
        return _STAND_INS.get(found.lastgroup or "") or regex.sub(r"\d", "0", found[0])

    return _PRIVATE.sub(stand_in, line) if _may_have_any(line) else line
