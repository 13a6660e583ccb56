"""Counting which words occur near which, and weighting those counts by PPMI."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed
from umtkit.runtime.compiled import SparseRows, kernel
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import slices

# Co-occurrence counts.

TOKENS_IN_PART = 8_000_000


@kernel
def positions_of(ids: np.ndarray, size: int) -> Packed:
    """List where each id below `size` occurs, in order, by a counting sort."""
    starts = np.zeros(size + 2, np.int64)
    for unit in ids:
        if unit < size:
            starts[unit + 2] += 1
    starts = np.cumsum(starts)
    positions = np.empty(starts[-1], np.int32)
    for position, unit in enumerate(ids):
        if unit < size:
            positions[starts[unit + 1]] = position
            starts[unit + 1] += 1
    return Packed(positions, starts[:-1])


@kernel
def _count_rows(
    tokens: Packed, contexts: np.ndarray, edges: np.ndarray, window: tuple[int, int], width: int
) -> SparseRows:
    room = np.minimum(np.diff(tokens.starts) * (window[0] + window[1]), width).sum()
    counts, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts, tally, size = np.zeros(len(tokens.starts), np.int32), np.zeros(width, np.int32), 0
    for row in range(len(starts) - 1):
        for centre in tokens.ids[tokens.starts[row] : tokens.starts[row + 1]]:
            before, after = min(window[0], edges[centre, 0]), min(window[1], edges[centre, 1])
            for place in range(centre - before, centre + after + 1):
                context = contexts[place]
                if place != centre and context < width:
                    if not tally[context]:
                        columns[size] = context
                        size += 1
                    tally[context] += 1
        for entry in range(starts[row], size):
            counts[entry], tally[columns[entry]] = tally[columns[entry]], 0
        starts[row + 1] = size
    return counts[:size].copy(), columns[:size].copy(), starts


@kernel
def _edges(starts: np.ndarray) -> np.ndarray:
    """Count the tokens before and after each token in its sentence, as [tokens, 2]."""
    edges = np.empty((starts[-1], 2), np.int32)
    for sentence in range(len(starts) - 1):
        for place in range(starts[sentence], starts[sentence + 1]):
            edges[place, 0], edges[place, 1] = (
                place - starts[sentence],
                starts[sentence + 1] - place - 1,
            )
    return edges


def cooccurrences(
    text: Packed,
    window: tuple[int, int],
    shape: tuple[int, int],
    labels: np.ndarray | None = None,
    rows_of: np.ndarray | None = None,
) -> sparse.csr_array:
    """Count how often each context is near each word, within a sentence.

    `window` says how far to look before the word, and after it. A context is a word, or its label
    in `labels`, and words may share a row through `rows_of`. Those past `shape` are left out.
    """

    def count(sentences: slice) -> sparse.csr_array:
        starts = text.starts[sentences.start : sentences.stop + 1]
        words = text.ids[starts[0] : starts[-1]]
        contexts, edges = words if labels is None else labels[words], _edges(starts - starts[0])
        centres = words if rows_of is None else rows_of[words]
        rows = _count_rows(positions_of(centres, shape[0]), contexts, edges, window, shape[1])
        return sparse.csr_array(rows, shape=shape)

    sentences_in_part = max(1, TOKENS_IN_PART * text.size // len(text.ids))
    return reduce(operator.add, map(count, slices(text.size, sentences_in_part)))


def pair_counts(pairs: np.ndarray, words: Sequence[Vocabulary]) -> sparse.csr_array:
    """Count how often each pair of word ids is among `pairs` [n, 2]."""
    shape = len(words[0]), len(words[1])
    return sparse.csr_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=shape)


# Words as rows of positive pointwise mutual information (PPMI) with their contexts.


@dataclass(frozen=True)
class ContextSettings(Settings):
    """The settings that say which contexts a word's PPMI vector has.

    Aligned contexts and count vectors share these.
    """

    max_words: int = setting(50_000, "Frequent words that get translations", low=10)
    context_words: int = setting(2000, "Frequent words that serve as contexts", low=10)
    wide_window: int = setting(12, "Words to each side in the wide window")
    wide_weight: float = setting(0.5, "Weight of that window")
    near_window: int = setting(3, "Words to each side in the near window")
    near_weight: float = setting(0.2, "Weight of that window")
    neighbour_weight: float = setting(0.3, "Weight of the direct neighbours and their classes")
    smoothing: float = setting(0.8, "Count that PPMI adds to the seen and the expected", low=0.01)
    stem_weight: float = setting(0.75, "Share of a word's evidence that is its stem's", high=1)


@kernel
def _in_place(
    counts: SparseRows, kinds: np.ndarray, groups: np.ndarray, weights: np.ndarray, smoothing: float
) -> int:
    """Overwrite counts with their weighted PPMI, and give how many entries are left.

    `kinds` has each column's kind of context.
    """
    values, columns, starts = counts
    by_context, totals = np.zeros(len(kinds)), np.zeros(len(groups))
    for entry in range(starts[-1]):
        by_context[columns[entry]] += values[entry]
    for column, kind in enumerate(kinds):
        totals[kind] += by_context[column]
    shares = (by_context / np.maximum(totals, 1)[kinds]).astype(np.float32)
    by_word, squares = np.zeros(len(groups), np.float32), np.zeros(len(weights), np.float32)
    size, first, added = 0, 0, np.float32(smoothing)
    for row in range(len(starts) - 1):
        by_word[:], squares[:] = 0, 0
        for entry in range(first, starts[row + 1]):
            by_word[kinds[columns[entry]]] += values[entry]
        for entry in range(first, starts[row + 1]):
            column = columns[entry]
            ratio = (values[entry] + added) / (by_word[kinds[column]] * shares[column] + added)
            if ratio > 1:
                values[size], columns[size] = np.log(ratio), column
                squares[groups[kinds[column]]] += values[size] ** 2
                size += 1
        for group in range(len(weights)):
            squares[group] = np.sqrt(weights[group] / (squares[group] + 1e-18))
        for entry in range(starts[row], size):
            values[entry] *= squares[groups[kinds[columns[entry]]]]
        first, starts[row + 1] = starts[row + 1], size
    return size


def ppmi(
    counts: SparseRows,
    offsets: np.ndarray,
    groups: np.ndarray,
    weights: Sequence[float],
    smoothing: float,
) -> sparse.csr_array:
    """Turn counts into smoothed PPMI rows, whose dot products are weighted sums of cosines.

    The counts are overwritten. Each kind of context has the columns from its offset on, and is in
    one of the `groups`, each of which has a cosine and a weight.
    """
    kinds = np.repeat(np.arange(len(groups), dtype=np.uint8), np.diff(offsets))
    size = _in_place(counts, kinds, groups, np.array(weights), smoothing)
    values, columns, starts = counts
    rows = sparse.csr_array((len(starts) - 1, len(kinds)), dtype=np.float32)
    rows.data, rows.indices, rows.indptr = values[:size], columns[:size], starts  # with no copy
    return rows
