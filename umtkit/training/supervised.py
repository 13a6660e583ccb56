"""Training a network on sentence pairs of any languages: real ones, and perhaps synthetic ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from umtkit.config import setting
from umtkit.data.corpus import Corpus
from umtkit.data.texts import Bitext, Bitexts
from umtkit.decoding.model import MANIFEST
from umtkit.decoding.neural import NeuralTranslator
from umtkit.errors import SettingError
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import read_tokens
from umtkit.networks.networks import Networks
from umtkit.networks.seq2seq import Direction
from umtkit.runtime.devices import pick_device
from umtkit.runtime.staging import check_replaceable
from umtkit.training.network_learner import LearnerSettings, NetworkLearner, networks_of
from umtkit.training.objectives import cross_entropy
from umtkit.training.rounds import SELECTION_BEAM, Validation, train_rounds
from umtkit.training.run_folder import describe_run, run_folder
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import Update


@dataclass(frozen=True)
class SupervisedSettings(LearnerSettings):
    """The settings of training on sentence pairs, with the mix of corpora in an epoch."""

    rounds: int = setting(12, "Rounds; each ends with validation and a checkpoint", low=1)
    fewest_pairs: int = setting(4000, "In an epoch; a smaller corpus is repeated")
    balance: float = setting(0.8, "0 keeps the corpora's proportions; 1 makes them equal", high=1)
    synthetic_ratio: float = setting(1.0, "Synthetic pairs for each real one", high=1000)

    def epoch_sizes(self, sizes: Sequence[int]) -> list[int]:
        """Give the number of pairs that each corpus contributes to an epoch."""
        most = max(*sizes, self.fewest_pairs)
        return [round(most * (size / max(sizes)) ** (1 - self.balance)) for size in sizes]


class SupervisedLearner(NetworkLearner):
    """A learner that trains on real pairs in both directions, and on synthetic ones in one."""

    def __init__(
        self, networks: Networks, pairs: Bitexts, settings: SupervisedSettings, seed: int
    ) -> None:
        super().__init__(networks, settings)
        self._pairs, self._settings, self._seed = pairs, settings, seed

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Train on a new draw of the pairs in each epoch, and return the mean losses."""
        rng = np.random.default_rng([self._seed, number])
        for epoch in range(self._settings.epochs):
            writing = [list(self._updates(language, rng)) for language in self._pairs.languages]
            self.train_epoch(writing, number, epoch, rng, folder)
        return self.mean_losses()

    def _updates(self, language: str, rng: np.random.Generator) -> Iterator[Update]:
        """Yield an epoch's updates that teach the network to write one language."""
        real, settings = self._pairs.real, self._settings
        sizes = settings.epoch_sizes([bitext.pairs.size for bitext in real])
        made = round(max(sizes) * settings.synthetic_ratio)
        work = [("loss", b, n) for both, n in zip(real, sizes, strict=True) for b in both.each_way]
        work += [("synthetic loss", bitext, made) for bitext in self._pairs.synthetic]
        for name, bitext, count in work:
            if bitext.languages[1] == language and count:
                source = NoisyPairs(*bitext.pairs.drawn(count, rng), self._direction(bitext))
                yield Update(f"{name} {'-'.join(bitext.languages)}", source, cross_entropy, 1.0)

    def _direction(self, bitext: Bitext) -> Direction:
        src, tgt = map(self._pairs.languages.index, bitext.languages)
        return src, tgt

    def held_out_bleu(self) -> dict[str, float]:
        """Measure BLEU on the held-out pairs, as the mean over their directions."""

        def one_way(bitext: Bitext) -> float:
            direction = self._direction(bitext)
            network = self.system.networks.serving(direction)
            translator = NeuralTranslator(network, direction, SELECTION_BEAM)
            return tokenized_bleu(translator.translate(bitext.pairs.src), bitext.pairs.tgt)

        scores = (one_way(bitext) for both in self._pairs.held_out for bitext in both.each_way)
        return {"bleu": round(fmean(scores), 4)}


def train_supervised(
    pairs: Bitexts,
    settings: SupervisedSettings,
    output: Path,
    *,
    model: Path | None = None,
    vocabulary: Sequence[tuple[str, Path]] = (),
    seed: int = 1,
    device: str = "auto",
) -> dict[str, Any]:
    """Train on pairs, write a model folder for all directions, and return its round's figures.

    `vocabulary` has languages and more of their tokens, which a later stage will train on.
    """
    check_replaceable(output, MANIFEST)
    languages, network = pairs.languages, settings.network
    if vocabulary and (model or any(label not in languages for label, _ in vocabulary)):
        raise SettingError(f"--vocabulary is for a new network, in one of {', '.join(languages)}")
    if model:
        networks = networks_of(model, languages, network)
    elif network.embeddings == "frozen" or network.output == "lexicon":
        raise SettingError("frozen embeddings and a lexicon output can only come with --model")
    else:
        network = replace(network, vocabulary="joint") if len(languages) > 2 else network
        corpora = []
        for language in languages:
            more = (read_tokens(path) for label, path in vocabulary if label == language)
            corpora.append(Corpus.of(chain(pairs.sentences(language), *more)))
        networks = Networks.new(network, corpora, None, seed)
    settings = replace(settings, network=networks.settings)
    learner = SupervisedLearner(networks.to(pick_device(device)), pairs, settings, seed)
    validation = Validation(lambda _: learner.held_out_bleu(), "bleu")
    inputs = [model, *(path for _, path in vocabulary)]
    with run_folder(output, describe_run(pairs.digest(), settings, seed, inputs)) as folder:
        return train_rounds(
            learner, settings.rounds, validation, languages, folder, settings.keep_rounds
        )
