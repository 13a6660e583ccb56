"""Concord: one meaning that a language marks twice in a sentence, as French does with ne … pas.

No phrase holds both marks, and the extra one has no translation, so phrases alone lose and invent
such a meaning. Here its words are found from counts. The decoder then gives a translation one of
them if its source has one, and none if not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Corpus, Packed

# A word's role. A sentence with a mark has the meaning, and one with a hint may have it.
HINT, MARK = 1, 2

_MOST_TOKENS = 5_000_000


@dataclass(frozen=True)
class ConcordSettings(Settings):
    """The thresholds by which a concord is found, and the distances within which it holds.

    In French ne … pas, the anchor is pas, the marker is ne, and jamais is a substitute.
    """

    fewest_uses: int = setting(30, "That a word of a concord has")
    frequent: float = setting(0.002, "Share of the tokens that an anchor and a marker have", high=1)
    window: int = setting(5, "Places within which a marker accompanies its anchor", 2, 100)
    near: int = setting(2, "Places within which two marks would be one expression", 1, 100)
    lead: int = setting(3, "Places that a mark may come sooner in the translation", high=100)
    sure_prob: float = setting(0.7, "Probability of the anchor's translation", high=1)
    accompanied: float = setting(0.85, "Share of an anchor's uses that have a marker", high=1)
    accompanying: float = setting(0.5, "Share of a marker's uses that have the anchor", high=1)
    licensed: float = setting(0.65, "Share of a substitute's uses that have a marker", high=1)
    translated: float = setting(0.1, "Least chance that a mark translates as the concord", high=1)
    exclusion: float = setting(0.8, "That chance, over its lift near the anchor's translation")


class Concord(NamedTuple):
    """Each word's role in a concord, in both languages: MARK, HINT or, for most words, 0."""

    src: np.ndarray
    tgt: np.ndarray

    @classmethod
    def none(cls, src_words: int, tgt_words: int) -> "Concord":
        """Make a concord in which no word of either vocabulary has a role."""
        return cls(np.zeros(src_words, np.int8), np.zeros(tgt_words, np.int8))

    def reversed(self) -> "Concord":
        """Give the same concord for the opposite direction of translation."""
        return Concord(self.tgt, self.src)


class _Text:
    def __init__(self, corpus: Corpus, settings: ConcordSettings) -> None:
        self.ids, self._starts = corpus.packed.ids[:_MOST_TOKENS], corpus.packed.starts
        self.counts = np.bincount(self.ids, minlength=len(corpus.vocabulary))
        fewest = max(settings.fewest_uses, settings.frequent * len(self.ids))
        self.frequent = np.flatnonzero(self.counts >= fewest)
        self.is_word = np.array([word[0].isalpha() for word in corpus.vocabulary.words])

    @cached_property
    def _sentences(self) -> np.ndarray:
        return np.searchsorted(self._starts, np.arange(len(self.ids)), "right").astype(np.int32)

    def around(self, words: Sequence[int] | np.ndarray, reach: int, first: int = 1) -> np.ndarray:
        """Say whether each token has one of `words` from `first` to `reach` places away."""
        places, near = np.flatnonzero(np.isin(self.ids, words)), np.zeros(len(self.ids), bool)
        for distance in range(first, reach + 1):
            for others in (places - distance, places + distance):
                within = (others >= 0) & (others < len(near))
                others, own = others[within], places[within]
                near[others[self._sentences[others] == self._sentences[own]]] = True
        return near

    def shares(self, tokens: np.ndarray) -> np.ndarray:
        """Give the share of each word's uses that are among `tokens`."""
        return np.bincount(self.ids[tokens], minlength=len(self.counts)) / self.counts.clip(1)


def _affinity(there: sparse.csr_array, back: sparse.csr_array, members: np.ndarray) -> np.ndarray:
    """Measure how far each word of the other language translates as `members`, or they as it."""
    chosen = members.astype(np.float32)
    return np.maximum(back @ chosen, there.T @ chosen)


