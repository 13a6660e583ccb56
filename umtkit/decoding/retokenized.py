"""Using a model on other tokens than its own, so that differently preprocessed models can meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from umtkit.data.corpus import Sentence
from umtkit.decoding.model import Model
from umtkit.decoding.systems import Translator
from umtkit.files import plain_tokens
from umtkit.text.preprocessing import Preprocessing


def converted(tokens: Sentence, old: Preprocessing, new: Preprocessing) -> Sentence:
    """Rewrite a phrase from the tokens of one preprocessing in those of another."""
    return new.encode(old.recased(old.joined(tokens)))


@dataclass(frozen=True)
class Retokenized:
    """A system for the tokens of `steps`, which pass through `model` as raw text."""

    lexicons: ClassVar[None] = None
    model: Model
    steps: Sequence[Preprocessing]

    def translator(self, src: int, beam: int) -> Translator:
        """Give a translator from language `src` that detokenizes, translates and tokenizes."""
        return _ThroughRawText(self, src, beam)


class _ThroughRawText:
    def __init__(self, system: Retokenized, src: int, beam: int) -> None:
        self._translate = system.model.unchecked(system.model.system.translator(src, beam), src)
        self._reader, self._writer = system.steps[src], system.steps[1 - src]

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        lines = self._translate([self._reader.raw_line(" ".join(own)) for own in sentences])
        return [plain_tokens(self._writer.token_line(line)) for line in lines]
