"""Timing a network on this machine, for a plan within a time budget."""

import time

import numpy as np

from umtkit.config import with_preset
from umtkit.data.corpus import Corpus
from umtkit.data.texts import Texts
from umtkit.networks.networks import DIRECTIONS, Networks, copied, side_by_side
from umtkit.runtime.devices import pick_device
from umtkit.threads import thread_count
from umtkit.training.neural_rounds import NeuralSettings
from umtkit.training.objectives import cross_entropy
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import Trainer, Update

PROBE_TOKENS = 12_000


def seconds_per_token(texts: Texts, device: str) -> float:
    """Measure the speed of training here, by timing a few steps of both default networks.

    What they learn does not matter.
    """
    settings = with_preset(NeuralSettings(), "lexical")
    corpus = texts.corpora[0]
    sample = corpus.sentences(corpus.sample(PROBE_TOKENS, np.random.default_rng(0)))
    sample *= max(1, PROBE_TOKENS // sum(map(len, sample)))
    networks = Networks.new(settings.network, [Corpus.of(sample)] * 2, [{}, {}], seed=0)
    networks.to(pick_device(device))

    def timed(src: int) -> float:
        network = networks.distinct[src]
        trainer = Trainer(network, copied(network), settings.optimizer)
        pairs = NoisyPairs(sample, sample, DIRECTIONS[src], settings.translation_noise)
        steps = trainer.train([Update("probe", pairs, cross_entropy, 1)], (0, 1), seed=0)
        return float(np.median(np.diff([time.perf_counter() for _ in steps])))

    # Where the two cannot run at once, their times add up.
    step = np.mean(side_by_side(timed, (0, 1))) * (2 if thread_count() == 1 else 1)
    return float(step) / settings.optimizer.batch_tokens
