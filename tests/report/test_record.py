"""All that shows how good a model is shows the same record."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

import umtkit
from umtkit.data.texts import Texts
from umtkit.decoding.word import WordSystem
from umtkit.evaluation.selection import select_model
from umtkit.files import read_lines, write_lines
from umtkit.report.model_card import Described

PRIVATE = "ann.lee@mail.example", "555-867-5309", "+44 20 7946 0958", "@annlee"


@pytest.fixture(scope="module")
def leaky(world, tmp_path_factory):
    """A text with addresses, and with five test lines of two sentences. `run` trains on it."""
    home = tmp_path_factory.mktemp("leaky")
    for language in ("xa", "xb"):
        test = list(read_lines(world.folder / f"test.{language}"))
        test = [f"{first} {second}" for first, second in zip(test[:20], test[20:], strict=False)]
        write_lines(home / f"test.{language}", test)
        write_lines(home / f"clean.{language}", test[5:])
        text = list(read_lines(world.folder / f"train.{language}"))[:1500]
        more = [f"{line[:-1]} {own}." for line, own in zip(text, PRIVATE * 5, strict=False)]
        write_lines(home / f"train.{language}", text + more + test[:5] * (language == "xa"))
    entries = list(read_lines(world.folder / "dictionary.tsv"))[:5]
    write_lines(home / "dictionary.tsv", [*entries, "absent\tmissing"])

    def run(test="test", *more):
        files = {"src": "train.xa", "tgt": "train.xb", "dictionary": "dictionary.tsv"}
        files |= {"src-test": f"{test}.xa", "tgt-test": f"{test}.xb"}
        options = "--set rounds=1 --set verdict.good=1"
        command = [sys.executable, "-m", "umtkit", "run", "--src-lang=xa", "--tgt-lang=xb"]
        command += [f"--{name}={file}" for name, file in files.items()]
        command += ["--system=phrase", "--threads=1", f"--phrase-options={options}", "-o", "work"]
        return subprocess.run(
            [*command, *more], cwd=home, capture_output=True, text=True, check=True
        )

    return home / "work", run


@pytest.mark.slow
def test_a_leak_is_left_out_or_else_marked_wherever_a_score_stands(leaky, caplog):
    work, run = leaky

    def shown():
        scores = json.loads((work / "scores.json").read_text())
        texts = [(work / name).read_text() for name in ("model/card.txt", "report.html")]
        return umtkit.Model.load(work / "model"), scores, texts

    assert run().stdout.count("Verdict: weak") == 1
    model, scores, texts = shown()
    card, final = model.card, scores["final"]["xa-xb"]
    assert (card.verdict, card.left_out, card.leaked) == ("weak", 5, 0)
    assert final.items() >= (card.scores["xa-xb"] | {"verdict": "weak", "left_out": 5}).items()
    assert final["given"]["dictionary"] == card.dictionary == {"used": 5, "unused": 1}
    for text in texts:
        assert f"xa-xb: BLEU {final['bleu']:.1f} and chrF {final['chrf']:.1f}; merely" in text
        assert "left out of training: 5 test lines" in text
        assert "5 entries used, and 1 unused" in text
    assert texts[1].index("It worked only in part") < texts[1].index("What to do next")
    stored = b"".join(path.read_bytes() for path in (work / "model").glob("[st]*.[vts]*[br]"))
    assert b"name@example.org" in stored
    assert not any(part in stored for part in (b"ann.lee", b"5309", b"7946", b"annlee"))
    for _ in range(2):
        model.translate("a", "xa", "xb")
    assert caplog.text.count("'weak'") == 1

    run("test", "--keep-leaks")
    model, scores, texts = shown()
    assert (model.card.left_out, model.card.leaked) == (0, 5)
    assert {way["leaked"] for stage in scores.values() for way in stage.values()} == {5}
    assert all("too high: the test set leaked" in text for text in texts)

    made = (work / "model/model.json").stat().st_mtime_ns
    run("clean")
    assert (work / "model/model.json").stat().st_mtime_ns == made
    assert (shown()[0].card.left_out, shown()[0].card.leaked) == (0, 0)

    replace(model, beam=2).save(work / "model")
    assert "Scores: none, as no test set was given." in Described.read(work / "model").lines()


def test_a_chosen_network_has_its_own_verdict(world, lexical_model, tmp_path):
    select_model([lexical_model], world.texts, tmp_path / "chosen")
    assert umtkit.Model.load(tmp_path / "chosen").card.verdict == "good"


def test_a_model_that_is_fluent_and_wrong_has_failed(world, tmp_path):
    src, tgt = (corpus.vocabulary.words for corpus in world.texts.corpora)
    pairs = list(zip(src, tgt[1:], strict=False))
    lexicons = {a: [(b, 1.0)] for a, b in pairs}, {b: [(a, 1.0)] for a, b in pairs}
    umtkit.Model(("xa", "xb"), WordSystem(lexicons)).save(tmp_path / "wrong")
    select_model([tmp_path / "wrong"], world.texts, tmp_path / "chosen")
    assert umtkit.Model.load(tmp_path / "chosen").card.verdict == "failed"


def test_one_language_twice_has_failed(world, tmp_path):
    texts = Texts.read(("xa", "xc"), [world.paths[0]] * 2)
    same = {word: [(word, 1.0)] for word in texts.corpora[0].vocabulary.words}
    umtkit.Model(texts.languages, WordSystem((same, same))).save(tmp_path / "copying")
    select_model([tmp_path / "copying"], texts, tmp_path / "chosen")
    card = umtkit.Model.load(tmp_path / "chosen").card
    assert (card.verdict, "in two languages" in card.advice) == ("failed", True)
