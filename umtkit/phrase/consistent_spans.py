"""The phrase pairs that a word alignment allows: no link leads out of them."""

import numpy as np

from umtkit.data.corpus import Packed
from umtkit.phrase.ngram_index import PhraseIndex
from umtkit.phrase.table import LONGEST_PHRASE
from umtkit.phrase.word_alignment import WordAlignment
from umtkit.runtime.compiled import kernel

# The target's aligned words, the unaligned ones that may join in at each edge, and its count.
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
    """For each source phrase, the target words that no link leaves. A weight of 0 means none."""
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
    """How often each target phrase is in a pair, and how many occurrences of pairs there are."""
    counts, found = np.zeros(len(tgt.counts), np.float32), 0
    for span in spans.ravel():
        end = span["low"] + span["size"]
        for first in range(span["low"] - span["left"], span["low"] + (span["weight"] > 0)):
            for stop in range(end, min(end + span["right"], first + LONGEST_PHRASE) + 1):
                counts[tgt.at[first, stop - first - 1]] += span["weight"]
                found += 1
    return counts, found
