"""The interface of everything that translates, and the simplest thing that does."""

from collections.abc import Sequence
from typing import Protocol

from umtkit.alignment.files.lexicon import Lexicon
from umtkit.data.corpus import Sentence
from umtkit.text.spans import Kept, signature_for


class Translator(Protocol):
    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """One translation for each sentence, which does not depend on the others."""
        ...


class Chain:
    """Each translator reads what the last one wrote."""

    def __init__(self, translators: Sequence[Translator]) -> None:
        self._translators = translators

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        for translator in self._translators:
            sentences = translator.translate(sentences)
        return list(sentences)


class WordTranslator:
    """Looks up each word's best translation. Unknown words and protected tokens are copied."""

    def __init__(self, lexicon: Lexicon) -> None:
        sign = signature_for(lexicon, (candidates[0][0] for candidates in lexicon.values()))

        def best(word: str) -> list[str]:
            marks = list(filter(None, map(sign, word.split())))
            options = (translation.split() for translation, _ in lexicon[word])
            return next((o for o in options if list(filter(None, map(sign, o))) == marks), [])

        found = {word: translation for word in lexicon if (translation := best(word))}
        # A dictionary's capitals say nothing about a lower-cased text.
        self._best = {word.lower(): list(map(str.lower, found[word])) for word in found} | found

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        return [[word for token in tokens for word in self._lookup(token)] for tokens in sentences]

    def _lookup(self, token: str) -> list[str]:
        if isinstance(token, Kept):
            return [token]
        return self._best.get(token) or self._best.get(token.lower()) or [token]
