import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umtkit.data.corpus import Corpus
from umtkit.decoding.bundle import bundle
from umtkit.decoding.conserving import Conserving
from umtkit.decoding.model import Model
from umtkit.decoding.raw import RawTranslator
from umtkit.decoding.systems import WordTranslator
from umtkit.files import read_lines
from umtkit.phrase.system import PhraseTranslator
from umtkit.phrase.weights import Weights
from umtkit.statistical.kneser_ney import estimate
from umtkit.text.casing import Truecaser
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import learn_segmenter
from umtkit.text.source import Names
from umtkit.text.spans import Keeping, Kept, signature
from umtkit.text.tokenizer import Tokenizer

ENGLISH = dict.fromkeys("the black wood bush saw in states".split(), 99)
ENGLISH |= {"London": 20, "Barroso": 20, "Kowalski": 2, "States": 9}
FRENCH = {"le": 99, "Londres": 20, "London": 1, "Barroso": 15}
GERMAN = {"der": 99, "Hund": 50, "Haus": 50, "Zelt": 2}
FINNISH = {"on": 999} | {f"{c}{v}lassa": 1 for c in "hjkmnprstv" for v in "aeiou"}
FINNISH |= {f"{c}ehtinen": 1 for c in "HKLMNPRSTV"}


def steps(counts):
    splitter = learn_segmenter([" ".join(counts).lower()] * 9, "compounds", 1)
    return Preprocessing(Tokenizer("xx"), True, Truecaser(counts), splitter)


@pytest.mark.parametrize(
    ("counts", "line", "names"),
    [
        (ENGLISH, "Blackwood saw Bush in the wood", "Blackwood Bush"),
        (ENGLISH, "the Kowalski saw Barroso in London in the States", "Kowalski Barroso"),
        (ENGLISH, "The Black Bush in The Wood", ""),
        (FINNISH, "on Talossa", "Talossa"),
        (FINNISH, "Talossa on", ""),
        (FINNISH, "Lehtonen on", "Lehtonen"),
        (GERMAN, "der Hundhaus der Zelt der Meier", "Meier"),
        (GERMAN, "ฉันมีหมาและแมว Hund", "Hund"),
        ({"и": 99, "Иванов": 2}, "и Иванов и Петров и Smith", "Smith"),
        ({}, "Der Hund von McAdam", "McAdam"),
    ],
)
def test_names(counts, line, names):
    reader = steps(counts)
    assert Names(reader, steps(FRENCH)).among(reader.truecaser.truecase(line.split())) == set(
        names.split()
    )


class Forgetful:
    """Writes one word for each known one, and nothing for any other."""

    def translate(self, sentences):
        known = ([word for word in words if not isinstance(word, Kept)] for words in sentences)
        return [["le" for word in words if word in ENGLISH] for words in known]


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


def test_quotes_and_brackets_arrive_in_any_width():
    lexicon = {"wood": [("le", 1)], "(": [("le", 1)], "[": [("【", 1)], "]": [("］", 1)]}
    translate = RawTranslator(WordTranslator(lexicon), steps(ENGLISH), steps(FRENCH))
    assert translate(["wood (wood)", "wood [wood]"]) == ["Le (le)", "Le [le］"]


PAIRS = "a:un dog:chien black:noir runs:court says:dit the:le and:et two:2 two:deux 3:le $:le"
LEXICON = {}
for word, translation in (pair.split(":") for pair in PAIRS.split()):
    LEXICON.setdefault(word, []).append((translation, 0.5))
CORPUS = Corpus.of(
    line.split() for line in ["un chien noir court .", "2 chien noir dit et le chien court"] * 9
)
MODEL = estimate(CORPUS.packed, CORPUS.vocabulary.words, 3)
BY_WORDS = WordTranslator(LEXICON)
BY_PHRASES = PhraseTranslator.word_by_word(
    LEXICON, MODEL, 5, Weights(1, 1, 0, 0.4, 0, distortion=0.05)
)


class Inventive:
    """As a network: it loses all that is no word, and makes up a number and a handle."""

    def translate(self, sentences):
        made = BY_WORDS.translate(sentences)
        kept = ([word for word in words if word.isalpha() or word in ".:,"] for words in made)
        return [["900", "@bob", *words] for words in kept]


def translated(system, line):
    english, french = (
        Preprocessing(Tokenizer(language), True, Truecaser(dict.fromkeys(words, 99)))
        for language, words in (("en", LEXICON), ("xx", CORPUS.vocabulary.words))
    )
    return RawTranslator(system, english, french)([line])[0]


