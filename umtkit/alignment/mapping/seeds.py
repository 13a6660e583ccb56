"""The first word pairs, [n, 2] rows of two vocabularies, from which a mapping is learned."""

import unicodedata

import numpy as np

from umtkit.alignment.retrieval.csls import match_vectors, normalized, pairs_both_ways
from umtkit.embeddings.vectors import Vectors


def _shared(src: dict[str, int], tgt: dict[str, int]) -> np.ndarray:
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
