"""The interfaces of translators and systems, the simplest translators, and the kinds of model.

A translator goes one way between tokens. A system gives a translator for each way.
"""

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

# Translators: their interfaces, and the simplest ones.


class Translator(Protocol):
    """Anything that translates tokenized sentences in one direction."""

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give one translation for each sentence, which does not depend on the others."""
        ...


class Ranking(Protocol):
    """A translator that can also give alternatives, as that of every kind of model can."""

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` scored translations of each sentence, best first.

        With a count of 1, it is what `translate` gives.
        """
        ...


class Chain:
    """A translator made of several, each of which reads what the last one wrote."""

    def __init__(self, translators: Sequence[Translator]) -> None:
        self._translators = translators

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Pass the sentences through all the translators in turn."""
        for translator in self._translators:
            sentences = translator.translate(sentences)
        return list(sentences)


class WordTranslator:
    """A translator that looks up each word's best translation in a lexicon.

    Unknown words and protected tokens are copied.
    """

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
        """Replace each token with its best translation, in the source's word order."""
        return [[word for token in tokens for word in self._lookup(token)] for tokens in sentences]

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` translations of each sentence, from its words' other candidates."""
        return [joined_n_best(list(map(self._options, tokens)), count) for tokens in sentences]

    @cached_property
    def _probs(self) -> Lexicon:
        return probabilities(self._lexicon)

    def _options(self, token: str) -> NBest:
        """Give a token's translations, scored by how much less likely they are than the best."""
        best = Scored(self._lookup(token), 0.0)
        if isinstance(token, Kept) or self._sign(token):
            return [best]
        plain = [own for own in self._probs.get(token, ()) if own[1] and not self._sign(own[0])]
        return [best, *(Scored(word.split(), math.log(p / plain[0][1])) for word, p in plain[1:])]

    def _lookup(self, token: str) -> list[str]:
        if isinstance(token, Kept):
            return [token]
        return self._best.get(token) or self._best.get(token.lower()) or [token]


# Systems: the kinds of model that a folder can hold. Each is imported only when it is needed.

DEFAULT_BEAM = 5

_KINDS = {
    "word": "umtkit.decoding.word:WordSystem",
    "phrase": "umtkit.phrase.system:PhraseSystem",
    "neural": "umtkit.decoding.neural:NeuralSystem",
    "reranked": "umtkit.decoding.reranked:RerankedSystem",
    "pretrained": "umtkit.decoding.pretrained:PretrainedSystem",
}


class TwoWay(Protocol):
    """Anything that translates both ways between the tokens of two languages, numbered 0 and 1."""

    @property
    def lexicons(self) -> tuple[Lexicon, Lexicon] | None:
        """The word translations of each direction, or None if it has no lexicons."""
        ...

    def translator(self, src: int, beam: int) -> Translator:
        """Give a translator from language number `src` to the other, with this beam width."""
        ...


class System(TwoWay, Protocol):
    """A kind of model that can be saved in a model folder and loaded from it."""

    kind: ClassVar[str]
    keeps: ClassVar[Keeping]

    def words(self, side: int) -> Collection[str]:
        """Give the tokens that it knows of language number `side`."""
        ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the settings that `load` needs."""
        ...

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read the system back from the files and the settings of `save`."""
        ...


@runtime_checkable
class Sampling(Protocol):
    """A system that can also draw its translations at random."""

    def sampler(self, src: int, seed: int) -> Translator:
        """Give a translator from language `src` that draws each word by its probability."""
        ...


@runtime_checkable
class Multilingual(Protocol):
    """A system that may know more languages than the two that it translates between."""

    def renumbered(self, order: list[int]) -> System:
        """Give the system whose language n is this one's `order[n]`."""
        ...


def system_class(kind: str) -> type[System]:
    """Import the class that loads the `kind` of model which a manifest names."""
    module, name = _KINDS[kind].split(":")
    return getattr(import_module(module), name)
