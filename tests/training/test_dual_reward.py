"""The gradient of dual learning, against enumeration over a vocabulary of two words."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from umtkit.data.corpus import Corpus
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import Networks
from umtkit.training.objectives import NO_WORD, DualReward, RewardSettings, sample
from umtkit.training.sources import Batch

SOURCE, FORTH, BACK, LIMIT = ["a", "b", "a"], (0, 1), (1, 0), 2
OUTPUTS = [list(y) for size in (1, LIMIT) for y in product(["a", "b", NO_WORD], repeat=size)]


class LikesA:
    def score(self, sentences):
        return np.array([-1.0 - 3 * (len(words) - words.count("a")) for words in sentences])


@pytest.fixture(params=["separate", "joint"])
def network(request):
    settings = NetworkSettings(dim=8, dropout=0, vocabulary=request.param)
    networks = Networks.new(settings, [Corpus.of([["a", "b"]] * 2)] * 2, None, seed=0)
    return networks.serving(FORTH).double()


def probabilities(network):
    """An output is never empty, and must end at the limit."""
    forced = network.score([SOURCE] * len(OUTPUTS), OUTPUTS, FORTH)[:, :LIMIT].sum(1).exp()
    ending = network.score([SOURCE], [[]], FORTH).exp()[0]
    return forced / (1 - ending)


def test_samples_follow_the_enumerated_distribution(network):
    network.dropout.generator, draws = torch.Generator().manual_seed(0), 6000
    drawn = sample(network, [SOURCE] * draws, torch.full([draws], LIMIT), FORTH)
    counts, probs = Counter(map(tuple, drawn)), probabilities(network).tolist()
    assert sum(probs) == pytest.approx(1)
    assert [counts[tuple(y)] / draws for y in OUTPUTS] == pytest.approx(probs, abs=0.02)


@pytest.mark.parametrize("share", [0.005, 1.0])
def test_the_expected_gradient_is_that_of_the_expected_reward(network, share):
    weights, tokens = list(network.parameters()), len(SOURCE) + 1

    def gradient(value):
        parts = torch.autograd.grad(value, weights, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    fluency = torch.tensor([LikesA().score([y])[0] / (len(y) + 1) for y in OUTPUTS])
    back = network.score(OUTPUTS, [SOURCE] * len(OUTPUTS), BACK).sum(1) / tokens
    probs = probabilities(network)
    reward = probs @ (share * fluency + (1 - share) * back)

    objective = DualReward(LikesA(), RewardSettings(samples=2, fluency=share, policy=1))
    limits, outcomes = torch.full([2], LIMIT), list(zip(probs.tolist(), OUTPUTS, strict=True))
    loss = sum(
        p * q * objective.loss(network, Batch([SOURCE] * 2, [y, z], FORTH), limits)
        for (p, y), (q, z) in product(outcomes, repeat=2)
    )
    assert loss.item() == pytest.approx(-reward.item())
    exact = gradient(-reward)
    assert exact.norm() > 0.01
    torch.testing.assert_close(gradient(loss), exact)
