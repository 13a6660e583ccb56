"""Lexicons as other programs read them, and dictionaries as people write them."""

import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.lexicon.dictionary import dictionary_pairs, read_glossary
from umtkit.lexicon.files import read_lexicon, write_lexicon

WORDS = st.text("\"'=+-@#/%;,|:a1", min_size=1, max_size=4) | st.sampled_from(
    [
        "source",
        "target",
        "en",
        "fr",
        "sep=",
        " ",
        "\xa0",
        "# a",
        "\ufeff",
        "a\rb",
        "=SUM(A1)",
        "'=\"",
    ]
)
PAIRS = [("dog", "chien"), ("cat", "chat"), ("horse", "cheval")]
MARKS = [" ", "\t", ",", ";", "|"]


def pairs_in(path):
    return [(word, other) for word, found in read_lexicon(path).items() for other, _ in found]


def lines_of(pairs, mark):
    return [mark.join(pair) for pair in pairs]


@given(st.dictionaries(WORDS, WORDS, min_size=1))
def test_csv_reads_a_lexicon_whole_with_no_formula_and_umtkit_exactly(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "lexicon.tsv"
    lexicon = {word: [(translation, -0.5)] for word, translation in pairs.items()}
    write_lexicon(path, lexicon.items())
    assert read_lexicon(path) == lexicon
    with path.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.reader(stream, delimiter="\t", strict=True))
    guarded = [
        ["'" * bool(re.match("[=+@-]|'+[=+@-].*[\"]", word)) + word for word in pair]
        for pair in pairs.items()
    ]
    assert rows == [[*pair, "-0.5"] for pair in guarded]


def test_a_lexicon_without_quotes_or_guards_keeps_its_words(write):
    words = ["#tag", "#", '"', '""', "'s", "'", "'=", "'-", "=", "-", "@@", "//", "%", ";", "#a:"]
    pairs = list(zip(words, reversed(words), strict=True))
    assert pairs_in(write("d", "".join(f"{a}\t{b}\t0.5\n" for a, b in pairs))) == pairs


def test_a_guard_is_dropped_from_a_sheet_saved_as_csv(write):
    assert pairs_in(write("d", "'-,'=,0.5\n's,',0.5\n")) == [("-", "="), ("'s", "'")]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize(
    "first",
    [
        *("Paris Parigi", "Monday Montag", "UN ONU", "Москва Moscow", "England Angleterre"),
        *("English Englisch", "French français", "word mot", "source source", "term terme"),
    ],
)
def test_a_first_pair_is_no_header(write, first, mark):
    pairs = [tuple(first.split()), *PAIRS]
    assert pairs_in(write("d", "\n".join(lines_of(pairs, mark)))) == pairs


@pytest.mark.parametrize(
    "header",
    [
        *("English,Sorbian", "Deutsch,Italiano", "Wort,Übersetzung", "Front,Back", "en-GB,fr-CA"),
        *("word_en,word_fr", "Column1,Column2", "English,Translation", "English (UK),French"),
    ],
)
def test_a_header_is_known_by_its_words(write, header):
    assert pairs_in(write("d", "\n".join([header, *lines_of(PAIRS, ",")]))) == PAIRS


def test_any_titles_above_scores_are_a_header(write):
    assert pairs_in(write("d", "Kiingereza,Kisukuma,Alama\na,b,1\n")) == [("a", "b")]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize(
    "comment",
    [
        *("# Exported: 2024-05-01", "#Exported: today", "# Animals", "#", "#separator:tab"),
        *('# by "me, you; us | them', "## Part 2", "// my own words", "#my own words"),
        *(
            "#-----",
            "# ----",
            "## animals",
            "// animals",
            "% two more words",
            "; two more words",
            "# source\ttarget",
        ),
    ],
)
def test_comments_are_no_entries_wherever_they_stand(write, comment, mark):
    lines = [line for pair in lines_of(PAIRS, mark) for line in (comment, comment, pair)]
    assert pairs_in(write("d", "\n".join([*lines, comment]))) == PAIRS


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("pair", ["#hashtag #motdièse", "#tag mot", "# #", "# dièse", "% %"])
def test_a_word_may_start_as_a_comment_does(write, pair, mark):
    pairs = [PAIRS[0], tuple(pair.split()), *PAIRS[1:]]
    assert pairs_in(write("d", "\n".join(lines_of(pairs, mark)))) == pairs


