"""Extracting phrase pairs from word-aligned sentences, and scoring them (Koehn et al. 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.words import WordAlignment
from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed
from umtkit.lexicon.contexts import positions_of
from umtkit.lexicon.search import Matches, insert
from umtkit.phrase.table import FEATURES, LONGEST_PHRASE, NO_WORD, PhraseTable
from umtkit.runtime.arrays import quantized
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.statistical.kneser_ney import pruning_floor

# Numbering a text's phrases, by sorting its positions as a suffix array does.


class PhraseIndex(NamedTuple):
    """A numbering of all phrases of a text, with the places where each occurs.

    A word's number is its own id. Longer phrases follow, in the order of a phrase table.
    """

    text: Packed
    order: np.ndarray  # the positions, sorted by the words that start at each
    at: np.ndarray  # [position, length - 1]: the phrase that starts there, or -1 past the sentence
    firsts: np.ndarray  # by phrase, where its occurrences start in `order`
    counts: np.ndarray  # and how many there are
    lengths: np.ndarray

    def words(self, phrases: np.ndarray) -> np.ndarray:
        """Give the word ids of these phrase numbers: [phrases, LONGEST_PHRASE]."""
        return _words(self, phrases)


@kernel
def _sorted_positions(grams: np.ndarray, size: int) -> np.ndarray:
    """Sort the positions by their n-grams, with a counting sort on each column, last first."""
    order, spare = np.arange(len(grams), dtype=np.int32), np.empty(len(grams), np.int32)
    for column in range(grams.shape[1] - 1, -1, -1):
        words, starts = grams[:, column].copy(), np.zeros(size + 2, np.int32)
        for word in words:
            starts[word + 2] += 1
        starts = np.cumsum(starts)
        for position in order:
            spare[starts[words[position] + 1]] = position
            starts[words[position] + 1] += 1
        order, spare = spare, order
    return order


@kernel
def index_phrases(text: Packed, size: int) -> PhraseIndex:
    """Number and count all phrases of a text whose vocabulary has `size` words."""
    at = np.full((len(text.ids), LONGEST_PHRASE), NO_WORD, np.int32)  # first words, then numbers
    for sentence in range(len(text.starts) - 1):
        for position in range(text.starts[sentence], text.starts[sentence + 1]):
            for column in range(min(LONGEST_PHRASE, text.starts[sentence + 1] - position)):
                at[position, column] = text.ids[position + column]
    order = _sorted_positions(at, size)
    room = size + (LONGEST_PHRASE - 1) * len(order)
    firsts, counts = np.zeros((2, room), np.int32)
    lengths, phrases = np.ones(room, np.int8), size
    words, numbers = np.full((2, LONGEST_PHRASE), NO_WORD, np.int32)  # of the position before
    for rank, position in enumerate(order):
        is_new = False
        for column in range(LONGEST_PHRASE):
            word = at[position, column]
            is_new, words[column] = is_new or word != words[column], word
            if word != NO_WORD:
                if is_new:
                    numbers[column] = phrases if column else word
                    firsts[numbers[column]], lengths[numbers[column]] = rank, column + 1
                    phrases += column > 0
                at[position, column] = numbers[column]
                counts[numbers[column]] += 1
    return PhraseIndex(text, order, at, firsts[:phrases], counts[:phrases], lengths[:phrases])


@kernel
def _words(index: PhraseIndex, phrases: np.ndarray) -> np.ndarray:
    words = np.full((len(phrases), LONGEST_PHRASE), NO_WORD, np.int32)
    for row, phrase in enumerate(phrases):
        words[row, 0] = phrase
        if index.lengths[phrase] > 1:
            position = index.order[index.firsts[phrase]]
            for column in range(index.lengths[phrase]):
                words[row, column] = index.text.ids[position + column]
    return words


# Finding the phrase pairs that are consistent with a word alignment: no link leads out of them.

# The target side of a pair: `size` words from position `low`, how many unaligned words may join
# them on the `left` and on the `right`, and the `weight` with which the pair is counted.
_SPAN = np.dtype(
    [
        ("low", np.int32),
        ("size", np.int8),
        ("left", np.int8),
        ("right", np.int8),
        ("weight", np.float32),
    ],
    align=True,
)


@kernel
def consistent_spans(
    src: Packed,
    tgt: Packed,
    alignment: WordAlignment,
    weights: np.ndarray,
    lost: np.ndarray,
    omission_weight: float,
) -> np.ndarray:
    """Give each source phrase the target span that is consistent with the word alignment.

    The result is [source position, length - 1]. A weight of 0 means that there is no such span.
    """
    # The first and last position that each token is aligned with, in either direction.
    lows = (
        np.full(len(src.ids), len(tgt.ids), np.int32),
        np.full(len(tgt.ids), len(src.ids), np.int32),
    )
    highs = np.full(len(src.ids), -1, np.int32), np.full(len(tgt.ids), -1, np.int32)
    for side in range(2):
        for position, other in enumerate(alignment[side]):
            if other >= 0:
                for owner, token, partner in (
                    (side, position, np.int64(other)),
                    (1 - side, np.int64(other), position),
                ):
                    lows[owner][token] = min(lows[owner][token], partner)
                    highs[owner][token] = max(highs[owner][token], partner)
    spans = np.zeros((len(src.ids), LONGEST_PHRASE), _SPAN)
    for sentence, sentence_weight in enumerate(weights):
        for start in range(src.starts[sentence], src.starts[sentence + 1]):
            low, high, weight = len(tgt.ids), -1, sentence_weight
            for last in range(start, min(start + LONGEST_PHRASE, src.starts[sentence + 1])):
                low, high = min(low, lows[0][last]), max(high, highs[0][last])
                weight = sentence_weight * omission_weight if lost[last] else weight
                room = LONGEST_PHRASE - 1 - (high - low)
                is_consistent = high >= 0 and room >= 0
                for place in range(low, high + 1 if is_consistent else low):
                    is_consistent &= lows[1][place] >= start and highs[1][place] <= last
                if is_consistent:
                    left = right = 0
                    while (
                        left < min(room, low - tgt.starts[sentence])
                        and highs[1][low - left - 1] < 0
                    ):
                        left += 1
                    while (
                        right < min(room, tgt.starts[sentence + 1] - high - 1)
                        and highs[1][high + right + 1] < 0
                    ):
                        right += 1
                    span = spans[start, last - start]
                    span["low"], span["size"], span["weight"] = low, high - low + 1, weight
                    span["left"], span["right"] = left, right
    return spans


@kernel
def count_targets(spans: np.ndarray, tgt: PhraseIndex) -> tuple[np.ndarray, int]:
    """Count how often each target phrase is in a pair, and how many pairs occur in all."""
    counts, found = np.zeros(len(tgt.counts), np.float32), 0
    for span in spans.ravel():
        end = span["low"] + span["size"]
        for first in range(span["low"] - span["left"], span["low"] + (span["weight"] > 0)):
            for stop in range(end, min(end + span["right"], first + LONGEST_PHRASE) + 1):
                counts[tgt.at[first, stop - first - 1]] += span["weight"]
                found += 1
    return counts, found


# Counting, scoring and pruning the pairs.


@dataclass(frozen=True)
class TableSettings(Settings):
    """How extracted phrase pairs are counted, smoothed and pruned."""

    discount: float = setting(0.85, "Absolute discount on a phrase pair's count", high=0.99)
    synthetic_weight: float = setting(0.2, "Count of a pair whose target is machine output", 0.01)
    parallel_weight: float = setting(3.0, "Count of a real pair, beside synthetic ones", low=0.01)
    omission_weight: float = setting(0.0, "Count of one that loses a word that is needed", high=1)
    lexicon_count: float = setting(2.0, "The lexicon's pseudo-counts for each use of a word")
    lexicon_cap: int = setting(20, "Uses of a word that give pseudo-counts, at most")
    lexicon_floor: float = setting(0.003, "Least agreement of a pair with the lexicon", low=1e-9)
    lexical_floor: float = setting(1e-5, "Least lexical probability of a word", 1e-30, 1)
    translations: int = setting(12, "That the table keeps for a source phrase", low=1)
    min_counts: tuple[int, ...] = setting(
        (1, 2, 2), "Uses that a source phrase of 2, 3 and 4 words needs"
    )
    max_pairs: int = setting(2_000_000, "Past this, the rarest longer phrases go", low=1)


_FEATURES = len(FEATURES)


class _Occurrences(NamedTuple):
    """The weights and scores of the phrase pairs in the text.

    The sums are running totals over the tokens, from 0, so a span's score is a difference.
    """

    spans: np.ndarray  # [source position, length - 1]
    inverse_lexical: np.ndarray  # sums over the source
    direct: np.ndarray  # [target position, 2]: sums of the lexical score, and of agreement


class _Entries(NamedTuple):
    """The lexicon's entries, which count as occurrences too, by source word."""

    starts: np.ndarray
    targets: np.ndarray
    values: np.ndarray  # [entries, 4]: a count, the two lexical scores, and agreement


