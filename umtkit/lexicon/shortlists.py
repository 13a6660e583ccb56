"""Shortlists: finding the few word pairs that are worth an exact score.

Comparing every word with every other takes time in the square of the vocabulary. So a cheap, rough
search proposes pairs, and only those are scored and ranked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.lexicon.csls import CSLS_NEIGHBOURS, match_vectors, principal_axes, unit_length
from umtkit.lexicon.search import Matches, insert, no_matches
from umtkit.runtime.compiled import SparseRows, inner_kernel, kernel, sparse_rows
from umtkit.threads import parallel_map, slices

_ROWS_AT_ONCE, _PAIRS_AT_ONCE = 512, 100_000


class WordPairs(NamedTuple):
    """Ids of source words, and of a target word for each."""

    src: np.ndarray
    tgt: np.ndarray

    def swapped(self) -> "WordPairs":
        """Give the same pairs with source and target exchanged."""
        return WordPairs(self.tgt, self.src)

    def keys(self) -> np.ndarray:
        """Pack each pair into one 64-bit number, which sorts by source and then by target."""
        return self.src.astype(np.int64) << 32 | self.tgt

    @classmethod
    def of_keys(cls, keys: np.ndarray) -> "WordPairs":
        """Unpack the pairs from the numbers that `keys` gave."""
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def of(cls, matches: Matches) -> "WordPairs":
        """Pair each word with each of its matches, leaving out the empty places."""
        found = matches.scores > -np.inf
        return cls(np.nonzero(found)[0].astype(np.int32), matches.ids[found])


class Evidence(Protocol):
    """One kind of evidence that two words translate each other."""

    def shortlist(self) -> Iterable[WordPairs]:
        """Propose the pairs that this evidence is likely to score well."""
        ...

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Score any pairs, which must be in order of their source words."""
        ...


def both_ways(forward: Matches, backward: Matches) -> list[WordPairs]:
    """Turn the matches of both directions into pairs that have the source word first."""
    return [WordPairs.of(forward), WordPairs.of(backward).swapped()]


def union(lists: Iterable[WordPairs]) -> WordPairs:
    """Merge lists of pairs into one that is sorted and has each pair once."""
    keys = np.concatenate([pairs.keys() for pairs in lists])
    keys.sort()
    return WordPairs.of_keys(keys[np.diff(keys, prepend=-1) > 0])


@kernel
def _keep_best(own: np.ndarray, others: np.ndarray, scores: np.ndarray, best: Matches) -> None:
    for pair in range(len(scores)):
        if scores[pair] > best.scores[own[pair], -1]:
            insert(best, own[pair], others[pair], scores[pair])


def best_among(
    pairs: WordPairs, scores: np.ndarray, shape: tuple[int, ...], k: int
) -> list[Matches]:
    """Give each word's best `k` matches among the scored pairs, both ways.

    Where a word has fewer, the rest score minus infinity.
    """

    def one_way(side: int) -> Matches:
        best = no_matches(shape[side], min(k, shape[1 - side]))
        _keep_best(pairs[side], pairs[1 - side], scores, best)
        return best

    return parallel_map(one_way, (0, 1))


