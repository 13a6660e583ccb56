"""Unsupervised phrase-based translation: each round learns from the translations of the last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from umtkit.alignment.folder import read_lexicons, write_lexicons
from umtkit.config import group, setting
from umtkit.data.corpus import Corpus, Sentence
from umtkit.data.texts import SIDES, Texts
from umtkit.decoding.card import Card
from umtkit.decoding.model import MANIFEST, Model
from umtkit.embeddings.origin import read_origins
from umtkit.errors import SettingError
from umtkit.evaluation.judge import FLOORS, POOR_CRITERION, verdict_of
from umtkit.files import read_lines, write_json, write_tokens
from umtkit.lexicon.files import Lexicon, check_fit
from umtkit.lexicon.verdict import VERDICT, VerdictSettings
from umtkit.phrase.estimation import Earlier, Pairs, PhraseEstimator
from umtkit.phrase.settings import EstimationSettings
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.terms import read_dictionary
from umtkit.phrase.weights import TrainingWeights, Weights
from umtkit.phrase.word_table import lexicon_matrix
from umtkit.runtime import stopping
from umtkit.runtime.progress import log
from umtkit.runtime.staging import check_replaceable
from umtkit.statistical.arpa import read_arpa
from umtkit.statistical.classes import SWEEPS
from umtkit.statistical.kneser_ney import estimate
from umtkit.statistical.target_models import TargetModels
from umtkit.threads import parallel_map
from umtkit.training.costs import Size, phrase_costs
from umtkit.training.rounds import TOLERANCE, Course, Validation, train_rounds, unsupervised
from umtkit.training.run_folder import describe_run, run_folder, within_round
from umtkit.training.schedule import Schedule

SENTENCES_AT_ONCE = 10_000  # a SIGTERM waits until so many are translated


@dataclass(frozen=True)
class PhraseSettings(EstimationSettings, Schedule):
    """All the settings for training a phrase system: its schedule, estimation and verdict."""

    beam: int = setting(3, "Beam of back-translation", 1, 1000)
    order: int = setting(4, "Of the n-gram model of words, unless one is given", 1, 10)
    classes: int = setting(100, "Word classes of each language, at most", low=2, high=1000)
    words_per_class: int = setting(4, "Words of the vocabulary that each class needs", low=1)
    class_order: int = setting(5, "Of the n-gram model of those classes", 1, 10)
    class_ngrams: int = setting(
        5_000_000, "The most frequent of its n-grams, which are kept", low=1
    )
    class_tokens: int = setting(5_000_000, "Tokens that it is estimated from; 0 takes all")
    class_sweeps: int = setting(SWEEPS, "Passes of the exchange algorithm, at most")
    tolerance: float = setting(
        TOLERANCE, "Share of the best criterion that the kept round may lose", high=1
    )
    weights: Weights = group(TrainingWeights())
    verdict: VerdictSettings = group(FLOORS)
    poor_criterion: float = setting(
        POOR_CRITERION, "Criterion below which the verdict's floors double"
    )

    def for_texts(self, texts: Texts) -> "PhraseSettings":
        """Give the settings with all that follows from the size of the texts."""
        words = [corpus.vocabulary for corpus in texts.corpora]
        classes = min(self.classes, max(2, min(map(len, words)) // self.words_per_class))
        return replace(self.for_words(words), classes=classes)


class PhraseLearner:
    """A learner that improves a first phrase system by rounds of back-translation.

    `has_phrases` says that the first system has been through rounds already. A speaker's answers
    are taught through these rounds too.
    """

    def __init__(
        self,
        estimator: PhraseEstimator,
        system: PhraseSystem,
        settings: PhraseSettings,
        seed: int,
        has_phrases: bool = False,
    ) -> None:
        self._estimator, self._texts, self.system = estimator, estimator.texts, system
        self._settings, self._seed, self._has_phrases = settings, seed, has_phrases
        self._made: list[list[Sentence]] = []  # the current round's translations so far
        self._tokens = max(len(corpus.packed.ids) for corpus in self._texts.corpora)
        self._samples = settings.samples(self._tokens)

    def course(self, scores: Sequence[float]) -> Course:
        """Settle the rounds that are left, given the criteria of those so far."""
        self._samples = self._settings.samples(self._tokens, scores)
        costs = phrase_costs(Size.of(self._texts), self._settings.expected(self._tokens, scores))
        return Course(len(self._samples), sum(costs[: len(scores) + 1]) / sum(costs))

    def train_round(self, number: int, folder: Path | None = None) -> dict[str, float]:
        """Translate a sample of both texts, and estimate the next system from those pairs.

        `folder` may hold the translations that a stopped run had made.
        """
        rng = np.random.default_rng([self._seed, number])
        settings, corpora = self._settings, self._texts.corpora
        tokens = self._samples[number - 1]
        real = [corpus.sentences(corpus.sample(tokens, rng)) for corpus in corpora]

        def translate(src: int) -> Pairs:
            translator = self.system.translator(src, settings.beam, guessing=False)
            made = self._made[src]
            while len(made) < len(real[src]) and not stopping.requested():
                made += translator.translate(real[src][len(made) : len(made) + SENTENCES_AT_ONCE])
            return real[src], made

        if settings.round_tokens:
            self._made = [[], []]
            if saved := folder and within_round(folder, number).latest():
                files = (read_lines(saved / side, allow_empty=True) for side in SIDES)
                self._made = [list(map(str.split, lines)) for lines in files]
                log.info("resuming after %d sentences", sum(map(len, self._made)))
            with stopping.deferred():
                pairs = parallel_map(translate, (0, 1))
            earlier = Earlier.of(self.system, has_phrases=self._has_phrases or number > 1)
            del self.system  # its memory is needed
            self.system = self._estimator.estimate(pairs, settings.weights, earlier)
            self._made = []
        size = sum(len(table.sources) for table in self.system.tables)
        return {"phrase_pairs": size} | self._estimator.inducer.figures

    def save_progress(self, number: int, folder: Path) -> None:
        """Save the translations that the round has made so far."""

        def write(checkpoint: Path) -> None:
            for side, sentences in zip(SIDES, self._made, strict=True):
                write_tokens(checkpoint / side, sentences)

        if self._made:
            within_round(folder, number).add(sum(map(len, self._made)), write)

    def save_state(self, folder: Path) -> None:
        """Write the current system as a model, which is all that the next round needs."""
        Model(self._texts.languages, self.system).write_files(folder)

    def load_state(self, folder: Path) -> None:
        """Take the model in `folder` as the current system."""
        self.system = load_phrase_system(folder)


def _target_models(corpus: Corpus, arpa: Path | None, settings: PhraseSettings) -> TargetModels:
    words = corpus.vocabulary.words
    model = read_arpa(arpa) if arpa else estimate(corpus.packed, words, settings.order)
    classes = settings.classes, settings.class_order, settings.class_ngrams
    return TargetModels.learn(corpus, model, *classes, settings.class_sweeps, settings.class_tokens)


def _first_system(
    estimator: PhraseEstimator, lexicons: Sequence[Lexicon] | None, settings: PhraseSettings
) -> PhraseSystem:
    if not (lexicons and settings.round_tokens):
        return estimator.estimate_supervised(settings.weights)
    words = [corpus.vocabulary for corpus in estimator.texts.corpora]
    return estimator.word_by_word(
        [lexicon_matrix(lexicons[n], words[n], words[1 - n], settings.first_table) for n in (0, 1)]
    )


def load_phrase_system(folder: Path) -> PhraseSystem:
    """Load the system of a model folder that is known to hold a phrase system."""
    return cast(PhraseSystem, Model.load(folder).system)


def train_phrase(
    texts: Texts,
    lexicon: Path | None,
    settings: PhraseSettings,
    output: Path,
    *,
    language_models: Sequence[Path | None] = (None, None),
    dictionary: Path | None = None,
    subwords: Sequence[Path | None] = (None, None),
    vectors: Sequence[Path] = (),
    seed: int = 1,
) -> dict[str, Any]:
    """Train a phrase system, write its model folder, and return the kept round's figures.

    `lexicon` is an alignment folder. Without one, the first system is the parallel text's.
    A language with no ARPA file gets a model of its text. `vectors` has a file for each language,
    from a pretrained encoder. `subwords` cut the dictionary as they cut the texts.
    """
    check_replaceable(output, MANIFEST)
    settings = settings.for_texts(texts)
    if not (texts.parallel.size or (lexicon and settings.round_tokens)):
        raise SettingError("with no parallel text, give --lexicon, and round_tokens above 0")
    words = [corpus.vocabulary for corpus in texts.corpora]
    if lexicons := read_lexicons(lexicon) if lexicon else None:
        check_fit(lexicons, [vocabulary.words for vocabulary in words])
    known, terms, dictionary_use = read_dictionary(dictionary, words, subwords, texts.languages)
    models = parallel_map(
        lambda side: _target_models(texts.corpora[side], language_models[side], settings), (0, 1)
    )
    estimator = PhraseEstimator(texts, models, known, settings, vectors, terms)
    learner = PhraseLearner(estimator, _first_system(estimator, lexicons, settings), settings, seed)
    del models, estimator, lexicons
    inputs = [lexicon, dictionary, *language_models, *vectors, *filter(None, subwords)]
    with run_folder(output, describe_run(texts.digest(), settings, seed, inputs)) as folder:
        log.info("the preset for texts of this size is %s-text", settings.text_size)
        validation = Validation(unsupervised(texts), tolerance=settings.tolerance)
        card = replace(Card.of(texts), dictionary=dictionary_use)
        card = card.with_inputs_of(lexicon).with_encoders(read_origins(vectors))
        figures = train_rounds(
            learner, learner.course, validation, texts.languages, folder, card=card
        )
        del learner, validation
        system = load_phrase_system(folder)
        write_lexicons(folder, system.lexicons)
        floors = settings.verdict, settings.poor_criterion
        verdict = verdict_of(system.word_probs, texts, figures["criterion"], bool(vectors), *floors)
        write_json(folder / VERDICT, verdict.record())
    return figures
