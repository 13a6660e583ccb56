"""The losses that train a network: cross-entropy, an adversary's, and dual learning's reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from umtkit.config import Settings, setting
from umtkit.data.corpus import Sentence
from umtkit.decoding.language_model import LanguageModel
from umtkit.decoding.neural import NetworkStepper, length_limits
from umtkit.decoding.search import beam_search
from umtkit.networks.layers import FIRST_WORD, UNK
from umtkit.networks.seq2seq import Direction, EncoderDecoder, Seq2Seq
from umtkit.runtime import ranks
from umtkit.training.sources import Batch


class Objective(Protocol):
    """A loss function, which a trainer lowers batch by batch."""

    def __call__(self, network: Any, batch: Batch) -> Tensor:
        """Give the loss of a batch.

        Each objective says which kind of `Seq2Seq` it takes.
        """
        ...


def cross_entropy(network: Seq2Seq, batch: Batch) -> Tensor:
    """Give the negative log-likelihood of the targets, in nats per token."""
    tokens = sum(len(target) + 1 for target in batch.targets)
    return -network.score(*batch).sum() / tokens


# The adversarial loss of Lample et al. 2018: the encoder's states must not show their language.

SLOPE = 0.2  # of the leaky ReLU


@dataclass(frozen=True)
class DiscriminatorSettings(Settings):
    """The shape and training of the classifier that tells a state's language."""

    layers: int = setting(3, "Hidden layers", low=1)
    hidden: int = setting(1024, "Their width", low=1)
    smoothing: float = setting(0.1, "Label smoothing", high=0.5)
    learning_rate: float = setting(0.0005, "RMSProp's learning rate")


class Adversary:
    """An objective that trains the encoder to hide its input's language from a discriminator.

    A batch's inputs and targets are unrelated text of the two languages. Each call first trains the
    discriminator for a step, so that the two players alternate.
    """

    def __init__(self, network: EncoderDecoder, settings: DiscriminatorSettings) -> None:
        sizes = [network.settings.state_width] + [settings.hidden] * settings.layers
        layers = ((nn.Linear(*pair), nn.LeakyReLU(SLOPE)) for pair in pairwise(sizes))
        self.discriminator = nn.Sequential(
            *(module for layer in layers for module in layer), nn.Linear(sizes[-1], 1)
        ).to(network.device)
        self.optimizer = torch.optim.RMSprop(
            self.discriminator.parameters(), settings.learning_rate
        )
        self._smoothing = settings.smoothing
        self._learning = ranks.synchronized(self.discriminator, partly_used=False)

    def __call__(self, network: EncoderDecoder, batch: Batch) -> Tensor:
        """Train the discriminator for a step, and give the encoder's loss in nats per state.

        At log 2, the discriminator cannot tell the languages apart.
        """
        states = []
        for sentences, language in zip((batch.inputs, batch.targets), batch.direction, strict=True):
            memory, mask = network.encode(network.source_ids(sentences, language), language)
            states.append(memory[mask])
        self.optimizer.zero_grad()
        self.discriminator.requires_grad_(True)
        _loss(self._learning, [part.detach() for part in states], self._smoothing).backward()
        self.optimizer.step()
        self.discriminator.requires_grad_(False)
        return _loss(self.discriminator, states, 1.0)


def _loss(discriminator: nn.Module, states: list[Tensor], first_label: float) -> Tensor:
    by_language = discriminator(torch.cat(states)).float().split([len(part) for part in states])
    first, second = (
        binary_cross_entropy_with_logits(logits, torch.full_like(logits, label))
        for logits, label in zip(by_language, (first_label, 1 - first_label), strict=True)
    )
    return (first + second) / 2


# The objective of dual learning (He et al. 2016): a translation is fluent, and leads back.

NO_WORD = ""  # in no vocabulary, so a sampled unknown word is scored as one


@dataclass(frozen=True)
class RewardSettings(Settings):
    """The settings of dual learning's reward, and of its policy gradient."""

    samples: int = setting(2, "Of each sentence; the others are one's baseline", low=2, high=100)
    fluency: float = setting(0.3, "The language model's share of the reward", high=1)
    # With a weight of 1, as in the paper, the network drifts into copying.
    policy: float = setting(0.1, "Weight of the policy gradient")


@dataclass(frozen=True)
class DualReward:
    """An objective that rewards sampled translations for fluency and for reconstruction.

    It takes batches of real sentences. `language_model` is of the other language.
    """

    language_model: LanguageModel
    settings: RewardSettings

    def __call__(self, network: EncoderDecoder, batch: Batch) -> Tensor:
        """Sample several translations of each input, and give their loss."""
        sources = [source for source in batch.inputs for _ in range(self.settings.samples)]
        limits = length_limits(sources, network.device)
        drawn = sample(network, sources, limits, batch.direction)
        return self.loss(network.train(), Batch(sources, drawn, batch.direction), limits)

    def loss(self, network: EncoderDecoder, drawn: Batch, limits: Tensor) -> Tensor:
        """Give minus the reward per token of the `drawn` translations.

        Its gradient estimates that of minus the expected reward. The samples of one sentence must
        be next to each other.
        """
        sources, samples, (src, tgt) = drawn
        share, count = self.settings.fluency, self.settings.samples
        back = network.score(samples, sources, (tgt, src)).sum(1)
        lengths = back.new_tensor([len(source) + 1 for source in sources])
        # Scaled to the source's length, or the shortest sample would always be the most fluent.
        fluency = back.new_tensor(self.language_model.score(samples))
        fluency *= lengths / back.new_tensor([len(words) + 1 for words in samples])
        rewards = share * fluency + (1 - share) * back
        by_source = rewards.detach().view(-1, count)
        advantages = (by_source - by_source.mean(1, keepdim=True)).flatten() * count / (count - 1)
        forth = network.score(*drawn)
        # A sample at its length limit had no choice but to end, so that step does not count.
        forth = (forth * (torch.arange(forth.shape[1]).to(limits) < limits[:, None])).sum(1)
        policy = self.settings.policy * advantages * (forth - forth.detach())
        return -(rewards + policy).sum() / lengths.sum()


@torch.no_grad()
def sample(
    network: EncoderDecoder, sources: Sequence[Sentence], limits: Tensor, direction: Direction
) -> list[Sentence]:
    """Draw one translation of each source, with the trainer's random generator."""
    stepper = NetworkStepper(network.eval(), sources, direction)
    found = beam_search(stepper, limits, 1, network.dropout.generator)
    words = network.tables[direction[1]].vocabulary.words
    return [[NO_WORD if n == UNK else words[n - FIRST_WORD] for n in only.ids] for (only,) in found]
