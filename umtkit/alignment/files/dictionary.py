"""The pairs of a dictionary that two vocabularies have."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from umtkit.alignment.files.dictionary_files import number_in, rows_of
from umtkit.alignment.files.lexicon import as_known, read_lexicon
from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.runtime.progress import log

Entry = tuple[list[str], list[str]]  # its tokens in each language
Index = dict[str, int]  # each word's row


Cutter = Callable[[str], list[str | None]]  # an entry as a text's tokens; None for an unknown one


def dictionary_pairs(path: Path, src: Index, tgt: Index) -> np.ndarray:
    """A dictionary's pairs of single words, as rows."""
    pairs, _ = usable_entries(path, lambda w: [as_known(w, src)], lambda w: [as_known(w, tgt)])
    return np.array([(src[word], tgt[other]) for (word,), (other,) in pairs])


def usable_entries(path: Path, src: Cutter, tgt: Cutter) -> tuple[list[Entry], int]:
    """Give the entries whose tokens are all known, and the number of the others.

    A scored lexicon lists guesses, so only each word's top candidate counts, and only if no other
    word claims it with a higher score.
    """
    lexicon = read_lexicon(path)
    entries = [
        (word, translation, score)
        for word, candidates in lexicon.items()
        for translation, score in candidates
        if score == candidates[0][1]
    ]
    best_claim = {translation: score for _, translation, score in sorted(entries, key=_score)}
    trusted = [entry[:2] for entry in entries if entry[2] == best_claim[entry[1]]]
    pairs = _known(trusted, src, tgt)
    # Names and loan words fit either way round, so a few pairs prove nothing.
    if 2 * len(pairs) < len(_known(trusted, tgt, src)):
        raise InputError("its languages are in the other order; swap --src and --tgt", path)
    if not pairs:
        raise InputError("no pair has two known words; check the two languages", path)
    log.info("%s: %d of %d pairs have two known words", path, len(pairs), len(trusted))
    return pairs, len(trusted) - len(pairs)


def _known(pairs: list[tuple[str, str]], src: Cutter, tgt: Cutter) -> list[Entry]:
    cut = ((src(word), tgt(other)) for word, other in pairs)
    return [
        (list(filter(None, a)), list(filter(None, b))) for a, b in cut if a and b and all(a + b)
    ]


def _score(entry: tuple[str, str, float]) -> float:
    return entry[2]


def read_glossary(path: Path) -> dict[str, str]:
    """Each term with its first translation. Either may have several words."""
    lines = list(read_lines(path))
    for number, cells in rows_of(lines, path):
        is_spaced = not any(mark in lines[number - 1] for mark in "\t;,|")
        if is_spaced and len(cells) > 2 and number_in(cells[2]) is None:
            cause = "does not show where the term ends"
            raise InputError(f"{cause}; put a tab before its translation", path, number)
    return {term: candidates[0][0] for term, candidates in read_lexicon(path).items()}
