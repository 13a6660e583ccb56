"""Finding a glossary's terms in a sentence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType

import regex

from umtkit.text.notes import Token
from umtkit.text.scripts import UNSPACED_RUN
from umtkit.text.spans import is_verbatim

Glossary = Mapping[str, str]  # raw terms, and their translations
NO_GLOSSARY: Glossary = MappingProxyType({})


class Matcher:
    """Letter case does not count, but an acronym (US, IT) is not taken for a word."""

    def __init__(self, glossary: Glossary, tokens_of: Callable[[str], list[Token]]) -> None:
        runs = {run for term in glossary for run in UNSPACED_RUN.findall(term)}
        self._around_runs = regex.compile(r"(\L<runs>)", runs=runs).split if runs else None
        self._as_written = {
            key: translation
            for term, translation in glossary.items()
            if (key := tuple(token.text for token in self.set_apart(tokens_of(term))))
        }
        has_acronyms = any(term != term.upper() for term in glossary)
        self._folded = {
            _folded(key): translation
            for key, translation in reversed(self._as_written.items())
            if not (has_acronyms and "".join(key).isupper())
        }
        self._longest = max(map(len, self._as_written), default=0)

    def set_apart(self, tokens: Iterable[Token]) -> list[Token]:
        """In a script with no spaces, a term lies within a token."""
        return [part for token in tokens for part in self._parts(token)]

    def _parts(self, token: Token) -> Iterator[Token]:
        parts = list(filter(None, self._around_runs(token.text))) if self._around_runs else []
        if len(parts) < 2 or is_verbatim(token.text):
            yield token
        else:
            yield from (Token(part, number > 0 or token.glued) for number, part in enumerate(parts))

    def find(self, texts: Sequence[str]) -> list[tuple[slice, str]]:
        """From left to right, each time the longest term and its translation."""
        found, start = [], 0
        while self._longest and start < len(texts):
            for end in range(min(len(texts), start + self._longest), start, -1):
                key = tuple(texts[start:end])
                if translation := self._as_written.get(key) or self._folded.get(_folded(key)):
                    found.append((slice(start, end), translation))
                    break
            start = end
        return found


def _folded(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str.casefold, texts))
