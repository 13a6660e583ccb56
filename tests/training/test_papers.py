"""The parts of the two papers' systems, each alone, and their presets at the papers' size."""

import json
import random
from dataclasses import replace

import pytest
import torch

from umtkit.alignment.folder import read_shared_space
from umtkit.config import with_overrides, with_preset
from umtkit.data.corpus import Corpus
from umtkit.decoding.model import Model, load_system
from umtkit.files import read_lines
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import Networks
from umtkit.training import rounds
from umtkit.training.neural_rounds import NeuralLearner, NeuralSettings, train_networks
from umtkit.training.objectives import Adversary, DiscriminatorSettings
from umtkit.training.sources import NO_NOISE, Batch, LivePairs


def small(preset, *overrides):
    return with_overrides(with_preset(NeuralSettings(), preset, small=True), overrides)


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [("lample", ["rounds=1", "epochs=3"]), ("artetxe", ["rounds=4", "network.hidden=64"])],
)
def test_each_system_beats_word_by_word(world, induced, tmp_path, preset, overrides):
    teacher = induced if preset == "lample" else None
    settings = small(preset, "network.dim=64", "round_tokens=20000", *overrides)
    train_networks(world.texts, settings, tmp_path / "out", vectors=induced, teacher=teacher)
    word = load_system(induced, world.texts.languages)
    assert world.bleu(Model.load(tmp_path / "out").system) > world.bleu(word) + 10


@pytest.mark.parametrize(
    ("preset", "shapes"),
    [
        ("lample", {"encoder.leftward.2": (600, 300), "decoders.0.layers.2": (1200, 300)}),
        ("artetxe", {"encoder.leftward.1": (900, 600), "decoders.1.layers.0": (1800, 900)}),
    ],
)
def test_the_papers_sizes(preset, shapes):
    settings = with_preset(NeuralSettings(), preset).network
    weights = Networks.new(settings, [Corpus.of([["a"] * 2])] * 2, None, 0).distinct[0].state_dict()
    assert {name: weights[f"{name}.weight_ih_l0"].shape for name in shapes} == shapes
    assert any(name.startswith("decoders.1") for name in weights) == (preset == "artetxe")


def test_only_frozen_embeddings_stay_as_they_are(world, induced, tmp_path):
    settings = small("artetxe", "round_tokens=500", "optimizer.weight_decay=0.1")
    networks = Networks.new(settings.network, world.texts.corpora, None, seed=0)
    networks.start_from(read_shared_space(induced))
    before = {name: weights.clone() for name, weights in networks.named_parameters()}
    NeuralLearner(networks, None, world.texts, settings, seed=1).train_round(1, tmp_path)
    still = [name for name, now in networks.named_parameters() if torch.equal(now, before[name])]
    assert still == ["networks.0.words.0.rows", "networks.0.words.1.rows"]


@pytest.mark.parametrize(
    ("off", "gone"),
    [
        ("denoising", {"loss xa-xa", "loss xb-xb"}),
        ("translation", {"loss xa-xb", "loss xb-xa"}),
        ("adversarial", {"adversarial loss"}),
    ],
)
def test_each_loss_can_be_switched_off(world, tmp_path, off, gone):
    def losses(*overrides):
        settings = small("lample", "round_tokens=100", "epochs=1", *overrides)
        networks = Networks.new(settings.network, world.texts.corpora, None, seed=0)
        return NeuralLearner(networks, None, world.texts, settings, 1).train_round(1, tmp_path)

    assert losses().keys() - losses(f"{off}=0").keys() == gone


def test_the_discriminator_finds_the_language_until_the_encoder_hides_it(world):
    settings = NetworkSettings("lstm", dim=16, dropout=0.0)
    batch = Batch(*(corpus.sentences()[:40] for corpus in world.texts.corpora), (0, 1))
    network = Networks.new(settings, world.texts.corpora, None, seed=0).distinct[0]
    adversary = Adversary(network, DiscriminatorSettings(hidden=32, learning_rate=0.003))
    losses = [adversary(network, batch).item() for _ in range(80)]
    assert losses[0] < 0.75 < 1.3 < losses[-1]
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(80):
        optimizer.zero_grad()
        (loss := adversary(network, batch)).backward()
        optimizer.step()
    assert loss < 0.85


def test_live_pairs_are_translated_only_when_their_turn_comes():
    class Translator:
        version = "old"

        def translate(self, sentences):
            return [[self.version, *sentence] for sentence in sentences]

    translator = Translator()
    source = LivePairs(translator, [["a"], ["b"]], (0, 1), NO_NOISE)
    first, second = source.batches(lambda _: [[0], [1]], random.Random(0))
    assert first() == Batch([["old", "a"]], [["a"]], (0, 1))
    translator.version = "new"
    assert second().inputs == [["new", "b"]]


def test_lample_keeps_the_round_with_the_best_round_trip(world, tmp_path, monkeypatch):
    figures = iter([{"criterion": 1, "round_trip_bleu": 9}, {"criterion": 9, "round_trip_bleu": 1}])
    monkeypatch.setattr(rounds.Criterion, "__call__", lambda *_: next(figures))
    settings = replace(small("lample", "round_tokens=100", "epochs=1"), rounds=2, keep_rounds=True)
    train_networks(world.texts, settings, tmp_path / "out")
    kept, *each = (
        (tmp_path / "out" / name / "weights.safetensors").read_bytes()
        for name in ("", "rounds/1", "rounds/2")
    )
    assert kept == each[0] != each[1]
    history = map(json.loads, read_lines(tmp_path / "out/metrics.jsonl"))
    assert [row["selected"] for row in history] == [True, False]
