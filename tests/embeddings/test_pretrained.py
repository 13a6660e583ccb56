"""Vectors from a pretrained encoder. The tests make a tiny one themselves."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import umtkit
from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.cli.main import umt
from umtkit.data.corpus import Corpus
from umtkit.embeddings import pretrained
from umtkit.embeddings.int8 import Int8Linear
from umtkit.embeddings.origin import read_origins
from umtkit.embeddings.passages import LONGEST_PASSAGE, passages_of
from umtkit.embeddings.pretrained import EncodingSettings, WordStates, encode_words
from umtkit.embeddings.vectors import Vectors, read_vectors, write_vectors
from umtkit.files import read_tokens, write_tokens
from umtkit.lexicon.csls import unit_length
from umtkit.runtime import stopping

transformers = pytest.importorskip("transformers")
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


@pytest.fixture(scope="module")
def gold(world):
    return dict(read_tokens(world.folder / "dictionary.tsv"))


@pytest.fixture(scope="module")
def encoder(world, gold, tmp_path_factory):
    """It is multilingual by construction: a word and its translation have one embedding."""
    folder = tmp_path_factory.mktemp("encoder")
    words = [word for corpus in world.texts.corpora for word in corpus.vocabulary.words]
    ids = {word: n for n, word in enumerate(dict.fromkeys(SPECIAL + words))}
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(ids), num_hidden_layers=3, **sizes)
    model = transformers.BertModel(config)
    table = model.get_input_embeddings().weight.data.mul_(10)
    for src, tgt in gold.items():
        if src in ids and tgt in ids:
            table[ids[tgt]] = table[ids[src]]
    model.save_pretrained(folder)
    transformers.BertTokenizer(ids).save_pretrained(folder)
    return folder


def encoded(tokens, encoder, output, **settings):
    encode_words(tokens, str(encoder), EncodingSettings(**settings), output, "cpu")
    return read_vectors(output)


@given(
    st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=70), min_size=1),
    st.integers(1, 4),
    st.integers(0, 3),
)
def test_passages_show_each_word_as_often_as_is_wanted(sentences, uses, reach):
    corpus = Corpus.of(sentences)
    words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
    passages = passages_of(corpus, len(words), uses, reach)
    shown = np.bincount([word for passage in passages for word in passage.words])
    assert (np.minimum(uses, counts) <= shown).all()
    assert (shown <= counts).all()
    for text, ids, spans in passages:
        assert len(ids) <= LONGEST_PASSAGE
        assert any(text in " ".join(sentence) for sentence in sentences)
        assert [text[start:end] for start, end in spans] == [words[word] for word in ids]


def test_the_cost_grows_with_the_vocabulary_and_not_with_the_text(world):
    sentences = list(read_tokens(world.paths[0]))
    once, tenfold = (
        sum(len(own.words) for own in passages_of(Corpus.of(sentences * times), 10_000, 2, 6))
        for times in (1, 10)
    )
    assert tenfold < 1.5 * once < sum(map(len, sentences))


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("talo@@ ssa on", "talossa on"),
        ("▁talo ssa ▁on", "talossa on"),
        ("猫 が いる ok", "猫がいる ok"),
    ],
)
def test_an_encoder_sees_words_as_people_write_them(tokens, text):
    assert [own.text for own in passages_of(Corpus.of([tokens.split()]), 9, 1, 9)] == [text]


def test_a_vector_is_the_standardised_state_that_transformers_gives(encoder, gold, tmp_path):
    words = list(gold)[:9]
    write_tokens(tmp_path / "tokens", [words])
    vectors = encoded(tmp_path / "tokens", encoder, tmp_path / "v", layer=2, precision="float32")
    inputs = transformers.AutoTokenizer.from_pretrained(encoder)(
        " ".join(words), return_tensors="pt"
    )
    model = transformers.AutoModel.from_pretrained(encoder)
    states = model(**inputs, output_hidden_states=True).hidden_states[2][0, 1:-1].detach()
    unit = unit_length(states.numpy())
    own = vectors.matrix[[vectors.index[word] for word in words]]
    np.testing.assert_allclose(own, (unit - unit.mean(0)) / unit.std(0), atol=2e-3)


def test_recalling_the_context_spares_work_and_keeps_the_vectors(
    world, encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr(pretrained, "SUBWORDS_AT_ONCE", 200)
    forward, rows = torch.nn.Linear.forward, []

    def counted(linear, inputs):
        rows[-1] += inputs.shape[:-1].numel()
        return forward(linear, inputs)

    def vectors(name):
        rows.append(0)
        found = encoded(world.paths[0], encoder, tmp_path / name, uses=50)
        return unit_length(found.matrix)

    monkeypatch.setattr(torch.nn.Linear, "forward", counted)
    monkeypatch.setattr("umtkit.embeddings.encoder.fastest_type", lambda _: torch.float32)
    recalled = vectors("recalled")
    monkeypatch.setattr("umtkit.embeddings.encoder.FAMILIES", ())
    assert (recalled * vectors("whole")).sum(axis=1).min() > 0.98
    assert rows[0] < 0.75 * rows[1]


def test_int8_does_not_overflow_on_a_processor_with_avx2_alone():
    script = """if True:
        import torch
        from umtkit.embeddings.int8 import Int8Linear
        linear = torch.nn.Linear(64, 64, bias=False)
        linear.weight.data.fill_(1)
        print(round(Int8Linear(linear)(torch.ones(8, 64)).mean().item()))"""
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=older).split() == [b"64"]


def test_int8_keeps_small_channels_beside_huge_ones():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 32), torch.randn(3, 20, 64)
    inputs[..., 5] *= 100
    linear.weight.data[:, 5] /= 100
    torch.testing.assert_close(Int8Linear(linear)(inputs), linear(inputs), atol=0.04, rtol=0)


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_narrow_type_gives_nearly_the_same_vectors(world, encoder, tmp_path, precision):
    exact, narrow = (
        unit_length(encoded(world.paths[0], encoder, tmp_path / kind, precision=kind).matrix)
        for kind in ("float32", precision)
    )
    assert not np.array_equal(exact, narrow)
    assert (exact * narrow).sum(axis=1).min() > 0.99


def test_a_stopped_run_goes_on_to_the_same_vectors(world, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "SUBWORDS_AT_ONCE", 200)
    monkeypatch.setattr("umtkit.embeddings.encoder.fastest_type", lambda _: torch.float32)
    add, batches = WordStates.add, []

    def counted(states, batch):
        add(states, batch)
        batches.append(batch)
        if len(batches) == 3:
            stopping.on_sigterm()

    whole = encoded(world.paths[0], encoder, tmp_path / "whole")
    monkeypatch.setattr(WordStates, "add", counted)
    with pytest.raises(SystemExit):
        encoded(world.paths[0], encoder, tmp_path / "part")
    stopping._requested = False
    assert not (tmp_path / "part").exists()
    resumed = encoded(world.paths[0], encoder, tmp_path / "part")
    np.testing.assert_array_equal(resumed.matrix, whole.matrix)
    assert len(batches) == len(set(map(tuple, batches))) > 3
    assert not list(tmp_path.glob(".*states*"))


def test_vectors_that_replace_an_encoders_are_not_credited_to_it(world, encoder, tmp_path):
    vectors = encoded(world.paths[0], encoder, tmp_path / "v")
    assert read_origins([tmp_path / "v"] * 2)[0]["name"] == str(encoder)
    write_vectors(tmp_path / "v", Vectors(vectors.words, -vectors.matrix))
    assert read_origins([tmp_path / "v"]) == []


def test_it_helps_little_text_and_is_ignored_where_it_knows_nothing(world, encoder, gold, tmp_path):
    def induced(lines, files):
        corpora = [Corpus.of(list(read_tokens(path))[:lines]) for path in world.paths]
        found = induce_lexicon(*corpora, CountSettings(), vectors=files)
        best = zip(found.src.words, found.forward.ids[:, 0], strict=True)
        return np.mean([gold[word] == found.tgt.words[n] for word, n in best if word in gold])

    files = [tmp_path / "xa.vec", tmp_path / "xb.vec"]
    _, tgt = map(encoded, world.paths, [encoder] * 2, files)
    assert induced(300, files) > induced(300, []) + 0.2
    write_vectors(files[1], Vectors(tgt.words, np.random.default_rng(0).permutation(tgt.matrix)))
    assert induced(3000, files) > induced(3000, []) - 0.02


@pytest.mark.slow
def test_the_recipes_model_names_the_encoder_and_does_not_need_it(world, encoder, gold, tmp_path):
    copy = shutil.copytree(encoder, tmp_path / "my encoder")
    model = umtkit.run(
        *(world.folder / f"train.{side}" for side in ("xa", "xb")),
        src_lang="xa",
        tgt_lang="xb",
        output=tmp_path / "work",
        system="phrase",
        pretrained=copy,
        phrase_options="--set rounds=1",
        threads=1,
    )
    shutil.rmtree(copy)
    (origin,) = model.card.encoders
    assert origin["revision"].startswith("sha256:")
    assert origin["revision"] in (tmp_path / "work/model/card.txt").read_text()
    word = next(iter(gold))
    assert (
        umtkit.Model.load(tmp_path / "work/model").translate(word, "xa", "xb").lower() == gold[word]
    )


def as_a_pickle(folder, monkeypatch):
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    return "give a folder with config.json, tokenizer.json and model.safetensors"


def with_code(folder, monkeypatch):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    return "custom code"


def with_too_few_weights(folder, monkeypatch):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 24}))
    return "it has no weights for"


def with_no_tokenizer(folder, monkeypatch):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    return "tokenizer.json"


def absent(folder, monkeypatch):
    shutil.rmtree(folder)
    return "check the name and the network"


def without_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    return "pip install 'umtkit[pretrained]'"


@pytest.mark.parametrize(
    "spoil",
    [as_a_pickle, with_code, with_too_few_weights, with_no_tokenizer, absent, without_the_extra],
)
def test_a_refusal_is_one_line_with_its_remedy(world, encoder, tmp_path, monkeypatch, spoil):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    message = spoil(folder, monkeypatch)
    call = ["embed", world.paths[0], "--pretrained", folder, "-o", tmp_path / "v"]
    result = CliRunner().invoke(umt, list(map(str, call)), catch_exceptions=False)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert not (folder / "ran").exists()
    assert not (tmp_path / "v").exists()
