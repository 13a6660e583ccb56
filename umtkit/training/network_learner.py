"""What all neural stages share: a first network, its trainers, their epochs and their state."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from umtkit.config import setting
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.errors import InputError, SettingError
from umtkit.files import read_json, write_json
from umtkit.models.layers import NetworkSettings
from umtkit.models.networks import Networks, side_by_side
from umtkit.progress import progress
from umtkit.training.checkpoint import Part, load_parts, save_parts
from umtkit.training.trainer import OptimizerSettings, Trainer, Update

_PROGRESS_STEPS = 10


@dataclass(frozen=True)
class LearnerSettings:
    rounds: int = setting(5, low=1)
    epochs: int = setting(1, low=1)  # passes over a round's pairs
    keep_rounds: bool = False  # each round's model, in rounds/
    network: NetworkSettings = field(default_factory=NetworkSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)


def networks_of(model: Path, languages: Sequence[str], given: NetworkSettings) -> Networks:
    """The networks to go on from. They keep their own settings.

    They give up any other language, since they would soon forget how to write it.
    """
    start = Model.load(model, "cpu").for_texts(languages).system
    if not isinstance(start, NeuralSystem):
        raise InputError(f"is a {start.kind} model; give --model a network", model)
    if given not in (NetworkSettings(), start.networks.settings):
        raise SettingError("--model fixes the network; leave the network.* settings out")
    return start.networks


class NetworkLearner:
    def __init__(self, networks: Networks, settings: LearnerSettings) -> None:
        averaged = copy.deepcopy(networks) if settings.optimizer.averaging else networks
        self.networks, self.system = networks, NeuralSystem(averaged)
        pairs = zip(networks.distinct, averaged.distinct, strict=True)
        self._trainers = [Trainer(*pair, settings.optimizer) for pair in pairs]
        self._rounds, self._epochs = settings.rounds, settings.epochs
        self.parts: dict[str, Part] = {"live": networks}
        self.parts |= {"averaged": averaged} if averaged is not networks else {}
        self.parts |= {f"optimizer-{n}": t.optimizer for n, t in enumerate(self._trainers)}

    def train_epoch(
        self, writing: Sequence[list[Update]], number: int, epoch: int, rng: np.random.Generator
    ) -> None:
        """`writing` has the updates that teach each language. Epochs count from 0 in a round."""
        shares = writing[::-1] if len(self._trainers) > 1 else [list(chain(*writing))]
        done, epochs = (number - 1) * self._epochs + epoch, self._rounds * self._epochs
        passes = [
            trainer.train(updates, (done / epochs, (done + 1) / epochs), int(rng.integers(2**31)))
            for trainer, updates in zip(self._trainers, shares, strict=True)
        ]
        # In parts, so that progress shows and Ctrl-C need not wait for the whole pass.
        for part in progress(range(1, _PROGRESS_STEPS + 1), f"epoch {done + 1} of {epochs}"):
            side_by_side(partial(_run_past, part / _PROGRESS_STEPS), passes)

    def mean_losses(self) -> dict[str, float]:
        """Of the last epoch."""
        return {name: loss for t in self._trainers for name, loss in t.mean_losses().items()}

    def save_state(self, folder: Path) -> None:
        save_parts(self.parts, folder)
        write_json(folder / "steps.json", [trainer.steps for trainer in self._trainers])

    def load_state(self, folder: Path) -> None:
        load_parts(self.parts, folder)
        for trainer, steps in zip(self._trainers, read_json(folder / "steps.json"), strict=True):
            trainer.steps = steps


def _run_past(share: float, steps: Iterator[float]) -> None:
    next((done for done in steps if done > share), None)
