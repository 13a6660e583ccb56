"""What all neural stages share: a first network, its trainers, their epochs and their state."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from umtkit.config import Settings, group, setting
from umtkit.data.corpus import Sentence
from umtkit.data.texts import LONGEST_SENTENCE, Texts
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.errors import InputError, SettingError
from umtkit.files import read_json, write_json
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import DIRECTIONS, Networks, copied, side_by_side
from umtkit.runtime import ranks, stopping
from umtkit.runtime.progress import log, progress
from umtkit.training.curves import StepLog
from umtkit.training.objectives import cross_entropy
from umtkit.training.run_folder import within_round
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import OptimizerSettings, Part, Trainer, Update, load_parts, save_parts

SECONDS_BETWEEN_SAVES = 900  # within a round
_PARTS = 10
_PLACE = "place.json"


@dataclass(frozen=True)
class LearnerSettings(Settings):
    """The settings that the trainers of a network share: rounds, architecture and optimiser."""

    rounds: int = setting(5, "Rounds; each ends with validation and a checkpoint", low=1)
    epochs: int = setting(1, "Passes over a round's pairs", low=1)
    keep_rounds: bool = setting(False, "Keep each round's model, in rounds/")
    network: NetworkSettings = group(NetworkSettings())
    optimizer: OptimizerSettings = group(OptimizerSettings())


def networks_of(model: Path, languages: Sequence[str], given: NetworkSettings) -> Networks:
    """Load a model's networks, to go on training them on `languages`.

    They keep their own settings. They give up any other language, since they would soon forget how
    to write it.
    """
    start = Model.load(model, "cpu").for_texts(languages).system
    if not isinstance(start, NeuralSystem):
        raise InputError(f"is a {start.kind} model; give --model a network", model)
    if given not in (NetworkSettings(), start.networks.settings):
        raise SettingError("--model fixes the network; leave the network.* settings out")
    return start.networks


def _asked_to_stop() -> bool:
    return any(ranks.gathered(stopping.requested()))


class EpochLearner:
    """A learner that runs trainers epoch by epoch, and can save and resume them at any step."""

    def __init__(
        self, trainers: list[Trainer], weights: dict[str, Part], rounds: int, epochs: int
    ) -> None:
        self._trainers, self._rounds, self._epochs = trainers, rounds, epochs
        self.parts = weights | {f"optimizer-{n}": t.optimizer for n, t in enumerate(trainers)}
        # The epoch that was begun last, over all rounds, and how far each trainer is in it.
        self._epoch, self._done = -1, [0.0] * len(self._trainers)
        self._saved_at, self._steps = time.monotonic(), StepLog()

    def train_epoch(
        self,
        writing: Sequence[list[Update]],
        number: int,
        epoch: int,
        rng: np.random.Generator,
        folder: Path,
    ) -> None:
        """Train for one epoch of round `number`, or for what a stopped run left of it.

        `writing` has the updates that teach each language. Epochs count from 0 in a round.
        """
        shares = writing[::-1] if len(self._trainers) > 1 else [list(chain(*writing))]
        seeds = [int(rng.integers(2**31)) for _ in shares]
        overall, epochs = (number - 1) * self._epochs + epoch, self._rounds * self._epochs
        span = overall / epochs, (overall + 1) / epochs
        with stopping.deferred():
            ranks.wait_for_all()  # from here on, no rank stops without the others
            if epoch == 0:
                self._load_progress(number, folder)
            if overall < self._epoch:
                return
            if overall > self._epoch:
                self._epoch, self._done = overall, [0.0] * len(shares)
            passes = [
                trainer.train(updates, span, seed, done)
                for trainer, updates, seed, done in zip(
                    self._trainers, shares, seeds, self._done, strict=True
                )
            ]
            # In parts, so that progress shows and Ctrl-C need not wait for the whole pass.
            for part in progress(range(1, _PARTS + 1), f"epoch {overall + 1} of {epochs}"):
                self._advance(passes, part / _PARTS)
                self._steps.add(folder, [trainer.unlogged for trainer in self._trainers])
                if _asked_to_stop():
                    stopping.stop()
                if time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
                    self.save_progress(number, folder)

    def _advance(self, passes: Sequence[Iterator[float]], share: float) -> None:
        def run(number: int) -> None:
            for done in passes[number]:
                self._done[number] = done
                if _asked_to_stop() or done > share:
                    break

        if ranks.count() == 1:
            side_by_side(run, range(len(passes)))
        else:  # the ranks must exchange their gradients in one order
            for number in range(len(passes)):
                side_by_side(run, [number])

    def mean_losses(self) -> dict[str, float]:
        """Give each update's mean loss in the last epoch."""
        return {name: loss for t in self._trainers for name, loss in t.mean_losses().items()}

    def save_progress(self, number: int, folder: Path) -> None:
        """Save a checkpoint within round `number`, if its training has begun."""
        steps = sum(trainer.steps for trainer in self._trainers)
        if ranks.is_first() and self._epoch // self._epochs == number - 1:
            within_round(folder, number).add(steps, self._save_networks)

    @staticmethod
    def has_begun(number: int, folder: Path) -> bool:
        """Say whether a part of the round was saved before a stop."""
        return within_round(folder, number).latest() is not None

    def _load_progress(self, number: int, folder: Path) -> None:
        if latest := within_round(folder, number).latest():
            self._load_networks(latest)
            log.info("resuming in epoch %d", self._epoch + 1)

    def _save_networks(self, folder: Path) -> None:
        save_parts(self.parts, folder)
        trainers = [{"steps": t.steps, "losses": t.losses} for t in self._trainers]
        write_json(
            folder / _PLACE, {"epoch": self._epoch, "done": self._done, "trainers": trainers}
        )
        self._saved_at = time.monotonic()

    def _load_networks(self, folder: Path) -> None:
        load_parts(self.parts, folder)
        place = read_json(folder / _PLACE)
        self._epoch, self._done = place["epoch"], place["done"]
        for trainer, saved in zip(self._trainers, place["trainers"], strict=True):
            trainer.steps, trainer.losses = saved["steps"], saved["losses"]

    def save_state(self, folder: Path) -> None:
        """Write the weights, the optimisers' state and the place in training to a checkpoint."""
        self._save_networks(folder)

    def load_state(self, folder: Path) -> None:
        """Restore the weights, the optimisers' state and the place in training."""
        self._load_networks(folder)


