"""Phrase tables in Moses' text format."""

import html
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.phrase.table import FEATURES, LONGEST_PHRASE, NO_WORD, PhraseTable
from umtkit.runtime.progress import log

# As Moses' escape-special-chars.perl has them.
_ENTITIES = ("&amp;", "&#124;", "&lt;", "&gt;", "&apos;", "&quot;", "&#91;", "&#93;")
_ESCAPES = str.maketrans({html.unescape(entity): entity for entity in _ENTITIES})
_ESCAPED = re.compile("|".join(_ENTITIES))
_LEAST_PROB = 1e-30


def write_moses(path: Path, table: PhraseTable, src_words: list[str], tgt_words: list[str]) -> None:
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
    """Moses' own tables have four. A fifth that is no probability is its old phrase penalty."""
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
    """The table, its source words, and `tgt_words` with any other target words after them."""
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
