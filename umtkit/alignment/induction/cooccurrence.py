"""Counting which words occur near which."""

import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Packed, starts_of
from umtkit.runtime.compiled import kernel
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import slices

TOKENS_IN_PART = 2_000_000


@kernel
def _count_rows(
    order: np.ndarray,
    row_starts: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    centres: np.ndarray,
    contexts: np.ndarray,
    columns: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = 0
    for row in range(len(row_starts) - 1):
        occurrences = order[row_starts[row] : row_starts[row + 1]]
        size += min(columns, (ends[occurrences] - firsts[occurrences]).sum())
    counts, found = np.empty(size, np.float32), np.empty(size, np.int32)
    starts = np.zeros(len(row_starts), np.int64)
    tally = np.zeros(columns, np.int64)
    size = 0
    for row in range(len(row_starts) - 1):
        for occurrence in order[row_starts[row] : row_starts[row + 1]]:
            for position in range(firsts[occurrence], ends[occurrence]):
                context = contexts[position]
                if position != centres[occurrence] and 0 <= context < columns:
                    if tally[context] == 0:
                        found[size] = context
                        size += 1
                    tally[context] += 1
        for entry in range(starts[row], size):
            counts[entry], tally[found[entry]] = tally[found[entry]], 0
        starts[row + 1] = size
    return counts[:size].copy(), found[:size].copy(), starts


def count_contexts(
    words: np.ndarray,
    centres: np.ndarray,
    text: Packed,
    window: tuple[int, int],
    shape: tuple[int, int],
) -> sparse.csr_array:
    """Count, for each of `words`, the ids of `text` around its position in `centres`.

    `window` is how far to look before and after, within the sentence. Words and contexts
    beyond `shape`, and words with a negative centre, are left out.
    """
    kept = (words >= 0) & (words < shape[0]) & (centres >= 0)
    words, centres = words[kept], centres[kept].astype(np.int64)
    sentences = np.repeat(np.arange(text.size, dtype=np.int32), text.lengths)[centres]
    firsts = np.maximum(centres - window[0], text.starts[sentences])
    ends = np.minimum(centres + window[1] + 1, text.starts[sentences + 1])
    order = np.argsort(words)
    row_starts = starts_of(np.bincount(words, minlength=shape[0]))
    rows = _count_rows(order, row_starts, firsts, ends, centres, text.ids, shape[1])
    return sparse.csr_array(rows, shape=shape)


def cooccurrences(
    text: Packed, window: tuple[int, int], shape: tuple[int, int], labels: np.ndarray | None = None
) -> sparse.csr_array:
    """A context is a word, or its label. Counted in parts, each in 15 times its tokens' memory."""

    def count(sentences: slice) -> sparse.csr_array:
        starts = text.starts[sentences.start : sentences.stop + 1]
        words = text.ids[starts[0] : starts[-1]]
        contexts = Packed(words if labels is None else labels[words], starts - starts[0])
        return count_contexts(words, np.arange(len(words)), contexts, window, shape)

    sentences_in_part = max(1, TOKENS_IN_PART * text.size // len(text.ids))
    return reduce(operator.add, map(count, slices(text.size, sentences_in_part)))


def pair_counts(pairs: np.ndarray, words: Sequence[Vocabulary]) -> sparse.csr_array:
    """How often each pair of word ids is among `pairs` [n, 2]."""
    shape = len(words[0]), len(words[1])
    return sparse.csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=shape)