def csls_scores(pairs: WordPairs, cosines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Turn the pairs' cosines into CSLS scores, seeking a word's neighbours among its pairs."""
    scores = 2 * cosines
    for words, nearest in zip(
        pairs, best_among(pairs, cosines, shape, CSLS_NEIGHBOURS), strict=True
    ):
        scores -= np.nan_to_num(nearest.scores, neginf=0).mean(axis=1)[words]
    return scores


def csls_among(
    similarity: Evidence,
    prior: Evidence,
    more: Iterable[WordPairs],
    shape: tuple[int, ...],
    k: int,
) -> list[Matches]:
    """Match words both ways by CSLS plus a prior, among all the proposed pairs and `more`."""
    pairs = union([*similarity.shortlist(), *prior.shortlist(), *more])
    scores = csls_scores(pairs, similarity.scores(pairs), shape)
    scores += prior.scores(pairs)
    return best_among(pairs, scores, shape, k)


@inner_kernel
def _highest_price(lengths: np.ndarray, prices: np.ndarray, budget: float) -> float:
    """Estimate the highest price up to which the lists' lengths sum to within the budget."""
    low, high = np.float32(1), np.float32(1e9)
    for _ in range(9):
        middle, total = np.sqrt(low * high), np.float32(0)
        for entry in range(len(lengths)):
            total += lengths[entry] if prices[entry] <= middle else np.float32(0)
        if total > budget:
            high = middle
        else:
            low = middle
    return np.float64(low)


@kernel
def _search_index(
    queries: SparseRows,
    index: SparseRows,
    indexed: int,
    reaches: np.ndarray,
    budgets: np.ndarray,
    best: Matches,
    rows: slice,
) -> None:
    values, features, starts = queries
    weights, words, list_starts = index
    sums = np.zeros(indexed, np.float32)
    lengths, prices = np.empty((2, len(list_starts)), np.float32)
    for row in range(rows.start, rows.stop):
        first, count, reach = starts[row], starts[row + 1] - starts[row], reaches[row]
        for entry in range(count):
            feature = features[first + entry]
            listed = words[list_starts[feature] : list_starts[feature + 1]]
            lengths[entry] = np.searchsorted(listed, reach) if reach < len(sums) else len(listed)
            prices[entry] = lengths[entry] / values[first + entry] ** 2
        highest = _highest_price(lengths[:count], prices[:count], budgets[row])
        for entry in range(count):
            if prices[entry] <= highest:
                # Unsigned indices spare numba its check for negative ones.
                value, begin = (
                    values[first + entry],
                    np.uint64(list_starts[features[first + entry]]),
                )
                for other in range(begin, begin + np.uint64(lengths[entry])):
                    sums[np.uint32(words[other])] += value * weights[other]
        # The same lists again, since most sums were not touched.
        floor = np.float32(0)
        for entry in range(count):
            if prices[entry] <= highest:
                begin = np.uint64(list_starts[features[first + entry]])
                for other in range(begin, begin + np.uint64(lengths[entry])):
                    word = np.uint32(words[other])
                    if sums[word] > floor:
                        insert(best, row, int(word), sums[word])
                        floor = max(floor, best.scores[row, -1])
                    sums[word] = 0


def search_index(
    queries: sparse.csr_array,
    others: sparse.csr_array,
    k: int,
    budgets: np.ndarray,
    reaches: np.ndarray | None = None,
) -> Matches:
    """Find for each query, roughly, the `k` rows of `others` with the largest dot products.

    It reads an inverted index. To read no more entries than a query's budget, it skips the lists
    that are long for the weight that the query gives their feature. A query sees only the first
    `reaches` rows.
    """
    reaches = np.full(queries.shape[0], others.shape[0]) if reaches is None else reaches
    best, index = no_matches(queries.shape[0], k), sparse_rows(others.T.tocsr())
    search = partial(
        _search_index, sparse_rows(queries), index, others.shape[0], reaches, budgets, best
    )
    parallel_map(search, slices(queries.shape[0], _ROWS_AT_ONCE))
    return best


@kernel
def _sparse_products(
    long: SparseRows,
    short: SparseRows,
    width: int,
    pairs: WordPairs,
    places: np.ndarray,
    products: np.ndarray,
) -> None:
    """Write the dot products of the pairs at `places` into `products`.

    Each row of `long` is spread out once, for all the pairs in a run that have it.
    """
    spread, row = np.zeros(width, np.float32), pairs.src[places[0]]
    values, features, starts = short
    for number, place in enumerate(places):
        if not number or pairs.src[place] != row:
            for entry in range(long[2][row], long[2][row + 1]):
                spread[long[1][entry]] = 0
            row = pairs.src[place]
            for entry in range(long[2][row], long[2][row + 1]):
                spread[long[1][entry]] = long[0][entry]
        total, other = np.float32(0), pairs.tgt[place]
        for entry in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
            total += values[entry] * spread[np.uint32(features[entry])]
        products[place] = total


def sparse_products(src: sparse.csr_array, tgt: sparse.csr_array, pairs: WordPairs) -> np.ndarray:
    """Give the dot product of each pair's rows, in the time that the shorter one takes to read."""
    products = np.empty(len(pairs.src), np.float32)
    src_is_longer = np.diff(src.indptr)[pairs.src] >= np.diff(tgt.indptr)[pairs.tgt]
    for long, short, own, chosen in (
        (src, tgt, pairs, src_is_longer),
        (tgt, src, pairs.swapped(), ~src_is_longer),
    ):
        places = WordPairs(own.src[chosen], np.flatnonzero(chosen)).keys()
        places.sort()
        places = places.astype(np.int32)
        multiply = partial(
            _sparse_products, sparse_rows(long), sparse_rows(short), src.shape[1], own
        )
        parallel_map(
            partial(multiply, products=products),
            (places[part] for part in slices(len(places), _PAIRS_AT_ONCE)),
        )
    return products


# The cosines of word vectors in one space, as evidence.

_COSINES_AT_ONCE = 50_000


@dataclass(frozen=True)
class DenseShortlistSettings(Settings):
    """The settings of the search that proposes word pairs by their dense vectors."""

    exact_words: int = setting(5000, "Frequent words that are all compared with each other", low=1)
    dimensions: int = setting(64, "Main directions along which the others are compared", low=1)
    size: int = setting(20, "Words that each of these searches proposes for a word", 10, 1000)


@kernel
def _products(x: np.ndarray, y: np.ndarray, pairs: WordPairs, part: slice) -> np.ndarray:
    products = np.empty(part.stop - part.start, np.float32)
    for pair in range(part.start, part.stop):
        first, second, total = x[pairs.src[pair]], y[pairs.tgt[pair]], np.float32(0)
        for dimension in range(len(first)):
            total += first[dimension] * second[dimension]
        products[pair - part.start] = total
    return products


@dataclass(frozen=True, eq=False)
class VectorCosines:
    """Evidence from two languages' word vectors that are in one space."""

    spaces: Sequence[np.ndarray]  # rows of unit length, the most frequent word first
    settings: DenseShortlistSettings

    def shortlist(self) -> list[WordPairs]:
        """Propose frequent words' exact matches, and rough ones for all in fewer dimensions."""
        settings = self.settings
        x, y = (rows[: settings.exact_words] for rows in self.spaces)
        found = both_ways(*match_vectors(x, y, settings.size))
        if max(map(len, self.spaces)) > settings.exact_words:
            axes = principal_axes(self.spaces, settings.dimensions)
            x, y = (unit_length(rows @ axes) for rows in self.spaces)
            found += both_ways(*match_vectors(x, y, settings.size, "nearest"))
        return found

    def scores(self, pairs: WordPairs) -> np.ndarray:
        """Give the exact cosine of each pair's vectors."""
        x, y = map(np.ascontiguousarray, self.spaces)
        parts = slices(len(pairs.src), _COSINES_AT_ONCE)
        return np.concatenate(parallel_map(lambda part: _products(x, y, pairs, part), parts))
