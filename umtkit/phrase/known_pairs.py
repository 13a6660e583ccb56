"""What a dictionary and sentence pairs say about which words translate each other."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.files.dictionary import usable_entries
from umtkit.alignment.files.lexicon import as_known
from umtkit.alignment.induction.cooccurrence import pair_counts
from umtkit.data.corpus import Packed, Sentence, encoded, starts_of, take
from umtkit.data.parallel import Parallel
from umtkit.phrase.terms import Term, listed_pairs
from umtkit.phrase.word_alignment import AlignerSettings, WordAlignment, align_words
from umtkit.text.segmenters import Segmenter, read_segmenter
from umtkit.text.tokenizer import Tokenizer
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


class Dictionary(NamedTuple):
    pairs: np.ndarray  # word ids [n, 2]
    terms: list[Term]  # the entries that have more tokens
    use: dict[str, int]  # how many entries are used, and how many unused


def _cut(words: Vocabulary, segmenter: Segmenter | None, entry: str) -> list[str | None]:
    """As the text was. Its language's tokeniser is not known here, so the usual ones are tried."""
    if known := as_known(entry, words.index):
        return [known]
    ways = (
        [as_known(t.text, words.index) or t.text.lower() for t in Tokenizer(language).cut(entry)]
        for language in (("en", "fr", "") if "'" in entry or "’" in entry else ("",))
    )
    parts = (segmenter.apply(tokens) if segmenter else tokens for tokens in ways)
    return max(([as_known(part, words.index) for part in own] for own in parts), key=all)


def read_dictionary(
    path: Path | None,
    words: Sequence[Vocabulary],
    subwords: Sequence[Path | None] = (None, None),
    labels: Sequence[str] = (),
) -> Dictionary:
    """`subwords` are the models that cut the two texts. With no file, the dictionary is empty."""
    segmenters = (read_segmenter(own) if own else None for own in subwords)
    src, tgt = (cache(partial(_cut, *own)) for own in zip(words, segmenters, strict=True))
    entries, unused = usable_entries(path, src, tgt, labels) if path else ([], 0)
    single = [(words[0].index[a[0]], words[1].index[b[0]]) for a, b in entries if len(a + b) == 2]
    pairs = np.unique(np.array(single, np.int64).reshape(-1, 2), axis=0)
    use = {"used": len(entries), "unused": unused} if path else {}
    return Dictionary(pairs, [Term(a, b) for a, b in entries if len(a + b) > 2], use)


def known_pairs(
    words: Sequence[Vocabulary], dictionary: Dictionary, parallel: Parallel
) -> sparse.csr_array:
    """From 0 to 1, how sure each pair of words is. One link alone is worth a half."""
    listed = listed_pairs(dictionary.pairs, dictionary.terms, words)
    if not parallel.size:
        return listed
    sides = packed_pairs(parallel, words)
    aligned = pair_counts(
        aligned_words(*sides, align_words(*sides, AlignerSettings())), words
    ).tocoo()
    src_counts, tgt_counts = (np.bincount(side.ids) for side in sides)
    aligned.data /= np.sqrt(src_counts[aligned.row] * tgt_counts[aligned.col]) + 1
    return listed.maximum(aligned.tocsr())
