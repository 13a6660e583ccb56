"""One interface to every way of cutting words into parts."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from umtkit.errors import InputError
from umtkit.files import opened, plain_tokens, read_lines, read_tokens
from umtkit.runtime.streams import count_lines
from umtkit.text import compounds, morphs, unspaced
from umtkit.text.compounds import CompoundSplitter
from umtkit.text.morphs import MorphSplitter
from umtkit.text.notes import between_notes
from umtkit.text.scripts import lacks_spaces
from umtkit.text.segmenter_settings import DEFAULTS, MorphSettings, SegmenterSettings
from umtkit.text.spans import SPACE
from umtkit.text.subwords import CONTINUES, WORD_START, BytePairs, SentencePieces
from umtkit.text.unspaced import WordFinder


class Segmenter(Protocol):
    """Anything that can cut tokens into parts, join them again, and save itself."""

    def apply(self, tokens: list[str]) -> list[str]:
        """Cut a sentence's tokens into the parts that a model sees."""
        ...

    def undo(self, parts: list[str]) -> list[str]:
        """Join a sentence's parts into whole tokens."""
        ...

    def write(self, path: Path) -> None:
        """Save the segmenter in a file that `read_segmenter` can read."""
        ...


def unmarked(part: str) -> str:
    """Give a part's letters without the markers of whichever segmenter made it."""
    bare = part.removeprefix(WORD_START).removesuffix(CONTINUES).strip(morphs.TIE)
    return " " if part == SPACE else bare or part


def _compound_counts(line: str) -> list[str]:
    return compounds.counted_in(plain_tokens(line))


def _with_morphs(
    splitter: CompoundSplitter,
    counts: Counter[str],
    other: Iterable[str] | None,
    settings: MorphSettings,
) -> Segmenter:
    """Add the cutting of affixes to a compound splitter, if the language is inflected enough.

    With no `other` text to compare with, affixes are always cut.
    """
    parts = Counter[str]()
    for word, count in counts.items():
        for part in splitter.apply([word]):
            parts[part] += count
    if other is not None and not morphs.is_more_inflected(parts, other, settings):
        return splitter
    return MorphSplitter(splitter, morphs.learn_cuts(parts, settings))


def learn_segmenter(
    lines: Iterable[str],
    method: str,
    size: int,
    settings: SegmenterSettings = DEFAULTS,
    other: Iterable[str] | None = None,
) -> Segmenter:
    """Learn from lines of tokens how to cut words, by the named `method`.

    `size` is the number of merges for subword-nmt, and of pieces for SentencePiece. Given the
    `other` language's lines, auto also cuts affixes, if this one has many more forms.
    """
    if method in ("auto", "compounds", "morphs"):
        counted = count_lines(_compound_counts, lines)
        counts = Counter({word: count for word, count in counted.items() if " " not in word})
        if method == "auto" and lacks_spaces(counts.elements()):
            return WordFinder.learn(counts, settings.unspaced)
        splitter = CompoundSplitter.learn(counts, counted, settings.compounds)
        if method == "morphs":
            return _with_morphs(splitter, counts, None, settings.morphs)
        if method == "auto" and other is not None:
            return _with_morphs(splitter, counts, other, settings.morphs)
        return splitter
    counts = count_lines(plain_tokens, lines)
    if method == "unspaced":
        return WordFinder.learn(counts, settings.unspaced)
    return (BytePairs if method == "subword-nmt" else SentencePieces).learn(counts, size)


def segmented_line(segmenter: Segmenter, line: str) -> str:
    """Cut a line's tokens into parts, leaving its notes in place."""
    return between_notes(segmenter.apply, line)


def read_segmenter(path: Path) -> Segmenter:
    """Read a segmenter of any kind, telling which from the start of its file."""
    with opened(path) as stream:
        content = stream.read()
    if SentencePieces.MAGIC in content[:64]:
        return SentencePieces.parse(content, path)
    lines = list(read_lines(path))
    if lines[0].strip() == compounds.HEADER:
        return CompoundSplitter.parse(lines, path)
    if lines[0].strip() == morphs.HEADER:
        return MorphSplitter.parse(lines, path)
    if lines[0].strip() == unspaced.HEADER:
        return WordFinder.parse(lines, path)
    return BytePairs.parse(lines, path)


def limited(segmenter: Segmenter, path: Path, min_count: int) -> Segmenter:
    """Make a segmenter cut further any part that a text holds fewer than `min_count` times.

    The parts are counted in the text at `path`, once segmented. Joint codes need this: they can
    make parts that one of the languages never uses.
    """
    if not isinstance(segmenter, BytePairs | SentencePieces):
        raise InputError("a vocabulary limit needs subword-nmt codes or a SentencePiece model")
    counts = Counter(part for tokens in read_tokens(path) for part in segmenter.apply(tokens))
    return segmenter.limited_to({part for part, count in counts.items() if count >= min_count})
