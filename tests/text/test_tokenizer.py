import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.text.casing import Truecaser, capitalize_sentences
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.sgml import read_text
from umtkit.text.tokenizer import Tokenizer

TOKENIZERS = {language: Tokenizer(language) for language in ("en", "fr", "fr-CA", "de", "my label")}


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("fr", "L’été d’un chien.", "L' été d' un chien ."),
        ("fr-CA", "l'eau", "l' eau"),
        ("en", "Mr. Smith's R&D <unk> costs 1,000.5", "Mr. Smith 's R & D < unk > costs 1,000.5"),
        ("en", "The U.S. army", "The U.S. army"),
        ("fr", "1\u00a0000,5", "1 000,5"),
        ("de", "cafe\u0301\tund\rTee", "café und Tee"),
        ("my label", "น้ำ हिन्दी, x", "น้ำ हिन्दी , x"),
        ("en", "", ""),
    ],
)
def test_tokens(language, line, tokens):
    assert TOKENIZERS[language].tokenize(line) == tokens.split()


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "He said, \"it's a dog's life\" (twice) & left."),
        ("fr", "L'homme qu'elle voit, à l'ombre."),
        ("de", "Ein T-Shirt kostet 3,50 Euro!"),
    ],
)
def test_detokenizing_gives_the_text_back(language, line):
    tokenizer = TOKENIZERS[language]
    assert tokenizer.detokenize(tokenizer.tokenize(line)) == line


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])), st.sampled_from(list(TOKENIZERS)))
def test_tokenizing_and_undoing_change_only_spaces(line, language):
    tokenizer = TOKENIZERS[language]
    restored = tokenizer.detokenize(tokenizer.tokenize(line))
    assert restored.replace(" ", "") == tokenizer.normalize(line).replace(" ", "")


TRUECASER = Truecaser.learn(["The dog saw Paris and the iPhone .", "A Dog in Paris bit a dog"])


def test_truecasing_changes_only_the_starts_of_sentences_and_can_be_undone():
    tokens = ['"', "The", "Dog", "ran", ".", "Paris", "slept", "!", "iPhone"]
    truecased = TRUECASER.truecase(tokens)
    assert truecased == ['"', "the", "Dog", "ran", ".", "Paris", "slept", "!", "iPhone"]
    assert capitalize_sentences(truecased) == tokens


def test_a_truecaser_is_stored_in_moses_format(tmp_path):
    TRUECASER.write(tmp_path / "model")
    assert "dog (2/3) Dog (1)" in (tmp_path / "model").read_text().split("\n")
    assert Truecaser.read(tmp_path / "model").recase(["paris", "dog"]) == ["Paris", "dog"]


def test_a_script_without_capitals_has_an_empty_truecaser(tmp_path):
    Truecaser.learn(["狗 跑"]).write(tmp_path / "model")
    assert Truecaser.read(tmp_path / "model").truecase(["狗"]) == ["狗"]


def test_lower_cased_output_gets_usual_and_copied_capitals():
    steps = Preprocessing(TOKENIZERS["en"], True, TRUECASER)
    tokens = ["the", "dog", "of", "mcadam", "in", "paris", "."]
    assert steps.written(tokens, ["McAdam"]) == "The dog of McAdam in Paris."


def test_sgml_that_is_not_well_formed(write):
    content = '<doc a=b>\r\n<seg id="1">R&D &amp; <5 ?a&copy=1</seg>\r\n<SEG id=2></SEG><p>'
    assert list(read_text(write("test.sgm", content))) == ["R&D & <5 ?a&copy=1", ""]
    with pytest.raises(InputError, match="no <seg>"):
        list(read_text(write("plain.sgm", "text")))