def test_comments_in_a_sheet(write):
    content = '"# Exported: May, 2024",,\ndog,chien,"notes\n# 1 pet"\ncat,chat,\n'
    assert pairs_in(write("d", content)) == PAIRS[:2]


@pytest.mark.parametrize(
    "content",
    [
        "score,target,source\n0.5,chien,dog\n",
        "Probability,English,French\n0.5,dog,chien\n",
        "id;word;class;translation;score\nA7;dog;noun;chien;0,5\n",
        "target,source,\nchien,dog,0.5\n",
        "Translation\tEnglish\nchien\tdog\t0.5\n",
    ],
)
def test_titles_say_where_the_columns_are(write, content):
    assert read_lexicon(write("d", content)) == {"dog": [("chien", 0.5)]}


def test_identifiers_before_the_words_are_no_scores(write):
    assert read_lexicon(write("d", "id,source,target\n17,dog,chien\n")) == {"dog": [("chien", 0)]}


def test_a_bad_first_score_makes_no_header(write):
    with pytest.raises(InputError, match="line 1: has no score"):
        read_lexicon(write("d", "a x inf\nb y 1\nc z 1\n"))


def test_words_that_could_be_titles(write):
    assert pairs_in(write("d", "score score\nweight poids\n"))[0] == ("score", "score")


TERMS = {"bike": "bécane", "dog": "toutou"}
KNOWN = ["the", "dog", "bike"], ["le", "chien"]


@pytest.mark.parametrize(
    "content",
    [
        "en,de,fr\nbike,Fahrrad,bécane\ndog,Hund,toutou",
        "id;Français;Note;English (US)\n7;bécane;old;bike\n9;toutou;;dog\n11;;;cat",
        "fra_Latn\tEN-gb\nbécane\tbike\ntoutou\tdog",
        "Patois,Anglais\nbécane,bike\ntoutou,dog",
        '"bike","Rad","EN","DE"\n"bike","bécane","EN","FR"\n"dog","toutou","EN","FR"',
        "dog,Hund,en,de\ndog,perro,en,es\ndog,cane,en,it\nbike,bécane,en,fr\ndog,toutou,en,fr",
        "bécane,bike,fr,en\ntoutou,dog,fr,en",
    ],
)
def test_a_glossarys_columns_go_by_their_languages(write, content, caplog):
    assert read_glossary(write("terms.csv", content), ("en", "fr"), KNOWN[::-1]) == TERMS
    assert "turned" not in caplog.text


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("en,de\nbike,Fahrrad", ("en", "fr")),
        ("en,de,fr\nbike,Fahrrad,bécane", ()),
        ("bike,Rad,EN,DE\ndog,Hund,EN,DE", ("en", "fr")),
    ],
)
def test_another_languages_column_is_refused(write, content, labels):
    with pytest.raises(InputError, match="its (columns|rows) are"):
        read_glossary(write("terms.csv", content), labels)


@pytest.mark.parametrize("step", [1, -1])
def test_untitled_columns_are_turned_round_if_they_fit_so(write, caplog, step):
    path = write("terms.csv", "\n".join(",".join(pair[::step]) for pair in TERMS.items()))
    assert read_glossary(path, ("en", "fr"), KNOWN) == TERMS
    found = dictionary_pairs(path, {"bike": 0, "dog": 1}, {"toutou": 0, "bécane": 1})
    assert found.tolist() == [[0, 1], [1, 0]]
    assert caplog.text.count("turned round") == (2 if step < 0 else 0)
