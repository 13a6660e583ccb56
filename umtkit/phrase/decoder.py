"""The phrase decoder: a table, language models and their weights, ready to search."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed, Sentence, encoded, starts_of
from umtkit.phrase.constraints import Constraints
from umtkit.phrase.search import Options, Search, decode, rows_for, scores_out_of_context
from umtkit.phrase.table import NO_WORD, PhraseTable, best_rows
from umtkit.phrase.weights import Weights
from umtkit.statistical.target_models import TargetModels
from umtkit.text.spans import Kept
from umtkit.text.vocabulary import UNKNOWN, Vocabulary
from umtkit.threads import parallel_map, slices

_SENTENCES_AT_ONCE = 128


@dataclass(frozen=True)
class SearchSettings(Settings):
    options: int = setting(12, "Translations of a phrase that the search tries", low=1)
    pops: int = setting(5, "Continuations scored for a stack: this many times beam + 1", 1, 1000)
    threshold: float = setting(5.0, "A hypothesis this far behind its stack's best is dropped")
    context_gain: float = setting(3.0, "About the most that a phrase gains from its context")
    copy_score: float = setting(-2.0, "Score of copying a word", -100, 0)
    common_words: int = setting(100, "Frequent words that may become punctuation, and the reverse")


class Outputs(NamedTuple):
    """The same number for each sentence, best first. A copied word is `-1 - position`."""

    text: Packed
    scores: np.ndarray  # minus infinity where the search found no more


class PhraseDecoder:
    """For one text. Only the phrases in it are scored, so a large table costs no time to open."""

    def __init__(
        self,
        table: PhraseTable,
        distortion_costs: np.ndarray,
        src: Vocabulary,
        target: TargetModels,
        constraints: Constraints,
        weights: Weights,
        settings: SearchSettings,
        sentences: Sequence[Sentence],
    ) -> None:
        self._weights, self._settings = weights, settings
        self._text = encoded(sentences, src)
        kept = map(isinstance, chain.from_iterable(sentences), repeat(Kept))
        self._text.ids[np.fromiter(kept, bool)] = UNKNOWN
        self._zones = constraints.zones(sentences, self._text)
        # The language model knows a copy, if its own text has that word.
        copies = encoded(sentences, target.vocabulary).ids
        self._copies = np.where(copies < 0, len(target.vocabulary), copies).astype(np.int32)
        self._jump_costs = weights.distortion * distortion_costs.astype(np.float64)
        table = table.take(rows_for(table.sources, self._text))
        table = table.take(np.flatnonzero(constraints.allowed(table, settings.common_words)))
        self._scorer = target.scorer(weights.language_model, weights.class_model)
        each_way = [weights.phrase, weights.lexical]
        scores = table.features @ np.array([*each_way, *each_way, weights.lexicon], np.float32)
        scores += weights.word_bonus * (table.targets != NO_WORD).sum(axis=1, dtype=np.float32)
        scores += weights.phrase_bonus
        estimates = scores + scores_out_of_context(self._scorer, table.targets)
        rows = best_rows(table.sources, estimates, settings.options)
        table = table.take(rows)
        marks = constraints.concord_marks(table.targets)
        self._options = Options(table.sources, table.targets, scores[rows], estimates[rows], marks)

    def with_word_bonus(self, bonus: float) -> "PhraseDecoder":
        """A quick copy for tuning: each phrase keeps its options, in their order."""
        options = self._options
        lengths = (options.targets != NO_WORD).sum(axis=1, dtype=np.float32)
        change = (bonus - self._weights.word_bonus) * lengths
        other = copy(self)
        other._options = options._replace(
            scores=options.scores + change, estimates=options.estimates + change
        )
        return other

    def decode(self, beam: int, outputs: int = 1) -> Outputs:
        text, copies, zones = self._text, self._copies, self._zones
        weights, settings = self._weights, self._settings
        pruning = settings.threshold, settings.context_gain, settings.copy_score
        search = Search(
            beam,
            outputs,
            settings.pops * (beam + 1),
            weights.distortion_limit,
            *pruning,
            weights.concord,
            self._jump_costs,
        )
        parts = parallel_map(
            lambda part: decode(self._options, self._scorer, search, text, copies, zones, part),
            slices(text.size, _SENTENCES_AT_ONCE) or [slice(0, 0)],
        )
        ids, lengths, scores = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return Outputs(Packed(ids, starts_of(lengths)), scores)
