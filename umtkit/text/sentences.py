"""Where sentences end, in raw text and among tokens, by Unicode's classes of punctuation."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from umtkit.text.scripts import starts_in_lower_case

END_MARK = r"[\p{Sentence_Terminal}…།༎។៕]"
# In raw text, closing quotes and brackets may follow. Latin marks also stand within words.
_ENDING = rf"{END_MARK}[\p{{Pe}}\p{{Pf}}\p{{Pi}}\"' ]*"
ends_a_sentence = regex.compile(rf"(?r){_ENDING}$").match
has_inner_end = regex.compile(rf"{_ENDING}(?:(?<= )|(?<![.?!]))\p{{L}}").search
after_each_end = regex.compile(rf"(?<=[.?!] )|(?<={END_MARK})(?<![.?!])").split

# Among tokens an abbreviation keeps its full stop, so one that stands alone ends a sentence.
_END = regex.compile(f"{END_MARK}+")
# Greek asks with a semicolon, and Armenian's full stop is often typed as a colon.
_END_IN_SCRIPT = regex.compile(r"\p{Greek}\p{M}*;|\p{Armenian}:")
_CLOSING = regex.compile(r"[\p{Close_Punctuation}\p{Final_Punctuation}]+|</.+>")
_DASH_OR_TAG = regex.compile(r"\p{Dash}+|<.+>")
_PAUSE = regex.compile(r"\p{Terminal_Punctuation}")
_LOOK_AHEAD = 3  # tokens: a dash may stand before the word that shows the case
_QUOTES = ('"', "'")


def ends_sentence(token: str, before: str) -> bool:
    """Say whether a token is a mark that ends a sentence, given the token `before` it."""
    return not token.isalnum() and bool(
        _END.fullmatch(token) or _END_IN_SCRIPT.fullmatch(before[-1:] + token)
    )


def _goes_on(following: Sequence[str]) -> bool:
    word = "".join(islice((token for token in following if not _DASH_OR_TAG.fullmatch(token)), 1))
    return bool(_PAUSE.match(following[0]) or starts_in_lower_case(word))


def sentence_spans(tokens: Sequence[str]) -> Iterator[slice]:
    """Give the slice of the tokens that each sentence takes up.

    A sentence ends after its mark and any closing quotes, unless lower case follows.
    """
    start, ending, open_quotes = 0, False, set[str]()
    for place, token in enumerate(tokens):
        closes = token in open_quotes
        if token in _QUOTES:
            open_quotes ^= {token}
        if place > start and ends_sentence(token, tokens[place - 1]):
            ending = True
        elif ending and not (closes or _CLOSING.fullmatch(token)):
            ending = False
            if not _goes_on(tokens[place : place + _LOOK_AHEAD]):
                yield slice(start, place)
                start = place
    yield slice(start, len(tokens))
