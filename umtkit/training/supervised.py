"""Training a network on sentence pairs: real ones, and perhaps back-translated ones."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from umtkit.config import setting
from umtkit.data.corpus import Corpus
from umtkit.data.parallel import Bitexts, Parallel
from umtkit.data.texts import check_languages
from umtkit.decoding.model import MANIFEST
from umtkit.decoding.systems import System
from umtkit.devices import pick_device
from umtkit.errors import SettingError
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import check_replaceable
from umtkit.models.layers import NetworkSettings
from umtkit.models.networks import DIRECTIONS, Networks
from umtkit.training.network_learner import LearnerSettings, NetworkLearner, networks_of
from umtkit.training.objectives import cross_entropy
from umtkit.training.rounds import SELECTION_BEAM, Judge, describe_run, run_folder, train_rounds
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import Update


@dataclass(frozen=True)
class SupervisedSettings(LearnerSettings):
    rounds: int = setting(12, low=1)
    fewest_pairs: int = 4000  # in an epoch; a smaller corpus is repeated
    synthetic_ratio: float = setting(1.0, high=1000)  # synthetic pairs for each real one


class SupervisedLearner(NetworkLearner):
    def __init__(
        self, networks: Networks, pairs: Bitexts, settings: SupervisedSettings, seed: int
    ) -> None:
        super().__init__(networks, settings)
        self._pairs, self._settings, self._seed = pairs, settings, seed

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        rng = np.random.default_rng([self._seed, number])
        for epoch in range(self._settings.epochs):
            writing = [list(self._updates(side, rng)) for side in (0, 1)]
            self.train_epoch(writing, number, epoch, rng)
        return self.mean_losses()

    def _updates(self, side: int, rng: np.random.Generator) -> Iterator[Update]:
        pairs, settings = self._pairs, self._settings
        way = f"{pairs.languages[1 - side]}-{pairs.languages[side]}"
        count = max(pairs.real.size, settings.fewest_pairs)
        for name, parallel, wanted in (
            ("loss", pairs.real, count),
            ("synthetic loss", pairs.synthetic[side], round(count * settings.synthetic_ratio)),
        ):
            if parallel.size and wanted:
                chosen = parallel.drawn(wanted, rng)
                source = NoisyPairs(chosen[1 - side], chosen[side], DIRECTIONS[1 - side])
                yield Update(f"{name} {way}", source, cross_entropy, 1.0)


def _held_out_bleu(system: System, held_out: Parallel) -> dict[str, float]:
    outputs = (system.translator(src, SELECTION_BEAM).translate(held_out[src]) for src in (0, 1))
    return {"bleu": round(fmean(map(tokenized_bleu, outputs, (held_out.tgt, held_out.src))), 4)}


def train_supervised(
    pairs: Bitexts,
    settings: SupervisedSettings,
    output: Path,
    *,
    model: Path | None = None,
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Write a neural model folder for both directions, and return its round's figures."""
    check_languages(pairs.languages)
    check_replaceable(output, MANIFEST)
    if model:
        networks = networks_of(model, pairs.languages, settings.network, NetworkSettings())
    elif settings.network.embeddings == "frozen" or settings.network.output == "lexicon":
        raise SettingError("frozen embeddings and a lexicon output can only come with --model")
    else:
        sides = zip(pairs.real, *pairs.synthetic, strict=True)
        corpora = [Corpus.of(chain(*texts)) for texts in sides]
        networks = Networks.new(settings.network, corpora, None, seed)
    settings = replace(settings, network=networks.settings)
    learner = SupervisedLearner(networks.to(pick_device(device)), pairs, settings, seed)
    digest = hashlib.sha256(repr(pairs).encode()).hexdigest()
    judge = Judge(lambda system: _held_out_bleu(system, pairs.held_out), "bleu")
    with run_folder(output, describe_run(digest, settings, seed, [model])) as folder:
        return train_rounds(learner, settings.rounds, judge, pairs.languages, folder)
