"""Phrase tables, as arrays for the decoder and in Moses' text format."""

import html
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.runtime.compiled import kernel
from umtkit.runtime.progress import log

LONGEST_PHRASE = 4
NO_WORD = -1
# All are natural logs: Moses' four scores, then how far the lexicon agrees with the pair's links.
FEATURES = ("inverse phrase", "inverse lexical", "direct phrase", "direct lexical", "lexicon")


class PhraseTable(NamedTuple):
    """Phrase pairs and their features, one pair to a row, sorted by source phrase.

    Phrases are word ids, padded with NO_WORD.
    """

    sources: np.ndarray  # [pairs, LONGEST_PHRASE]
    targets: np.ndarray  # [pairs, LONGEST_PHRASE]
    features: np.ndarray  # [pairs, FEATURES]

    def take(self, rows: np.ndarray) -> "PhraseTable":
        """Give a table of only these rows, in the order given."""
        return PhraseTable(*(column.take(rows, axis=0) for column in self))

    def sorted(self) -> "PhraseTable":
        """Give the table with its rows sorted by source phrase, as the decoder needs."""
        return self.take(np.lexsort(self.sources.T[::-1]))

    def arrays(self) -> dict[str, np.ndarray]:
        """Give compact arrays to store, with each source phrase once and no padding."""
        is_first = np.ones(len(self.sources), bool)
        is_first[1:] = (self.sources[1:] != self.sources[:-1]).any(axis=1)
        arrays = {"features": self.features.T}
        arrays["translations"] = np.diff(np.flatnonzero(is_first), append=len(is_first))
        for side, phrases in (("source", self.sources[is_first]), ("target", self.targets)):
            is_word = phrases != NO_WORD
            arrays |= {f"{side}_words": phrases[is_word], f"{side}_lengths": is_word.sum(axis=1)}
        return arrays

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "PhraseTable":
        """Rebuild a table from the compact form that `arrays` gives, or from format 1."""
        if "sources" in arrays:  # format 1
            return cls(*(arrays[name] for name in cls._fields))

        def phrases(side: str) -> np.ndarray:
            is_word = np.arange(LONGEST_PHRASE) < arrays[f"{side}_lengths"][:, None]
            rows = np.full(is_word.shape, NO_WORD, np.int32)
            rows[is_word] = arrays[f"{side}_words"]
            return rows

        sources = np.repeat(phrases("source"), arrays["translations"], axis=0)
        return cls(sources, phrases("target"), arrays["features"].T.copy())

    def fits(self, src_words: int, tgt_words: int) -> bool:
        """Say whether the phrases have the right shape, and ids within vocabularies this large.

        Compiled code checks no bounds, so a table from a file must pass this first.
        """
        shape = len(self.features), LONGEST_PHRASE
        return all(
            phrases.shape == shape
            and NO_WORD <= phrases.min(initial=0) <= phrases.max(initial=0) < size
            for phrases, size in ((self.sources, src_words), (self.targets, tgt_words))
        )


def phrase_rows(*columns: np.ndarray) -> np.ndarray:
    """Build padded phrases from their first words, their second words, and so on."""
    rows = np.full((len(columns[0]), LONGEST_PHRASE), NO_WORD, np.int32)
    rows[:, : len(columns)] = np.stack(columns, axis=1)
    return rows


@kernel
def best_rows(sources: np.ndarray, scores: np.ndarray, limit: int) -> np.ndarray:
    """Give the best `limit` rows, best first, of each run of rows with one source phrase."""
    rows = np.empty(len(scores), np.int64)
    size = first = 0
    for end in range(1, len(scores) + 1):
        same = end < len(scores)
        for column in range(LONGEST_PHRASE):
            same = same and sources[end, column] == sources[first, column]
        if not same:
            best = np.argsort(-scores[first:end], kind="mergesort")[:limit]
            rows[size : size + len(best)] = first + best
            size, first = size + len(best), end
    return rows[:size]


# Moses' text format.

# The same escapes as in Moses' escape-special-chars.perl.
_ENTITIES = ("&amp;", "&#124;", "&lt;", "&gt;", "&apos;", "&quot;", "&#91;", "&#93;")
_ESCAPES = str.maketrans({html.unescape(entity): entity for entity in _ENTITIES})
_ESCAPED = re.compile("|".join(_ENTITIES))
_LEAST_PROB = 1e-30


def write_moses(path: Path, table: PhraseTable, src_words: list[str], tgt_words: list[str]) -> None:
    """Write a table in Moses' text format, with its features as probabilities."""

    def texts(phrases: np.ndarray, words: list[str]) -> Iterator[str]:
        names = [word.translate(_ESCAPES) for word in words] + [""]  # NO_WORD is the last
        return (" ".join([names[word] for word in row]).rstrip(" ") for row in phrases.tolist())

    template = "%s ||| %s |||" + " %.4g" * len(FEATURES)
    scores = np.exp(table.features).tolist()
    rows = zip(
        texts(table.sources, src_words), texts(table.targets, tgt_words), scores, strict=True
    )
    write_lines(path, (template % (source, target, *row) for source, target, row in rows))


def _scores(field: str, path: Path, number: int) -> list[float]:
    """Parse the scores of one line of a Moses table, with 1 for a missing fifth.

    Moses' own tables have four. A fifth that is no probability is its old phrase penalty.
    """
    try:
        probs = [float(score) for score in field.split()[: len(FEATURES)]]
    except ValueError:
        probs = []
    if len(probs) < 4 or not all(0 <= prob < math.inf for prob in probs):
        raise InputError(
            "expected four probabilities after two phrases; correct the line", path, number
        )
    return [*probs, 1.0][: len(FEATURES)]


def read_moses(path: Path, tgt_words: list[str]) -> tuple[PhraseTable, list[str], list[str]]:
    """Read a table in Moses' text format, and give it with its source and target words.

    The target words are `tgt_words`, followed by any others that the table has.
    """
    src, tgt = (
        defaultdict(count(len(words)).__next__, zip(words, count())) for words in ([], tgt_words)
    )
    ids, probs, too_long = array("i"), array("f"), 0
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        *phrases, scores = [*line.split("|||"), "", ""][:3]
        found = _scores(scores, path, number)
        source, target = (_ESCAPED.sub(lambda e: html.unescape(e[0]), p).split() for p in phrases)
        if not source or max(len(source), len(target)) > LONGEST_PHRASE:
            too_long += 1
            continue
        for words, numbers in ((source, src), (target, tgt)):
            ids.extend(
                [*map(numbers.__getitem__, words), *[NO_WORD] * LONGEST_PHRASE][:LONGEST_PHRASE]
            )
        probs.extend(min(prob, 1) for prob in found)
    if not ids:
        raise InputError(f"has no pair of 1 to {LONGEST_PHRASE} words; give another table", path)
    if too_long:
        log.warning("%s: left out %d pairs of over %d words", path, too_long, LONGEST_PHRASE)
    sources, targets = np.hsplit(np.array(ids).reshape(-1, 2 * LONGEST_PHRASE), 2)
    features = np.log(np.maximum(np.array(probs), _LEAST_PROB)).reshape(-1, len(FEATURES))
    return PhraseTable(sources, targets, features).sorted(), list(src), list(tgt)
