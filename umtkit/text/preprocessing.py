"""Turning one language's raw text into a model's tokens, and back.

`Preprocessing` chains tokenising, casing and segmenting. A shortcut speeds up most lines by
tokenising each distinct word only once.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import compress, count
from pathlib import Path
from typing import Any, NamedTuple

import regex

from umtkit.text.casing import Truecaser, capitalize_sentences, lower
from umtkit.text.notes import SPACED, Token, between_notes, noted, parsed
from umtkit.text.scripts import IDEOGRAPHIC, starts_in_lower_case
from umtkit.text.segmenters import Segmenter, read_segmenter
from umtkit.text.sentences import ends_sentence, sentence_spans
from umtkit.text.tokenizer import Tokenizer, cut_chunk, usually_glued

# The shortcut: tokenising each distinct word once.
#
# A chunk is what stands between two spaces. Most give the same tokens wherever they stand, apart
# from a full stop, which depends on how the next chunk starts. A line with any other chunk, such as
# one with a quotation mark, is left to the tokeniser as a whole.

_REMEMBERED = 1 << 18
_needs_its_line = regex.compile(rf"[<\[{{`{IDEOGRAPHIC}]").search  # markup may hold spaces
_depends_on_others = regex.compile(r"""["']|\p{Currency_Symbol}|""").fullmatch
_is_word = regex.compile(r"[[\p{Latin}\p{Cyrillic}]&&[\p{Ll}\p{Lu}]--[ﬀ-ﬆ]]+", regex.V1).fullmatch


class _Chunk(NamedTuple):
    text: str  # its tokens and notes; empty if it needs the whole line
    first: str = ""  # its first token
    closes: bool = False  # whether it usually has no space before it
    opens: bool = False  # whether it usually has no space after it
    ends: bool = False  # whether its last token ends a sentence, or may


class _Chunks(dict[str, _Chunk | None]):
    """A cache of how each chunk is tokenised, with None for a plain word.

    In a key, a space and a token after the chunk say what follows its full stop.
    """

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, key: str) -> _Chunk | None:
        if len(self) > _REMEMBERED:
            self.clear()
        self[key] = found = None if _is_word(key) else self._cut(*key.partition(" ")[::2])
        return found

    def _cut(self, chunk: str, following: str) -> _Chunk | None:
        if chunk[-1] == "." and not following:
            return _Chunk("", ends=True)
        if _is_word(chunk[:-1]) and chunk[-1] == ",":
            return _Chunk(f"{chunk[:-1]} ,", chunk[:-1])
        if _needs_its_line(chunk):
            return _Chunk("")
        tokens = cut_chunk(chunk, following, self._language)
        texts = [token.text for token in tokens]
        *inner, ends = map(ends_sentence, texts, ["", *texts])
        if (
            any(inner)
            or any(map(_depends_on_others, texts))
            or any(token.written for token in tokens)
        ):
            return _Chunk("")
        if texts == [chunk] and chunk.isalnum():
            return None
        glued = usually_glued([*texts, "a"], self._language)
        return _Chunk(" ".join(noted(tokens, glued[:-1])), texts[0], glued[0], glued[-1], ends)


_chunks_of = cache(_Chunks)


def tokenized_by_chunks(line: str, language: str, by_sentence: bool) -> str | None:
    """Tokenise a line quickly from cached chunks, or give None if it needs the full tokeniser.

    The result has tokens and notes, and with `by_sentence` a line for each sentence.
    """
    known, parts = _chunks_of(language), unicodedata.normalize("NFC", line).split()
    chunks = list(map(known.__getitem__, parts))
    parts.append("")
    chunks.append(None)
    # From the end, as a chunk looks at the next one. Plain words need no look at all.
    for place in reversed(list(compress(count(), chunks))):
        chunk, following = chunks[place], chunks[place + 1]
        after = following.first if following else parts[place + 1]
        if chunk and not chunk.text and chunk.ends:
            kind = "a" if starts_in_lower_case(after) else "1" if after[:1].isdigit() else "A"
            chunk = chunks[place] = known[f"{parts[place]} {kind}"]
        if not (chunk and chunk.text):
            return None
        text, first, closes, opens, ends = chunk
        if first in ";:" and ends_sentence(first, parts[place - 1]):
            return None
        if by_sentence and ends and after and (text == first or not after.isalnum()):
            return None
        if by_sentence and ends and after and not starts_in_lower_case(after):
            text += "\n"
        elif after and (opens or (following and following.closes)):
            text += f" {SPACED}"
        parts[place] = f"{SPACED} {text}" if closes and place and not chunks[place - 1] else text
    parts.pop()
    return " ".join(parts).replace("\n ", "\n")


# The whole chain of steps.


