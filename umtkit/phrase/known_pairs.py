"""What a dictionary and sentence pairs say about which words translate each other."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from umtkit.alignment.files.dictionary import dictionary_pairs
from umtkit.alignment.induction.cooccurrence import pair_counts
from umtkit.data.corpus import Packed, Sentence, encoded, starts_of, take
from umtkit.data.parallel import Parallel
from umtkit.phrase.word_alignment import AlignerSettings, WordAlignment, align_words
from umtkit.text.vocabulary import Vocabulary


def packed_pairs(
    sides: Sequence[Sequence[Sentence]], words: Sequence[Vocabulary]
) -> tuple[Packed, Packed]:
    """Less the words that a language lacks, such as copied ones, and pairs left empty."""
    known = []
    for ids, starts in map(encoded, sides, words):
        known.append(Packed(ids[ids >= 0], starts_of(ids >= 0)[starts]))
    usable = np.flatnonzero((known[0].lengths > 0) & (known[1].lengths > 0))
    return take(known[0], usable), take(known[1], usable)


def aligned_words(src: Packed, tgt: Packed, alignment: WordAlignment, first: int = 0) -> np.ndarray:
    """The word ids [n, 2] that both sides link, from the source's position `first` on."""
    places = first + np.flatnonzero(alignment.src[first:] >= 0)
    places = places[alignment.tgt[alignment.src[places]] == places]
    return np.stack([src.ids[places], tgt.ids[alignment.src[places]]], axis=1)


def read_dictionary(path: Path | None, words: Sequence[Vocabulary]) -> np.ndarray:
    """Word ids [n, 2]. With no file there are none."""
    if path is None:
        return np.zeros((0, 2), np.int64)
    return np.unique(dictionary_pairs(path, words[0].index, words[1].index), axis=0)


def known_pairs(
    words: Sequence[Vocabulary], dictionary: Path | None, parallel: Parallel
) -> sparse.csr_array:
    """From 0 to 1, how sure each pair of words is. One link alone is worth a half."""
    listed = pair_counts(read_dictionary(dictionary, words), words)
    if not parallel.size:
        return listed
    sides = packed_pairs(parallel, words)
    aligned = pair_counts(
        aligned_words(*sides, align_words(*sides, AlignerSettings())), words
    ).tocoo()
    src_counts, tgt_counts = (np.bincount(side.ids) for side in sides)
    aligned.data /= np.sqrt(src_counts[aligned.row] * tgt_counts[aligned.col]) + 1
    return listed.maximum(aligned.tocsr())
