"""Each learner learns, repeats itself, and resumes."""

import copy
import json
import random
from dataclasses import replace

import pytest

from umtkit import threads
from umtkit.alignment.folder import write_lexicons
from umtkit.config import with_overrides, with_preset
from umtkit.data.corpus import Corpus
from umtkit.data.texts import Texts
from umtkit.decoding.model import Model, load_system
from umtkit.decoding.neural import NeuralTranslator
from umtkit.decoding.reranked import RerankWeights
from umtkit.errors import InputError
from umtkit.evaluation.precision import word_precision
from umtkit.files import read_lines, read_tokens, write_tokens
from umtkit.lexicon.files import read_lexicon
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import Networks
from umtkit.phrase import settings as phrase_settings
from umtkit.phrase.weights import LengthSettings, fit_word_bonus, length_ratio
from umtkit.training.neural_rounds import (
    DENOISING_ALONE,
    NeuralLearner,
    NeuralSettings,
    train_networks,
)
from umtkit.training.objectives import cross_entropy
from umtkit.training.phrase_rounds import PhraseLearner, PhraseSettings, train_phrase
from umtkit.training.reranking import train_reranker
from umtkit.training.sources import MASK, Noise, NoisyPairs
from umtkit.training.trainer import OptimizerSettings, Trainer, Update


def metrics(folder):
    return list(map(json.loads, read_lines(folder / "metrics.jsonl")))


def test_masked_pretraining_learns_to_fill_a_gap(tmp_path):
    rng, paths = random.Random(0), [tmp_path / "xa", tmp_path / "xb"]
    for path, letters in zip(paths, ("abcdefghij", "qrstuvwxyz"), strict=True):
        write_tokens(path, (list(letters[rng.randrange(7) :][:4]) for _ in range(1000)))
    small = ["rounds=1", "epochs=8", "network.dim=32", "optimizer.batch_tokens=200"]
    settings = with_overrides(with_preset(DENOISING_ALONE, "masked"), small)
    train_networks(Texts.read(("xa", "xb"), paths), settings, tmp_path / "out")
    network = Model.load(tmp_path / "out").system.networks.distinct[0]
    gaps = [["b", MASK, MASK, "e"], [MASK, MASK, "g", "h"]]
    assert NeuralTranslator(network, (0, 0), 1).translate(gaps) == [["c", "d"], ["e", "f"]]


@pytest.mark.parametrize("architecture", ["residual-lstm", "lstm", "gru", "transformer"])
def test_a_network_learns_to_sort(architecture):
    rng = random.Random(0)
    inputs = [rng.sample("abcdefgh", rng.randint(2, 5)) for _ in range(1100)]
    settings = NetworkSettings(architecture, dim=32, dropout=0.0)
    network = Networks.new(settings, [Corpus.of(inputs)] * 2, None, seed=0).serving((0, 1))
    averaged = copy.deepcopy(network)
    trainer = Trainer(network, averaged, OptimizerSettings(0.01, 10, batch_tokens=200))
    pairs = NoisyPairs(inputs[100:], list(map(sorted, inputs[100:])), (0, 1), Noise(0, 0))
    for epoch in range(10):
        list(
            trainer.train(
                [Update("sort", pairs, cross_entropy, 1)], (epoch / 10, epoch / 10 + 0.1), epoch
            )
        )
    outputs = NeuralTranslator(averaged, (0, 1), beam=1).translate(inputs[:100])
    assert sum(map(list.__eq__, outputs, map(sorted, inputs))) >= 90


def test_denoising_then_back_translation_beats_word_by_word(world, induced, tmp_path):
    small = ["network.dim=64", "network.dropout=0.1", "optimizer.batch_tokens=400"]
    train_networks(
        world.texts,
        with_overrides(DENOISING_ALONE, [*small, "rounds=2"]),
        tmp_path / "dae",
        vectors=induced,
    )
    first, second = metrics(tmp_path / "dae")
    assert second["loss xa-xa"] < 0.8 * first["loss xa-xa"]
    settings = with_overrides(NeuralSettings(rounds=2), small)
    train_networks(world.texts, settings, tmp_path / "bt", model=tmp_path / "dae", teacher=induced)
    word = load_system(induced, world.texts.languages)
    assert world.bleu(Model.load(tmp_path / "bt").system) > world.bleu(word) + 25

    def pairs(number, maker):
        names = (f"bt/pairs/round-{number}.src.{part}.gz" for part in ("real", maker))
        return [list(read_tokens(tmp_path / name)) for name in names]

    (real, taught), (again, own) = pairs(1, "teacher"), pairs(2, "network")
    assert real == again == world.texts.corpora[0].sentences()
    assert taught == word.translator(0, 1).translate(real) != own


