"""The pairs of a dictionary that two vocabularies have."""

from pathlib import Path

import numpy as np

from umtkit.alignment.files.lexicon import as_known, read_lexicon
from umtkit.errors import InputError
from umtkit.runtime.progress import log

Index = dict[str, int]  # each word's row


def dictionary_pairs(path: Path, src: Index, tgt: Index) -> np.ndarray:
    """A dictionary's pairs, as rows. A scored lexicon lists guesses, so only its best ones count.

    Those are each word's top candidate, if no other word claims it with a higher score.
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
    pairs = _rows_of(trusted, src, tgt)
    # Names and loan words fit either way round, so a few pairs prove nothing.
    if 2 * len(pairs) < len(_rows_of(trusted, tgt, src)):
        raise InputError("its languages are in the other order; swap --src and --tgt", path)
    if not pairs:
        raise InputError("no pair has two known words; check the two languages", path)
    log.info("%s: %d of %d pairs have two known words", path, len(pairs), len(trusted))
    return np.array(pairs)


def _rows_of(pairs: list[tuple[str, str]], src: Index, tgt: Index) -> list[tuple[int, int]]:
    known = ((as_known(word, src), as_known(other, tgt)) for word, other in pairs)
    return [(src[word], tgt[other]) for word, other in known if word and other]


def _score(entry: tuple[str, str, float]) -> float:
    return entry[2]
