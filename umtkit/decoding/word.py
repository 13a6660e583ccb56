"""The word-by-word system: plain look-up, or candidates chosen by a language model."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from umtkit.alignment.folder import read_lexicons
from umtkit.data.texts import SIDES, WAYS
from umtkit.decoding.systems import Translator, WordTranslator
from umtkit.lexicon.files import Lexicon, load_lexicon, save_lexicon
from umtkit.phrase.system import PhraseTranslator
from umtkit.statistical.ngrams import NgramModel
from umtkit.text.spans import Keeping


def word_translator(lexicon: Lexicon, model: NgramModel | None, beam: int) -> Translator:
    """Give a word-by-word translator, which chooses by context if it has a language model."""
    return PhraseTranslator.word_by_word(lexicon, model, beam) if model else WordTranslator(lexicon)


@dataclass(frozen=True, eq=False)
class WordSystem:
    """The kind of model that is a lexicon each way, with or without n-gram language models."""

    kind: ClassVar[str] = "word"
    keeps: ClassVar[Keeping] = Keeping.ALL
    lexicons: tuple[Lexicon, Lexicon]
    language_models: tuple[NgramModel, ...] = ()

    def translator(self, src: int, beam: int) -> Translator:
        """Give a word-by-word translator from language `src`, with the target's language model."""
        model = self.language_models[1 - src] if self.language_models else None
        return word_translator(self.lexicons[src], model, beam)

    def words(self, side: int) -> Collection[str]:
        """Give the words of language number `side` that have an entry in its lexicon."""
        return self.lexicons[side]

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the lexicons and any language models, and return the settings that `load` needs."""
        for way, lexicon in zip(WAYS, self.lexicons, strict=True):
            save_lexicon(folder / f"{way}.lexicon.safetensors", lexicon)
        for side, model in zip(SIDES, self.language_models, strict=False):
            model.save(folder / f"{side}.words.safetensors")
        return {"language_models": bool(self.language_models), "arrays": True}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read the lexicons, as arrays or as format 1's text, and any language models."""
        sides = SIDES if settings["language_models"] else ()
        models = tuple(NgramModel.load(folder / f"{side}.words.safetensors") for side in sides)
        if "arrays" not in settings:  # format 1
            return cls(read_lexicons(folder), models)
        forward, backward = (load_lexicon(folder / f"{way}.lexicon.safetensors") for way in WAYS)
        return cls((forward, backward), models)
