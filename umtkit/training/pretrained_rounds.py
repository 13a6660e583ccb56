"""Making a translator of a pretrained encoder: from a teacher's pairs, and then from its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, cast

from umtkit.data.corpus import Corpus
from umtkit.data.texts import Bitexts, Parallel, Texts
from umtkit.decoding.card import Card
from umtkit.decoding.model import MANIFEST, Model, load_system
from umtkit.decoding.pretrained import PretrainedSystem
from umtkit.decoding.retokenized import Retokenized, converted
from umtkit.decoding.systems import TwoWay
from umtkit.embeddings.hub import layer_weights, revision_of
from umtkit.errors import SettingError
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.networks.masked_encoder import check_family
from umtkit.networks.prefix_lm import PrefixLM
from umtkit.phrase.system import phrase_system_in
from umtkit.phrase.terms import Term
from umtkit.runtime import ranks
from umtkit.runtime.devices import pick_device
from umtkit.runtime.progress import NOTICE, log
from umtkit.runtime.staging import check_replaceable
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import unmarked
from umtkit.training.pretrained_learner import Lessons, PretrainedLearner
from umtkit.training.pretrained_settings import FOREIGN_LOSS, PretrainedSettings
from umtkit.training.rounds import SELECTION_BEAM, Course, Validation, train_rounds, unsupervised
from umtkit.training.run_folder import describe_run, run_folder

# The learning rate falls to the end, so the last round is as a rule the best. It is kept unless it
# falls short by more than chance explains. As a share of the score, that is this number over the
# square root of the number of sentences that judge it.
CHANCE = 2.5
ANSWER_RATE = 3e-5
_PROBED_TOKENS, _COMMON_WORDS = 1000, 2000


def _is_cut(corpus: Corpus) -> bool:
    return any(word != unmarked(word) for word in corpus.vocabulary.words[:_COMMON_WORDS])


def _steps_for(teacher: Preprocessing, corpus: Corpus) -> Preprocessing:
    """Find the way from raw text to a corpus's tokens: the teacher's, less what they lack."""
    words = corpus.vocabulary.words[:_COMMON_WORDS]
    is_lower = teacher.lowercase and all(word == word.lower() for word in words)
    return replace(
        teacher, lowercase=is_lower, segmenter=teacher.segmenter if _is_cut(corpus) else None
    )


def lessons_of(texts: Texts, teacher: Model) -> Lessons:
    """Gather what a teacher model offers, its translations and its terms, in the texts' tokens.

    A teacher for raw text may have other tokens than `texts`.
    """
    terms: list[Term] = []
    if phrase := phrase_system_in(teacher.system):
        src, tgt = (own.vocabulary.words for own in phrase.target_models)
        terms = [*phrase.terms, *(Term([src[a]], [tgt[b]]) for a, b in phrase.dictionary.tolist())]
    if not (old := teacher.preprocessing):
        return Lessons(texts, teacher.system, terms=terms)
    steps = list(map(_steps_for, old, texts.corpora))
    terms = [
        Term(
            converted(term.src, old[0], steps[0]), converted(term.tgt, old[1], steps[1]), term.asked
        )
        for term in terms
    ]
    return Lessons(texts, Retokenized(teacher, steps), steps, terms)


def train_pretrained(
    texts: Texts,
    name: str,
    settings: PretrainedSettings,
    output: Path,
    *,
    teacher: Path | None = None,
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Train the encoder `name` to translate, write its folder, and return its round's figures.

    `teacher` is a model or an alignment folder. With sentence pairs in `texts`, none is needed.
    """
    started = time.monotonic()
    check_replaceable(output, MANIFEST)
    if not (teacher or texts.parallel.size):
        raise SettingError("an encoder needs first pairs; give --teacher, or sentence pairs")
    lessons = Lessons(texts)
    if teacher and (teacher / MANIFEST).exists():
        lessons = lessons_of(texts, Model.load(teacher, device).for_texts(texts.languages))
    elif teacher:
        lessons = Lessons(texts, load_system(teacher, texts.languages, device))
    if any(map(_is_cut, texts.corpora)):
        log.warning(
            "umt: warning: the tokens are subwords; an encoder learns more from whole words"
        )

    def validation(judged: int) -> Validation:
        few = replace(texts, held_out=[own[:judged] for own in texts.held_out])
        return Validation(unsupervised(few))

    return _train(lessons, name, settings, validation, output, teacher, seed, device, started)


