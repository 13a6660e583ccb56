"""Dual learning: the two directions of a network teach each other, from monolingual text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from umtkit.config import group, setting
from umtkit.data.texts import Texts
from umtkit.decoding.card import Card
from umtkit.decoding.language_model import LanguageModel, read_language_model
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.networks.networks import DIRECTIONS, Networks
from umtkit.runtime.devices import pick_device
from umtkit.runtime.staging import check_replaceable
from umtkit.training.network_learner import (
    MonolingualSettings,
    NetworkLearner,
    networks_of,
    parallel_updates,
    round_text,
)
from umtkit.training.objectives import DualReward, RewardSettings
from umtkit.training.rounds import Validation, train_rounds, unsupervised
from umtkit.training.run_folder import describe_run, run_folder
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import OptimizerSettings, Update


@dataclass(frozen=True)
class DualSettings(MonolingualSettings):
    """The settings of dual learning, whose rounds are smaller than those of back-translation."""

    rounds: int = setting(4, "Rounds, each with a new sample of the text", low=1)
    round_tokens: int = setting(50_000, "Tokens of each language in a round", low=100)
    optimizer: OptimizerSettings = group(OptimizerSettings(learning_rate=0.002, batch_tokens=500))
    reward: RewardSettings = group(RewardSettings())


class DualLearner(NetworkLearner):
    """A learner that rewards sampled translations which are fluent and lead back to the source."""

    def __init__(
        self,
        networks: Networks,
        language_models: Sequence[LanguageModel],
        texts: Texts,
        settings: DualSettings,
        seed: int,
    ) -> None:
        super().__init__(networks, settings)
        self._rewards = [DualReward(model, settings.reward) for model in language_models]
        self._texts, self._settings, self._seed = texts, settings, seed

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Train both directions on a new sample of the texts, and return the mean losses."""
        texts, settings = self._texts, self._settings
        rng = np.random.default_rng([self._seed, number])
        real = round_text(texts, settings, rng)
        for epoch in range(settings.epochs):
            writing = []
            for src, tgt in DIRECTIONS:
                name = "loss {0}-{1}-{0}".format(texts.languages[src], texts.languages[tgt])
                source = NoisyPairs(real[src], real[src], (src, tgt))
                pairs = parallel_updates(texts, src, len(real[src]), settings, rng)
                writing.append([Update(name, source, self._rewards[tgt], 1.0), *pairs])
            self.train_epoch(writing, number, epoch, rng, folder)
        return self.mean_losses()


def train_dual(
    texts: Texts,
    settings: DualSettings,
    output: Path,
    *,
    model: Path,
    language_models: Sequence[Path],
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Improve `model` by dual learning, write a model folder, and return its round's figures."""
    check_replaceable(output, MANIFEST)
    networks = networks_of(model, texts.languages, settings.network)
    if networks.settings.output != "softmax":
        raise InputError("has a lexicon output; give a model from 'umt train'", model)
    frozen = [read_language_model(path, device) for path in language_models]
    for side in (0, 1):
        if _fit(frozen[side], texts, side) < _fit(frozen[1 - side], texts, side):
            raise InputError(
                f"fits the {texts.languages[side]} text worse than the other language model does; "
                "swap the two, or train it on these tokens",
                language_models[side],
            )
    settings = replace(settings, network=networks.settings)
    learner = DualLearner(networks.to(pick_device(device)), frozen, texts, settings, seed)
    description = describe_run(texts.digest(), settings, seed, [model, *language_models])
    with run_folder(output, description) as folder:
        validation = Validation(unsupervised(texts))
        return train_rounds(
            learner,
            settings.rounds,
            validation,
            texts.languages,
            folder,
            settings.keep_rounds,
            Card.of(texts).with_inputs_of(model),
        )


def _fit(model: LanguageModel, texts: Texts, side: int) -> float:
    return float(model.score(texts.held_out[side]).sum())
