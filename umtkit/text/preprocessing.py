"""The way from one language's raw text to a model's tokens, and back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umtkit.text.casing import Truecaser, capitalize_sentences, lowercase
from umtkit.text.segmenters import Segmenter, read_segmenter
from umtkit.text.sentences import split_sentences
from umtkit.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Preprocessing:
    """With `lowercase`, the truecaser serves only to give capitals back to the output."""

    tokenizer: Tokenizer
    lowercase: bool = False
    truecaser: Truecaser | None = None
    segmenter: Segmenter | None = None

    @classmethod
    def from_files(
        cls, language: str, lowercase: bool, truecaser: Path | None, segmenter: Path | None
    ) -> "Preprocessing":
        return cls(
            Tokenizer(language),
            lowercase,
            Truecaser.read(truecaser) if truecaser else None,
            read_segmenter(segmenter) if segmenter else None,
        )

    @classmethod
    def load(cls, folder: Path, side: str, language: str, entry: dict[str, Any]) -> "Preprocessing":
        truecaser = folder / f"{side}.truecaser" if entry["truecaser"] else None
        segmenter = folder / f"{side}.subwords" if entry["subwords"] else None
        return cls.from_files(language, entry["lowercase"], truecaser, segmenter)

    def save(self, folder: Path, side: str) -> dict[str, Any]:
        """Write this side's files, and return the entry that `load` needs."""
        if self.truecaser:
            self.truecaser.write(folder / f"{side}.truecaser")
        if self.segmenter:
            self.segmenter.write(folder / f"{side}.subwords")
        return {
            "lowercase": self.lowercase,
            "truecaser": self.truecaser is not None,
            "subwords": self.segmenter is not None,
        }

    def words(self, line: str) -> list[str]:
        """Whole tokens, truecased if there is a truecaser."""
        tokens = self.tokenizer.tokenize(line)
        return self.truecaser.truecase(tokens) if self.truecaser else tokens

    def encode(self, words: list[str]) -> list[str]:
        tokens = lowercase(words) if self.lowercase else words
        return self.segmenter.apply(tokens) if self.segmenter else tokens

    def token_line(self, line: str) -> str:
        return " ".join(self.encode(self.words(line)))

    def recased_line(self, line: str) -> str:
        """For a line that is tokens already."""
        tokens = self.truecaser.truecase(line.split()) if self.truecaser else line.split()
        return " ".join(self.encode(tokens))

    def sentences(self, paragraph: str) -> list[list[str]]:
        """The `words` of each sentence. An empty line is one sentence."""
        sentences = map(list, split_sentences(self.tokenizer.tokenize(paragraph)))
        return list(map(self.truecaser.truecase, sentences) if self.truecaser else sentences)

    def sentence_lines(self, paragraph: str) -> str:
        """Tokens, with a line for each sentence."""
        return "\n".join(" ".join(self.encode(words)) for words in self.sentences(paragraph))

    def raw_line(self, tokens: str) -> str:
        return self.written(self.joined(tokens.split()))

    def joined(self, tokens: list[str]) -> list[str]:
        return self.segmenter.undo(tokens) if self.segmenter else tokens

    def written(
        self, words: list[str], source: Iterable[str] = (), exact: Iterable[str] = ()
    ) -> str:
        """Raw text. Words of `exact` keep their case, and unknown ones take it from `source`."""
        if self.lowercase:
            words = (self.truecaser or Truecaser({})).recase(words, source)
        spelled = {word.lower(): word for word in exact}
        words = [spelled.get(word.lower(), word) for word in words]
        if self.lowercase or self.truecaser:
            words = capitalize_sentences(words)
        return self.tokenizer.detokenize(words)
