"""Spelling in an encoder's pieces, the families of encoders, and stepwise scores."""

import json
import shutil
import string

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import pre_tokenizers

from umtkit.decoding.prefix_steps import Reader
from umtkit.decoding.pretrained import PretrainedSystem
from umtkit.embeddings.encoder import Encoder
from umtkit.errors import InputError
from umtkit.networks.prefix_lm import Language, PrefixLM
from umtkit.networks.spelling import Spelling
from umtkit.text.vocabulary import Vocabulary

TOKENS = ["dog", "dogs", ".", ",", "U.S.", "3.5", "'t", "well-known", "ɖevi", "?", "...", "<mask>"]
TOKENS += ["Mr.", "a", "talo@@", "‿ssa", "(", "猫が"]
LETTERS = string.ascii_letters + string.digits + string.punctuation
WORDS = [Vocabulary.uncounted(own.split()) for own in ("a dog barks .", "un chien aboie fort .")]


def word_pieces():
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special, "dog", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    ids = {piece: n for n, piece in enumerate(pieces)}
    return transformers.BertTokenizer(ids, do_lower_case=False)


def byte_pairs():
    pieces = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "<mask>",
        *sorted(pre_tokenizers.ByteLevel.alphabet()),
    ]
    ids = {piece: n for n, piece in enumerate([*pieces, "Ġd"])}
    return transformers.RobertaTokenizer(ids, [("Ġ", "d")])


@pytest.fixture(scope="module", params=["unigram", "word pieces", "byte pairs"])
def spelling(request, encoder):
    makers = {"word pieces": word_pieces, "byte pairs": byte_pairs}
    own = makers.get(request.param, lambda: transformers.AutoTokenizer.from_pretrained(encoder))()
    return Spelling.of(own, len(own), TOKENS)


@given(sentence=st.lists(st.sampled_from(TOKENS), min_size=1, max_size=8))
def test_pieces_give_their_tokens_back(spelling, sentence):
    ids = spelling.ids(sentence)
    starts = spelling.token_starts(ids)
    spans = zip(starts, [*starts[1:], None], strict=True)
    assert [spelling.token_of(ids[start:end]) for start, end in spans] == sentence
    assert not {spelling.special.unknown, spelling.special.mask} & set(ids)


def test_a_full_stop_clings_as_in_the_encoders_own_text(encoder, world):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    sentence = world.test[0][0]
    usual = tokenizer(" ".join(sentence[:-1]) + ".", add_special_tokens=False).input_ids
    assert Spelling.of(tokenizer, len(tokenizer), []).ids(sentence) == usual


def test_a_word_that_the_encoder_normalises_is_written_as_the_text_has_it():
    tokenizer = transformers.BertTokenizer(word_pieces().get_vocab(), do_lower_case=True)
    words = Vocabulary.uncounted(["Café", "dog"])
    language = Language.of(words, Spelling.of(tokenizer, len(tokenizer), words.words))
    assert language.respelled == {"cafe": "Café"}


