"""The kinds of model that a folder can hold. Each is imported only when it is needed."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

from umtkit.alignment.files.lexicon import Lexicon
from umtkit.decoding.translator import Translator
from umtkit.text.spans import Keeping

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