class NetworkLearner(EpochLearner):
    """An epoch learner for `Networks`, whose system translates with their averaged weights."""

    def __init__(self, networks: Networks, settings: LearnerSettings) -> None:
        ranks.join()
        averaged = copied(networks) if settings.optimizer.averaging else networks
        self.networks, self.system = networks, NeuralSystem(averaged)
        pairs = zip(networks.distinct, averaged.distinct, strict=True)
        trainers = [Trainer(*pair, settings.optimizer) for pair in pairs]
        weights: dict[str, Part] = {"live": networks}
        weights |= {"averaged": averaged} if averaged is not networks else {}
        super().__init__(trainers, weights, settings.rounds, settings.epochs)


# What back-translation and dual learning share: a round's text, and the real pairs beside it.


@dataclass(frozen=True)
class MonolingualSettings(LearnerSettings):
    """The settings of a round's monolingual sample, and of the real pairs that go with it."""

    round_tokens: int = setting(500_000, "Tokens of each language in a round", low=100)
    longest_sentence: int = setting(LONGEST_SENTENCE, "Tokens; longer ones are left out", low=1)
    parallel: float = setting(1.0, "Weight of the real pairs' loss")
    parallel_passes: int = setting(3, "Passes over the real pairs in an epoch, at most", low=1)


def round_text(
    texts: Texts, settings: MonolingualSettings, rng: np.random.Generator
) -> list[list[Sentence]]:
    """Sample each language's sentences for a round, leaving out those that are too long."""
    samples = (c.sentences(c.sample(settings.round_tokens, rng)) for c in texts.corpora)
    real = [[s for s in sample if len(s) <= settings.longest_sentence] for sample in samples]
    if not all(real):
        raise SettingError("every sentence of a text is too long; raise longest_sentence")
    return real


def parallel_updates(
    texts: Texts, side: int, most: int, settings: MonolingualSettings, rng: np.random.Generator
) -> Iterator[Update]:
    """Yield an epoch's update that teaches one language from up to `most` real pairs, if any."""
    if settings.parallel and texts.parallel.size:
        chosen = texts.parallel.drawn(
            min(most, settings.parallel_passes * texts.parallel.size), rng
        )
        pairs = NoisyPairs(chosen[1 - side], chosen[side], DIRECTIONS[1 - side])
        name = f"parallel loss {texts.languages[1 - side]}-{texts.languages[side]}"
        yield Update(name, pairs, cross_entropy, settings.parallel)
