"""`umt pairs`."""

import pytest
from click.testing import CliRunner

from umtkit.cli.main import umt

PAIRS = "A dog, running.\tUn chien court.\nA cat.\tUn chat.\n"
TMX = """<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header/><body>
<tu><prop>x</prop><tuv xml:lang="de"><seg>Hund</seg></tuv>
  <tuv xml:lang="FR-ca"><seg>Un <bpt i="1">&lt;b></bpt>chien<ept i="1">&lt;/b></ept> court.</seg></tuv>
  <tuv xml:lang="en-US"><seg>A <hi>dog</hi>,
    running.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone.</seg></tuv></tu>
<tu><tuv lang="eng"><seg>A cat.</seg></tuv><tuv lang="fra"><seg>Un chat.</seg></tuv></tu>
</body></tmx>"""
XLIFF = """<xliff version="1.2"><file source-language="fr" target-language="en"><body>
<trans-unit><source>Un <g id="1">chien</g> court.</source><target>A dog, running.</target></trans-unit>
<trans-unit><source>Oui</source><target state="needs-review-translation">No</target></trans-unit>
<trans-unit><source>Un chat.</source><target>A cat.</target></trans-unit></body></file></xliff>"""
PO = """msgid "A dog, running."\nmsgstr "Un chien "\n"court."\n
#, fuzzy\nmsgid "Yes"\nmsgstr "Non"\n\nmsgid "Alone."\nmsgstr ""\n\nmsgid "A cat."\nmsgstr "Un chat."
"""


def pairs(*words):
    return CliRunner().invoke(umt, ["pairs", "--src-lang=en", "--tgt-lang=fr", *map(str, words)])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tmx", TMX.encode("utf-16")),
        ("a.xml", XLIFF),
        ("a.po", PO),
        ("a.txt", PAIRS),
        ("a.txt", PAIRS.replace("\n", "\tCC-BY\r\n")),
        ("a.csv", '\ufeffFrench,English\nUn chien court.,"A dog, running."\nUn chat.,A cat.'),
        ("a.tsv", "s7\tA dog, running.\tUn chien court.\ns9\tA cat.\tUn chat."),
        ("a.tsv", "7\tA dog, running.\t31\tUn chien court.\n9\tA cat.\t18\tUn chat."),
    ],
)
def test_files_with_both_languages(write, name, content):
    assert pairs(write(name, content)).stdout == PAIRS


def test_the_texts_show_which_way_round_a_table_is(write):
    table = write("a.tsv", "Un chien court.\tA dog, running.\nUn chat.\tA cat.")
    done = pairs(table, "--src", write("en", "A dog."), "--tgt", write("fr", "Un chat."))
    assert done.stdout == PAIRS and "turned round" in done.stderr


@pytest.mark.parametrize(
    "row", ["{}\t{}\tx", " {} \t {} ", '"{}"\t"{}"', '{},"{}"', "{};{}", "{} {}"]
)
def test_ids_as_people_save_them(write, row):
    verses = [("GEN 1:3", "A cat."), ("GEN 1:1", "A dog, running."), ("GEN 1:2", "Alone.")]
    english = write("en", "\r\n".join(row.format(*own) for own in [("id", "text"), *verses]))
    french = write("fr", "GEN 1:1\tUn chien court.\nGEN 1:3\tUn chat.")
    done = pairs("--src-parallel", english, "--tgt-parallel", french)
    assert sorted(done.stdout.splitlines()) == sorted(PAIRS.splitlines())


def test_two_bibles_are_matched_by_their_verses(write, tmp_path):
    (tmp_path / "fr").mkdir()
    write(
        "fr/a.usfm", "\\id GEN\n\\c 1\n\\s1 Titre\n\\p\n\\v 1-2 Un chien\n\\q1 court.\n\\v 3 Seul."
    )
    write("fr/b.usfm", "\\id MAT\n\\c 2\n\\v 1 Un chat.\\f + \\ft Note.\\f*\n\\s1 Titre")
    english = write("en", "Gen 1:1\tA dog,\nGen 1:2\trunning.\nExo 1:1\tAlone.\nmat.02.001\tA cat.")
    done = pairs("--src-parallel", english, "--tgt-parallel", tmp_path / "fr")
    assert done.stdout == PAIRS and "2 pairs match by their ids, of 4 and 3" in done.stderr


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "A dog, running.\nA cat, too."}, "has no columns"),
        ({"a.tsv": "GEN 1:1\tA dog.\nGEN 1:2\tA cat."}, "--src-parallel"),
        ({"a.xlf": XLIFF.replace('"fr"', '"de"')}, "no finished text in en and fr, but has de, en"),
        ({"a.csv": "English,French"}, "no row with two texts"),
        ({"a.tsv": "A\tB\nA long\nline.\tC\nD\tE"}, "line 2: has no tab"),
        ({"a.tmx": "<tmx><body>"}, "not well-formed"),
        ({"a.xlsx": b"PK\3\4\0"}, "is a spreadsheet"),
        ({"a": "Genesis 1:1\tA dog.", "b": "GEN 1:1\tUn chien."}, "has no id that"),
        ({"a": "1\tA\n2\tB\n1\tC", "b": "1\tA\n1\tC\n2\tD"}, "ids come again"),
        ({"a": "A\nB", "b": "A"}, "match line for line"),
    ],
)
def test_refusals(write, files, cause):
    paths = [write(*file) for file in files.items()]
    done = pairs(
        *(["--src-parallel", paths[0], "--tgt-parallel", paths[1]] if paths[1:] else paths)
    )
    assert done.exit_code == 1 and cause in done.stderr