class _Pruning(NamedTuple):
    discount: float
    translations: int


@inner_kernel
def _count(
    target: int,
    weight: float,
    scores: tuple[float, float, float],
    slots: np.ndarray,
    found: np.ndarray,
    sums: np.ndarray,
    size: int,
) -> int:
    """Add an occurrence to a target phrase's `sums`, and give the new `size`.

    `found` lists the `size` targets seen so far, and `slots` has each one's place in that list.
    """
    slot = slots[target]
    if slot >= size or found[slot] != target:
        slot, size = size, size + 1
        slots[target], found[slot] = slot, target
        sums[slot, 0] = sums[slot, 1] = sums[slot, 2] = sums[slot, 3] = 0
    sums[slot, 0] += weight
    for column in range(3):
        sums[slot, column + 1] += weight * scores[column]
    return size


@inner_kernel
def _count_translations(
    phrase: int,
    src: PhraseIndex,
    tgt: PhraseIndex,
    text: _Occurrences,
    entries: _Entries,
    slots: np.ndarray,
    found: np.ndarray,
    sums: np.ndarray,
) -> int:
    size, length = 0, src.lengths[phrase]
    for start in src.order[src.firsts[phrase] : src.firsts[phrase] + src.counts[phrase]]:
        span = text.spans[start, length - 1]
        if span["weight"] > 0:
            end = span["low"] + span["size"]
            inverse = text.inverse_lexical[start + length] - text.inverse_lexical[start]
            for first in range(span["low"] - span["left"], span["low"] + 1):
                for stop in range(end, min(end + span["right"], first + LONGEST_PHRASE) + 1):
                    after, before = text.direct[stop], text.direct[first]
                    scores = inverse, after[0] - before[0], after[1] - before[1]
                    size = _count(
                        tgt.at[first, stop - first - 1],
                        span["weight"],
                        scores,
                        slots,
                        found,
                        sums,
                        size,
                    )
    if length == 1:
        for entry in range(entries.starts[phrase], entries.starts[phrase + 1]):
            own = entries.values[entry]
            size = _count(
                entries.targets[entry], own[0], (own[1], own[2], own[3]), slots, found, sums, size
            )
    return size


