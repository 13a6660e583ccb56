import pytest

from umtkit.decoding.bundle import bundle
from umtkit.decoding.raw_text import RawTranslator
from umtkit.decoding.translator import WordTranslator
from umtkit.files import read_lines
from umtkit.text.casing import Truecaser
from umtkit.text.names import Names
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import learn_segmenter
from umtkit.text.tokenizer import Tokenizer

ENGLISH = dict.fromkeys("the black wood bush saw in states".split(), 99)
ENGLISH |= {"London": 20, "Barroso": 20, "Kowalski": 2, "States": 9}
FRENCH = {"le": 99, "Londres": 20, "London": 1, "Barroso": 15}
GERMAN = {"der": 99, "Hund": 50, "Haus": 50, "Zelt": 2}


def steps(counts):
    splitter = learn_segmenter([" ".join(counts).lower()] * 9, "compounds", 1)
    return Preprocessing(Tokenizer("xx"), True, Truecaser(counts), splitter)


@pytest.mark.parametrize(
    ("counts", "line", "names"),
    [
        (ENGLISH, "Blackwood saw Bush in the wood", "Blackwood Bush"),
        (ENGLISH, "the Kowalski saw Barroso in London in the States", "Kowalski Barroso"),
        (ENGLISH, "The Black Bush in The Wood", ""),
        (GERMAN, "der Hundhaus der Zelt der Meier", "Meier"),
        (GERMAN, "ฉันมีหมาและแมว Hund", "Hund"),
        ({"и": 99, "Иванов": 2}, "и Иванов и Петров", "Петров"),
        ({}, "Der Hund von McAdam", "McAdam"),
    ],
)
def test_names(counts, line, names):
    reader = steps(counts)
    assert Names(reader, steps(FRENCH)).among(reader.words(line)) == set(names.split())


class Forgetful:
    """Writes one word for each known one, and nothing for any other."""

    def translate(self, sentences):
        return [["le" for word in sentence if word in ENGLISH] for sentence in sentences]


WRONG = WordTranslator(
    {word: [("le", 1)] for word in ENGLISH} | {"1995": [("1996", 1)], "1.5": [("1,5", 1)]}
)


@pytest.mark.parametrize("system", [WRONG, Forgetful()])
def test_names_numbers_and_urls_arrive_whatever_the_system_does(system):
    lines = ["Blackwood saw Bush in 1995 in https://A.org/x?y=1", "", "www.a.org saw", "the wood"]
    assert RawTranslator(system, steps(ENGLISH), steps(FRENCH))(lines) == [
        "Blackwood le Bush le 1995 le https://A.org/x?y=1",
        "",
        "www.a.org le",
        "Le le",
    ]


def test_quotes_and_brackets_arrive_in_pairs_of_any_kind():
    lexicon = {"wood": [("le", 1)], "(": [("le", 1)], "[": [("(", 1)], "]": [(")", 1)]}
    translate = RawTranslator(WordTranslator(lexicon), steps(ENGLISH), steps(FRENCH))
    assert translate(["wood (wood)", "wood [wood]"]) == ["Le (le)", "Le (le)"]


def test_a_number_may_change_its_punctuation():
    assert RawTranslator(WRONG, steps(ENGLISH), steps(FRENCH))(["the 1.5"]) == ["Le 1,5"]


@pytest.mark.parametrize("trained", ["phrase_model", "lexical_model"])
def test_a_long_line_is_translated_to_its_end(world, trained, request):
    model = bundle(request.getfixturevalue(trained), ("xa", "xb"), lowercase=True)
    lines = list(read_lines(world.folder / "test.xa"))
    (whole,) = model.translate([" ".join([*lines, "McAdam 42"])], "xa", "xb")
    assert whole.lower() == " ".join(model.translate([*lines, "McAdam 42"], "xa", "xb")).lower()
    assert {"McAdam", "42"} <= set(whole.replace(".", " ").split()[-9:])
