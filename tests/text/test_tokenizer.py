import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.files import plain_tokens
from umtkit.text.casing import Truecaser, capitalize_sentences
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import learn_segmenter
from umtkit.text.sgml import read_text
from umtkit.text.tokenizer import Tokenizer

TOKENIZERS = {language: Tokenizer(language) for language in ("en", "fr", "fr-CA", "de", "my label")}


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("fr", "L’été d’un chien.", "L' été d' un chien ."),
        ("fr-CA", "l'eau", "l' eau"),
        ("en", "Mr. Smith's R&D <unk> costs 1,000.5", "Mr. Smith 's R & D <unk> costs 1,000.5"),
        ("sw", "Ng'ombe, col·lecció EU:n km/h", "Ng'ombe , col·lecció EU:n km/h"),
        ("en", "O'Brien can't… at a.org/b.", "O'Brien can 't ... at a.org/b ."),
        ("en", "a\0b Ar\xadbeit\u200e.", "a b Arbeit ."),
        ("en", "\x1b[32mA dog\x1b[0m.", "A dog ."),
        ("fa", "می\u200cروم", "می\u200cروم"),
        ("en", "%1$s {x} <b>y</b>&amp; 5%d", "%1$s {x} <b> y </b> &amp; 5 % d"),
        ("zh", "用Python写3行", "用 Python 写 3 行"),
        ("en", "The U.S. army", "The U.S. army"),
        ("fr", "1\u00a0000,5", "1 000,5"),
        ("de", "cafe\u0301\tund\rTee", "café und Tee"),
        ("my label", "น้ำ हिन्दी, x", "น้ำ हिन्दी , x"),
        ("en", "", ""),
    ],
)
def test_tokens(language, line, tokens):
    assert plain_tokens(" ".join(Tokenizer(language).tokenize(line))) == tokens.split()


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "He said, \"it's a dog's life\" (twice) & left."),
        ("fr", "L'homme qu'elle voit, à l'ombre."),
        ("de", "Ein T-Shirt kostet 3,50 Euro!"),
        ("fr", "Oui : 5 € pour 50 % ?"),
        ("tr", "İzmir'e"),
        ("uk", "Сім'я п'є"),
        ("en", "It costs $20, and/or 5 km/h."),
    ],
)
def test_usual_text_has_the_tokens_of_moses_or_fewer_and_needs_no_note(language, line):
    tokenizer = Tokenizer(language)
    tokens = tokenizer.tokenize(line)
    assert "".join(tokens) == "".join(tokenizer.moses_tokens(line))
    assert tokenizer.detokenize(tokens) == line


def test_notes_say_what_is_unusual():
    tokens = TOKENIZERS["en"].tokenize("a ,b Ar\xadbeit")
    assert tokens == ["a", "￭_", ",", "￭", "b", "Arbeit", "￭=Ar%C2%ADbeit"]


SHAPES = str.maketrans("“”„‟«»‘’‚‛´`–—‐‑", "\"\"\"\"\"\"''''''----")
PARTS = [
    *"aB1 .,:'\"’«(%$-—…/<>{}=&;#@_￭狗。ก\u200b\u200d\ufe0f\xad\0\u0301😀",
    "<a b>",
    "a.org",
    "Mr.",
]
LINES = st.text() | st.lists(st.sampled_from([*PARTS, "<space>", " "])).map("".join)


@settings(max_examples=600)
@given(LINES, st.sampled_from(list(TOKENIZERS)), st.booleans())
def test_undoing_gives_any_line_back(line, language, truecased):
    steps = Preprocessing(TOKENIZERS[language], truecaser=TRUECASER if truecased else None)
    normal = " ".join(unicodedata.normalize("NFC", line).split())
    assert steps.raw_line(steps.token_line(line)).translate(SHAPES) == normal.translate(SHAPES)


@pytest.mark.parametrize("method", ["subword-nmt", "sentencepiece", "unspaced"])
def test_notes_pass_through_subwords(method):
    segmenter = learn_segmenter(["low lower newer ￭_ ,"] * 5, method, 20)
    steps, line = Preprocessing(TOKENIZERS["en"], segmenter=segmenter), "lo\xadwer ,newer (low )"
    assert steps.raw_line(steps.token_line(line)) == line


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("tr", "İki kedi. Işık var.", "iki kedi . ışık var ."),
        ("nl", "IJs smelt.", "ijs smelt ."),
        ("el", "Πού είναι; Τρέχει.", "πού είναι ; τρέχει ."),
        ("ka", "ის მოვიდა. ის წავიდა.", "ის მოვიდა . ის წავიდა ."),
    ],
)
def test_casing_follows_the_language(language, line, tokens):
    steps = Preprocessing(Tokenizer(language), lowercase=True)
    assert steps.token_line(line) == tokens
    assert steps.raw_line(tokens) == line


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
    assert steps.cased(tokens, ["McAdam"]) == "The dog of McAdam in Paris .".split()


def test_sgml_that_is_not_well_formed(write):
    content = '<doc a=b>\r\n<seg id="1">R&D &amp; <5 ?a&copy=1</seg>\r\n<SEG id=2></SEG><p>'
    assert list(read_text(write("test.sgm", content))) == ["R&D & <5 ?a&copy=1", ""]
    with pytest.raises(InputError, match="no <seg>"):
        list(read_text(write("plain.sgm", "text")))
