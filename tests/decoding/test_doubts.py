"""Confidences, alternatives and glossaries, for every kind of model."""

import json
import re
from pathlib import Path
from statistics import fmean

import pytest
from click.testing import CliRunner

from umtkit.cli.main import umt
from umtkit.decoding.bundle import bundle
from umtkit.decoding.doubts.doubter import Doubter, words_in
from umtkit.decoding.model import Model
from umtkit.decoding.word import WordSystem
from umtkit.files import read_lines, read_tokens
from umtkit.text.glossary import Matcher
from umtkit.text.notes import Token

STORED = Path(__file__).with_name("format-1")
KINDS = ["word", "word-lm", "phrase", "neural", "reranked"]


def translate(folder, text, *options):
    src, tgt = Model.load(folder).languages
    call = ["translate", "--model", folder, "--from", src, "--to", tgt, *options]
    result = CliRunner().invoke(umt, list(map(str, call)), input=text, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout.splitlines()


def sample_for(kind):
    words = [word for word in Model.load(STORED / kind).system.words(0) if word.isalpha()]
    return f"{' '.join(words[:4])}\n\n{words[1]} Zyzzyx 1984 {words[2]}.\n"


@pytest.mark.parametrize("kind", KINDS)
def test_json_has_the_plain_translation_and_where_each_word_comes_from(kind):
    text = sample_for(kind)
    records = list(map(json.loads, translate(STORED / kind, text, "--json")))
    assert [own["translation"] for own in records] == translate(STORED / kind, text)
    for record, line in zip(records, text.splitlines(), strict=True):
        assert 0 < record["confidence"] <= 1
        for word in record["words"]:
            assert record["translation"][word["start"] : word["end"]] == word["word"]
            assert 0 <= word["confidence"] <= 1
            assert set(word["source"]) <= set(re.findall(r"\w+", line))
    (number,) = (word for word in records[2]["words"] if word["word"] == "1984")
    assert (number["copied"], number["source"]) == (True, ["1984"])
    assert any(word["source"] and not word["copied"] for word in records[0]["words"])


@pytest.mark.parametrize("kind", KINDS)
def test_the_n_best_list_is_in_moses_format_with_the_translation_first(kind):
    text = sample_for(kind)
    rows = [line.split(" ||| ") for line in translate(STORED / kind, text, "--n-best", 3)]
    lists = [[(row[1], float(row[3])) for row in rows if row[0] == str(n)] for n in range(3)]
    assert [own[0][0] for own in lists] == translate(STORED / kind, text)
    assert 1 < len(dict(lists[0])) == len(lists[0]) <= 3
    assert all(own == sorted(own, key=lambda entry: -entry[1]) for own in lists)


@pytest.mark.parametrize("kind", KINDS)
def test_a_glossarys_terms_are_forced(kind, write):
    first, second, third, _ = sample_for(kind).split()[:4]
    glossary = write("terms.tsv", f"{first}\tOne\r\n{second} {third}\tthe long Term\r\n")
    (made,) = translate(STORED / kind, f"{first} {second} {third}\n", "--glossary", glossary)
    assert sorted(made.replace("the long Term", "term").split()).count("term") == 1
    assert "One" in made.split()


@pytest.fixture(scope="module")
def doubter(phrase_model):
    return Doubter(bundle(phrase_model, ("xa", "xb"), lowercase=True), "xa", "xb")


def test_a_word_names_the_word_that_it_translates(world, doubter):
    gold = dict(read_tokens(world.folder / "dictionary.tsv"))
    lines = doubter(list(read_lines(world.folder / "test.xa")))
    words = [word for line in lines for word in line.words if word.word.lower() in gold.values()]
    assert fmean([gold.get(s.lower()) for s in w.source] == [w.word.lower()] for w in words) > 0.9


def test_words_that_a_lexicon_has_wrong_are_doubted_more(world, phrase_model):
    forward, backward = Model.load(phrase_model).system.lexicons
    spoiled = [word for word in forward if word.isalpha()][10:60]
    forward = forward | dict(zip(spoiled, map(forward.get, spoiled[::-1]), strict=True))
    doubter = Doubter(Model(("xa", "xb"), WordSystem((forward, backward))), "xa", "xb")
    shown = {True: [], False: []}
    for line, reference in zip(
        doubter(list(map(" ".join, world.test[0]))), world.test[1], strict=True
    ):
        for word in line.words:
            shown[word.word in reference].append(word.confidence)
    assert fmean(shown[True]) > fmean(shown[False]) + 0.2


@pytest.mark.parametrize(
    ("line", "tokens", "words"),
    [
        ("“Talossa”, on 5.", '" talo@@ ssa " , on 5 .', ["Talossa", "on", "5"]),
        ("猫がいる。", "猫 が いる 。", ["猫", "が", "いる"]),
        ("İyi l'eau", "iyi l' eau", ["İyi", "l'eau"]),
    ],
)
def test_tokens_are_found_in_the_raw_line(line, tokens, words):
    assert [line[start:end] for start, end, _ in words_in(line, tokens.split())] == words


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("The Hot Dog and a dog", ["saucisse", "chien"]),
        ("tell us of the US", ["États-Unis"]),
        ("黒猫がいる dogs", ["chat"]),
    ],
)
def test_the_longest_term_wins_in_any_case_and_script(line, found):
    def tokens_of(text):
        return [Token(word, False) for word in text.split()]

    glossary = {"dog": "chien", "hot dog": "saucisse", "US": "États-Unis", "猫": "chat"}
    matcher = Matcher(glossary, tokens_of)
    tokens = matcher.set_apart(tokens_of(line))
    assert [translation for _, translation in matcher.find(tokens)] == found
