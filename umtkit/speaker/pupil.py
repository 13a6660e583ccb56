"""Going on from a trained phrase system, with a speaker's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Corpus
from umtkit.data.texts import Texts
from umtkit.lexicon.files import entries_of
from umtkit.phrase.estimation import PhraseEstimator
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.terms import LISTED, Term, TermSettings, listed_pairs, with_terms
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_table import lexicon_matrix
from umtkit.runtime.progress import log
from umtkit.training.phrase_rounds import PhraseLearner, PhraseSettings

_TRAINING = PhraseSettings()


@dataclass(frozen=True)
class TeachingSettings(Settings):
    """The settings for retraining a model with a speaker's answers."""

    rounds: int = setting(2, "Rounds of back-translation with the answers", low=1)
    fresh_rounds: int = setting(5, "The same after a failed verdict, from a new lexicon", low=1)
    round_tokens: int = setting(_TRAINING.round_tokens, "Of each language in a round", low=1)
    encoder_sentences: int = setting(200, "That an encoder rehearses, and 2 for each answer", low=1)
    terms: TermSettings = group(TermSettings())


class Pupil:
    """A trained phrase system that is about to learn a speaker's answers.

    Its vocabularies grow by the words that only the answers have.
    """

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
        """Add the answers to the phrase tables, and go on with a few rounds of back-translation."""
        system, terms = self._system, self._settings.terms
        words = [own.vocabulary for own in system.target_models]
        tables = [with_terms(system.tables[src], self._terms, words, src, terms) for src in (0, 1)]
        lexicons = [own.copy() for own in system.word_probs]
        for src, own in enumerate(lexicons):
            own.resize(len(self._words[src]), len(self._words[1 - src]))
        system = replace(system, tables=tables, word_probs=lexicons)
        return self._after_rounds(
            system, self._settings.rounds, system.weights[0], has_phrases=True
        )

    def start_afresh(self) -> PhraseSystem:
        """Train a new system, from a lexicon that is induced with the answers' help.

        This is for a system that has failed, which would only teach its own mistakes.
        """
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
        system, weights = self._estimator.word_by_word(probs), _TRAINING.for_words(words).weights
        return self._after_rounds(system, self._settings.fresh_rounds, weights, has_phrases=False)

    def _after_rounds(
        self, system: PhraseSystem, rounds: int, weights: Weights, has_phrases: bool
    ) -> PhraseSystem:
        tokens = self._settings.round_tokens
        settings = replace(_TRAINING, rounds=rounds, round_tokens=tokens, weights=weights)
        learner = PhraseLearner(self._estimator, system, settings, 1, has_phrases)
        for number in range(1, rounds + 1):
            learner.train_round(number)
            log.info("round %d is done", number)
        return learner.system
