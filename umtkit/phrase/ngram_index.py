"""Numbering the phrases of a text, by sorting its positions as a suffix array does."""

from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed
from umtkit.phrase.table import LONGEST_PHRASE, NO_WORD
from umtkit.runtime.compiled import kernel


class PhraseIndex(NamedTuple):
    """A word's own id is its number. Longer phrases follow, in the order of a phrase table."""

    text: Packed
    order: np.ndarray  # the positions, by the words from each on
    at: np.ndarray  # [position, length - 1]: the phrase that starts there, or -1 past the sentence
    firsts: np.ndarray  # by phrase, where its occurrences start in `order`
    counts: np.ndarray  # and how many there are
    lengths: np.ndarray

    def words(self, phrases: np.ndarray) -> np.ndarray:
        """[phrases, LONGEST_PHRASE]"""
        return _words(self, phrases)


@kernel
def _sorted_positions(grams: np.ndarray, size: int) -> np.ndarray:
    """A counting sort on each column, from the last to the first."""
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
    """`size` is that of the vocabulary."""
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