@dataclass(frozen=True)
class Preprocessing:
    """One language's tokeniser, truecaser and segmenter, applied in order and undone in reverse.

    With `lowercase`, the truecaser serves only to give capitals back to the output.
    """

    tokenizer: Tokenizer
    lowercase: bool = False
    truecaser: Truecaser | None = None
    segmenter: Segmenter | None = None

    @classmethod
    def from_files(
        cls, language: str, lowercase: bool, truecaser: Path | None, segmenter: Path | None
    ) -> "Preprocessing":
        """Set up a language's steps, reading the truecaser and the segmenter if they are given."""
        tokenizer = Tokenizer(language)
        return cls(
            tokenizer,
            lowercase,
            Truecaser.read(truecaser, tokenizer.code) if truecaser else None,
            read_segmenter(segmenter) if segmenter else None,
        )

    @classmethod
    def load(cls, folder: Path, side: str, language: str, entry: dict[str, Any]) -> "Preprocessing":
        """Read one side's steps back from a folder, by the `entry` that `save` returned."""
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

    def lower(self, token: str) -> str:
        """Put a token in lower case by this language's rules."""
        return lower(token, self.tokenizer.code)

    def encode(self, words: list[str]) -> list[str]:
        """Turn words into a model's tokens, by lower-casing and segmenting where those apply."""
        return self.segmented(list(map(self.lower, words)) if self.lowercase else words)

    def segmented(self, tokens: list[str]) -> list[str]:
        """Cut tokens into parts, if there is a segmenter."""
        return self.segmenter.apply(tokens) if self.segmenter else tokens

    def joined(self, tokens: list[str]) -> list[str]:
        """Put parts together into whole tokens again, if there is a segmenter."""
        return self.segmenter.undo(tokens) if self.segmenter else tokens

    def truecased(self, tokens: list[Token]) -> list[Token]:
        """Give each sentence's first word its usual case, if there is a truecaser.

        A word that undoing would not give back is noted as it was written.
        """
        if not self.truecaser:
            return tokens
        words = self.truecaser.truecase([token.text for token in tokens])
        undone = capitalize_sentences(words, self.tokenizer.code)
        return [
            Token(word, glued, written or ("" if again == text or self.lowercase else text))
            for (text, glued, written), word, again in zip(tokens, words, undone, strict=True)
        ]

    def sentences(self, paragraph: str) -> list[list[Token]]:
        """Cut a paragraph into sentences of whole tokens, cased as they are written.

        An empty line is one sentence.
        """
        tokens = self.tokenizer.cut(paragraph)
        return [tokens[span] for span in sentence_spans([token.text for token in tokens])]

    def _line(self, tokens: list[Token]) -> str:
        return between_notes(self.encode, " ".join(self.tokenizer.noted(self.truecased(tokens))))

    def _by_chunks(self, line: str, by_sentence: bool) -> str | None:
        """Preprocess a line by the shortcut, or give None where that does not apply.

        It applies to most lines, and gives the same result several times as fast.
        """
        found = (
            None if self.truecaser else tokenized_by_chunks(line, self.tokenizer.code, by_sentence)
        )
        if found and (self.lowercase or self.segmenter):
            return "\n".join(between_notes(self.encode, own) for own in found.split("\n"))
        return found

    def token_line(self, line: str) -> str:
        """Turn a raw line into a line of the model's tokens, with their notes."""
        return self._by_chunks(line, False) or self._line(self.tokenizer.cut(line))

    def sentence_lines(self, paragraph: str) -> str:
        """Turn a raw paragraph into the model's tokens, with a line for each sentence."""
        return self._by_chunks(paragraph, True) or "\n".join(
            map(self._line, self.sentences(paragraph))
        )

    def recased_line(self, line: str) -> str:
        """Apply the casing and the segmenting to a line that is tokens already."""
        return (
            self._line(parsed(line.split())) if self.truecaser else between_notes(self.encode, line)
        )

    def raw_line(self, line: str) -> str:
        """Turn a line of the model's tokens back into ordinary text."""
        tokens = parsed(between_notes(self.joined, line).split())
        words = zip(tokens, self.cased([token.text for token in tokens]), strict=True)
        return self.tokenizer.text_of([token._replace(text=word) for token, word in words])

    def cased(self, words: list[str], source: Iterable[str] = ()) -> list[str]:
        """Give words their capitals back, including those that start a sentence.

        An unknown word takes the case that it has in `source`.
        """
        words, language = self.recased(words, source), self.tokenizer.code
        return capitalize_sentences(words, language) if self.lowercase or self.truecaser else words

    def recased(self, words: list[str], source: Iterable[str] = ()) -> list[str]:
        """Give words their usual capitals back, but not those that start a sentence."""
        if not self.lowercase:
            return words
        return (self.truecaser or Truecaser({}, self.tokenizer.code)).recase(words, source)
