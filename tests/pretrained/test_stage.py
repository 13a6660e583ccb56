"""An encoder learns to translate, keeps what it must, and works wherever a model does."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
import torch
import transformers
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file

import umtkit
from umtkit.cli.main import umt
from umtkit.config import with_overrides
from umtkit.data.pieces import Scored
from umtkit.decoding import prefix_steps, pretrained
from umtkit.decoding.documents.formats import translate_document
from umtkit.decoding.doubts.doubter import Doubter
from umtkit.decoding.model import Model
from umtkit.decoding.prefix_steps import Requirements
from umtkit.decoding.pretrained import Answers, PretrainedSystem
from umtkit.files import read_lines, read_tokens, write_lines, write_tokens
from umtkit.networks.prefix_lm import PrefixLM
from umtkit.phrase.terms import Term
from umtkit.runtime import stopping
from umtkit.text.spans import Kept, Name, signature
from umtkit.text.vocabulary import Vocabulary
from umtkit.training import pretrained_settings
from umtkit.training.pretrained_rounds import train_pretrained
from umtkit.training.pretrained_settings import PretrainedSettings
from umtkit.training.trainer import Trainer

pytestmark = pytest.mark.slow
SPANS = ["12", "2019", "3.5", "$", "%", "(", ")", '"', "https://a.org/x?y=1", "😀", "{name}"]
SPANS += [Name("Sion"), Name("Ɖevi"), Kept("big"), Kept("5 km")]


def call(*words):
    result = CliRunner().invoke(umt, list(map(str, words)), catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


@pytest.fixture
def train(world, encoder, teacher, quick):
    def run(output, *more):
        chosen = with_overrides(PretrainedSettings(), [*quick, "judged=4", *more])
        return train_pretrained(world.texts, str(encoder), chosen, output, teacher=teacher)

    return run


def weights(folder):
    return load_file(folder / "encoder/model.safetensors") | load_file(
        folder / "weights.safetensors"
    )


def test_it_learns_to_translate_both_ways_and_needs_no_hub(world, encoder, model, trained):
    untrained = PrefixLM.new(str(encoder), [corpus.vocabulary for corpus in world.texts.corpora])
    assert world.bleu(PretrainedSystem(untrained), beam=1) < 5
    assert world.bleu(model.system, beam=2) > 60
    assert str(encoder) not in json.dumps(
        json.loads((trained / "model.json").read_text())["settings"]
    )
    assert model.card.encoders[0]["name"] == str(encoder)


def test_a_sentence_translates_the_same_alone_and_in_a_batch(world, model):
    translator, sentences = model.system.translator(0, 3), world.test[0][:20]
    assert translator.translate(sentences) == [translator.translate([s])[0] for s in sentences]


def test_a_common_word_loses_only_where_the_network_is_unsure_of_it(model):
    network = model.system.network.for_search(torch.float32)
    wary, plain = (prefix_steps.Columns(network, 1, is_wary) for is_wary in (True, False))
    width, generator = network.encoder.table.shape[1], torch.Generator().manual_seed(0)
    states = 30 * torch.randn(500, width, generator=generator)
    probs, losses = plain.logits(states).softmax(1), plain.logits(states) - wary.logits(states)
    word = next(filter(str.isalpha, network.languages[1].vocabulary.words))
    commonest = wary.listed.index(network.spelling.ids([word])[0])
    assert (losses[:, commonest][probs[:, commonest] < 0.2] > 0).all()
    assert (probs > prefix_steps.SURE).any()
    assert not losses[probs > prefix_steps.SURE + 0.01].any()
    assert not losses[:, : prefix_steps.EOS + 1].any()


def test_the_search_gives_the_score_of_training(world, model, monkeypatch):
    monkeypatch.setattr(pretrained, "REVERSE_WEIGHT", 0)
    monkeypatch.setattr(prefix_steps, "DISTRUST", 0)
    translator = model.system.translator(0, 3)
    network = model.system.network.for_search(torch.float32)
    for source in world.test[0][:5]:
        (best, *others) = translator.n_best([source], 3)[0]
        scored = network.score([source], [best.tokens], (0, 1)).sum() / (len(best.tokens) + 1)
        assert best.score == pytest.approx(scored.item(), abs=0.05)
        assert all(other.score <= best.score for other in others)


def test_a_candidate_that_drops_words_loses_to_a_close_rival(world, model):
    source, whole = world.test[0][0], world.test[1][0]
    candidates = [Scored([*whole[:2], "."], -0.5), Scored(whole, -0.6), Scored(["."], -1.6)]
    (ranked,) = model.system.translator(0, 3)._reranked([source], [candidates])
    assert ranked[0].tokens == whole
    assert [own.score for own in ranked] == sorted((own.score for own in ranked), reverse=True)


@settings(max_examples=30)
@given(data=st.data(), beam=st.sampled_from([1, 3]))
def test_each_span_arrives_once_and_none_is_invented(world, model, data, beam):
    source = list(data.draw(st.sampled_from(world.test[0])))
    spans = data.draw(st.lists(st.sampled_from(SPANS), max_size=6))
    for span in spans:
        source.insert(data.draw(st.integers(0, len(source))), span)
    (output,) = model.system.translator(0, beam).translate([source])
    assert Counter(filter(None, map(signature, output))) == Counter(
        filter(None, map(signature, spans))
    )
    for name in (span for span in spans if isinstance(span, Kept)):
        assert sum(word.startswith(name) for word in output) >= spans.count(name)
    marks = [[token for token in own if token in '()"'] for own in (source, output)]
    assert marks[0] == marks[1]


@pytest.mark.parametrize(
    ("source", "ways"),
    [
        (["$", "1,000.50"], [["$", "1,000.50"], ["$", "1.000,50"]]),
        (["1.2.2020"], [["1.2.2020"]]),
        (["10-year", "25-летний", "5км", "mp3"], [["10"], ["25"], ["5"], ["mp3"]]),
        ([Name("Ann"), Name("Lee")], [["Ann"], ["Lee"]]),
        ([Kept("big"), Kept("cat")], [["big", "cat"]]),
    ],
)
def test_the_ways_to_write_a_span(model, source, ways):
    found = Requirements(model.system.network, 1, signature).of(source)
    assert [way.tokens for way in found] == ways


def test_a_name_may_lose_an_ending_only_if_the_other_text_has_it_so(world, model):
    stem = world.test[1][0][0]
    found = Requirements(model.system.network, 1, signature).of([Name(stem + "ssa"), Name("Sion")])
    assert [(way.tokens, way.group) for way in found] == [
        ([stem + "ssa"], 0),
        ([stem], 0),
        (["Sion"], 2),
    ]


def test_any_line_comes_through(world, model):
    sentence = next(iter(read_lines(world.folder / "test.xa")))
    lines = ["", "...", "猫" * 900, "z" * 900, "<mask> </s>", " ".join([sentence[:-1]] * 40) + " 7"]
    lines += [" ".join(map(str, range(300))) + f" {sentence}"]
    outputs = list(model.translate(lines, "xa", "xb", beam=1))
    assert outputs[:2] == lines[:2]
    for line, output in zip(lines, outputs, strict=True):
        assert sorted(re.findall(r"\d+", line)) == sorted(re.findall(r"\d+", output))
        assert bool(output) == bool(line)


def test_documents_glossaries_and_doubts(world, model):
    line = next(iter(read_lines(world.folder / "test.xa")))
    first, second, *rest = line.split()
    page = f'<p>{first} <a href="x">{second}</a> {" ".join(rest)}</p>'
    translated = translate_document(page, "html", model.line_translator("xa", "xb"), "xb")
    assert re.fullmatch(r'<p>[^<]*<a href="x">[^<]+</a>[^<]*</p>', translated)
    assert re.sub("<.*?>", "", translated) == model.translate(line, "xa", "xb")
    assert "Big Cat" in model.line_translator("xa", "xb", glossary={second: "Big Cat"})([line])[0]
    (doubted,) = Doubter(model, "xa", "xb")([line], n_best=3)
    assert doubted.translation == model.translate(line, "xa", "xb")
    assert len(doubted.n_best) == 3
    assert all(0 < word.confidence < 1 and word.source for word in doubted.words)
    drawn = [model.line_translator("xa", "xb", seed=seed)([line] * 9) for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_an_answer_overrules_only_an_output_that_lacks_it():
    answers = Answers([Term(["house"], ["talo"], 0), Term(["cat"], ["kissa"], 1)], 0)
    assert answers.overruling(["the", "House", "cat"], ["talossa"]) is None
    changed = answers.overruling(["the", "House", "cat"], ["koti"])
    assert changed == ["the", "talo", "cat"]
    assert [isinstance(token, Kept) for token in changed] == [False, True, False]


def test_a_sentences_answer_is_its_translation(world, model):
    source, answer = world.test[0][0], ["quite", "another", "thing", "!"]
    system = PretrainedSystem(model.system.network, [Term(source, answer, 0)])
    assert system.translator(0, 2).translate([source]) == [answer]


def test_a_new_run_of_known_ideographs_is_known(encoder):
    words = [Vocabulary.uncounted(own) for own in (["a", "cat"], ["猫がいる", "犬がいた"])]
    system = PretrainedSystem(PrefixLM.new(str(encoder), words))
    assert "犬がいる" in system.words(1)
    assert "犬がいる" not in system.words(0)


def test_a_stopped_run_goes_on_to_the_same_weights(train, tmp_path, monkeypatch):
    take, steps, stops = Trainer._take, [], set()

    def counting(self, *arguments):
        steps.append(None)
        if len(steps) in stops:
            stopping.on_sigterm()
        take(self, *arguments)

    monkeypatch.setattr(Trainer, "_take", counting)
    small = ["rounds=2", "round_sentences=60", "dropout=0.1", "masked_source=0.1"]
    train(tmp_path / "whole", *small)
    total = len(steps)
    steps.clear()
    stops |= {2, total - 2}
    for _ in stops:
        monkeypatch.setattr(stopping, "_requested", False)
        with pytest.raises(SystemExit, match="143"):
            train(tmp_path / "resumed", *small)
    stopping._requested = False
    train(tmp_path / "resumed", *small)
    assert len(steps) == total
    torch.testing.assert_close(
        weights(tmp_path / "resumed"), weights(tmp_path / "whole"), atol=0, rtol=0
    )


def test_frozen_weights_do_not_move(train, encoder, tmp_path):
    train(tmp_path / "out", "rounds=1", "round_sentences=60", "frozen=0.5", "embeddings=frozen")
    before, after = (
        transformers.AutoModelForMaskedLM.from_pretrained(own).state_dict()
        for own in (encoder, tmp_path / "out/encoder")
    )
    moved = {name for name, own in before.items() if not torch.equal(own.half(), after[name])}
    assert any(".layer.1." in name for name in moved)
    assert not any(".layer.0." in name or "embeddings" in name for name in moved)


def test_rounds_shrink_when_the_machine_slows_down(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    chosen = PretrainedSettings(minutes=30, rounds=6, taught=1).for_device(True, 1)
    paced, sizes = pretrained_settings.Pace(chosen, most=10**6, started=0), []
    paced.expect(0.1)
    for number in range(1, 7):
        sizes.append(len(paced.sentences(number, tmp_path)))
        with paced.timing("training", sizes[-1]):
            now[0] += sizes[-1] * (0.1 if number < 3 else 0.2)
        now[0] += 10
    assert sizes[-1] < 0.5 * sizes[0]
    assert 29 * 60 < now[0] <= 30 * 60


def test_two_ranks_take_the_steps_that_one_takes(world, encoder, teacher, quick, tmp_path):
    chosen = [*quick, "rounds=2", "round_sentences=60", "judged=4", "optimizer.accumulate=2"]
    chosen += ["taught=1"]
    words = ["backtranslate", "--pretrained", encoder, "--teacher", teacher, "--threads", 1]
    words += [
        "--src",
        world.paths[0],
        "--tgt",
        world.paths[1],
        "--src-lang",
        "xa",
        "--tgt-lang",
        "xb",
    ]
    words += [word for own in chosen for word in ("--set", own)]
    programs = Path(sys.executable).parent
    launcher = [programs / "torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launcher += [f"--master-port={20_000 + os.getpid() % 10_000}", "--no-python"]
    for name, before in (("one", []), ("two", launcher)):
        command = [*before, programs / "umt", *words, "-o", tmp_path / name]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), atol=5e-3, rtol=0
    )


def test_it_is_fine_tuned_on_pairs_alone(world, encoder, phrase_model, quick, tmp_path):
    sources = list(read_tokens(world.paths[0]))
    write_tokens(
        tmp_path / "xb", Model.load(phrase_model).system.translator(0, 2).translate(sources)
    )
    words = ["train", "--src", world.paths[0], "--tgt", tmp_path / "xb", "--pretrained", encoder]
    words += ["--src-lang", "xa", "--tgt-lang", "xb", "-o", tmp_path / "out"]
    chosen = [*quick, "rounds=1", "round_sentences=9000"]
    assert call(*words, *(word for own in chosen for word in ("--set", own)))[0] == 0
    assert world.bleu(Model.load(tmp_path / "out").system, beam=1) > 30


def test_what_only_a_new_network_takes_is_refused(world, encoder, tmp_path):
    words = [
        "backtranslate",
        "--src",
        world.paths[0],
        "--tgt",
        world.paths[1],
        "-o",
        tmp_path / "o",
    ]
    words += ["--src-lang", "xa", "--tgt-lang", "xb", "--pretrained", encoder]
    assert "leave out --via" in call(*words, "--via", "en")[2]
    assert "give --teacher, or sentence pairs" in call(*words)[2]


def test_a_run_has_the_stage_in_place_of_the_small_network(world, encoder, quick, tmp_path):
    copy, work = shutil.copytree(encoder, tmp_path / "my encoder"), tmp_path / "work"
    gold = list(read_tokens(world.folder / "dictionary.tsv"))
    write_lines(tmp_path / "words.tsv", map("\t".join, gold[:40]))
    for side in ("xa", "xb"):
        write_lines(tmp_path / f"test.{side}", list(read_lines(world.folder / f"test.{side}"))[:5])
    chosen = [*quick, "rounds=2", "round_sentences=300"]
    model = umtkit.run(
        *(world.folder / f"train.{side}" for side in ("xa", "xb")),
        src_lang="xa",
        tgt_lang="xb",
        output=work,
        pretrained=copy,
        dictionary=tmp_path / "words.tsv",
        src_parallel=world.folder / "test.xa",
        tgt_parallel=world.folder / "test.xb",
        src_test=tmp_path / "test.xa",
        tgt_test=tmp_path / "test.xb",
        phrase_options="--set rounds=1",
        network_options=[word for own in chosen for word in ("--set", own)],
        threads=1,
    )
    assert {path.name for path in (work / "stages").iterdir()} == {
        "word",
        "word-lm",
        "phrase",
        "pretrained",
    }
    assert model.system.kind == "phrase"  # so little training leaves the encoder far behind
    first_round = next(iter(read_lines(work / "trained/pretrained/metrics.jsonl")))
    assert {"loss xa-xb", "parallel loss xa-xb", "dictionary loss xb-xa"} <= json.loads(
        first_round
    ).keys()

    shutil.rmtree(copy)
    Model.load(work / "stages/pretrained").save(work / "model")
    write_lines(tmp_path / "a.tsv", ["question\tfrom\tanswer", f"{gold[20][0]}\txa\tzorro"])
    assert call("teach", work, tmp_path / "a.tsv", "--keep-going")[0] == 0
    taught = Model.load(work / "model")
    assert (taught.system.kind, taught.card.answers) == ("pretrained", 1)
    assert "zorro" in taught.translate(f"{gold[0][0]} {gold[20][0]}.", "xa", "xb").lower()
