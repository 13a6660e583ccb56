"""One interface to every way of cutting words into parts."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from xopen import xopen

from umtkit.errors import InputError
from umtkit.files import read_lines, read_tokens
from umtkit.text.compounds import HEADER, CompoundSplitter
from umtkit.text.subwords import BytePairs, SentencePieces


class Segmenter(Protocol):
    def apply(self, tokens: list[str]) -> list[str]: ...

    def undo(self, parts: list[str]) -> list[str]: ...

    def write(self, path: Path) -> None: ...


METHODS = ("subword-nmt", "sentencepiece", "compounds")


def learn_segmenter(sentences: Iterable[list[str]], method: str, size: int) -> Segmenter:
    """`size` is the number of merges for subword-nmt, and of pieces for SentencePiece."""
    if method == "compounds":
        return CompoundSplitter.learn(sentences)
    counts = Counter(token for sentence in sentences for token in sentence)
    return (BytePairs if method == "subword-nmt" else SentencePieces).learn(counts, size)


def segmented_line(segmenter: Segmenter, line: str) -> str:
    return " ".join(segmenter.apply(line.split()))


def read_segmenter(path: Path) -> Segmenter:
    with xopen(path, "rb", threads=0) as stream:
        content = stream.read()
    if SentencePieces.MAGIC in content[:64]:
        return SentencePieces.parse(content, path)
    lines = list(read_lines(path))
    if lines[0].strip() == HEADER:
        return CompoundSplitter.parse(lines, path)
    return BytePairs.parse(lines, path)


def limited(segmenter: Segmenter, path: Path, min_count: int) -> Segmenter:
    """Cut further any part that a text, once segmented, holds fewer than `min_count` times.

    Joint codes need this: they can make parts that one of the languages never uses.
    """
    if not isinstance(segmenter, BytePairs | SentencePieces):
        raise InputError("a vocabulary limit needs subword-nmt codes or a SentencePiece model")
    counts = Counter(part for tokens in read_tokens(path) for part in segmenter.apply(tokens))
    return segmenter.limited_to({part for part, count in counts.items() if count >= min_count})
