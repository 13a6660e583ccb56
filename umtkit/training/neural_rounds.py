"""Denoising and back-translation. A round's pairs are made first, by models that stand still."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from umtkit.alignment.folder import read_shared_space
from umtkit.alignment.lexicon import check_fit
from umtkit.arrays import read_arrays, write_arrays
from umtkit.config import choice, setting
from umtkit.data.corpus import Sentence
from umtkit.data.noise import Noise
from umtkit.data.texts import Texts
from umtkit.decoding.model import MANIFEST, Model, load_system
from umtkit.decoding.neural import NeuralSystem
from umtkit.decoding.systems import DEFAULT_BEAM, SIDES, System
from umtkit.devices import pick_device
from umtkit.errors import InputError, SettingError
from umtkit.evaluation.criterion import Criterion
from umtkit.files import check_replaceable, write_tokens
from umtkit.models.layers import NetworkSettings
from umtkit.models.networks import DIRECTIONS, Networks, side_by_side
from umtkit.progress import progress
from umtkit.training.objectives import cross_entropy
from umtkit.training.rounds import describe_run, judged, run_folder, train_rounds
from umtkit.training.sources import NoisyPairs
from umtkit.training.teacher import teacher_of
from umtkit.training.trainer import OptimizerSettings, Trainer, Update

_PROGRESS_STEPS = 10
BothSides = Sequence[list[Sentence]]


@dataclass(frozen=True)
class NeuralSettings:
    rounds: int = setting(5, low=1)
    round_tokens: int = setting(500_000, low=100)  # of each language; a sample if there are more
    epochs: int = setting(1, low=1)  # passes over a round's pairs
    own_share: float = setting(1.0, high=1)  # of the pairs, made by the network after round 1
    teacher: str = choice("frozen", "learning")  # a phrase system can learn from the network
    give_up: float = setting(0.0, high=1)  # stop while below this share of the teacher's criterion
    translation: float = 1.0  # the weights of the two losses; 0 switches one off
    denoising: float = 1.0
    translation_noise: Noise = field(default_factory=Noise)
    denoising_noise: Noise = field(default_factory=Noise)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)


DENOISING_ALONE = NeuralSettings(rounds=1, translation=0.0)


class NeuralLearner:
    def __init__(
        self,
        networks: Networks,
        teacher: System | None,
        texts: Texts,
        settings: NeuralSettings,
        seed: int,
    ) -> None:
        if not (settings.translation or settings.denoising):
            raise SettingError("both losses are switched off; give one a weight")
        if settings.denoising and len(networks.distinct) > 1:
            raise SettingError("denoising needs network.output=softmax; or set denoising=0")
        self._networks = networks
        self.system = NeuralSystem(copy.deepcopy(networks))  # the averaged weights
        pairs = zip(networks.distinct, self.system.networks.distinct, strict=True)
        self._trainers = [Trainer(*pair, settings.optimizer) for pair in pairs]
        learning = settings.teacher == "learning"
        self._teacher = teacher_of(teacher, texts, learning) if teacher else None
        self._texts, self._settings, self._seed = texts, settings, seed

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        settings, rng = self._settings, np.random.default_rng([self._seed, number])
        real = [c.sentences(c.sample(settings.round_tokens, rng)) for c in self._texts.corpora]
        made = self._back_translate(number, real) if settings.translation else {}
        if made:
            _write_pairs(folder / "pairs", number, {"real": real} | made)
        if self._teacher:
            self._teacher.save(folder)
        for epoch in range(settings.epochs):
            writing = [self._updates(side, real[side], made, rng) for side in (0, 1)]
            done = (number - 1) * settings.epochs + epoch
            self._train_epoch(writing, done, rng)
        return {name: loss for t in self._trainers for name, loss in t.mean_losses().items()}

    def _back_translate(self, number: int, real: BothSides) -> dict[str, BothSides]:
        """Translations of `real` by the network, by its teacher, or by both."""

        def by(system: System, beam: int) -> BothSides:
            return side_by_side(
                lambda src: system.translator(src, beam).translate(real[src]), (0, 1)
            )

        if not self._teacher:
            return {"network": by(self.system, 1)}
        share = self._settings.own_share if number > 1 else 0
        made = {"network": by(self.system, 1)} if share else {}
        if made and self._settings.teacher == "learning":
            self._teacher.learn(list(zip(real, made["network"], strict=True)))
            if lexicons := self._teacher.system.lexicons:
                for networks in (self._networks, self.system.networks):
                    networks.offer(lexicons)
        return made | ({"teacher": by(self._teacher.system, DEFAULT_BEAM)} if share < 1 else {})

    def _updates(
        self, side: int, real: list[Sentence], made: dict[str, BothSides], rng: np.random.Generator
    ) -> list[Update]:
        """An epoch's updates that teach a network to write one language."""
        settings = self._settings
        src, tgt = self._texts.languages[1 - side], self._texts.languages[side]
        updates = []
        if settings.denoising:
            pairs = NoisyPairs(real, real, (side, side), settings.denoising_noise)
            updates.append(Update(f"loss {tgt}-{tgt}", pairs, cross_entropy, settings.denoising))
        if made:
            own = made.get("network") or made["teacher"]
            taught = made.get("teacher") or made["network"]
            draws = rng.random(len(real)) < settings.own_share
            inputs = [(own if mine else taught)[side][n] for n, mine in enumerate(draws)]
            pairs = NoisyPairs(inputs, real, DIRECTIONS[1 - side], settings.translation_noise)
            updates.append(Update(f"loss {src}-{tgt}", pairs, cross_entropy, settings.translation))
        return updates

    def _train_epoch(
        self, writing: list[list[Update]], done: int, rng: np.random.Generator
    ) -> None:
        shares = [writing[1], writing[0]] if len(self._trainers) > 1 else [writing[0] + writing[1]]
        epochs = self._settings.rounds * self._settings.epochs
        passes = [
            trainer.train(updates, (done / epochs, (done + 1) / epochs), int(rng.integers(2**31)))
            for trainer, updates in zip(self._trainers, shares, strict=True)
        ]
        # In parts, so that progress shows and Ctrl-C need not wait for the whole pass.
        for part in progress(range(1, _PROGRESS_STEPS + 1), f"epoch {done + 1} of {epochs}"):
            side_by_side(partial(_run_past, part / _PROGRESS_STEPS), passes)

    def save_state(self, folder: Path) -> None:
        write_arrays(folder / "live.safetensors", self._networks.arrays())
        write_arrays(folder / "averaged.safetensors", self.system.networks.arrays())
        for number, trainer in enumerate(self._trainers):
            write_arrays(folder / f"optimizer-{number}.safetensors", trainer.state())
        if self._teacher:
            self._teacher.save(folder)

    def load_state(self, folder: Path) -> None:
        self._networks.load_arrays(read_arrays(folder / "live.safetensors"))
        self.system.networks.load_arrays(read_arrays(folder / "averaged.safetensors"))
        for number, trainer in enumerate(self._trainers):
            trainer.load_state(read_arrays(folder / f"optimizer-{number}.safetensors"))
        if self._teacher:
            self._teacher.load(folder)


