"""Training a neural language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from umtkit.config import group
from umtkit.data.corpus import Corpus, Sentence, digest_of
from umtkit.data.splits import hold_out
from umtkit.data.texts import read_pieces
from umtkit.decoding.language_model import ITSELF, NeuralLanguageModel
from umtkit.decoding.model import MANIFEST
from umtkit.errors import SettingError
from umtkit.files import rereader
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import Networks
from umtkit.runtime.devices import pick_device
from umtkit.runtime.staging import check_replaceable
from umtkit.training.network_learner import LearnerSettings, NetworkLearner
from umtkit.training.objectives import cross_entropy
from umtkit.training.rounds import Validation, train_rounds
from umtkit.training.run_folder import describe_run, run_folder
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import Update

LABEL = "text"  # of a language model's one language


@dataclass(frozen=True)
class LanguageModelSettings(LearnerSettings):
    """The settings for training a neural language model, which has a single vocabulary."""

    network: NetworkSettings = group(NetworkSettings(vocabulary="joint"))


class LanguageLearner(NetworkLearner):
    """A learner that trains a network to write one language's sentences from an empty input."""

    def __init__(
        self, networks: Networks, text: Sequence[Sentence], settings: LearnerSettings, seed: int
    ) -> None:
        super().__init__(networks, settings)
        self._update = Update("loss", NoisyPairs([[]] * len(text), text, ITSELF), cross_entropy, 1)
        self._seed = seed

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Pass over the whole text once for each epoch, and return the mean loss."""
        rng = np.random.default_rng([self._seed, number])
        for epoch in range(self._epochs):
            self.train_epoch([[self._update]], number, epoch, rng, folder)
        return self.mean_losses()

    def fit(self, held_out: list[Sentence]) -> dict[str, float]:
        """Measure the held-out perplexity, and its inverse, the likelihood of a token."""
        scores = NeuralLanguageModel(self.system.networks).score(held_out)
        mean = scores.sum() / sum(len(sentence) + 1 for sentence in held_out)
        return {"perplexity": round(math.exp(-mean), 4), "likelihood": math.exp(mean)}


def train_language_model(
    path: Path, settings: LanguageModelSettings, output: Path, seed: int = 1, device: str = "auto"
) -> dict[str, Any]:
    """Train a neural language model, write its folder, and return the kept round's figures.

    The round is chosen by its held-out perplexity.
    """
    if settings.network.vocabulary != "joint":
        raise SettingError("a language model has one vocabulary; leave network.vocabulary out")
    check_replaceable(output, MANIFEST)
    training, held = hold_out(rereader(read_pieces, path), seed, path)
    text, held_out = Corpus.of(training).view(), list(held)
    networks = Networks.new(settings.network, [text.corpus], None, seed)
    learner = LanguageLearner(networks.to(pick_device(device)), text, settings, seed)
    validation = Validation(lambda _: learner.fit(held_out), "likelihood")
    digest = digest_of(text, held_out)
    with run_folder(output, describe_run(digest, settings, seed, [])) as folder:
        return train_rounds(
            learner, settings.rounds, validation, [LABEL], folder, settings.keep_rounds
        )