def test_the_phrase_system_learns_word_order(world, induced, phrase_model):
    assert world.bleu(load_system(induced, world.texts.languages)) < 20
    assert world.bleu(Model.load(phrase_model).system) > 70


@pytest.mark.parametrize("preset", ["small-text", "large-text"])
def test_the_phrase_system_mends_a_wrong_lexicon(world, tmp_path, preset):
    gold = read_lexicon(world.folder / "dictionary.tsv")
    words = [word for word in world.texts.corpora[0].vocabulary.words if word in gold]
    translations = [gold[word][0][0] for word in words]
    translations[20::3] = translations[20::3][::-1]
    pairs = [*zip(words, translations, strict=True), (".", ".")]
    lexicons = {a: [(b, 1.0)] for a, b in pairs}, {b: [(a, 1.0)] for a, b in pairs}
    write_lexicons(tmp_path / "wrong", lexicons)
    small = ["induction.vectors.words_per_dimension=5"]
    if preset == "large-text":  # affixes that are learned from so few words blur their vectors
        small.append("induction.affixes.layers=0")
    settings = with_overrides(with_preset(PhraseSettings(rounds=2), preset), small)
    train_phrase(world.texts, tmp_path / "wrong", settings, tmp_path / "out")
    assert word_precision(lexicons[0], gold)["p@1"] < 75
    assert word_precision(read_lexicon(tmp_path / "out/src-tgt.tsv"), gold)["p@1"] > 90


def test_early_rounds_may_translate_less(world, induced, tmp_path):
    train_phrase(world.texts, induced, PhraseSettings(rounds=2, early_tokens=500), tmp_path / "out")
    early, last = metrics(tmp_path / "out")
    assert 4 * early["phrase_pairs"] < last["phrase_pairs"]


def test_an_ample_text_has_longer_stems_and_more_patience_and_still_learns(
    world, induced, tmp_path, monkeypatch
):
    given = PhraseSettings(rounds=2, classes=30)
    usual = given.for_texts(world.texts)
    monkeypatch.setattr(phrase_settings, "AMPLE_TOKENS", 1000)
    ample = given.for_texts(world.texts)
    assert [own.induction.stem_letters for own in (usual, ample)] == [5, 7]
    assert [len(replace(own, rounds=9).samples(100, [50, 51])) for own in (usual, ample)] == [2, 9]
    train_phrase(world.texts, induced, ample, tmp_path / "out")
    assert world.bleu(Model.load(tmp_path / "out").system) > 70


def test_the_lexical_network_and_the_reranker_learn(world, phrase_model, lexical_model, tmp_path):
    phrase, neural = (Model.load(folder).system for folder in (phrase_model, lexical_model))
    assert world.bleu(neural) > 70
    reranked = train_reranker(phrase, neural, world.texts, RerankWeights())
    Model(world.texts.languages, reranked).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model").system
    assert world.bleu(loaded) == world.bleu(reranked) > world.bleu(phrase)
    for system in (phrase, neural, loaded):
        translator, sentences = system.translator(0, 5), [*world.test[0][:15], [], ["zorro"]]
        together = translator.translate(sentences)
        assert together == [translator.translate([sentence])[0] for sentence in sentences]
    with pytest.raises(InputError, match="--phrase one from train-phrase"):
        train_reranker(neural, phrase, world.texts, RerankWeights())


@pytest.fixture(params=["phrase", "lexical", "lample", "artetxe"])
def run(request, world, induced, phrase_model):
    """A quick training function, and the class of its learner."""
    if request.param == "phrase":
        settings = PhraseSettings(rounds=3, round_tokens=4000, classes=20)
        return lambda out, seed=1: train_phrase(
            world.texts, induced, settings, out, seed=seed
        ), PhraseLearner
    settings = with_preset(NeuralSettings(), request.param, small=True)
    small = ["rounds=3", "epochs=2", "round_tokens=1000", "network.dim=16", "give_up=0"]
    settings = with_overrides(settings, small)
    return (
        lambda out, seed=1: train_networks(
            world.texts, settings, out, teacher=phrase_model, vectors=induced, seed=seed
        ),
        NeuralLearner,
    )