def _write_pairs(folder: Path, number: int, versions: dict[str, BothSides]) -> None:
    for name, sides in versions.items():
        for side, sentences in zip(SIDES, sides, strict=True):
            write_tokens(folder / f"round-{number}.{side}.{name}.gz", sentences)


def _run_past(share: float, steps: Iterator[float]) -> None:
    next((done for done in steps if done > share), None)


def _first_networks(
    texts: Texts, settings: NetworkSettings, teacher: System | None, model: Path | None, seed: int
) -> Networks:
    if model is None:
        return Networks.new(settings, texts.corpora, teacher.lexicons if teacher else None, seed)
    start = Model.load(model, "cpu").system_for(texts.languages)
    if not isinstance(start, NeuralSystem):
        raise InputError(f"is a {start.kind} model, not a network; give it as --teacher", model)
    if settings not in (NetworkSettings(), start.networks.settings):
        raise SettingError("--model fixes the network; leave the network.* settings out")
    return start.networks


def train_networks(
    texts: Texts,
    settings: NeuralSettings,
    output: Path,
    *,
    teacher: Path | None = None,
    model: Path | None = None,
    vectors: Path | None = None,
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Write a neural model folder, and return the figures of the round that it is from.

    Training starts from `model`, or afresh with embeddings from the alignment folder `vectors`.
    `teacher` is a model or an alignment folder.
    """
    check_replaceable(output, MANIFEST)
    if model and vectors:
        raise SettingError("--vectors would overwrite the embeddings of --model; give one of them")
    teaching = load_system(teacher, texts.languages, device) if teacher else None
    if teaching and teaching.lexicons:
        check_fit(teaching.lexicons, [corpus.vocabulary.words for corpus in texts.corpora])
    networks = _first_networks(texts, settings.network, teaching, model, seed)
    if vectors:
        networks.start_from(read_shared_space(vectors))
    settings = replace(settings, network=networks.settings)
    learner = NeuralLearner(networks.to(pick_device(device)), teaching, texts, settings, seed)
    description = describe_run(texts, settings, seed, [teacher, model, vectors])
    # A model that only denoises is not yet judged as a translator.
    criterion = Criterion(texts.corpora, texts.held_out) if settings.translation else None
    floor = 0.0
    if criterion and teaching and settings.give_up:
        floor = settings.give_up * judged(teaching, criterion)["criterion"]
    with run_folder(output, description) as folder:
        return train_rounds(learner, settings.rounds, criterion, texts, folder, floor)
