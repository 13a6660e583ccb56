"""Text with no spaces, with combining marks, or with things that must not be cut."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.evaluation.bleu import score_files
from umtkit.text.compounds import CompoundSplitter
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import learn_segmenter, read_segmenter
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.unspaced import SPACE, WordFinder

WORDS = ["ฉัน", "มี", "หมา", "น้ำ", "แมว", "กิน", "我们", "喜欢", "狗"]
_rng = random.Random(0)
TEXT = ["".join(_rng.choices(WORDS, k=8)) for _ in range(600)]
FINDER = learn_segmenter(TEXT, "auto", len(WORDS))
LINES = [
    "他说：“我有3只狗，你呢？”然后去了Paris（法国）……好。",
    "私は「コーヒー」が好きです。",
    "ฉันมีหมา 3 ตัว และแมวๆ น้ำ",
    "ខ្ញុំ\u200bស្រឡាញ់ឆ្កែ។",
    "मैं घर जा रहा हूँ। क्या तुम आओगे?",
    "مرحبا، كيف حالك؟ جيد",
    "나는 개가 있다.",
    "用 Python 写3行code ，共 5 个。",
    "ང་ཁྱི་ལ་དགའ། ཁོ་ཡོང་།",
    "See (https://a.org/X_(b)?y=1&z=2), A.b@c.com or #Tag at 10:30 on 1/2/2003 👍🏽",
]


@pytest.mark.parametrize("label", ["zh", "th", "other"])
@pytest.mark.parametrize("line", LINES)
def test_a_line_goes_to_a_models_tokens_and_back_unharmed(line, label):
    steps = Preprocessing(Tokenizer(label), segmenter=FINDER)
    assert steps.raw_line(steps.token_line(line)) == line


def test_the_label_does_not_change_how_a_script_is_cut():
    for label in ("zh", "ja", "other"):
        steps = Preprocessing(Tokenizer(label))
        assert steps.sentence_lines("我有狗。你呢？나는") == "我有狗 。\n你呢 ？\n나는"


def test_words_are_found_with_no_dictionary_and_a_space_is_kept(tmp_path):
    FINDER.write(tmp_path / "model")
    parts = read_segmenter(tmp_path / "model").apply(["ฉันกินน้ำ", "แมวมี3หมา", "。"])
    assert parts == ["ฉัน", "กิน", "น้ำ", SPACE, "แมว", "มี", "3", "หมา", "。"]


def test_a_frequent_article_is_not_glued_to_its_nouns():
    nouns = [chr(0x5000 + n) + chr(0x6000 + n) for n in range(40)]
    text = ["".join(f"的{noun}" for noun in _rng.choices(nouns, k=3)) for _ in range(500)]
    assert learn_segmenter(text, "auto", 1).apply([f"的{nouns[0]}的"]) == ["的", nouns[0], "的"]


def test_an_unknown_letter_keeps_its_marks():
    assert FINDER.apply(["ที่นี่"]) == ["ที่", "นี่"]


def test_text_that_has_spaces_is_not_cut_again():
    assert isinstance(FINDER, WordFinder)
    assert isinstance(learn_segmenter([" ".join(WORDS)] * 9, "auto", 9), CompoundSplitter)


@given(st.text("ฉันมี狗我ー。，a3-.'@/:<> ้\u200b"))
def test_undoing_gives_the_line_back(line):
    steps = Preprocessing(Tokenizer("xx"), segmenter=FINDER)
    assert steps.raw_line(steps.token_line(line)) == " ".join(line.split())


def test_runs_are_cut_among_any_amount_of_other_text():
    text = [f"call the function named open_file {line} with a path" for line in TEXT]
    assert learn_segmenter(text, "auto", 1).apply(["open", "我们喜欢"]) == ["open", "我们", "喜欢"]


def test_a_text_with_no_run_passes_the_word_finder_unchanged(tmp_path):
    learn_segmenter(["the dog"], "unspaced", 1).write(tmp_path / "model")
    assert read_segmenter(tmp_path / "model").apply(["the", "dog"]) == ["the", "dog"]


def test_tibetan_words_are_made_of_syllables_and_can_be_scored(write):
    words = ["སློབ་གྲྭ་", "ཁྱི་", "བོད་སྐད་", "དགའ་པོ་", "ལ་", "ང་"]
    text = ["".join(_rng.choices(words, k=8)) for _ in range(600)]
    assert learn_segmenter(text, "auto", 1).apply(["".join(words)]) == words
    file = write("text", "\n".join(text[:5]))
    scores = score_files(file, file, "bo")
    assert scores["bleu"] == scores["tokenized_bleu"] == 100


def test_bleu_counts_letters_where_there_are_no_spaces(write):
    hyp, ref = write("hyp", "我们喜欢这只黑色的狗。\n"), write("ref", "我们喜欢这只黑色的猫。\n")
    scores = score_files(hyp, ref, "zh")
    assert "tok:char" in scores["signature"]
    assert scores["bleu"] == scores["tokenized_bleu"] == pytest.approx(80.7, abs=0.1)


def test_the_papers_bleu_still_takes_a_url_apart():
    assert Tokenizer("en").moses_tokens("at http://a.org") == "at http : / / a.org".split()
