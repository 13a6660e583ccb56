"""Cutting a paragraph's tokens into sentences, by Unicode's classes of punctuation."""

from collections.abc import Iterator, Sequence

import regex

# Moses leaves an abbreviation its full stop, so one that stands alone ends a sentence.
_END = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSING = regex.compile(r"[\p{Close_Punctuation}\p{Final_Punctuation}]+")
_GOES_ON = regex.compile(r"[\p{Dash} ]*\p{Lowercase}|\p{Terminal_Punctuation}")
_LOOK_AHEAD = 3  # tokens: a dash may stand before the word that shows the case
_QUOTES = ('"', "'")


def split_sentences(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    """A sentence ends after its mark and any closing quotes, unless lower case follows."""
    start, ending, open_quotes = 0, False, set[str]()
    for place, token in enumerate(tokens):
        closes = token in open_quotes or bool(_CLOSING.fullmatch(token))
        if token in _QUOTES:
            open_quotes ^= {token}
        if _END.fullmatch(token):
            ending = place > start
        elif ending and not closes:
            ending = False
            if not _GOES_ON.match(" ".join(tokens[place : place + _LOOK_AHEAD])):
                yield tokens[start:place]
                start = place
    yield tokens[start:]
