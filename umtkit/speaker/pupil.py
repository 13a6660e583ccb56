"""Going on from a trained phrase system, with a speaker's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.alignment.files.lexicon import entries_of
from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Corpus
from umtkit.data.texts import Texts
from umtkit.phrase.estimation import Earlier, Pairs, PhraseEstimator
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.terms import LISTED, Term, TermSettings, listed_pairs, with_terms
from umtkit.phrase.word_table import lexicon_matrix
from umtkit.runtime.progress import log
from umtkit.threads import parallel_map
from umtkit.training.phrase_rounds import PhraseSettings

_TRAINING = PhraseSettings()


@dataclass(frozen=True)
class TeachingSettings(Settings):
    rounds: int = setting(2, "Rounds of back-translation with the answers", low=1)
    fresh_rounds: int = setting(5, "The same after a failed verdict, from a new lexicon", low=1)
    round_tokens: int = setting(_TRAINING.round_tokens, "Of each language in a round", low=1)
    encoder_sentences: int = setting(200, "That an encoder rehearses, and 2 for each answer", low=1)
    terms: TermSettings = group(TermSettings())


class Pupil:
    """Its vocabularies grow by the words that only the answers have."""

    def __init__(
        self,
        system: PhraseSystem,
        texts: Texts,
        answers: list[Term],
        vectors: Sequence[Path],
        settings: TeachingSettings,
    ) -> None:
        self._system, self._settings, self._vectors = system, settings, vectors
        self._terms = [term for term in system.terms if term.asked == LISTED] + answers
        models = [
            own.with_words(chain.from_iterable(term.side(side) for term in answers))
            for side, own in enumerate(system.target_models)
        ]
        self._words = [own.vocabulary for own in models]
        corpora = list(map(Corpus, self._words, (corpus.packed for corpus in texts.corpora)))
        self.texts, self._text_as_read = replace(texts, corpora=corpora), texts
        estimation = replace(system.settings, terms=settings.terms)
        known = system.dictionary, estimation, vectors, self._terms
        self._estimator = PhraseEstimator(self.texts, models, *known)

    def go_on(self) -> PhraseSystem:
        system, terms = self._system, self._settings.terms
        words = [own.vocabulary for own in system.target_models]
        tables = [with_terms(system.tables[src], self._terms, words, src, terms) for src in (0, 1)]
        system = replace(system, tables=tables)
        for number in range(self._settings.rounds):
            system = self._round(system, number, afresh=False)
        return system

    def start_afresh(self) -> PhraseSystem:
        """A system that has failed would only teach its own mistakes."""
        corpora = self._text_as_read.corpora
        words = [corpus.vocabulary for corpus in corpora]
        known = listed_pairs(self._system.dictionary, self._terms, words)
        found = induce_lexicon(corpora[0], corpora[1], CountSettings(), known, self._vectors)
        names = found.src.words, found.tgt.words
        probs = [
            lexicon_matrix(
                dict(entries_of(matches, names[src], names[1 - src])),
                self._words[src],
                self._words[1 - src],
                self._system.settings.first_table,
            )
            for src, matches in enumerate((found.forward, found.backward))
        ]
        system = self._estimator.word_by_word(probs)
        for number in range(self._settings.fresh_rounds):
            system = self._round(system, number, afresh=True)
        return system

    def _round(self, system: PhraseSystem, number: int, afresh: bool) -> PhraseSystem:
        def translated(src: int) -> Pairs:
            corpus, rng = self.texts.corpora[src], np.random.default_rng([number, src])
            real = corpus.sentences(corpus.sample(self._settings.round_tokens, rng))
            return real, system.translator(src, _TRAINING.beam, guessing=False).translate(real)

        lexicons = [own.copy() for own in system.word_probs]
        for src, own in enumerate(lexicons):
            own.resize(len(self._words[src]), len(self._words[1 - src]))
        earlier = Earlier(system.weights, lexicons, system.cognates, number > 0 or not afresh)
        weights = _TRAINING.weights if afresh else system.weights[0]
        system = self._estimator.estimate(parallel_map(translated, (0, 1)), weights, earlier)
        log.info("round %d is done", number + 1)
        return system
