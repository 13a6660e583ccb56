"""What the phrase decoder must keep: protected tokens, what they enclose, and concord.

Zones and walls are those of Moses.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed, Sentence
from umtkit.phrase.concord import MARK, Concord, ConcordSettings, quotas
from umtkit.phrase.table import NO_WORD, PhraseTable
from umtkit.text.spans import Spans, enclosing, signature_for
from umtkit.text.vocabulary import Vocabulary

# The columns of a token's row in `Constraints.zones`:
# BEFORE, AFTER: the zones before and after the token.
# NEEDS: the place from which all earlier tokens must be covered before it is.
# REACH: the end of what has to follow it.
# MAY, MUST: its quotas of a concord's marks.
BEFORE, AFTER, NEEDS, REACH, MAY, MUST = range(6)
_WORD, _BASE = 1, 1_000_003  # for hashing a phrase's outline


class _Marks(NamedTuple):
    """Which words of two vocabularies are protected tokens, and which have letters.

    Each array by word has one more entry, for NO_WORD.
    """

    signature: Callable[[str], str]
    numbers: Sequence[np.ndarray]  # the number of each word's signature, or 0 for a plain word
    has_letters: Sequence[np.ndarray]
    encloses: np.ndarray  # for each signature, whether it is a quote, bracket or tag


@lru_cache(4)  # each round of training asks again
def _marks_of(*vocabularies: Vocabulary) -> _Marks:
    sides = [vocabulary.words for vocabulary in vocabularies]
    signature, known = signature_for(*sides), {"": 0}
    numbers = [
        np.array([known.setdefault(signature(w), len(known)) for w in words] + [0], np.int32)
        for words in sides
    ]
    letters = [
        np.array([w.isalpha() or any(map(str.isalpha, w)) for w in words] + [False])
        for words in sides
    ]
    return _Marks(
        signature, numbers, letters, np.array([bool(mark and enclosing(mark)) for mark in known])
    )


class Constraints:
    """The rules that limit which phrase pairs the decoder may use, and in what order."""

    def __init__(
        self, src: Vocabulary, tgt: Vocabulary, concord: Concord | None, settings: ConcordSettings
    ) -> None:
        self._settings = settings
        self._concord = concord or Concord.none(len(src), len(tgt))
        self._signature, self._marks, self._has_letters, self._encloses = _marks_of(src, tgt)

    def allowed(self, table: PhraseTable, common_words: int) -> np.ndarray:
        """Say for each row whether its phrases have the same protected tokens in the same order.

        A row is also refused if it turns a rare word into punctuation, or rare punctuation into a
        word.
        """
        sources, targets = self._marks[0][table.sources], self._marks[1][table.targets]
        rows = np.flatnonzero(sources.any(axis=1) | targets.any(axis=1))
        same = np.ones(len(sources), bool)
        same[rows] = self._outlines(table.sources[rows], sources[rows]) == self._outlines(
            table.targets[rows], targets[rows]
        )
        rows = np.flatnonzero(
            (table.sources[:, 0] >= common_words) & (table.sources[:, 1] == NO_WORD)
        )
        is_word = self._has_letters[0][table.sources[rows, 0]]
        same[rows] &= is_word == self._has_letters[1][table.targets[rows]].any(axis=1)
        return same

    def _outlines(self, phrases: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """Hash the protected tokens of each phrase, in their order.

        In a phrase with a quote, bracket or tag, the hash also tells where the words stand.
        """
        outlines, after_word = np.zeros(len(phrases), np.int64), np.zeros(len(phrases), bool)
        strict = self._encloses[marks].any(axis=1)
        for words, own in zip(phrases.T, marks.T, strict=True):
            is_word = (words != NO_WORD) & (own == 0)
            counts = (own > 0) | (strict & is_word & ~after_word)
            outlines = np.where(counts, outlines * _BASE + own + _WORD, outlines)
            after_word = is_word
        return outlines

    def concord_marks(self, phrases: np.ndarray) -> np.ndarray:
        """Count the concord's marks in each target phrase."""
        return np.append(self._concord.tgt == MARK, False)[phrases].sum(axis=1, dtype=np.int16)

    def zones(self, sentences: Sequence[Sentence], text: Packed) -> np.ndarray:
        """Give each token's limits on reordering and its concord quotas: [tokens, 6].

        The search may go on only within the zone that it is in.
        """
        owners = np.repeat(np.arange(text.size), text.lengths)
        zones = np.zeros((len(owners), 4), np.int32)
        zones[:, NEEDS] = np.arange(len(owners)) - text.starts[owners]
        zones[:, REACH] = zones[:, NEEDS] + 1
        for number in np.unique(owners[(text.ids < 0) | (self._marks[0][text.ids] > 0)]).tolist():
            zones[text.starts[number] : text.starts[number + 1]] = self._zones(sentences[number])
        return np.hstack(
            [zones, quotas(text, list(chain(*sentences)), self._concord.src, self._settings)]
        )

    def _zones(self, sentence: Sentence) -> list[list[int]]:
        spans = Spans.of(sentence, self._signature)
        rows = [[0, 0, place, place + 1] for place in range(len(sentence))]
        if not any(spans.keys):
            return rows
        closer_of, marks = dict(spans.pairs()), set(spans.marks())
        opener_of = {closer: opener for opener, closer in closer_of.items()}
        within = [0]  # a zone's number is the place after the mark that opens it
        for place, row in enumerate(rows):
            row[BEFORE] = within[-1]
            if place in closer_of:
                within.append(place + 1)
                row[REACH] = closer_of[place] + 1
            elif place in opener_of:
                within.pop()
                row[NEEDS] = opener_of[place]
            elif len(within) == 1 and place in marks:  # a mark with no partner here is a wall
                within[0], row[NEEDS] = place + 1, 0
            row[AFTER] = within[-1]
        for run in spans.runs():
            for place in run[:0:-1]:
                rows[place - 1][AFTER] = rows[place][BEFORE] = -place
                rows[place - 1][REACH] = rows[place][REACH]
        return rows