def saved(family, folder, sizes, dtype=torch.float32, **more):
    tokenizer = word_pieces()
    torch.manual_seed(0)
    own = {"vocab_size": len(tokenizer), "num_hidden_layers": 2, "pad_token_id": 0}
    own |= {"dim": 64, "hidden_dim": 64, "n_heads": 4} if family == "distilbert" else sizes
    config = transformers.AutoConfig.for_model(family, initializer_range=0.2, **own | more)
    transformers.AutoModelForMaskedLM.from_config(config).to(dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


FAMILIES = ["bert", "xlm-roberta", "roberta", "camembert", "distilbert", "albert", "electra"]
FAMILIES += ["modernbert", "xlm-roberta-xl"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("frozen", [0, 0.5])
def test_steps_give_the_scores_of_training_and_a_saved_network_the_same(
    family, frozen, sizes, tmp_path, monkeypatch
):
    monkeypatch.setattr("umtkit.decoding.prefix_steps.narrow_type", lambda _: torch.float32)
    name = saved(family, tmp_path / "encoder", sizes, torch.float16)
    network = PrefixLM.new(name, WORDS, frozen).eval()
    torch.nn.init.normal_(network.tags, std=0.05)
    sources, target = [["a", "dog", "barks", "."], ["dog"]], ["un", "chien", "."]
    with torch.no_grad():
        whole = network.score(sources, [target] * 2, (0, 1))
        alone = network.score(sources[1:], [target], (0, 1))
        reader, previous, total = Reader(network, sources, 1, 20), None, torch.zeros(2)
        for piece in [*network.spelling.ids(target), network.spelling.special.end]:
            scores = network._logits(reader.step(previous)[:, 0], 1).log_softmax(1)
            total += scores[:, network.languages[1].pieces.tolist().index(piece)]
            previous = torch.full((2, 1), piece)
    torch.testing.assert_close(total, whole.sum(1), atol=2e-3, rtol=0)
    torch.testing.assert_close(alone[0], whole[1], atol=2e-3, rtol=0)

    (tmp_path / "model").mkdir()
    settings = json.loads(json.dumps(network.save(tmp_path / "model")))
    shutil.rmtree(name)
    loaded = PrefixLM.load(tmp_path / "model", settings)
    again = loaded.for_search(torch.float32).score(sources, [target] * 2, (0, 1))
    torch.testing.assert_close(again, whole, atol=2e-3, rtol=0)
    assert PretrainedSystem(loaded).translator(0, 2).translate(sources)[0]


@pytest.mark.parametrize(
    ("family", "more", "cause"),
    [
        ("deberta-v2", {}, "another attention"),
        ("xlm", {"emb_dim": 64}, "another attention"),
        ("bert", {"is_decoder": True}, "no masked language model"),
        ("bert", {"tie_word_embeddings": False}, "not its embedding table"),
        ("bert", {"max_position_embeddings": 16}, "fewer than 64"),
    ],
)
def test_other_models_are_refused_with_the_cause(family, more, cause, sizes, tmp_path):
    with pytest.raises(InputError, match=f"{cause}.*such as XLM-R"):
        PrefixLM.new(saved(family, tmp_path, sizes, **more), WORDS)


def test_an_encoder_without_its_output_layer_is_refused(encoder, tmp_path):
    transformers.AutoModel.from_pretrained(encoder).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="without its output layer"):
        PrefixLM.new(str(tmp_path), WORDS)


@pytest.mark.parametrize("family", [*FAMILIES, "deberta-v2", "xlm"])
@pytest.mark.parametrize("stored", [torch.float32, torch.float16])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_word_vectors_come_from_the_layer_that_the_whole_model_has(
    family, stored, precision, sizes, tmp_path
):
    more = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8}
    more |= {"norm_rel_ebd": "layer_norm", "position_biased_input": False}
    name = saved(family, tmp_path, sizes, stored, **(more if family == "deberta-v2" else {}))
    ids = [2, 5, 9, 30, 3]
    whole = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    with torch.no_grad():
        wanted = whole(torch.tensor([ids]), output_hidden_states=True).hidden_states[1]
    (found,) = Encoder(name, 1, "cpu", precision).states([ids], [1])
    error = (torch.from_numpy(found) - wanted).norm() / wanted.norm()
    assert error < (0.002 if precision == "float32" else 0.05)


def test_a_folder_with_only_a_sentencepiece_file_has_a_tokenizer(world, encoder, tmp_path):
    import sentencepiece

    folder = shutil.copytree(encoder, tmp_path / "own", ignore=shutil.ignore_patterns("token*"))
    sentencepiece.SentencePieceTrainer.train(
        input=world.paths[0],
        model_prefix=folder / "sentencepiece.bpe",
        vocab_size=60,
        minloglevel=2,
    )
    network = PrefixLM.new(str(folder), [world.texts.corpora[0].vocabulary] * 2)
    word = world.test[0][0][0]
    assert network.spelling.token_of(network.spelling.pieces_of(word)) == word
    assert not network.spelling.added


def test_int8_is_refused_where_it_would_be_slow(encoder, monkeypatch):
    from umtkit.errors import SettingError

    monkeypatch.setattr("umtkit.embeddings.encoder.has_int8", lambda: False)
    with pytest.raises(SettingError, match="slow without"):
        Encoder(str(encoder), 1, "cpu", "int8")
