"""Training networks on monolingual text: denoising, back-translation and an adversary.

A teacher, which is another system, can make the synthetic pairs until the network makes its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from umtkit.alignment.folder import read_shared_space
from umtkit.config import choice, group, setting
from umtkit.data.corpus import Sentence
from umtkit.data.texts import SIDES, Texts
from umtkit.decoding.card import Card
from umtkit.decoding.model import MANIFEST, Model, load_system
from umtkit.decoding.neural import NeuralSystem
from umtkit.decoding.pivot import Pivot
from umtkit.decoding.systems import DEFAULT_BEAM, TwoWay
from umtkit.errors import SettingError
from umtkit.files import write_tokens
from umtkit.lexicon.files import check_fit
from umtkit.networks.networks import DIRECTIONS, Networks, side_by_side
from umtkit.phrase.estimation import Earlier, Pairs, PhraseEstimator
from umtkit.phrase.system import PhraseSystem
from umtkit.runtime import ranks
from umtkit.runtime.devices import pick_device
from umtkit.runtime.staging import check_replaceable
from umtkit.training.network_learner import (
    MonolingualSettings,
    NetworkLearner,
    networks_of,
    parallel_updates,
    round_text,
)
from umtkit.training.objectives import Adversary, DiscriminatorSettings, cross_entropy
from umtkit.training.phrase_rounds import load_phrase_system
from umtkit.training.rounds import Validation, train_rounds, unsupervised
from umtkit.training.run_folder import describe_run, run_folder
from umtkit.training.sources import LivePairs, MaskedPairs, Noise, NoisyPairs, PairSource
from umtkit.training.trainer import Update, is_halved

# Teachers: systems that make a network's training pairs. A phrase system can learn in return.

FOLDER = "teacher"


class Teacher:
    """A frozen system whose translations are a network's training pairs.

    It stays as it is, so it has no state to save.
    """

    def __init__(self, system: TwoWay) -> None:
        self.system = system

    def learn(self, pairs: Sequence[Pairs]) -> None:
        """Ignore the network's translations, from which a subclass may learn."""
        pass

    def save(self, folder: Path) -> None:
        """Save nothing, since a frozen teacher does not change."""
        pass

    def load(self, folder: Path) -> None:
        """Load nothing, since a frozen teacher does not change."""
        pass


class PhraseTeacher(Teacher):
    """A phrase system as a teacher, which can be estimated anew from the network's translations.

    It keeps the settings that first made it. Each system's habits confirm its own mistakes, and the
    other's pairs break those habits.
    """

    system: PhraseSystem

    def __init__(
        self, system: PhraseSystem, texts: Texts, learning: bool, vectors: Sequence[Path]
    ) -> None:
        super().__init__(system)
        self._languages = texts.languages
        known = system.target_models, system.dictionary, system.settings, vectors, system.terms
        self._estimator = PhraseEstimator(texts, *known) if learning else None

    def learn(self, pairs: Sequence[Pairs]) -> None:
        """Estimate the system anew from the network's pairs, unless it is frozen."""
        if self._estimator:
            earlier = Earlier.of(self.system)
            self.system = self._estimator.estimate(pairs, self.system.weights[0], earlier)

    def save(self, folder: Path) -> None:
        """Write the phrase system as a model in the subfolder `teacher`."""
        Model(self._languages, self.system).write_files(folder / FOLDER)

    def load(self, folder: Path) -> None:
        """Restore the phrase system from the subfolder `teacher`."""
        self.system = load_phrase_system(folder / FOLDER)


def teacher_of(
    system: TwoWay, texts: Texts, learning: bool, vectors: Sequence[Path] = ()
) -> Teacher:
    """Wrap a system as a teacher, which can be `learning` only if it is a phrase system."""
    if isinstance(system, PhraseSystem):
        return PhraseTeacher(system, texts, learning, vectors)
    return Teacher(system)


# The network's own rounds.

BothSides = Sequence[list[Sentence]]