def fine_tune(
    pairs: Bitexts,
    name: str,
    settings: PretrainedSettings,
    output: Path,
    *,
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Train the encoder `name` on sentence pairs alone, both ways."""
    started = time.monotonic()
    check_replaceable(output, MANIFEST)
    if len(pairs.real) > 1:
        raise SettingError("--pretrained takes two languages; give all corpora in the same order")
    ((languages, real),), held_out = pairs.real, pairs.held_out[0].pairs
    texts = Texts(languages, list(map(Corpus.of, real)), list(map(list, held_out)), real)

    def validation(judged: int) -> Validation:
        few = Parallel(*(own[:judged] for own in texts.held_out))
        return Validation(partial(_held_out_bleu, few), "bleu")

    lessons = Lessons(texts, monolingual=False)
    return _train(lessons, name, settings, validation, output, None, seed, device, started)


def with_answers(model: Model, lessons: Lessons, sentences: int) -> PretrainedSystem:
    """Train an encoder on a speaker's answers for one more round, at a low learning rate.

    It also rehearses its own back-translations of so many `sentences`.
    """
    network = cast(PretrainedSystem, model.system).network.for_training()
    gentle = replace(PretrainedSettings().optimizer, learning_rate=ANSWER_RATE, warmup_steps=3)
    own = PretrainedSettings(rounds=1, round_sentences=(sentences,), taught=0, optimizer=gentle)
    settings = own.for_device(network.device.type == "cpu", 1)
    learner = PretrainedLearner(network, lessons, settings, 1, time.monotonic())
    learner.probe()
    with TemporaryDirectory() as folder:
        learner.train_round(1, Path(folder))
    return learner.system


def _held_out_bleu(pairs: Parallel, system: TwoWay) -> dict[str, float]:
    outputs = (system.translator(src, SELECTION_BEAM).translate(pairs[src]) for src in (0, 1))
    return {"bleu": round(fmean(map(tokenized_bleu, outputs, pairs[::-1])), 4)}


def _network(
    name: str, texts: Texts, settings: PretrainedSettings, device: str
) -> tuple[PrefixLM, PretrainedSettings]:
    """Make the network that fits this machine and these languages, and settle what is auto."""
    place, config = pick_device(device), check_family(name)
    settings = settings.for_device(place.type == "cpu", layer_weights(config))
    words = [corpus.vocabulary for corpus in texts.corpora]
    network = PrefixLM.new(name, words, settings.frozen, settings.dropout).to(place).eval()
    if settings.embeddings == "auto":
        samples = (Corpus(c.vocabulary, c.at_most(_PROBED_TOKENS)) for c in texts.corpora)
        losses = [network.masked_loss(own.sentences(), n) for n, own in enumerate(samples)]
        log.info("the encoder's loss in each language: %.1f and %.1f", *losses)
        is_foreign = ranks.by_the_first(lambda: max(losses) > FOREIGN_LOSS)
        settings = replace(settings, embeddings="trained" if is_foreign else "frozen")
    if settings.embeddings == "trained":
        network = network.with_trained_embeddings()
    return network, settings


def _course(settings: PretrainedSettings, scores: Sequence[float]) -> Course:
    recent, before = scores[-settings.patience :], scores[: -settings.patience]
    has_stalled = before and max(recent) <= max(before)
    return Course(len(scores) if has_stalled else settings.rounds, len(scores) / settings.rounds)


def _train(
    lessons: Lessons,
    name: str,
    settings: PretrainedSettings,
    validation: Callable[[int], Validation],
    output: Path,
    teacher: Path | None,
    seed: int,
    device: str,
    started: float,
) -> dict[str, Any]:
    ranks.join()
    texts = lessons.texts
    network, settings = _network(name, texts, settings, device)
    revision = revision_of(name)
    origin = {"name": name, "revision": revision, "layer": network.encoder.depth}
    card = Card.of(texts).with_inputs_of(teacher).with_encoders([origin])
    learner = PretrainedLearner(network, lessons, settings, seed, started)
    judging = validation(settings.judged)._replace(tolerance=CHANCE / settings.judged**0.5)
    run = describe_run(texts.digest() + revision, settings, seed, [teacher])
    with run_folder(output, run) as folder:
        learner.probe()
        learner.pace.resume(folder)
        _announce(learner, network, settings, max(map(len, texts.corpora)))
        rounds = partial(_course, settings)
        return train_rounds(
            learner,
            rounds,
            judging,
            texts.languages,
            folder,
            settings.keep_rounds,
            card,
            lessons.steps,
        )


def _announce(
    learner: PretrainedLearner, network: PrefixLM, settings: PretrainedSettings, lines: int
) -> None:
    sentences, seconds = learner.pace.forecast()
    depth = network.encoder.depth
    log.log(
        NOTICE,
        "training %d of the encoder's %d layers%s on about %s sentences a language "
        "(%.2g passes over the text), which should take %.0f minutes",
        depth - network.frozen_layers,
        depth,
        " and its embeddings" if settings.embeddings == "trained" else "",
        f"{sentences:,}",
        sentences / lines,
        max(1, seconds / 60),
    )
