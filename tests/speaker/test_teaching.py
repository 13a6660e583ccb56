"""From a run, through questions and answers, to a better model."""

import csv
import shutil

import pytest
from click.testing import CliRunner

import umtkit
from umtkit.cli.main import umt
from umtkit.data.synthetic import write_synthetic
from umtkit.errors import MethodFailed
from umtkit.files import read_lines, read_tokens
from umtkit.speaker import teaching
from umtkit.speaker.table import write_table
from umtkit.speaker.training_files import TrainingFiles

TITLES = "question", "from", "answer"


def call(*words, status=0):
    result = CliRunner().invoke(umt, ["-q", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def run(home, **more):
    texts = home / "data/train.xa", home / "data/train.xb"
    options = "--set rounds=1 --set verdict.weak=0.3"
    fixed = {"system": "phrase", "threads": 1, "phrase_options": options}
    return umtkit.run(*texts, src_lang="xa", tgt_lang="xb", output=home / "work", **fixed, **more)


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    """A run on too little text, which has stopped at its verdict."""
    home = tmp_path_factory.mktemp("failed")
    write_synthetic(home / "data", lines=150, test_lines=50, seed=1)
    with pytest.raises(MethodFailed, match="umt teach"):
        run(home)
    return home


@pytest.fixture
def work(failed, tmp_path):
    return shutil.copytree(failed / "work", tmp_path / "work", symlinks=True)


def questions(work, count):
    table = call("ask", work, "--from", "xa", "--count", count).stdout
    return list(csv.DictReader(table.splitlines(), delimiter="\t"))


def teach(work, *rows, status=0):
    write_table(work.with_name("table.csv"), TITLES, rows)
    return call("teach", work, work.with_name("table.csv"), status=status)


def test_questions_show_guesses_and_examples_and_leave_room(work):
    rows = questions(work, 20)
    assert len({row["question"] for row in rows}) == 20
    for row in rows:
        assert row["question"].lower() in row["examples"].lower()
        assert (row["from"], row["answer"]) == ("xa", "")
    assert any(row["guesses"] for row in rows)


def test_answers_add_up_and_are_not_asked_again(work):
    first, second = (row["question"] for row in questions(work, 2))
    teach(work, (first, "xa", "brand new"), (second, "xa", ""))
    teach(work, ("unseen", "xb", second))
    model = umtkit.Model.load(work / "model")
    assert model.translate(first, "xa", "xb").lower() == "brand new"
    assert model.translate("unseen", "xb", "xa").lower() == second.lower()
    sentence = next(line for line in read_lines(work / "text/train.xa") if first in line.split())
    assert "brand new" in model.translate(sentence, "xa", "xb").lower()  # though no text has those
    assert model.card.answers == 2
    assert first not in [row["question"] for row in questions(work, 50)]


def test_a_crash_keeps_the_former_model_and_the_answers(work, monkeypatch):
    teach(work, ("one", "xa", "uno"))
    former = {path.name: path.read_bytes() for path in (work / "model").iterdir()}

    def full_disk(model, folder):
        (folder / "model.json").write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(teaching.Model, "write_files", full_disk)
    teach(work, ("two", "xa", "dos"), status=1)
    assert {path.name: path.read_bytes() for path in (work / "model").iterdir()} == former
    assert list(read_lines(work / "answers.tsv"))[1:] == ["one\txa\tuno", "two\txa\tdos"]


def test_an_empty_table_or_a_folder_with_no_run_is_refused(work):
    assert "has no answers" in teach(work, ("one", "xa", ""), status=1).stderr
    assert "holds no phrase system" in call("ask", work / "text", "--from", "xa", status=1).stderr
    assert "no language 'fr'" in call("ask", work, "--from", "fr", status=1).stderr


def test_answers_rescue_a_failed_run_and_outlast_the_next_one(failed, tmp_path):
    home = shutil.copytree(failed, tmp_path / "home", symlinks=True)
    gold = dict(read_tokens(home / "data/dictionary.tsv"))
    asked = [row["question"].lower() for row in questions(home / "work", 80)]
    teach(home / "work", *((word, "xa", gold.get(word, "")) for word in asked))
    sources, references = (list(read_lines(home / f"data/test.{x}")) for x in ("xa", "xb"))

    def share_of_right_words(model):
        pairs = zip(model.translate(sources, "xa", "xb"), references, strict=True)
        found = [word in reference.split() for made, reference in pairs for word in made.split()]
        return sum(found) / len(found)

    before = share_of_right_words(TrainingFiles(failed / "work").model("cpu"))
    taught, again = umtkit.Model.load(home / "work/model"), run(home)
    assert taught.card.verdict != "failed"
    assert again.card.answers == taught.card.answers
    assert min(map(share_of_right_words, (taught, again))) > before + 0.2
    teach(home / "work", ("one", "xa", "uno"))
    assert not (home / "work/model/card.txt").exists()  # it was of the former model
    assert run(home).card.answers == again.card.answers + 1
    assert f"speaker: {again.card.answers + 1}" in (home / "work/model/card.txt").read_text()
