"""The training loop of one network, and the saving of its weights and optimiser.

The loop runs a list of updates, and knows nothing of the method that made them.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer

from umtkit.config import Settings, choice, setting
from umtkit.data.corpus import token_batches
from umtkit.errors import MethodFailed, SettingError
from umtkit.networks.seq2seq import Seq2Seq
from umtkit.runtime import ranks
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.runtime.devices import has_bfloat16
from umtkit.threads import slices
from umtkit.training.objectives import Objective
from umtkit.training.sources import Batch, PairSource


@dataclass(frozen=True)
class OptimizerSettings(Settings):
    """The settings of AdamW, its learning rate schedule and its batches."""

    learning_rate: float = setting(0.003, "AdamW's highest learning rate")
    warmup_steps: int = setting(50, "Steps in which the rate rises to that")
    final_rate: float = setting(0.1, "Share of the rate that is left at the end", high=1)
    beta1: float = setting(0.9, "Decay of the gradients' mean", high=0.9999)
    beta2: float = setting(0.98, "Decay of their squares' mean", high=0.9999)
    weight_decay: float = setting(0.05, "Decoupled weight decay")
    clip_norm: float = setting(1.0, "Largest norm of a gradient; 0 does not clip")
    batch_tokens: int = setting(800, "Tokens in a batch, with padding", low=1)
    batch_sentences: int = setting(0, "A second limit on a batch, unless it is 0")
    accumulate: int = setting(1, "Batches in a step, over all ranks; at least one each", low=1)
    precision: str = choice("Of the products in training", "auto", "float32", "bfloat16")
    averaging: float = setting(0.99, "Decay of the weights' moving average", high=0.9999)


class Update(NamedTuple):
    """One task of training: a named source of pairs, its objective, and the weight of its loss."""

    name: str
    source: PairSource
    objective: Objective
    weight: float


class _Step(NamedTuple):
    position: float  # in its pass, from 0 to 1
    update: Update
    batches: list[tuple[Callable[[], Batch], int]]  # each with the seed of its dropout


def is_halved(network: Seq2Seq, precision: str) -> bool:
    """Say whether a network is trained with its matrix products in bfloat16.

    cuDNN's recurrent layers stay in float32.
    """
    native, recurrent = has_bfloat16(network.device), network.is_recurrent
    if recurrent and precision == "bfloat16" and not native:  # there is no kernel for that
        raise SettingError("optimizer.precision=bfloat16 needs another processor; leave it out")
    pays = native and not (recurrent and network.device.type == "cuda")
    return pays if precision == "auto" else precision == "bfloat16"


class _Loss(nn.Module):
    """A module that computes a network's loss under any objective.

    DistributedDataParallel sees only what goes through a module's `forward`.
    """

    def __init__(self, network: Seq2Seq, precision: str) -> None:
        super().__init__()
        self.network = network
        self._halved = is_halved(network, precision)

    def forward(self, objective: Objective, batch: Batch) -> Tensor:
        # A cached weight would be stale after the adversary's step, or detached after sampling.
        device = self.network.device.type
        with torch.autocast(device, torch.bfloat16, enabled=self._halved, cache_enabled=False):
            return objective(self.network.train(), batch)


class Trainer:
    """The loop that trains `network` with AdamW, and keeps its moving average in `averaged`.

    With no averaging, give the same network twice.
    """

    def __init__(self, network: Seq2Seq, averaged: Seq2Seq, settings: OptimizerSettings) -> None:
        self.network = network
        self._settings = settings
        self._weights, self._means = (
            [weights for weights in module.parameters() if weights.requires_grad]
            for module in (network, averaged)
        )
        self.optimizer = torch.optim.AdamW(
            self._weights,
            betas=(settings.beta1, settings.beta2),
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.steps = 0
        self.losses: dict[str, list[float]] = {}
        self.unlogged: list[tuple[int, str, float]] = []  # each step, its update and its loss
        self._loss = ranks.synchronized(_Loss(network, settings.precision), partly_used=True)
        self._generator = torch.Generator(network.device)

    def train(
        self, updates: Sequence[Update], span: tuple[float, float], seed: int, done: float = 0.0
    ) -> Iterator[float]:
        """Pass once over each update's source, interleaved, and yield the share done at each step.

        `span` says where in the whole run, from 0 to 1, the pass begins and ends. A pass that was
        broken off goes on from the share that was `done`.
        """
        steps = self._plan(updates, random.Random(seed))
        if not done:
            self.losses.clear()
        for number in range(round(done * len(steps)), len(steps)):
            self._take(steps[number], span[0] + steps[number].position * (span[1] - span[0]))
            yield (number + 1) / len(steps)

    def rehearse(self, updates: Sequence[Update]) -> float:
        """Time the gradients of one pass, in seconds, without changing any weight."""
        started = time.perf_counter()
        for step in self._plan(updates, random.Random(0)):
            self._backward(step)
            self.optimizer.zero_grad()
        return time.perf_counter() - started

    def _plan(self, updates: Sequence[Update], rng: random.Random) -> list[_Step]:
        settings = self._settings

        def grouped(lengths: Sequence[int]) -> list[list[int]]:
            return token_batches(lengths, settings.batch_tokens, rng, settings.batch_sentences)

        steps = []
        for update in updates:
            batches = [
                (batch, rng.getrandbits(32)) for batch in update.source.batches(grouped, rng)
            ]
            groups = slices(len(batches), max(settings.accumulate, ranks.count()))
            steps += [_Step(group.stop / len(batches), update, batches[group]) for group in groups]
        return sorted(steps, key=lambda step: step.position)

    def _take(self, step: _Step, position: float) -> None:
        settings = self._settings
        self.steps += 1
        warm = min(1, self.steps / (settings.warmup_steps + 1))
        rate = settings.learning_rate * warm * (1 - position * (1 - settings.final_rate))
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.zero_grad()
        loss = sum(ranks.gathered(self._backward(step)))
        if not math.isfinite(loss):
            raise MethodFailed("the loss is no longer a number; lower optimizer.learning_rate")
        self.losses.setdefault(step.update.name, []).append(loss)
        self.unlogged.append((self.steps, step.update.name, loss))
        if settings.clip_norm:
            torch.nn.utils.clip_grad_norm_(self._weights, settings.clip_norm, foreach=True)
        self.optimizer.step()
        if settings.averaging:
            self._average()

    def _backward(self, step: _Step) -> float:
        """Leave the gradient of the batches' mean loss, and return this rank's part of it."""
        count, total = len(step.batches), 0.0
        turns = range(0, count, ranks.count())
        for first in turns:
            number = first + ranks.rank()
            # A rank with no batch left must still take part, so it repeats one with weight 0.
            share = 1 / count if number < count else 0.0
            batch, seed = step.batches[number % count]
            self.network.dropout.generator = self._generator.manual_seed(seed)
            alone = isinstance(self._loss, DistributedDataParallel) and first != turns[-1]
            with self._loss.no_sync() if alone else nullcontext():  # type: ignore[operator]
                loss = self._loss(step.update.objective, batch())
                (step.update.weight * share * ranks.count() * loss).backward()
            total += share * loss.item()
        return total

    @torch.no_grad()
    def _average(self) -> None:
        # The decay starts low, or the random first weights would linger in the average.
        decay = min(self._settings.averaging, self.steps / (self.steps + 9))
        for mean, weights in zip(self._means, self._weights, strict=True):
            mean.lerp_(weights, 1 - decay)

    def mean_losses(self) -> dict[str, float]:
        """Give each update's mean loss in the latest pass."""
        return {name: round(fmean(losses), 4) for name, losses in self.losses.items()}


# Saving and loading the state of PyTorch modules and optimisers.

Part = nn.Module | Optimizer


def save_parts(parts: dict[str, Part], folder: Path) -> None:
    """Write the state of each module or optimiser to a safetensors file of its name."""
    for name, part in parts.items():
        tensors = part.state_dict()
        if isinstance(part, Optimizer):
            tensors = {
                f"{parameter}.{moment}": value
                for parameter, moments in tensors["state"].items()
                for moment, value in moments.items()
            }
        arrays = {key: value.cpu().numpy() for key, value in tensors.items()}
        write_arrays(folder / f"{name}.safetensors", arrays)


def load_parts(parts: dict[str, Part], folder: Path) -> None:
    """Restore each module or optimiser in place, from the files that `save_parts` wrote."""
    for name, part in parts.items():
        arrays = read_arrays(folder / f"{name}.safetensors")
        tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
        if isinstance(part, Optimizer):
            moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
            for key, value in tensors.items():
                parameter, moment = key.split(".")
                moments[int(parameter)][moment] = value
            part.load_state_dict(part.state_dict() | {"state": moments})
        else:
            part.load_state_dict(tensors)
