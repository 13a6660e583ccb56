"""The passages of a text that show each word a few times, written as an encoder expects text."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Corpus, Packed
from umtkit.runtime.compiled import kernel
from umtkit.text.morphs import TIE
from umtkit.text.scripts import UNSPACED_RUN
from umtkit.text.segmenters import unmarked
from umtkit.text.spans import SPACE
from umtkit.text.subwords import CONTINUES, WORD_START

LONGEST_PASSAGE = 48  # tokens
_LONGEST_TOKEN = 60  # letters of a token that are shown, at most


class Passage(NamedTuple):
    """A stretch of a sentence as plain text, with the ids and places of its words."""

    text: str
    words: list[int]
    spans: list[tuple[int, int]]  # of each word's letters in the text


class _Written(NamedTuple):
    letters: str
    joins_left: bool
    joins_right: bool
    unspaced_left: bool
    unspaced_right: bool


def _written(token: str, marks_starts: bool) -> _Written:
    """Give a token's letters without any segmenter's marks, and how it joins its neighbours."""
    if token == SPACE:
        return _Written(" ", True, True, False, False)
    bare = unmarked(token)
    joins_left = not token.startswith(WORD_START) if marks_starts else token.startswith(TIE)
    return _Written(
        bare[:_LONGEST_TOKEN],
        joins_left,
        token.endswith((TIE, CONTINUES, WORD_START)),
        bool(UNSPACED_RUN.match(bare)),
        any(run.end() == len(bare) for run in UNSPACED_RUN.finditer(bare)),
    )


@kernel
def _cover(
    text: Packed,
    order: np.ndarray,
    first_word: int,
    reach: int,
    wanted: np.ndarray,
    shown: np.ndarray,
) -> None:
    """Mark as `shown` the wanted uses of the words from `first_word` on, with their context.

    Each token that is shown comes off `wanted`.
    """
    for sentence in order:
        start, end = text.starts[sentence], text.starts[sentence + 1]
        for place in range(start, end):
            word = text.ids[place]
            if word >= first_word and wanted[word] > 0 and not shown[place]:
                for near in range(max(start, place - reach), min(end, place + reach + 1)):
                    wanted[text.ids[near]] -= not shown[near]
                    shown[near] = True


def _runs(shown: np.ndarray, starts: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the places of each passage, which is a run of shown tokens within a sentence."""
    places = np.flatnonzero(shown)
    breaks = (np.diff(places) > 1) | (np.diff(np.searchsorted(starts, places, "right")) > 0)
    for run in np.split(places, np.flatnonzero(breaks) + 1):
        yield from np.array_split(run, -(-len(run) // LONGEST_PASSAGE))


def passages_of(corpus: Corpus, words: int, uses: int, reach: int) -> list[Passage]:
    """Choose passages that show each of the most frequent `words` in context, `uses` times.

    The context is `reach` tokens to each side of such a use.
    """
    vocabulary, (ids, starts) = corpus.vocabulary.words, corpus.packed
    wanted, shown = np.where(np.arange(len(vocabulary)) < words, uses, 0), np.zeros(len(ids), bool)
    order = np.random.default_rng(0).permutation(len(corpus))  # or one document would give all
    # Rare words first: their passages show most of the others too.
    for most in (uses, 3 * uses, 10 * uses, len(ids)):
        first_word = int((corpus.vocabulary.counts > most).sum())
        _cover(corpus.packed, order, first_word, reach, wanted, shown)
    starting = sum(word.startswith(WORD_START) for word in vocabulary[:100])
    marks_starts = 4 * starting > len(vocabulary[:100])
    chosen = [ids[run].tolist() for run in _runs(shown, starts)]
    forms = {word: _written(vocabulary[word], marks_starts) for word in set().union(*chosen)}
    return [_passage(own, [forms[word] for word in own]) for own in chosen]


def _passage(words: list[int], forms: list[_Written]) -> Passage:
    text, spans = forms[0].letters, [(0, len(forms[0].letters))]
    for before, form in pairwise(forms):
        unspaced = before.unspaced_right and form.unspaced_left
        text += "" if before.joins_right or form.joins_left or unspaced else " "
        spans.append((len(text), len(text) + len(form.letters)))
        text += form.letters
    return Passage(text, words, spans)