class ConcordFinder:
    """A search of two texts for a concord, whose candidates are counted once for all rounds."""

    def __init__(self, corpora: Sequence[Corpus], settings: ConcordSettings) -> None:
        self._settings = settings
        self._texts = [_Text(corpus, settings) for corpus in corpora]
        self._pairs = [
            (side, anchor, markers)
            for side, text in enumerate(self._texts)
            for anchor in text.frequent[text.is_word[text.frequent]].tolist()
            if len(markers := self._markers(text, anchor))
        ]

    def _markers(self, text: _Text, anchor: int) -> np.ndarray:
        """Give the words that together accompany nearly every use of `anchor`, like ne and n'."""
        settings = self._settings
        shares = text.shares(text.around([anchor], settings.window, first=2))[text.frequent]
        markers = text.frequent[(shares > settings.accompanying) & (text.frequent != anchor)]
        if (
            len(markers)
            and text.shares(text.around(markers, settings.window))[anchor] > settings.accompanied
        ):
            return markers
        return markers[:0]

    def find(self, lexicons: Sequence[sparse.csr_array]) -> Concord:
        """Give the concord of the commonest anchor with a sure translation that its markers lack.

        If there is no such anchor, no word has a role.
        """
        roles, settings = Concord.none(*lexicons[0].shape), self._settings
        for side, anchor, markers in sorted(self._pairs, key=lambda pair: pair[1]):
            there, back = lexicons[side], lexicons[1 - side]
            partner = int(there[[anchor]].argmax())
            is_sure = (
                there[anchor, partner] > settings.sure_prob and back[[partner]].argmax() == anchor
            )
            if is_sure and all(there[[word]].max() < there[anchor, partner] for word in markers):
                own = self._licensed(self._texts[side], anchor, markers)
                roles[side][own], roles[side][markers] = HINT, MARK
                translated = _affinity(there, back, roles[side] > 0)
                others = self._substitutes(self._texts[1 - side], partner, translated)
                roles[1 - side][others] = MARK
                break
        return roles

    def _licensed(self, text: _Text, anchor: int, markers: np.ndarray) -> np.ndarray:
        """Give the anchor, and the words that take its place beside a marker: jamais, rien."""
        settings = self._settings
        shares = text.shares(
            text.around(markers, settings.window) & ~text.around([anchor], settings.window)
        )
        return np.append(
            np.flatnonzero((shares > settings.licensed) & (text.counts >= settings.fewest_uses)),
            anchor,
        )

    def _substitutes(self, text: _Text, partner: int, translated: np.ndarray) -> list[int]:
        """Give `partner`, and the words that translate as the concord but avoid `partner`.

        In English, where `partner` is "not", those are "never" and "no", but not "do".
        """
        settings = self._settings
        near = text.around([partner], settings.near)
        lift = (text.shares(near) * text.counts + 1) / (near.mean() * text.counts + 1)
        likely = (translated > np.maximum(settings.translated, settings.exclusion * lift)) & (
            lift < 1
        )
        members = [partner]
        for word in np.flatnonzero(likely & (text.counts >= settings.fewest_uses)):
            if (
                text.shares(text.around(members, settings.near))[word] < settings.accompanying
            ):  # as in "no longer"
                members.append(int(word))
        return members


def quotas(
    text: Packed, tokens: Sequence[str], roles: np.ndarray, settings: ConcordSettings
) -> np.ndarray:
    """Give how many more marks a translation may have, and must, with each token: [tokens, 2]."""
    own = np.append(roles, 0)[text.ids]  # an unknown word has no role
    found = np.zeros((len(own), 2), np.int32)
    places = np.flatnonzero(own).tolist()
    for place, sentence in zip(places, np.searchsorted(text.starts, places, "right"), strict=True):
        start, end = text.starts[sentence - 1 : sentence + 1]
        if place + 1 < end and tokens[place + 1][0].isdigit():  # it may be a label, as in "No 5"
            own[place] = HINT
        before, after = (
            own[max(start, place - settings.window) : place],
            own[place + 1 : end][: settings.window],
        )
        if own[place] == MARK or not (MARK in before or MARK in after):
            found[max(start, place - settings.lead), 0] += 1
        if own[place] == MARK:
            found[place + (1 + np.argmax(after == HINT) if HINT in after else 0), 1] += 1
    return found
