"""Each architecture with each output layer, untrained: the properties hold for any weights."""

from collections import Counter
from itertools import product

import pytest
import torch

from umtkit.config import with_overrides
from umtkit.data.corpus import Corpus
from umtkit.decoding.neural import NetworkStepper, NeuralSystem
from umtkit.decoding.search import beam_search
from umtkit.networks.layers import UNK, NetworkSettings
from umtkit.networks.networks import Networks

CORPORA = [Corpus.of([list(words)] * 3) for words in ("abc", "xyz")]
LEXICONS = [
    {"a": [("x", 0.6), ("y", 0.4)], "b": [("y", 0.5), ("z", 0.5)], "c": [("z", 1.0)]},
    {"x": [("a", 1.0)], "y": [("b", 1.0)], "z": [("c", 1.0)]},
]
FORWARD = (0, 1)


ARTETXE = "gru softmax hidden=12 input_feeding=true decoders=separate embeddings=frozen"
KINDS = [
    *map(
        " ".join, product(("residual-lstm", "lstm", "gru", "transformer"), ("softmax", "lexicon"))
    ),
    "lstm softmax hidden=12 input_feeding=true",
    "transformer softmax decoders=separate embeddings=frozen",
    ARTETXE,
]


@pytest.fixture(params=KINDS)
def networks(request):
    architecture, output, *more = request.param.split()
    settings = with_overrides(
        NetworkSettings(architecture, output, 16, 2, 2, frequent_words=1), more
    )
    return Networks.new(settings, CORPORA, LEXICONS, seed=0).eval()


@torch.no_grad()
def search(network, sources, limit, beam):
    limits = torch.full([len(sources)], limit)
    return beam_search(NetworkStepper(network, sources, FORWARD), limits, beam)


def test_attention_has_a_weight_for_each_pair_of_words(networks):
    translator = NeuralSystem(networks).translator(0, 1)
    weights = translator.attention(list("abca"), list("xyz"))
    assert weights.shape == (3, 4)
    assert ((weights > 0) & (weights.sum(1, keepdims=True) < 1)).all()
    assert translator.attention(list("abca"), list("xz"))[:2] == pytest.approx(
        weights[:2], abs=1e-6
    )


def test_stepping_gives_the_scores_of_teacher_forcing(networks):
    network = networks.serving(FORWARD)
    sources = [list("abcab"), ["b", "new"], ["c"]]
    checked = 0
    for source, hypotheses in zip(sources, search(network, sources, 4, beam=6), strict=True):
        for ids, log_prob in hypotheses:
            if UNK not in ids:
                target = network.target_words(ids, source, FORWARD)
                forced = network.score([source], [target], FORWARD).sum().item()
                assert forced == pytest.approx(log_prob, abs=1e-4)
                checked += 1
    assert checked >= 3


def test_a_wide_beam_finds_what_exhaustive_search_finds(networks):
    network = networks.serving(FORWARD)
    words = ["x", "y", "z", "new"]
    targets = [list(target) for size in (1, 2, 3) for target in product(words, repeat=size)]
    source = ["a", "b", "new"]
    with torch.no_grad():
        scores = network.score([source] * len(targets), targets, FORWARD).sum(1).tolist()
    ranked = sorted(
        zip(scores, targets, strict=True), key=lambda pair: -pair[0] / (len(pair[1]) + 1)
    )
    found = search(network, [source], 3, beam=100)[0]
    assert len(found) == len(targets)
    assert [h.log_prob for h in found] == pytest.approx([score for score, _ in ranked], abs=1e-4)
    assert found[0].ids == network.target_ids(ranked[0][1], source, FORWARD)[:-1]


@pytest.mark.parametrize("beam", [1, 4])
def test_a_sentence_translates_the_same_alone_and_in_a_padded_batch(networks, beam):
    translator = NeuralSystem(networks).translator(0, beam)
    sentences = [list("abcabcab"), [], ["c", "new"], list("ba"), list("cab" * 30)]
    together = translator.translate(sentences)
    assert together == [translator.translate([sentence])[0] for sentence in sentences]
    assert [bool(output) for output in together] == [True, False, True, True, True]


@torch.no_grad()
def test_samples_come_as_often_as_their_probabilities_say(networks):
    network, source, draws = networks.serving(FORWARD), ["a", "b", "new"], 4000
    stepper = NetworkStepper(network, [source] * draws, FORWARD)
    found = beam_search(stepper, torch.ones(draws), 1, torch.Generator().manual_seed(0))
    counts = Counter(hypotheses[0].ids[0] for hypotheses in found)
    targets = [["x"], ["y"], ["z"], ["new"]]
    probs = network.score([source] * 4, targets, FORWARD)[:, 0].softmax(0).tolist()
    shares = [counts[network.target_ids(target, source, FORWARD)[0]] / draws for target in targets]
    assert shares == pytest.approx(probs, abs=0.03)


def test_the_softmax_has_the_gradient_of_a_plain_one():
    network = Networks.new(NetworkSettings(), CORPORA, None, seed=0).serving(FORWARD)
    logits, ids = (80 * torch.randn(2, 3, 7)).requires_grad_(), torch.randint(7, (2, 3))
    own = network.log_probs_of(ids, logits, (), FORWARD)
    plain = logits.log_softmax(2).gather(2, ids[..., None])[..., 0]
    weights = torch.randn(2, 3)
    torch.testing.assert_close(own, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, logits, weights) for y in (own, plain)))


@pytest.mark.parametrize("tag_decoder", [True, False])
def test_the_tag_decides_and_follows_its_language_to_a_new_number(tag_decoder, tmp_path):
    settings = NetworkSettings(dim=16, vocabulary="joint", tag_decoder=tag_decoder)
    networks = Networks.new(settings, [*CORPORA, CORPORA[0]], None, seed=0).eval()
    for biases in networks.serving(FORWARD).biases:
        biases.detach().normal_()
    moved = Networks.load(tmp_path, networks.renumbered([2, 0]).save(tmp_path))

    def scores(networks):
        network = networks.serving(FORWARD)
        return [
            network.score([["a", "x"]], [["y"]], (0, tgt)).sum().item()
            for tgt in range(len(network.tags))
        ]

    first, second, third = scores(networks)
    assert len({first, second, third}) == 3
    assert scores(moved) == [third, first]


def test_saved_networks_score_alike(networks, tmp_path):
    loaded = Networks.load(tmp_path, networks.save(tmp_path))
    pair = [list("zyx")], [list("cba")], (1, 0)
    assert torch.equal(loaded.serving((1, 0)).score(*pair), networks.serving((1, 0)).score(*pair))
