"""Tokenising each distinct word once.

A chunk is what stands between two spaces. Most give the same tokens wherever they stand, apart from
a full stop, which depends on how the next chunk starts. A line with any other chunk, such as one
with a quotation mark, is left to the tokeniser as a whole.
"""

import unicodedata
from functools import cache
from itertools import compress, count
from typing import NamedTuple

import regex

from umtkit.text.notes import SPACED, noted
from umtkit.text.scripts import IDEOGRAPHIC, starts_in_lower_case
from umtkit.text.sentences import ends_sentence
from umtkit.text.spacing import usually_glued
from umtkit.text.tokenizer import cut_chunk

_REMEMBERED = 1 << 18
_needs_its_line = regex.compile(rf"[<\[{{`{IDEOGRAPHIC}]").search  # markup may hold spaces
_depends_on_others = regex.compile(r"""["']|\p{Currency_Symbol}|""").fullmatch
_is_word = regex.compile(r"[[\p{Latin}\p{Cyrillic}]&&[\p{Ll}\p{Lu}]--[ﬀ-ﬆ]]+", regex.V1).fullmatch


class _Chunk(NamedTuple):
    text: str  # its tokens and notes. Empty if it needs the whole line
    first: str = ""  # token
    closes: bool = False  # whether it usually has no space before it
    opens: bool = False  # or after it
    ends: bool = False  # whether its last token ends a sentence, or may


class _Chunks(dict[str, _Chunk | None]):
    """A plain word has None. A space and a token after a chunk say what follows its full stop."""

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
    """Tokens and notes, perhaps with a line for each sentence. None if a chunk needs more."""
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