@dataclass(frozen=True)
class NeuralSettings(MonolingualSettings):
    """The settings of denoising and back-translation.

    A loss whose weight is 0 is switched off.
    """

    own_pairs: str = choice("When the network back-translates", "each-round", "each-batch")
    own_share: float = setting(1.0, "Share of the pairs that it makes after round 1", high=1)
    teacher: str = choice("A phrase teacher can learn from the network", "frozen", "learning")
    teacher_beam: int = setting(DEFAULT_BEAM, "The teacher's beam", low=1, high=1000)
    give_up: float = setting(0.0, "Stop early below this share of the teacher's score", high=1)
    selection: str = choice("What validation goes by", "criterion", "round_trip_bleu")
    use_vectors: bool = setting(True, "false ignores --vectors, for an ablation in a recipe")
    translation: float = setting(1.0, "Weight of the back-translation loss")
    denoising: float = setting(1.0, "Weight of the denoising loss")
    masking: float = setting(0.0, "Weight of the loss of predicting a masked span")
    masked_share: float = setting(0.5, "Share of a sentence that such a span has", 0.01, 1)
    adversarial: float = setting(0.0, "Weight of the adversarial loss")
    translation_noise: Noise = group(Noise())
    denoising_noise: Noise = group(Noise())
    discriminator: DiscriminatorSettings = group(DiscriminatorSettings())

    def check(self) -> None:
        """Refuse combinations of settings that cannot be trained together."""
        within_a_language = self.denoising or self.masking or self.adversarial
        if self.network.output == "lexicon" and (
            within_a_language or self.own_pairs == "each-batch"
        ):
            names = "denoising, masking, adversarial and own_pairs=each-batch"
            raise SettingError(f"{names} need network.output=softmax")
        if self.own_pairs == "each-batch" and (self.own_share < 1 or self.teacher == "learning"):
            raise SettingError("own_pairs=each-batch needs own_share=1 and teacher=frozen")


DENOISING_ALONE = NeuralSettings(rounds=1, translation=0.0)


class NeuralLearner(NetworkLearner):
    """A learner that trains networks by denoising and back-translation, perhaps with a teacher."""

    def __init__(
        self,
        networks: Networks,
        teacher: TwoWay | None,
        texts: Texts,
        settings: NeuralSettings,
        seed: int,
        encoded: Sequence[Path] = (),
    ) -> None:
        supervised = settings.parallel * texts.parallel.size
        if not (settings.translation or settings.denoising or settings.masking or supervised):
            raise SettingError("translation and denoising are both switched off; give one a weight")
        super().__init__(networks, settings)
        learning = settings.teacher == "learning"
        self._teacher = teacher_of(teacher, texts, learning, encoded) if teacher else None
        self._texts, self._settings, self._seed = texts, settings, seed
        self._halved = is_halved(networks.distinct[0], settings.optimizer.precision)
        if settings.adversarial:
            torch.manual_seed(seed)
            self._adversary = Adversary(networks.distinct[0], settings.discriminator)
            self.parts["discriminator"] = self._adversary.discriminator
            self.parts["discriminator-optimizer"] = self._adversary.optimizer

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Back-translate a new sample of the texts, train on it, and return the mean losses."""
        settings, rng = self._settings, np.random.default_rng([self._seed, number])
        real = round_text(self._texts, settings, rng)
        made = self._back_translate(number, real) if settings.translation else {}
        if made and ranks.is_first():
            write_pairs(folder / "pairs", number, {"real": real} | made)
        if self._teacher and ranks.is_first() and (number == 1 or settings.teacher == "learning"):
            self._teacher.save(folder)
        for epoch in range(settings.epochs):
            writing = [list(self._updates(side, real[side], made, rng)) for side in (0, 1)]
            if settings.adversarial:
                writing[1].append(self._adversarial_update(real))
            self.train_epoch(writing, number, epoch, rng, folder)
        return self.mean_losses()

    def _back_translate(self, number: int, real: BothSides) -> dict[str, BothSides]:
        """Translate `real` with the network, its teacher or both, and key the results by maker.

        The result is empty if the network is to translate batch by batch instead.
        """

        def by(system: TwoWay, beam: int) -> BothSides:
            def translate(src: int) -> list[Sentence]:
                return system.translator(src, beam).translate(ranks.own_share(real[src]))

            return [ranks.all_shares(part) for part in side_by_side(translate, (0, 1))]

        own = replace(self.system, halved=self._halved)
        share = 0 if self._teacher and number == 1 else self._settings.own_share
        if share and self._settings.own_pairs == "each-batch":
            return {}
        if not self._teacher:
            return {"network": by(own, 1)}
        made = {"network": by(own, 1)} if share else {}
        if made and self._settings.teacher == "learning":
            self._teacher.learn(list(zip(real, made["network"], strict=True)))
            if lexicons := self._teacher.system.lexicons:
                for networks in (self.networks, self.system.networks):
                    networks.offer(lexicons)
        beam = self._settings.teacher_beam
        return made | ({"teacher": by(self._teacher.system, beam)} if share < 1 else {})

    def _updates(
        self, side: int, real: list[Sentence], made: dict[str, BothSides], rng: np.random.Generator
    ) -> Iterator[Update]:
        """Yield an epoch's updates that teach a network to write one language."""
        settings = self._settings
        src, tgt = self._texts.languages[1 - side], self._texts.languages[side]
        pairs: PairSource
        if settings.denoising:
            pairs = NoisyPairs(real, real, (side, side), settings.denoising_noise)
            yield Update(f"loss {tgt}-{tgt}", pairs, cross_entropy, settings.denoising)
        if settings.masking:
            pairs = MaskedPairs(real, side, settings.masked_share)
            yield Update(f"masked loss {tgt}", pairs, cross_entropy, settings.masking)
        if settings.translation:
            pairs = self._synthetic_pairs(side, real, made, rng)
            yield Update(f"loss {src}-{tgt}", pairs, cross_entropy, settings.translation)
        yield from parallel_updates(self._texts, side, len(real), settings, rng)

    def _synthetic_pairs(
        self, side: int, real: list[Sentence], made: dict[str, BothSides], rng: np.random.Generator
    ) -> PairSource:
        direction, noise = DIRECTIONS[1 - side], self._settings.translation_noise
        if not made:
            translator = NeuralSystem(self.networks, self._halved).translator(side, beam=1)
            return LivePairs(translator, real, direction, noise)
        own = made.get("network") or made["teacher"]
        taught = made.get("teacher") or made["network"]
        draws = rng.random(len(real)) < self._settings.own_share
        inputs = [(own if mine else taught)[side][n] for n, mine in enumerate(draws)]
        return NoisyPairs(inputs, real, direction, noise)

    def _adversarial_update(self, real: BothSides) -> Update:
        # Sorted by length, so that a batch has little padding on either side.
        count = min(map(len, real))
        first, second = (sorted(sentences[:count], key=len) for sentences in real)
        unrelated = NoisyPairs(first, second, DIRECTIONS[0])
        return Update("adversarial loss", unrelated, self._adversary, self._settings.adversarial)

    def save_state(self, folder: Path) -> None:
        """Write a checkpoint of the networks, and of the teacher if it learns."""
        super().save_state(folder)
        if self._teacher and self._settings.teacher == "learning":
            self._teacher.save(folder)

    def load_state(self, folder: Path) -> None:
        """Restore the networks from a checkpoint, and the teacher if it learns."""
        super().load_state(folder)
        if self._teacher and self._settings.teacher == "learning":
            self._teacher.load(folder)


