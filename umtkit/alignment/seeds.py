"""The first word pairs, [n, 2] rows of two vocabularies, from which a mapping is learned."""

import unicodedata
from pathlib import Path

import numpy as np

from umtkit.alignment.lexicon import as_known, read_lexicon
from umtkit.alignment.retrieval import match_vectors, normalized, pairs_both_ways
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError
from umtkit.progress import log

Index = dict[str, int]  # each word's row


def _shared(src: Index, tgt: Index) -> np.ndarray:
    return np.array([(row, tgt[key]) for key, row in src.items() if key in tgt], int).reshape(-1, 2)


def identical_strings(src: Vectors, tgt: Vectors) -> np.ndarray:
    return _shared(src.index, tgt.index)


def shared_numerals(src: Vectors, tgt: Vectors) -> np.ndarray:
    """Whole numbers, in the digits of any script."""

    def numerals(vectors: Vectors) -> dict[str, int]:
        rows: dict[str, int] = {}
        for word in filter(str.isdecimal, vectors.words):
            digits = "".join(str(unicodedata.decimal(digit)) for digit in word)
            rows.setdefault(digits, vectors.index[word])
        return rows

    return _shared(numerals(src), numerals(tgt))


def similar_structure(x: np.ndarray, y: np.ndarray, words: int, device: str = "cpu") -> np.ndarray:
    """Words whose similarities within their own language are spread alike (Artetxe et al. 2018).

    Very few of these pairs are right, but more than by chance.
    """
    words = min(words, len(x), len(y))

    def profiles(matrix: np.ndarray) -> np.ndarray:
        u, spreads, _ = np.linalg.svd(matrix[:words], full_matrices=False)
        return normalized(np.sort((u * spreads) @ u.T, axis=1))

    return pairs_both_ways(*match_vectors(profiles(x), profiles(y), 1, device=device))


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
