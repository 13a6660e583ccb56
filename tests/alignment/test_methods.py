"""Each aligner finds a planted rotation, and the verdict tells success from failure."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from umtkit.alignment.adversarial import SLOPE, Discriminator, Game
from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.alignment.folder import Transform
from umtkit.alignment.mapping import AdversarialSettings, drawn, shared_numerals
from umtkit.alignment.methods import METHODS, align_vectors
from umtkit.cli.main import umt
from umtkit.cli.words import METHOD_NAMES
from umtkit.config import with_overrides, with_preset
from umtkit.data.corpus import Corpus
from umtkit.embeddings.vectors import Vectors, write_vectors
from umtkit.errors import InputError
from umtkit.files import read_tokens
from umtkit.lexicon.csls import unit_length
from umtkit.lexicon.linear import least_squares, procrustes, reweighted
from umtkit.lexicon.search import Matches
from umtkit.lexicon.verdict import Verdict, VerdictSettings
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def rotation(dim):
    return np.linalg.qr(normal(dim, dim, seed=9))[0]


def planted(words=400, dim=16, noise=0.1, shared=0, clusters=12):
    """Two noisy views of one space. Row n translates row n; the first `shared` are numerals."""
    centres = normal(max(1, clusters), dim, seed=1) * bool(clusters)
    x = (
        normal(words, dim)
        + 1.5 * centres[np.sqrt(np.arange(words) % 144).astype(int) % len(centres)]
    )
    y = (x + noise * normal(words, dim, seed=2)) @ rotation(dim)
    return [
        Vectors([str(n) if n < shared else f"{letter}{n}" for n in range(words)], matrix)
        for letter, matrix in (("s", x), ("t", y))
    ]


def aligned(vectors, method, *overrides, **choices):
    settings = with_overrides(METHODS[method].defaults, overrides)
    return align_vectors(*vectors, method, settings, **choices)


def accuracy(alignment):
    return (alignment.forward.ids[:, 0] == np.arange(len(alignment.src))).mean()


def test_closed_forms_recover_what_was_planted():
    x, stretch = normal(30, 8), normal(8, 8, seed=1)
    np.testing.assert_allclose(procrustes(x, x @ rotation(8)), rotation(8), atol=1e-5)
    np.testing.assert_allclose(least_squares(x, x @ stretch), stretch, atol=1e-4)
    mapping = reweighted(x, x @ rotation(8))
    np.testing.assert_allclose(x @ mapping.src, x @ rotation(8) @ mapping.tgt, atol=1e-3)


def test_reweighting_shrinks_a_direction_in_which_the_languages_disagree():
    x = normal(5000, 2)
    y = np.stack([x[:, 0], 0.25 * x[:, 1] + 0.97 * normal(5000, seed=1)], axis=1)
    np.testing.assert_allclose((x @ reweighted(x, y).src).std(axis=0), [1, 0.5], atol=0.05)


def test_the_command_offers_every_method():
    assert tuple(METHODS) == METHOD_NAMES


@pytest.mark.parametrize(
    ("method", "shared", "overrides"),
    [
        ("auto", 0, []),
        ("structure", 0, []),
        ("identical", 10, []),
        ("numerals", 10, []),
        ("linear", 100, []),
        ("procrustes", 100, []),
        ("self-learning", 0, ["patience=5"]),
        ("self-learning", 10, ["patience=5", "start=numerals"]),
        ("adversarial", 0, ["epochs=4", "epoch_steps=1000", "hidden=64"]),
    ],
)
def test_each_method_finds_a_planted_rotation(method, shared, overrides):
    alignment = aligned(planted(shared=shared), method, *overrides)
    assert accuracy(alignment) > 0.95
    assert alignment.verdict.verdict == "good"


def test_refinement_mends_a_dictionary_that_is_too_small():
    vectors, known = planted(clusters=0), np.repeat(np.arange(10)[:, None], 2, axis=1)
    assert accuracy(aligned(vectors, "procrustes", dictionary=known)) < 0.8
    assert accuracy(aligned(vectors, "procrustes", "refinements=5", dictionary=known)) == 1


def test_the_default_keeps_the_seed_that_works():
    src, tgt = planted()
    misleading = Vectors([*src.words[:40][::-1], *tgt.words[40:]], tgt.matrix)
    alignment = aligned([src, misleading], "auto", "start_steps=1")
    assert alignment.report["kept_seed"] == "structure"
    assert accuracy(alignment) > 0.95


def test_the_default_keeps_a_good_seed_in_spaces_without_main_directions():
    vectors = planted(words=1200, dim=100, noise=1.0, shared=200, clusters=0)
    alignment = aligned(vectors, "auto", "start_words=200", "start_dimensions=10")
    assert (alignment.report["kept_seed"], alignment.verdict.verdict) == ("identical", "good")
    assert accuracy(alignment) > 0.95


def test_the_same_seed_gives_the_same_alignment():
    vectors = planted(noise=2.0, words=100)
    first, again, other = (
        aligned(vectors, "self-learning", "patience=2", seed=n) for n in (1, 1, 2)
    )
    np.testing.assert_array_equal(first.src.matrix, again.src.matrix)
    assert not np.array_equal(first.src.matrix, other.src.matrix)


def test_numerals_match_across_scripts():
    src, tgt = (Vectors(words, normal(3, 2)) for words in (["a", "12", "3"], ["٣", "१२", "a"]))
    assert shared_numerals(src, tgt).tolist() == [[1, 1], [2, 0]]


def test_drawing_a_rank_equals_dropping_scores():
    ids, rng = np.tile(np.arange(20), (20_000, 1)), np.random.default_rng(0)
    by_rank = drawn(Matches(ids, ids), 0.3, rng).ids[:, 0]
    by_dropping = (rng.random(ids.shape) < 0.3).argmax(axis=1)
    shares = [np.bincount(ranks, minlength=20) / len(ids) for ranks in (by_rank, by_dropping)]
    np.testing.assert_allclose(*shares, atol=0.015)


def test_the_discriminator_has_the_gradients_of_autograd():
    discriminator = Discriminator([4, 5, 6], torch.Generator().manual_seed(0))
    x, labels = torch.tensor(normal(3, 4), requires_grad=True), torch.tensor([[0.9], [0.1], [0.9]])
    layers = [[part.clone().requires_grad_() for part in layer] for layer in discriminator.layers]
    hidden = x
    for weight, bias in layers[:-1]:
        hidden = torch.nn.functional.leaky_relu(hidden @ weight.T + bias, SLOPE)
    logits = hidden @ layers[-1][0].T + layers[-1][1]
    torch.nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
    torch.testing.assert_close(discriminator.input_gradient(x.detach(), labels), x.grad)
    discriminator.learn(x.detach(), labels, 0.5)
    expected = [tuple((part - 0.5 * part.grad).detach() for part in layer) for layer in layers]
    torch.testing.assert_close(discriminator.layers, expected)


def test_the_adversarial_mapping_is_pulled_back_to_a_rotation():
    settings = with_overrides(with_preset(AdversarialSettings(), "conneau"), ["hidden=4"])
    game = Game(normal(9, 3), normal(9, 3), settings, seed=0, device="cpu")
    game.rotation *= 2
    game.step(rate=0)
    np.testing.assert_allclose(game.rotation, (1.001 * 2 - 0.001 * 8) * np.eye(3), atol=1e-6)


def test_a_saved_transform_maps_a_few_words_as_it_mapped_all(tmp_path):
    src, tgt = planted(shared=100)
    alignment = aligned([src, tgt], "auto", "start_steps=1")
    alignment.write(tmp_path)
    transform = Transform.load(tmp_path)
    for side, (own, shared) in enumerate([(src, alignment.src), (tgt, alignment.tgt)]):
        few = transform.apply(side, Vectors(own.words[5:7], own.matrix[5:7]))
        np.testing.assert_allclose(few.matrix, shared.matrix[5:7], atol=1e-6)
    with pytest.raises(InputError, match="2 dimensions but the transform takes 16"):
        transform.apply(0, Vectors(["a"], normal(1, 2)))


@pytest.mark.parametrize(("words", "dim"), [(300, 100), (800, 40)])
def test_random_vectors_fail_however_well_they_fit(words, dim, tmp_path):
    for seed, name in enumerate("st"):
        vectors = Vectors([f"{name}{n}" for n in range(words)], normal(words, dim, seed=seed))
        write_vectors(tmp_path / name, vectors)
    call = ["align", "--src", tmp_path / "s", "--tgt", tmp_path / "t", "-o", tmp_path / "out"]
    result = CliRunner().invoke(umt, call)
    assert result.exit_code == 3
    assert "samples: 's0' -> 't" in result.stderr
    assert "verdict: failed" in result.stderr
    assert "--dictionary" in result.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        *("src.vec", "tgt.vec", "src-tgt.tsv", "tgt-src.tsv", "report.json"),
        "transform.safetensors",
    }
    assert json.loads((tmp_path / "out/report.json").read_text())["verdict"] == "failed"
    assert CliRunner().invoke(umt, [*call, "--keep-going"]).exit_code == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [[[1, 0], [1, 0], [2, 0]], [[1, 0], [0, 1]]])
def test_degenerate_vectors_get_a_verdict_and_finite_results(method, rows):
    vectors = Vectors(list(map(str, range(len(rows)))), np.float32(rows))
    quick = {"adversarial": ["epochs=1", "epoch_steps=2"], "self-learning": ["patience=1"]}
    other = Vectors(["0", "a", "b", "c"], unit_length(normal(4, 2)))
    for pair in ([vectors, other], [other, vectors]):
        alignment = aligned(pair, method, *quick.get(method, []))
        assert np.isfinite(alignment.forward.scores).all()
        assert 0 <= alignment.verdict.confirmed <= 1


def test_the_verdict_on_text(world, induced, phrase_model):
    assert Verdict.read(induced).verdict == Verdict.read(phrase_model).verdict == "good"
    src, tgt = world.texts.corpora
    words = [word for sentence in tgt.sentences() for word in sentence]
    random.Random(0).shuffle(words)
    shuffled = Corpus.of(words[start : start + 10] for start in range(0, len(words), 10))
    assert induce_lexicon(src, shuffled, CountSettings()).verdict.verdict == "failed"


def test_right_words_count_for_less_with_poor_sentences(world, induced, tmp_path):
    settings = PhraseSettings(rounds=1, poor_criterion=100, verdict=VerdictSettings(0.5, 0.5))
    train_phrase(world.texts, induced, settings, tmp_path / "phrase")
    found = Verdict.read(tmp_path / "phrase")
    assert found.confirmed > settings.verdict.good
    assert (found.verdict, found.advice.split()[0]) == ("failed", "sentences")


def test_a_lexicon_from_text_leaves_no_earlier_transform_behind(world, tmp_path):
    aligned(planted(shared=100), "procrustes").write(tmp_path)
    induce_lexicon(*world.texts.corpora, CountSettings(max_words=50)).write(tmp_path)
    with pytest.raises(InputError, match="has no transform"):
        Transform.load(tmp_path)


def test_the_default_does_not_wait_for_pytorch():
    program = "import sys, umtkit.alignment.methods; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_share_at_a_floor_earns_its_verdict():
    verdicts = [
        Verdict.of(share, {"a": "b"}, "advice", VerdictSettings())
        for share in (0.079, 0.08, 0.299, 0.3)
    ]
    assert [found.verdict for found in verdicts] == ["failed", "weak", "weak", "good"]
    assert [found.advice for found in verdicts] == ["advice"] * 3 + [""]


def test_a_hundred_lines_cannot_confirm_their_own_lexicon(world):
    corpora = (Corpus.of(list(read_tokens(path))[:100]) for path in world.paths)
    assert induce_lexicon(*corpora, CountSettings()).verdict.verdict != "good"
