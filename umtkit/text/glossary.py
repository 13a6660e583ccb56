"""Finding a glossary's terms in a sentence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from umtkit.text.notes import Token
from umtkit.text.scripts import UNSPACED_RUN
from umtkit.text.spans import is_tag, is_verbatim

Glossary = Mapping[str, str]  # raw terms, and their translations
NO_GLOSSARY: Glossary = MappingProxyType({})
_TERMS = ""  # the key under which a node of the trie has the terms that end there


class Matcher:
    """A trie of a glossary's terms, for finding them among tokens.

    Letter case does not count, but an acronym (US, IT) is not taken for a word.
    """

    def __init__(self, glossary: Glossary, tokens_of: Callable[[str], list[Token]]) -> None:
        runs = {run for term in glossary for run in UNSPACED_RUN.findall(term)}
        self._runs: dict[str, list[str]] = {}  # unspaced runs by first letter, the longest first
        for run in sorted(runs, key=len, reverse=True):
            self._runs.setdefault(run[0], []).append(run)
        self._has_acronyms = any(term != term.upper() for term in glossary)
        self._trie: dict[str, Any] = {}
        for term, translation in glossary.items():
            if tokens := self.set_apart(tokens_of(term)):
                node = self._trie
                for place in range(len(tokens)):
                    node = node.setdefault(_key(tokens, place, place == 0), {})
                node.setdefault(_TERMS, {})[_spelling(tokens)] = translation

    def set_apart(self, tokens: Iterable[Token]) -> list[Token]:
        """Cut tokens around the terms within them, as a script with no spaces needs."""
        return [part for token in tokens for part in self._parts(token)]

    def _parts(self, token: Token) -> Iterator[Token]:
        parts = list(filter(None, self._around_runs(token.text))) if self._runs else []
        if len(parts) < 2 or is_verbatim(token.text):
            yield token
        else:
            yield from (Token(part, number > 0 or token.glued) for number, part in enumerate(parts))

    def _around_runs(self, text: str) -> Iterator[str]:
        done = 0
        for place, letter in enumerate(text):
            runs = self._runs.get(letter, ()) if place >= done else ()
            if run := next((own for own in runs if text.startswith(own, place)), ""):
                yield from (text[done:place], run)
                done = place + len(run)
        yield text[done:]

    def find(self, tokens: Sequence[Token]) -> list[tuple[slice, str]]:
        """Give the span and translation of each term, left to right, preferring the longest."""
        found, start = [], 0
        while self._trie and start < len(tokens):
            longest = max(self._starting_at(tokens, start), default=None)
            if longest:
                found.append((slice(start, longest[0]), longest[1]))
            start = longest[0] if longest else start + 1
        return found

    def _starting_at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, str]]:
        """Give the end and the translation of each term that begins at `start`.

        A tag may stand within a term.
        """
        node = self._trie
        for place in range(start, len(tokens)):
            if (key := _key(tokens, place, place == start)) in node:
                node = node[key]
                if terms := node.get(_TERMS):
                    words = (
                        t for own, t in terms.items() if not (self._has_acronyms and own.isupper())
                    )
                    if translation := terms.get(
                        _spelling(tokens[start : place + 1]), next(words, "")
                    ):
                        yield place + 1, translation
            elif place == start or not is_tag(tokens[place].text):
                return


def _key(tokens: Sequence[Token], place: int, is_first: bool) -> str:
    """Give the key under which the trie has a token.

    A token glued to a full stop has a key of its own, so that the full stop of .NET is not confused
    with one that ends a sentence.
    """
    follows_stop = not is_first and tokens[place].glued and tokens[place - 1].text == "."
    return ("." if follows_stop else " ") + tokens[place].text.casefold()


def _spelling(tokens: Iterable[Token]) -> str:
    return " ".join(token.text for token in tokens if not is_tag(token.text))
