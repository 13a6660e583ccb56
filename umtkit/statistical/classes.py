"""Word classes by the exchange algorithm: each word moves to where a class bigram model gains."""

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Corpus, Packed
from umtkit.runtime.compiled import SparseRows, inner_kernel, kernel, sparse_rows
from umtkit.statistical.kneser_ney import MAX_NGRAMS, estimate
from umtkit.statistical.ngrams import NgramModel

SWEEPS = 12


@inner_kernel
def _n_log_n(count: int, table: np.ndarray) -> float:
    return table[count] if count < len(table) else count * np.log(count)


@inner_kernel
def _gain(count: int, added: int, table: np.ndarray) -> float:
    return _n_log_n(count + added, table) - _n_log_n(count, table)


@kernel
def _by_class(neighbours: SparseRows, word: int, classes: np.ndarray, tally: np.ndarray) -> int:
    """Tally a word's neighbours by class, and return how often it is its own neighbour."""
    counts, columns, starts = neighbours
    tally[:] = 0
    repeats = 0
    for entry in range(starts[word], starts[word + 1]):
        if columns[entry] == word:
            repeats = counts[entry]
        else:
            tally[classes[columns[entry]]] += counts[entry]
    return repeats


@kernel
def _sweep(after: SparseRows, before: SparseRows, classes: np.ndarray, bigrams: np.ndarray) -> int:
    """Move each word to its best class, and give how many words moved.

    The last word and class stand for the sentence boundary, and stay.
    """
    table = np.arange(4096) * np.log(np.maximum(np.arange(4096), 1))
    sizes = bigrams.sum(axis=1)
    right, left = np.zeros_like(sizes), np.zeros_like(sizes)
    moved = 0
    for word in range(len(classes) - 1):
        repeats = _by_class(after, word, classes, right)
        _by_class(before, word, classes, left)
        count, old = right.sum() + repeats, classes[word]
        bigrams[old] -= right
        bigrams[:, old] -= left
        bigrams[old, old] -= repeats
        sizes[old] -= count
        rights, lefts = np.flatnonzero(right), np.flatnonzero(left)
        best, best_gain = old, -np.inf
        for new in range(len(sizes) - 1):
            gain = _gain(bigrams[new, new], right[new] + left[new] + repeats, table)
            gain -= 2 * _gain(sizes[new], count, table)
            for other in rights:
                if other != new:
                    gain += _gain(bigrams[new, other], right[other], table)
            for other in lefts:
                if other != new:
                    gain += _gain(bigrams[other, new], left[other], table)
            if gain > best_gain:
                best, best_gain = new, gain
        bigrams[best] += right
        bigrams[:, best] += left
        bigrams[best, best] += repeats
        sizes[best] += count
        classes[word] = best
        moved += best != old
    return moved


def learn_classes(corpus: Corpus, count: int, sweeps: int = SWEEPS) -> np.ndarray:
    """Give each word of the vocabulary a class below `count`, by the exchange algorithm."""
    boundary = len(corpus.vocabulary)
    ids = np.insert(corpus.packed.ids, corpus.packed.starts, boundary)
    ones = np.ones(len(ids) - 1, np.int64)
    pairs = sparse.csr_array((ones, (ids[:-1], ids[1:])), shape=(boundary + 1, boundary + 1))
    # Frequent words start alone, and all others together.
    classes = np.append(np.minimum(np.arange(boundary), count - 1), count).astype(np.int32)
    bigrams = np.zeros((count + 1, count + 1), np.int64)
    entries = pairs.tocoo()
    np.add.at(bigrams, (classes[entries.row], classes[entries.col]), entries.data)
    after, before = sparse_rows(pairs), sparse_rows(pairs.T.tocsr())
    for _ in range(sweeps):
        if _sweep(after, before, classes, bigrams) <= boundary // 200:
            break
    return classes[:-1]


def class_model(
    corpus: Corpus,
    count: int,
    order: int,
    max_ngrams: int = MAX_NGRAMS,
    sweeps: int = SWEEPS,
    tokens: int = 0,
) -> tuple[np.ndarray, NgramModel]:
    """Learn each word's class, and an n-gram model of the text as classes.

    If `tokens` is not 0, the n-grams are counted on a sample of about that many at most.
    """
    classes = learn_classes(corpus, count, sweeps)
    ids, starts = corpus.at_most(tokens or len(corpus.packed.ids))
    text = Packed(classes[ids], starts)
    return classes, estimate(text, list(map(str, range(count))), order, max_ngrams)
