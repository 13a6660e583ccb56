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
from umtkit.phrase.guesses import Guesser
from umtkit.phrase.search import Options, Search, decode, rows_for, scores_out_of_context
from umtkit.phrase.table import NO_WORD, PhraseTable, best_rows, phrase_rows
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_order import WordOrder
from umtkit.statistical.target_models import TargetModels
from umtkit.text.spans import Kept
from umtkit.text.vocabulary import UNKNOWN, Vocabulary
from umtkit.threads import parallel_map, slices

_SENTENCES_AT_ONCE = 128


@dataclass(frozen=True)
class SearchSettings(Settings):
    """How widely the phrase decoder searches, and what it may copy or make punctuation."""

    options: int = setting(12, "Translations of a phrase that the search tries", low=1)
    pops: int = setting(5, "Continuations scored for a stack: this many times beam + 1", 1, 1000)
    threshold: float = setting(5.0, "A hypothesis this far behind its stack's best is dropped")
    context_gain: float = setting(3.0, "About the most that a phrase gains from its context")
    copy_score: float = setting(-2.0, "Score of copying a word", -100, 0)
    common_words: int = setting(100, "Frequent words that may become punctuation, and the reverse")


class Outputs(NamedTuple):
    """The decoder's translations: the same number for each sentence, best first.

    A copied word is `-1 - position`.
    """

    text: Packed
    scores: np.ndarray  # minus infinity where the search found no more


class _Rows(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    scores: np.ndarray
    marks: np.ndarray


class PhraseDecoder:
    """A beam-search decoder that is set up for one text.

    Only the phrases in that text are scored, so a large table costs no time to open.
    """

    def __init__(
        self,
        table: PhraseTable,
        distortion_costs: np.ndarray,
        order: WordOrder,
        src: Vocabulary,
        target: TargetModels,
        constraints: Constraints,
        weights: Weights,
        settings: SearchSettings,
        guesser: Guesser | None,
        sentences: Sequence[Sentence],
    ) -> None:
        self._weights, self._settings = weights, settings
        self._text = encoded(sentences, src)
        tokens = list(chain.from_iterable(sentences))
        kept = np.fromiter(map(isinstance, tokens, repeat(Kept)), bool)
        self._text.ids[kept] = UNKNOWN
        self._zones = constraints.zones(sentences, self._text)
        # A copied word gets its target id, if it has one, so that the language model can score it.
        copies = encoded(sentences, target.vocabulary).ids
        self._copies = np.where(copies < 0, len(target.vocabulary), copies).astype(np.int32)
        table = table.take(rows_for(table.sources, self._text))
        table = table.take(np.flatnonzero(constraints.allowed(table, settings.common_words)))
        each_way = [weights.phrase, weights.lexical]
        scores = table.features @ np.array([*each_way, *each_way, weights.lexicon], np.float32)
        rows = _Rows(table.sources, table.targets, scores, constraints.concord_marks(table.targets))
        new_words: list[str] = []
        if guesser:
            rows, new_words = self._with_guesses(rows, guesser, tokens, kept)
        # Ids past the end of a vocabulary stand for words that it lacks.
        self.words = [*target.vocabulary.words, "", *new_words]
        known = np.append(np.arange(self._text.ids.max(initial=0) + 1).clip(max=len(src)), -1)
        self._jump_costs = weights.distortion * distortion_costs[known].astype(float)
        self._order = WordOrder(order.classes[known], np.float32(weights.order) * order.swaps)
        self._scorer = target.scorer(weights.language_model, weights.class_model, new_words)
        scores = rows.scores + np.float32(weights.phrase_bonus)
        scores += weights.word_bonus * (rows.targets != NO_WORD).sum(axis=1, dtype=np.float32)
        estimates = scores + scores_out_of_context(self._scorer, rows.targets)
        best = best_rows(rows.sources, estimates, settings.options)
        columns = rows.sources, rows.targets, scores, estimates, rows.marks
        self._options = Options(*(column.take(best, axis=0) for column in columns))

    def _with_guesses(
        self, rows: _Rows, guesser: Guesser, tokens: list[str], kept: np.ndarray
    ) -> tuple[_Rows, list[str]]:
        """Give the rows with guesses for rare words added, and the target words that are new.

        An unseen word of the text that has guesses also gets an id.
        """
        ids, src, tgt = self._text.ids, guesser.src, guesser.tgt
        places = np.flatnonzero(((ids < 0) | (ids >= guesser.first_rare)) & ~kept).tolist()
        words = list(dict.fromkeys(tokens[place] for place in places))
        unseen: dict[str, int] = {}
        new: dict[str, int] = {}
        found = []
        for word, guesses in zip(words, guesser(words), strict=True):
            if guesses and word not in src.index:
                unseen[word] = len(src) + 1 + len(unseen)
                guesses.setdefault(word, self._settings.copy_score - self._weights.word_bonus)
            for guess, score in guesses.items():
                target = tgt.index.get(guess)
                target = (
                    new.setdefault(guess, len(tgt) + 1 + len(new)) if target is None else target
                )
                found.append((unseen.get(word) or src.index[word], target, score))
        ids[places] = [unseen.get(tokens[place], ids[place]) for place in places]
        sources, targets, scores = np.array(sorted(found)).reshape(-1, 3).T
        more = phrase_rows(sources), phrase_rows(targets), scores, np.zeros(len(scores))
        before = np.searchsorted(rows.sources[:, 0], sources)
        columns = (np.insert(old, before, own, axis=0) for old, own in zip(rows, more, strict=True))
        return _Rows(*columns), list(new)

    def with_word_bonus(self, bonus: float) -> "PhraseDecoder":
        """Give a quick copy with another word bonus, for tuning.

        Each phrase keeps its options, in their order.
        """
        options = self._options
        lengths = (options.targets != NO_WORD).sum(axis=1, dtype=np.float32)
        change = (bonus - self._weights.word_bonus) * lengths
        other = copy(self)
        other._options = options._replace(
            scores=options.scores + change, estimates=options.estimates + change
        )
        return other

    def decode(self, beam: int, outputs: int = 1) -> Outputs:
        """Search for the best `outputs` translations of each sentence, in parallel."""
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
            self._order,
        )
        parts = parallel_map(
            lambda part: decode(self._options, self._scorer, search, text, copies, zones, part),
            slices(text.size, _SENTENCES_AT_ONCE) or [slice(0, 0)],
        )
        ids, lengths, scores = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return Outputs(Packed(ids, starts_of(lengths)), scores)
