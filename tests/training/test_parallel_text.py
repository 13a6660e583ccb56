"""Learning from sentence pairs and dictionaries, alone and beside monolingual text."""

import random
from dataclasses import replace

import numpy as np
import pytest

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.config import with_overrides, with_preset
from umtkit.data.corpus import Corpus
from umtkit.data.synthetic import LANGUAGES, write_synthetic
from umtkit.data.texts import NO_PAIRS, Bitext, Bitexts, Parallel, Texts
from umtkit.decoding.model import Model
from umtkit.errors import InputError
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import read_lines
from umtkit.lexicon.files import read_lexicon
from umtkit.phrase.terms import known_pairs, read_dictionary
from umtkit.phrase.weights import LengthSettings, length_ratio
from umtkit.training.neural_rounds import NeuralSettings, train_networks
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase
from umtkit.training.supervised import SupervisedSettings, train_supervised

SMALL = ["network.dim=48", "optimizer.batch_tokens=400", "optimizer.learning_rate=0.01"]


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Of the same two languages as `world`, and not among its test sentences."""
    folder = tmp_path_factory.mktemp("pairs") / "data"
    write_synthetic(folder, lines=3000, test_lines=1600, seed=1)
    lines = (list(read_lines(folder / f"test.{language}"))[100:] for language in LANGUAGES)
    return Parallel(*([line.lower().replace(".", " .").split() for line in side] for side in lines))


def first(pairs, count):
    return pairs.take(list(range(count)))


def bitexts_of(*corpora):
    return Bitexts(*([Bitext(LANGUAGES, pairs)] for pairs in corpora))


def test_pairs_stay_in_step_past_empty_and_long_lines(write):
    src = write("src", "\ufeffa\r\n\r\nc\r\n" + "d " * 101 + "\r\ne\u2028f\r\n")
    read = Parallel.read((src, write("tgt", "A\nB\n \nD\nE\n\n \n")))
    assert list(map(list, read)) == [[["a"], ["e", "f"]], [["A"], ["E"]]]
    assert isinstance(read.src.corpus.packed.ids.base, np.memmap)
    with pytest.raises(InputError, match="no pair has 1 to 100 tokens"):
        Parallel.read((write("src", "a\n\n"), write("tgt", "\nb\n")))


def test_held_out_pairs_match_and_synthetic_ones_go_by_their_real_side(write):
    src, tgt = (write(name, "".join(f"{name}{n}\n" for n in range(100))) for name in "ab")
    read = Bitexts.read([("a", src, "b", tgt)], synthetic=[("b", tgt, "a", src)] * 2)
    for (part,), size in ((read.real, 95), (read.held_out, 5)):
        assert [a[0][1:] == b[0][1:] for a, b in zip(*part.pairs, strict=True)] == [True] * size
    ((languages, made),) = read.synthetic
    assert languages == ("b", "a")
    assert list(map(list, made)) == [list(side) * 2 for side in Parallel.read((tgt, src))]


def test_the_texts_take_in_the_pairs_sentences_once(write):
    paths = write("src", "a\nb\n"), write("tgt", "x\ny\n")
    texts = Texts.read(("s", "t"), paths, paths, parallel=Parallel([["b"], ["c"]], [["z"], ["x"]]))
    assert [c.sentences() for c in texts.corpora] == [[["a"], ["b"], ["c"]], [["x"], ["y"], ["z"]]]


def test_enough_pairs_give_the_length_ratio(world):
    pairs = Parallel([["a"]] * 100, [["x", "y"]] * 100)
    assert length_ratio(replace(world.texts, parallel=pairs), LengthSettings()) == 2


def test_a_network_learns_from_pairs_and_goes_on_from_a_model(world, pairs, tmp_path):
    bitexts = bitexts_of(first(pairs, 1400), Parallel(pairs.src[1400:], pairs.tgt[1400:]))
    settings = with_overrides(SupervisedSettings(rounds=4, fewest_pairs=0), SMALL)
    before = train_supervised(bitexts, settings, tmp_path / "first")
    settings = SupervisedSettings(rounds=1, fewest_pairs=0)
    after = train_supervised(bitexts, settings, tmp_path / "second", model=tmp_path / "first")
    assert after["loss xa-xb"] < 1.2 * before["loss xa-xb"]
    assert world.bleu(Model.load(tmp_path / "second").system) > 50


def test_synthetic_pairs_teach_their_direction_only(world, pairs, tmp_path):
    bitexts = bitexts_of(first(pairs, 30), first(pairs, 30), pairs)
    settings = SupervisedSettings(rounds=4, fewest_pairs=0, synthetic_ratio=50)
    figures = train_supervised(bitexts, with_overrides(settings, SMALL), tmp_path / "out")
    assert [name for name in figures if "synthetic" in name] == ["synthetic loss xa-xb"]
    system = Model.load(tmp_path / "out").system
    outputs = [system.translator(src, 1).translate(world.test[src]) for src in (0, 1)]
    forward, backward = map(tokenized_bleu, outputs, world.test[::-1])
    assert forward > backward + 20


def test_pairs_teach_a_network_that_has_no_other_bridge(world, pairs, tmp_path):
    texts = Texts.read(LANGUAGES, world.paths, parallel=pairs)
    settings = NeuralSettings(rounds=1, epochs=4, round_tokens=12_000, denoising=0, translation=0)
    train_networks(texts, with_overrides(settings, SMALL), tmp_path / "out")
    assert world.bleu(Model.load(tmp_path / "out").system) > 40


def test_back_translation_adds_to_a_phrase_system_from_few_pairs(world, pairs, tmp_path):
    def bleu(name, **settings):
        texts = Texts.read(LANGUAGES, world.paths, parallel=first(pairs, 40))
        train_phrase(texts, None, PhraseSettings(rounds=1, classes=20, **settings), tmp_path / name)
        return world.bleu(Model.load(tmp_path / name).system)

    assert bleu("both") > bleu("alone", round_tokens=0) + 10 > 20


@pytest.mark.parametrize("source", ["dictionary", "pairs"])
def test_known_pairs_give_a_lexicon_where_the_counts_cannot(world, pairs, source):
    src, tgt = world.texts.corpora
    words = [word for sentence in tgt.sentences() for word in sentence]
    random.Random(0).shuffle(words)
    shuffled = Corpus.of(words[start : start + 10] for start in range(0, len(words), 10))
    gold = read_lexicon(world.folder / "dictionary.tsv")
    given = (world.folder / "dictionary.tsv", NO_PAIRS) if source == "dictionary" else (None, pairs)

    def precision(known):
        found = induce_lexicon(src, shuffled, CountSettings(), known)
        best = zip(found.src.words, found.forward.ids[:, 0], strict=True)
        return np.mean([found.tgt.words[n] in dict(gold[word]) for word, n in best if word in gold])

    words = [src.vocabulary, shuffled.vocabulary]
    known = known_pairs(words, read_dictionary(given[0], words), given[1])
    assert precision(known) > 0.7 > 0.3 > precision(None)


def test_a_dictionarys_terms_are_cut_as_the_texts_are(write):
    texts = ["in the house of the hot dog"], ["talo@@ ssa nakki"]
    words = [Corpus.of(map(str.split, text)).vocabulary for text in texts]
    codes = write(
        "codes", "#version: 0.2\nt a\nta l\ntal o\ns s\nss a</w>\nn a\nna k\nnak k\nnakk i</w>"
    )
    dictionary = write("d.tsv", "In the house\ttalossa\nhot dog\tnakki\ndog\tnakki\ncat\tkissa\n")
    pairs, terms, _ = read_dictionary(dictionary, words, (None, codes))
    assert pairs.tolist() == [[words[0].index["dog"], words[1].index["nakki"]]]
    assert [term[:2] for term in terms] == [
        (["in", "the", "house"], ["talo@@", "ssa"]),
        (["hot", "dog"], ["nakki"]),
    ]


def test_a_phrase_system_learns_a_term_of_several_words(world, induced, write, tmp_path):
    src, tgt = (corpus.vocabulary.words[-4:-2] for corpus in world.texts.corpora)
    dictionary = write("d.tsv", f"{' '.join(src)}\t{' '.join(tgt)}\n")
    settings = PhraseSettings(rounds=1, classes=20)
    train_phrase(world.texts, induced, settings, tmp_path / "phrase", dictionary=dictionary)
    assert Model.load(tmp_path / "phrase").translate(" ".join(src), "xa", "xb").split() == tgt


def test_a_phrase_system_follows_a_dictionary_and_hands_it_to_its_next_estimate(
    world, induced, pairs, write, tmp_path
):
    src, tgt = (
        world.texts.corpora[0].vocabulary.words[-1],
        world.texts.corpora[1].vocabulary.words[-9],
    )
    assert read_lexicon(world.folder / "dictionary.tsv")[src][0][0] != tgt
    settings = PhraseSettings(rounds=1, classes=20)
    settings = with_overrides(settings, ["induction.dictionary=2"])
    dictionary = write("d.csv", f"{src.title()};{tgt}\r\n")
    train_phrase(world.texts, induced, settings, tmp_path / "phrase", dictionary=dictionary)
    small = ["rounds=2", "epochs=1", "round_tokens=500", "network.dim=16", "give_up=0"]
    settings = with_overrides(with_preset(NeuralSettings(), "lexical"), small)
    texts = Texts.read(LANGUAGES, world.paths, parallel=first(pairs, 3))
    figures = train_networks(texts, settings, tmp_path / "out", teacher=tmp_path / "phrase")
    assert "parallel loss xa-xb" in figures
    for folder in ("phrase", "out/teacher"):
        assert Model.load(tmp_path / folder).system.lexicons[0][src][0][0] == tgt
