"""Subword models that the tools made themselves."""

import io

import pytest
from sentencepiece import SentencePieceTrainer
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from umtkit.text.segmenters import limited, read_segmenter
from umtkit.text.subwords import undo_by_markers

TOKENS = ["café", "狗😀", "<0xC3>", "a▁b", "lower"]


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", "\t", "\u2028", "\x85"])
def test_codes_with_white_space_in_a_merge(write, tmp_path, space):
    codes = io.StringIO()
    learn_bpe([f"10{space}000 low lower {space}{space} lot{space}"] * 3, codes, 30)
    assert space in codes.getvalue()
    read_segmenter(write("codes", codes.getvalue())).write(tmp_path / "again")
    assert (tmp_path / "again").read_bytes().decode() == codes.getvalue()
    tokens = ["lowest", "1000"]
    assert read_segmenter(tmp_path / "again").apply(tokens) == BPE(codes).segment_tokens(tokens)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("fallback", [True, False])
def test_bytes_are_joined_and_text_that_looks_like_one_is_not(write, kind, fallback):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["low lower caf ab"] * 5),
        model_writer=model,
        model_type=kind,
        vocab_size=290,
        hard_vocab_limit=False,
        byte_fallback=fallback,
        num_threads=1,
        minloglevel=2,
    )
    whole = read_segmenter(write("model", model.getvalue()))
    for segmenter in (whole, limited(whole, write("tokens", "low\n"), 1)):
        parts = segmenter.apply(TOKENS)
        assert ("<0xA9>" in parts) == fallback
        assert segmenter.undo(parts) == undo_by_markers(parts) == TOKENS


def test_half_a_character_spoils_only_itself():
    assert undo_by_markers(["▁caf", "<0xC3>", "▁a"]) == ["caf\ufffd", "a"]
