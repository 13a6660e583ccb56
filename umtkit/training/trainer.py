"""The training loop of one network. It runs a list of updates, and knows no method."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import torch

from umtkit.config import setting
from umtkit.data.batches import token_batches
from umtkit.errors import MethodFailed
from umtkit.models.seq2seq import Seq2Seq
from umtkit.training.objectives import Objective
from umtkit.training.sources import Batch, PairSource


@dataclass(frozen=True)
class OptimizerSettings:
    learning_rate: float = 0.003
    warmup_steps: int = 50
    final_rate: float = setting(0.1, high=1)  # the share of the rate that is left at the end
    beta1: float = setting(0.9, high=0.9999)
    beta2: float = setting(0.98, high=0.9999)
    weight_decay: float = 0.05
    clip_norm: float = 1.0  # 0 does not clip
    batch_tokens: int = setting(800, low=1)
    batch_sentences: int = 0  # a second limit on a batch, unless it is 0
    averaging: float = setting(0.99, high=0.9999)  # decay of the weights' moving average


class Update(NamedTuple):
    name: str
    source: PairSource
    objective: Objective
    weight: float


class Trainer:
    """Trains `network` with AdamW, and keeps the moving average of its weights in `averaged`.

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
        self._losses: dict[str, list[float]] = defaultdict(list)

    def train(
        self, updates: Sequence[Update], span: tuple[float, float], seed: int
    ) -> Iterator[float]:
        """One pass over each update's source, interleaved. Yields the share done at each step.

        `span` says where in the whole run, from 0 to 1, the pass begins and ends.
        """
        rng, settings = random.Random(seed), self._settings
        self.network.dropout.generator = torch.Generator(self.network.device).manual_seed(seed)
        self._losses.clear()

        def grouped(lengths: Sequence[int]) -> list[list[int]]:
            return token_batches(lengths, settings.batch_tokens, rng, settings.batch_sentences)

        work = []
        for update in updates:
            batches = update.source.batches(grouped, rng)
            work += [((n + 1) / len(batches), update, batch) for n, batch in enumerate(batches)]
        for done, update, batch in sorted(work, key=lambda item: item[0]):
            self._step(update, batch(), span[0] + done * (span[1] - span[0]))
            yield done

    def _step(self, update: Update, batch: Batch, position: float) -> None:
        settings = self._settings
        self.steps += 1
        warm = min(1, self.steps / (settings.warmup_steps + 1))
        rate = settings.learning_rate * warm * (1 - position * (1 - settings.final_rate))
        self.optimizer.param_groups[0]["lr"] = rate
        loss = update.objective(self.network.train(), batch)
        self.optimizer.zero_grad()
        (update.weight * loss).backward()
        if settings.clip_norm:
            torch.nn.utils.clip_grad_norm_(self._weights, settings.clip_norm, foreach=True)
        self.optimizer.step()
        if settings.averaging:
            self._average()
        self._losses[update.name].append(loss.item())
        if not math.isfinite(self._losses[update.name][-1]):
            raise MethodFailed("the loss is no longer a number; lower optimizer.learning_rate")

    @torch.no_grad()
    def _average(self) -> None:
        # The average starts short, or the random first weights would linger in it.
        decay = min(self._settings.averaging, self.steps / (self.steps + 9))
        for mean, weights in zip(self._means, self._weights, strict=True):
            mean.lerp_(weights, 1 - decay)

    def mean_losses(self) -> dict[str, float]:
        return {name: round(fmean(losses), 4) for name, losses in self._losses.items()}