@kernel
def _scored_pairs(
    phrases: np.ndarray,
    src: PhraseIndex,
    tgt: PhraseIndex,
    text: _Occurrences,
    entries: _Entries,
    target_counts: np.ndarray,
    pruning: _Pruning,
    room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score the pairs of each source phrase, and keep the best.

    Gives each pair's two phrase numbers, its features, and the count of its source phrase.
    """
    # These arrays are large, but take up memory only as they fill.
    pairs, features = np.empty((room, 2), np.int32), np.empty((room, _FEATURES), np.float32)
    seen, slots = np.empty(room, np.float32), np.zeros(len(target_counts), np.int32)
    found, sums = np.empty(len(slots), np.int32), np.empty((len(slots), 4))
    best = Matches(
        np.zeros((1, pruning.translations), np.int32),
        np.zeros((1, pruning.translations), np.float32),
    )
    rows = 0
    for phrase in phrases:
        size, total = _count_translations(phrase, src, tgt, text, entries, slots, found, sums), 0.0
        best.scores[0, :] = -np.inf
        for slot in range(size):
            count = sums[slot, 0]
            total += count
            for column in range(1, 4):
                sums[slot, column] /= count
            sums[slot, 0] = np.log(count - pruning.discount * min(count, 1))
            score = sums[slot, 0] + sums[slot, 2] + sums[slot, 3]
            if score > best.scores[0, -1]:
                insert(best, 0, slot, score)
        for rank in range(min(size, pruning.translations)):
            slot, row = best.ids[0, rank], features[rows]
            pairs[rows, 0], pairs[rows, 1], seen[rows] = phrase, found[slot], total
            row[0] = sums[slot, 0] - np.log(max(target_counts[found[slot]], 1))
            row[2] = sums[slot, 0] - np.log(max(total, 1))
            row[1], row[3], row[4] = sums[slot, 1], sums[slot, 2], sums[slot, 3]
            rows += 1
    return pairs[:rows], features[:rows], seen[:rows]


@kernel
def _token_scores(
    own: Packed, counterparts: np.ndarray, weights: np.ndarray, floor: float
) -> np.ndarray:
    """Give log p(token | its counterpart), where having none counts as a word, numbered 0."""
    groups = positions_of(counterparts, counterparts.max() + 1)
    scores, tally = np.empty(len(own.ids), np.float32), np.zeros(own.ids.max() + 1)
    for group in range(len(groups.starts) - 1):
        tokens, total = groups.ids[groups.starts[group] : groups.starts[group + 1]], 0.0
        for token in tokens:
            tally[own.ids[token]] += weights[token]
            total += weights[token]
        for token in tokens:
            scores[token] = np.log(max(tally[own.ids[token]] / total, floor))
        for token in tokens:
            tally[own.ids[token]] = 0
    return scores


def _in_table_order(index: PhraseIndex, words: int, min_counts: tuple[int, ...]) -> np.ndarray:
    """List the source phrases: each word, then the frequent enough phrases that start with it."""
    needed = np.array([0, 0, *min_counts, *min_counts[-1:] * LONGEST_PHRASE], np.int32)
    longer = words + np.flatnonzero(index.counts[words:] >= needed[index.lengths[words:]])
    first_words = index.text.ids[index.order[index.firsts[longer]]]
    return np.insert(longer, np.searchsorted(first_words, np.arange(words)), np.arange(words))


def extract_table(
    src: PhraseIndex,
    tgt: PhraseIndex,
    alignment: WordAlignment,
    sentence_weights: np.ndarray,
    lost: np.ndarray,
    lexicon: sparse.csr_array,
    src_counts: np.ndarray,
    settings: TableSettings,
) -> PhraseTable:
    """Build a phrase table from word-aligned sentences and from a lexicon.

    `lexicon` is p(target word | source word). `lost` says whether each source token needs a
    counterpart and has none.
    """
    sides = src.text, tgt.text
    best = np.maximum(lexicon.max(axis=1).toarray().ravel(), 1e-9)

    def agreement(words: np.ndarray, probs: np.ndarray) -> np.ndarray:
        return np.log(probs / best[words] + settings.lexicon_floor)

    def lexical(side: int) -> np.ndarray:
        own, other, links = sides[side], sides[1 - side], alignment[side]
        counterparts = np.where(links >= 0, other.ids[links] + 1, 0)
        weights = np.repeat(sentence_weights.astype(np.float32), own.lengths)
        return _token_scores(own, counterparts, weights, settings.lexical_floor)

    def running(values: np.ndarray) -> np.ndarray:
        return np.insert(np.cumsum(values, axis=0, dtype=np.float64), 0, 0, axis=0)

    partners = sides[0].ids[alignment.tgt]
    agreements = np.where(
        alignment.tgt >= 0, agreement(partners, lexicon[partners, sides[1].ids]), 0
    )
    spans = consistent_spans(*sides, alignment, sentence_weights, lost, settings.omission_weight)
    text = _Occurrences(spans, running(lexical(0)), running(np.stack([lexical(1), agreements], 1)))

    words, others = np.repeat(np.arange(lexicon.shape[0]), np.diff(lexicon.indptr)), lexicon.indices
    probs = lexicon.data.astype(np.float64)
    counts = (
        settings.lexicon_count * np.minimum(src_counts, settings.lexicon_cap)[words] * probs + 1e-9
    )
    joint = src_counts[words] * probs
    inverse = joint / np.bincount(others, joint)[others]
    values = np.stack([counts, np.log(inverse), np.log(probs), agreement(words, probs)], axis=1)
    entries = _Entries(lexicon.indptr.astype(np.int64), others.astype(np.int32), values)

    target_counts, found = count_targets(spans, tgt)
    target_counts[: lexicon.shape[1]] += np.bincount(others, counts, lexicon.shape[1])
    phrases = _in_table_order(src, lexicon.shape[0], settings.min_counts)
    pruning = _Pruning(settings.discount, settings.translations)
    pairs, features, seen = _scored_pairs(
        phrases, src, tgt, text, entries, target_counts, pruning, found + len(words)
    )
    seen[pairs[:, 0] < lexicon.shape[0]] = np.inf  # every word keeps its translations
    kept = (seen > pruning_floor(seen, settings.max_pairs)) | np.isinf(seen)
    return PhraseTable(
        src.words(pairs[kept, 0]), tgt.words(pairs[kept, 1]), quantized(features[kept])
    )
