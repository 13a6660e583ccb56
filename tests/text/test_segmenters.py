import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.text.segmenters import learn_segmenter, limited, read_segmenter
from umtkit.text.subwords import undo_by_markers

TEXT = ["low lower lowest newer newest wider @@ a@@ ▁"] * 5
SUBWORDS = ("subword-nmt", "sentencepiece")
MODELS = {method: learn_segmenter(TEXT, method, 30) for method in SUBWORDS}
TOKENS = st.lists(st.text("lowerst@▁é狗ﬁ<>/", min_size=1) | st.sampled_from(["<unk>", "|||", "@@"]))


@pytest.mark.parametrize("method", SUBWORDS)
@given(TOKENS)
def test_undoing_gives_every_token_back(method, tokens):
    parts = " ".join(MODELS[method].apply(tokens)).split()
    assert MODELS[method].undo(parts) == tokens


@pytest.mark.parametrize("method", SUBWORDS)
def test_a_saved_model_segments_alike_and_needs_no_model_to_undo(method, tmp_path):
    MODELS[method].write(tmp_path / "model")
    parts = read_segmenter(tmp_path / "model").apply(["lowish", "newest"])
    assert parts == MODELS[method].apply(["lowish", "newest"])
    assert 2 < len(parts) < 9
    assert undo_by_markers(parts) == ["lowish", "newest"]


@pytest.mark.parametrize("method", SUBWORDS)
def test_a_vocabulary_limit_cuts_parts_that_a_language_lacks(method, write):
    segmenter = limited(MODELS[method], write("tokens", "newer\n" * 3), min_count=2)
    assert segmenter.apply(["newer"]) == MODELS[method].apply(["newer"])
    assert len(segmenter.apply(["low"])) >= 3 > len(MODELS[method].apply(["low"]))
    assert segmenter.undo(segmenter.apply(["low"])) == ["low"]


def test_sentencepiece_learns_from_very_long_lines():
    assert learn_segmenter(["abc " * 5000], "sentencepiece", 20).apply(["abc"]) == ["▁abc"]


def test_codes_saved_on_windows_and_codes_with_no_merge(write):
    codes = write("codes", "\ufeff#version: 0.2\r\nl o\r\n\r\nlo w</w>\r\n")
    assert read_segmenter(codes).apply(["low", "lot"]) == ["low", "lo@@", "t"]
    assert read_segmenter(write("none", "#version: 0.2\n")).apply(["ab"]) == ["a@@", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("l o\n", "#version"), ("#version: 0.2\na b c\n", "line 2"), ("", "empty")],
)
def test_bad_codes(write, content, message):
    with pytest.raises(InputError, match=message):
        read_segmenter(write("codes", content))


def test_compounds_split_at_learned_links_and_join_again(tmp_path):
    text = ["kama", "tulo", "veri", "sipo"] * 9
    text += ["kamaxtulo", "verixsipo", "kamaveri", "tulosipo", *["tulo sipo"] * 2]
    learn_segmenter(text, "auto", 1).write(tmp_path / "model")
    splitter = read_segmenter(tmp_path / "model")
    assert splitter.apply(["kamaxtulo", "sipoxkamaveri"]) == "kama tulo sipo kama veri".split()
    assert splitter.apply(["kamaytulo", "kamazzzz"]) == ["kamaytulo", "kamazzzz"]
    assert splitter.undo(["kama", "tulo", "tulo", "sipo"]) == ["kamaxtulo", "tulo", "sipo"]


def test_common_words_and_words_with_an_affix_stay_whole(tmp_path):
    text = ["wana", "inchi", "lente"] * 200 + ["wanainchi"] * 30 + ["inchiwana"] + ["ment"] * 3
    text += [f"{stem}ment" for stem in ("wana", "inchi", "lente")] * 15
    learn_segmenter(text, "auto", 1).write(tmp_path / "model")
    parts = read_segmenter(tmp_path / "model").apply(["wanainchi", "lentement", "inchiwana"])
    assert parts == ["wanainchi", "lentement", "inchi", "wana"]