def test_a_stopped_and_resumed_run_equals_one_that_never_was(run, tmp_path, monkeypatch):
    train, learner = run
    train_round, trained = learner.train_round, []

    def stopping_once(self, number, folder):
        trained.append(number)
        if trained == [1, 2, 3]:
            raise KeyboardInterrupt
        return train_round(self, number, folder)

    def weights(name):
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("*.safetensors"))]

    train(tmp_path / "whole")
    monkeypatch.setattr(learner, "train_round", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed")
    assert not (tmp_path / "resumed").exists()
    assert not (tmp_path / "resumed.partial/model.json").exists()
    train(tmp_path / "resumed")
    assert trained == [1, 2, 3, 3]
    assert weights("resumed") == weights("whole") != []
    assert [row["criterion"] for row in metrics(tmp_path / "resumed")] == [
        row["criterion"] for row in metrics(tmp_path / "whole")
    ]

    trained.clear()
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "other")
    train(tmp_path / "other", seed=2)
    assert trained == [1, 2, 3, 1, 2, 3]
    assert weights("other") != weights("whole")


def test_the_phrase_system_is_the_same_on_any_number_of_cores(
    world, induced, tmp_path, monkeypatch
):
    for count in (1, 3):
        monkeypatch.setattr(threads, "_count", count)
        train_phrase(
            world.texts, induced, PhraseSettings(rounds=1, classes=20), tmp_path / str(count)
        )
    tables = [(tmp_path / name / "src-tgt.phrases.safetensors").read_bytes() for name in "13"]
    assert tables[0] == tables[1]


def test_a_lexicon_or_vectors_for_the_other_direction_are_refused(world, induced, tmp_path):
    swapped = Texts(("xb", "xa"), world.texts.corpora[::-1], world.texts.held_out[::-1])
    with pytest.raises(InputError, match="same order"):
        train_phrase(swapped, induced, PhraseSettings(), tmp_path / "out")
    for start in ("teacher", "vectors"):
        with pytest.raises(InputError, match="same order"):
            train_networks(swapped, NeuralSettings(), tmp_path / "out", **{start: induced})
    assert not list(tmp_path.iterdir())


def test_longer_lines_in_one_text_do_not_make_translations_longer(world):
    src, tgt = world.texts.corpora
    assert length_ratio(Texts("ab", [src, tgt], ()), LengthSettings()) == pytest.approx(1, abs=0.03)
    paragraphs = replace(tgt, packed=tgt.packed._replace(starts=tgt.packed.starts[::3]))
    assert length_ratio(Texts("ab", [src, paragraphs], ()), LengthSettings()) < 1.3


def test_the_length_ratio_is_of_whole_lines(write):
    paths = write("a", "a b c d e " * 11 + "\n\n"), write("b", "a b c d e " * 13)
    assert length_ratio(Texts.read(("a", "b"), paths, paths), LengthSettings()) == pytest.approx(
        13 / 11
    )


def test_the_word_bonus_is_found_by_bisection():
    assert fit_word_bonus(lambda bonus: 100 * bonus, 130, 0, 2, 7) == pytest.approx(1.3, abs=0.02)


def test_the_teacher_learns_from_the_network_only_if_asked(
    world, phrase_model, lexical_model, tmp_path
):
    def table(folder):
        return (folder / "src-tgt.phrases.safetensors").read_bytes()

    assert table(lexical_model / "teacher") != table(phrase_model)
    assert world.bleu(Model.load(lexical_model / "teacher").system) > 70
    small = [
        "teacher=frozen",
        "rounds=2",
        "epochs=1",
        "round_tokens=500",
        "network.dim=16",
        "give_up=0",
    ]
    settings = with_overrides(with_preset(NeuralSettings(), "lexical"), small)
    train_networks(world.texts, settings, tmp_path / "out", teacher=phrase_model)
    assert table(tmp_path / "out/teacher") == table(phrase_model)


def test_a_learning_teacher_keeps_the_settings_that_made_it(world, induced, tmp_path):
    settings = PhraseSettings(length_ratio=1.2, rounds=1, round_tokens=4000, classes=20)
    train_phrase(world.texts, induced, settings, tmp_path / "phrase")
    small = ["rounds=2", "epochs=1", "round_tokens=500", "network.dim=16", "give_up=0"]
    settings = with_overrides(with_preset(NeuralSettings(), "lexical"), small)
    train_networks(world.texts, settings, tmp_path / "out", teacher=tmp_path / "phrase")
    assert Model.load(tmp_path / "out/teacher").system.settings.length_ratio == 1.2


def test_a_network_that_is_far_behind_its_teacher_stops_early(
    world, phrase_model, lexical_model, tmp_path
):
    small = ["epochs=1", "round_tokens=500", "network.dim=16"]
    settings = with_overrides(with_preset(NeuralSettings(), "lexical"), small)
    train_networks(world.texts, settings, tmp_path / "out", teacher=phrase_model)
    assert (len(metrics(tmp_path / "out")), len(metrics(lexical_model))) == (1, 2)
    assert Model.load(tmp_path / "out").system.kind == "neural"