SPANS = [
    *(
        "$20",
        "50 %",
        "5 €",
        "1 000",
        "😀😀",
        "👍🏽",
        "example.org/news",
        "@Ann",
        "#Dogs",
        "a@b.org",
    ),
    *(
        "%1$s",
        "{dog}",
        "{{ a dog }}",
        "&amp;",
        "<br/>",
        "A5\xad0250",
        "1\xad2",
        "`a dog`",
        r"C:\a\dog",
        "5 MW",
        "5 mW",
        "3 km/h",
        "20 °C",
        "R&D",
    ),
]


@pytest.mark.parametrize("system", [BY_WORDS, BY_PHRASES, Inventive()])
@pytest.mark.parametrize("span", SPANS)
def test_a_span_arrives_unchanged_and_as_often_as_in_the_source(system, span):
    output = translated(system, f"The dog says {span} and {span} runs.")
    assert output.count(span) == 2
    assert sorted(output.replace(span, " ").lower().replace(".", " ").split()) == sorted(
        "le chien dit et court".split()
    )


@pytest.mark.parametrize("system", [BY_WORDS, BY_PHRASES, Inventive()])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("5 MW and 5 mW", "5 MW et 5 mW"),
        ("Two runs.", "Deux court."),
        ('A dog says: "The dog runs."', 'Un chien dit: "Le chien court."'),
        ("“A dog runs. A dog says.”", '"Un chien court. Un chien dit."'),
        ("« A dog runs ».", '"Un chien court".'),
        ('A <a href="x y">dog</a> (runs).', 'Un <a href="x y">chien</a> (court).'),
        ("A <b><i>dog</i> runs</b>.", "Un <b><i>chien</i> court</b>."),
        ("A dog\u200b ru\xadns\u200e.", "Un chien court."),
        ("A\0dog", "Un chien"),
        ("A **dog** runs.", "Un **chien** court."),
        ("\"A 'dog' runs.\"", "\"Un 'chien' court.\""),
        ("...", "..."),
    ],
)
def test_marks_enclose_what_they_did_and_invisible_ones_change_nothing(system, line, expected):
    assert translated(system, line) == expected


class Misplacing:
    """Keeps every mark, but puts them all after the first word."""

    def translate(self, sentences):
        made = BY_WORDS.translate(sentences)
        split = [[[w for w in words if bool(signature(w)) == b] for b in (0, 1)] for words in made]
        return [
            [*words[:1], *marks[:1], *words[1:2], *marks[1:], *words[2:]] for words, marks in split
        ]


def test_a_networks_misplaced_marks_are_put_right():
    assert (
        translated(Misplacing(), '"A dog runs. A dog says."') == '"Un chien court. Un chien dit."'
    )
    (output,) = Conserving(Misplacing(), keeps=Keeping.NONE).translate(
        ["a dog <b> runs </b>".split()]
    )
    assert output == "un chien <b> court </b>".split()


def test_the_decoder_reorders_within_an_enclosure_and_moves_it_as_a_whole():
    (found,) = BY_PHRASES.candidates(["a <b> black dog </b> runs".split()], 12)
    starts = [words.index("<b>") for words in found]
    enclosed = {" ".join(words[n + 1 : n + 4]) for words, n in zip(found, starts, strict=True)}
    assert enclosed == {"noir chien </b>", "chien noir </b>"}
    assert len(set(starts)) > 1


TOKENS = [*LEXICON, *'"()[]', "<b>", "</b>", "5", "%", Kept("ann"), "zorro"]


@pytest.mark.parametrize("system", [BY_PHRASES, Conserving(Inventive())])
@settings(max_examples=300)
@given(st.lists(st.sampled_from(TOKENS), max_size=25))
def test_any_order_of_marks_is_conserved(system, sentence):
    (output,) = system.translate([sentence])
    assert sorted(filter(signature, output)) == sorted(filter(signature, sentence))
    assert output.count("ann") == sentence.count("ann")


PARTS = [
    *"aB17 .,:'\"’«»()%$*`-—…/<>{}&;#@_狗。\u200b\xad\0😀",
    "<b>",
    "</b>",
    " dog ",
    " km",
    " Ann",
]


@pytest.mark.parametrize("system", [BY_PHRASES, Inventive()])
@settings(max_examples=400)
@given(st.lists(st.sampled_from(PARTS), max_size=20).map("".join))
def test_any_line_keeps_its_digits_and_symbols(system, line):
    def spans(text):
        return sorted(re.findall(r"[17%$*<>&#@😀]", text))

    assert spans(translated(system, line)) == spans(line)


