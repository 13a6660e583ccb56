"""The kinds of model that a folder can hold. Each is imported only when it is needed."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

from umtkit.data.corpus import Sentence
from umtkit.data.pieces import NBest, Scored, joined_n_best
from umtkit.lexicon.files import Lexicon, probabilities
from umtkit.text.spans import Keeping, Kept, signature_for

# The interface of everything that translates, and the simplest thing that does.


class Translator(Protocol):
    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """One translation for each sentence, which does not depend on the others."""
        ...


class Ranking(Protocol):
    """A translator that can also give alternatives. That of every kind of model is one."""

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Up to `count` for each sentence. With a count of 1, it is what `translate` gives."""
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
        self._lexicon = lexicon
        self._sign = sign = signature_for(
            lexicon, (candidates[0][0] for candidates in lexicon.values())
        )

        def best(word: str) -> list[str]:
            marks = list(filter(None, map(sign, word.split())))
            options = (translation.split() for translation, _ in lexicon[word])
            return next((o for o in options if list(filter(None, map(sign, o))) == marks), [])

        found = {word: translation for word in lexicon if (translation := best(word))}
        # A dictionary's capitals say nothing about a lower-cased text.
        self._best = {word.lower(): list(map(str.lower, found[word])) for word in found} | found

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        return [[word for token in tokens for word in self._lookup(token)] for tokens in sentences]

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        return [joined_n_best(list(map(self._options, tokens)), count) for tokens in sentences]

    @cached_property
    def _probs(self) -> Lexicon:
        return probabilities(self._lexicon)

    def _options(self, token: str) -> NBest:
        """Scored by how much less likely they are than the best."""
        best = Scored(self._lookup(token), 0.0)
        if isinstance(token, Kept) or self._sign(token):
            return [best]
        plain = [own for own in self._probs.get(token, ()) if own[1] and not self._sign(own[0])]
        return [best, *(Scored(word.split(), math.log(p / plain[0][1])) for word, p in plain[1:])]

    def _lookup(self, token: str) -> list[str]:
        if isinstance(token, Kept):
            return [token]
        return self._best.get(token) or self._best.get(token.lower()) or [token]


# The kinds of model that a folder can hold. Each is imported only when it is needed.

DEFAULT_BEAM = 5

_KINDS = {
    "word": "umtkit.decoding.word:WordSystem",
    "phrase": "umtkit.phrase.system:PhraseSystem",
    "neural": "umtkit.decoding.neural:NeuralSystem",
    "reranked": "umtkit.decoding.reranked:RerankedSystem",
    "pretrained": "umtkit.decoding.pretrained:PretrainedSystem",
}


class TwoWay(Protocol):
    """Translates both ways between the tokens of two languages, numbered 0 and 1."""

    @property
    def lexicons(self) -> tuple[Lexicon, Lexicon] | None: ...

    def translator(self, src: int, beam: int) -> Translator: ...


class System(TwoWay, Protocol):
    """What a model folder holds."""

    kind: ClassVar[str]
    keeps: ClassVar[Keeping]

    def words(self, side: int) -> Collection[str]:
        """The tokens that it knows of a language."""
        ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the settings that `load` needs."""
        ...

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self: ...


@runtime_checkable
class Sampling(Protocol):
    """A system that can also draw its translations at random."""

    def sampler(self, src: int, seed: int) -> Translator: ...


@runtime_checkable
class Multilingual(Protocol):
    """A system that may know more languages than the two that it translates between."""

    def renumbered(self, order: list[int]) -> System:
        """The system whose language n is this one's `order[n]`."""
        ...


def system_class(kind: str) -> type[System]:
    module, name = _KINDS[kind].split(":")
    return getattr(import_module(module), name)