def write_pairs(folder: Path, number: int, versions: dict[str, BothSides]) -> None:
    """Write a round's real sentences and their translations, a file for each side and version."""
    for name, sides in versions.items():
        for side, sentences in zip(SIDES, sides, strict=True):
            write_tokens(folder / f"round-{number}.{side}.{name}.gz", sentences)


def train_networks(
    texts: Texts,
    settings: NeuralSettings,
    output: Path,
    *,
    teacher: Path | None = None,
    via: str | None = None,
    model: Path | None = None,
    vectors: Path | None = None,
    encoded: Sequence[Path] = (),
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Train on monolingual text, write a neural model folder, and return its round's figures.

    Training starts from `model`, or afresh with embeddings from the alignment folder `vectors`.
    `teacher` is a model or an alignment folder. A multilingual one can pivot `via` a language.
    A phrase teacher that goes on learning also weighs `encoded`, a pretrained encoder's vectors.
    """
    check_replaceable(output, MANIFEST)
    vectors = vectors if settings.use_vectors else None
    if model and vectors:
        raise SettingError("--vectors would overwrite the embeddings of --model; give one of them")
    if settings.network.embeddings == "frozen" and not (model or vectors):
        raise SettingError("frozen embeddings need --vectors; or set network.embeddings=tied")
    teaching: TwoWay | None = None
    if teacher and via:
        teaching = Pivot(Model.load(teacher, device), texts.languages, via)
    elif teacher:
        teaching = load_system(teacher, texts.languages, device)
    elif via:
        raise SettingError("--via is the teacher's way; give a multilingual model as --teacher")
    lexicons = teaching.lexicons if teaching else None
    if lexicons:
        check_fit(lexicons, [corpus.vocabulary.words for corpus in texts.corpora])
    if model:
        networks = networks_of(model, texts.languages, settings.network)
    else:
        networks = Networks.new(settings.network, texts.corpora, lexicons, seed)
    if vectors:
        networks.start_from(read_shared_space(vectors))
    settings = replace(settings, network=networks.settings)
    settings.check()
    learner = NeuralLearner(
        networks.to(pick_device(device)), teaching, texts, settings, seed, encoded
    )
    description = describe_run(
        texts.digest() + (via or ""), settings, seed, [teacher, model, vectors, *encoded]
    )
    # A model that only denoises is not yet judged as a translator.
    validation = (
        Validation(unsupervised(texts), settings.selection) if settings.translation else None
    )
    if validation and teaching and settings.give_up:
        taught = ranks.by_the_first(partial(validation.figures, teaching))[validation.score]
        validation = validation._replace(floor=settings.give_up * taught)
    with run_folder(output, description) as folder:
        return train_rounds(
            learner,
            settings.rounds,
            validation,
            texts.languages,
            folder,
            settings.keep_rounds,
            Card.of(texts).with_inputs_of(teacher, model, vectors),
        )