def test_digits_are_letters_where_most_words_have_them():
    lexicon = {"ni3": [("you", 1)], "hao3": [("well", 1)], "5": [("6", 1)]}
    assert WordTranslator(lexicon).translate([["ni3", "5"]]) == [["you", "5"]]


def test_a_model_whose_text_was_cut_at_apostrophes_gets_the_parts_that_it_knows():
    assert translated(BY_WORDS, "a dog'runs").split() == ["Un", "chien'", "court"]


def test_a_number_may_change_its_punctuation():
    assert RawTranslator(WRONG, steps(ENGLISH), steps(FRENCH))(["the 1.5"]) == ["Le 1,5"]


@pytest.mark.parametrize("trained", ["phrase_model", "lexical_model"])
def test_a_long_line_is_translated_to_its_end(world, trained, request):
    model = bundle(request.getfixturevalue(trained), ("xa", "xb"), lowercase=True)
    lines = list(read_lines(world.folder / "test.xa"))
    (whole,) = model.translate([" ".join([*lines, "McAdam 42"])], "xa", "xb")
    assert whole.lower() == " ".join(model.translate([*lines, "McAdam 42"], "xa", "xb")).lower()
    assert {"McAdam", "42"} <= set(whole.replace(".", " ").split()[-9:])


def test_no_candidate_of_the_reranker_lacks_an_unknown_word_or_a_number():
    folder = Path(__file__).parent / "format-1"
    lines = list(read_lines(folder / "translations/test.xa"))
    sentences = [[*line.lower().split()[:2], "zorro", "7", *line.split()[2:-1]] for line in lines]
    reranker = Model.load(folder / "reranked", "cpu").system.translator(0, 5)
    texts = [text for found in reranker.candidates(sentences) for text in found.texts]
    assert len(texts) > len(sentences)
    assert all(text.count("7") == 1 and "zorro" in text for text in texts)


class Reversing:
    """Writes a sentence's words backwards, so that whatever it is given moves."""

    def translate(self, sentences):
        return [
            words[-2::-1] + words[-1:] if words[-1] == "." else words[::-1] for words in sentences
        ]


def reversed_by_a_model(line, counts=ENGLISH, glossary=None):
    known = Preprocessing(Tokenizer("xx"), True, Truecaser(counts | {"fish": 9}))
    return RawTranslator(Reversing(), known, known, glossary=glossary or {})([line])[0]


@pytest.mark.parametrize(
    "layout",
    [
        *(f"{label}{{}}" for label in ("12 ", "3:16 ", "1. ", "(a) ", "  • ", "- [x] ", "¹", "12")),
        *(f"{label} {{}}" for label in ("GEN 1:1", "1 John 3:16", "①", "→", "1001")),
        "<1>5 </1>{}",
        "7\t{}\t\t• {}",
        "1 {} 2 {} ³{}",
        "{}[4] {}²",
        "<1>5</1>{}<2/> {}",
    ],
)
def test_labels_and_tabs_stay_in_their_places(layout):
    line, expected = (layout.format(*[own] * 3) for own in ("The black wood.", "Wood black the."))
    assert reversed_by_a_model(line) == expected


@pytest.mark.parametrize(
    ("line", "counts", "expected"),
    [
        ("12 black wood", ENGLISH, "Wood black 12"),
        ("12 Hund der", GERMAN, "Der Hund 12"),
        ("The ﬁsh saw", ENGLISH, "Saw fish the"),
    ],
)
def test_a_count_is_no_label_and_a_ligature_is_its_letters(line, counts, expected):
    assert reversed_by_a_model(line, counts) == expected


def test_no_capital_follows_a_placeholder_that_starts_a_sentence():
    translator = RawTranslator(WRONG, steps(ENGLISH), steps(FRENCH))
    assert translator(["{name} saw the wood"]) == ["{name} le le le"]


def test_a_footnote_mark_does_not_hide_its_word():
    translator = RawTranslator(WRONG, steps(ENGLISH), steps(FRENCH))
    assert translator(["The wood² saw 5 km²"]) == ["Le le² le 5 km²"]


@pytest.mark.parametrize(
    ("line", "term", "expected"),
    [
        ("saw .NET in", ".NET", "In x saw"),
        ("saw. NET in", ".NET", "Saw. In NET"),
        ("in <1>black</1> wood", "black wood", "<1>X</1> in"),
    ],
)
def test_a_term_is_found_across_a_full_stop_or_a_tag(line, term, expected):
    assert reversed_by_a_model(line, glossary={term: "x"}) == expected
