"""From a run, through questions and answers, to a better model."""

import csv
import shutil
from collections import Counter
from itertools import count, pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

import umtkit
from umtkit.cli.main import umt
from umtkit.data.synthetic import write_synthetic
from umtkit.errors import MethodFailed
from umtkit.files import read_lines, read_tokens
from umtkit.speaker import teaching
from umtkit.speaker.answers import write_table
from umtkit.speaker.training_files import TrainingFiles

TITLES = "question", "from", "answer"
OPTIONS = {
    "system": "phrase",
    "threads": 1,
    "phrase_options": "--set rounds=1 --set verdict.weak=0.3 --set verdict.good=0.3",
}


def call(*words, status=0):
    result = CliRunner().invoke(umt, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def run(home, **more):
    texts = home / "data/train.xa", home / "data/train.xb"
    return umtkit.run(*texts, "xa", "xb", home / "work", **OPTIONS, **more)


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


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("good")
    write_synthetic(home / "data", lines=2000, test_lines=50, seed=1)
    assert run(home).card.verdict == "good"
    return home


@pytest.fixture
def good(finished, tmp_path):
    """A copy of a good run. Its texts stay where they were, so that it trains nothing again."""
    shutil.copytree(finished / "work", tmp_path / "work", symlinks=True)
    texts = finished / "data/train.xa", finished / "data/train.xb"
    return SimpleNamespace(
        work=tmp_path / "work",
        gold=dict(read_tokens(finished / "data/dictionary.tsv")),
        sources=list(read_lines(finished / "data/test.xa")),
        run=lambda: umtkit.run(*texts, "xa", "xb", tmp_path / "work", **OPTIONS),
        model=lambda: umtkit.Model.load(tmp_path / "work/model"),
    )


def teach(work, *rows, status=0):
    write_table(work.with_name("table.csv"), TITLES, rows)
    return call("teach", work, work.with_name("table.csv"), "--keep-going", status=status)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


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
    former = files_in(work / "model")

    def full_disk(model, folder):
        (folder / "model.json").write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(teaching.Model, "write_files", full_disk)
    teach(work, ("two", "xa", "dos"), status=1)
    assert files_in(work / "model") == former
    assert list(read_lines(work / "answers.tsv"))[1:] == ["one\txa\tuno", "two\txa\tdos"]


def test_an_empty_table_or_a_folder_with_no_run_is_refused(work):
    assert "has no answers" in teach(work, ("one", "xa", ""), status=1).stderr
    assert "holds no phrase system" in call("ask", work / "text", "--from", "xa", status=1).stderr
    assert "no language 'fr'" in call("ask", work, "--from", "fr", status=1).stderr


def test_someone_with_only_a_model_is_told_what_is_needed(good):
    said = call("ask", good.work / "model", "--from", "xa", status=1).stderr
    assert "need the texts that it learned from" in said
    assert "--glossary" in teach(good.work / "model", ("one", "xa", "uno"), status=1).stderr


def test_no_command_writes_over_answers(work, write):
    filled = write("filled.csv", saved := "question,from,answer\none,xa,uno\n")
    sheet = write("sheet.xlsx", b"PK\3\4\0")
    for output in (filled, sheet, work / "answers.tsv"):
        call("ask", work, "--from", "xa", "-o", output, status=1)
    call("tokenize", "--lang", "xa", work / "text/train.xa", "-o", filled, status=1)
    assert (filled.read_text(), sheet.read_bytes()) == (saved, b"PK\3\4\0")
    for _ in range(2):  # open questions may be asked anew
        call("ask", work, "--from", "xa", "--count", 2, "-o", work / "questions.csv")


def test_answers_that_leave_a_model_failed_do_not_hide_that(failed, tmp_path):
    home = shutil.copytree(failed, tmp_path / "home", symlinks=True)
    (home / "work/answers.tsv").write_text("question\tfrom\tanswer\n")
    for _ in range(2):
        with pytest.raises(MethodFailed, match="model: verdict: failed"):
            run(home)
    assert "It did not work" in (home / "work/report.html").read_text()


def test_the_model_is_a_function_of_the_answers_that_are_there(good, monkeypatch):
    def translations():
        return list(good.model().translate(good.sources, "xa", "xb"))

    untaught, word = translations(), good.sources[0].lower().split()[1]
    with monkeypatch.context() as patched:
        patched.setattr(teaching.Lesson, "taught", Mock(side_effect=KeyboardInterrupt))
        teach(good.work, (word, "xa", "zorro"), status=130)
    assert translations() == untaught
    assert good.run().card.answers == 1
    assert "zorro" in (taught := translations())[0]

    teach(good.work, ("one", "xa", "uno"))
    made = (good.work / "model/model.json").stat().st_mtime_ns
    assert good.run().card.answers == 2
    assert (good.work / "model/model.json").stat().st_mtime_ns == made
    table = good.work / "answers.tsv"
    table.write_text("\n".join(list(read_lines(table))[:-1]))
    call("teach", good.work)
    assert translations() == taught
    table.unlink()
    assert good.run().card.answers == 0
    assert translations() == untaught


def test_answers_that_slipped_by_a_row_leave_the_old_model_and_are_named(good):
    teach(good.work, ("one", "xa", "uno"))
    before = files_in(good.work / "model"), (good.work / "answers.tsv").read_bytes()
    words = [word for word, _ in Counter(" ".join(good.sources).split()).most_common()]
    words = [word for word in words if word in good.gold][:30]
    rows = [(word, "xa", good.gold[other]) for word, other in pairwise(words)]
    said = teach(good.work, *rows, status=3).stderr.splitlines()[-1]
    assert "table.csv, line 2 (" in said
    assert "held-out answers from" in said
    assert (files_in(good.work / "model"), (good.work / "answers.tsv").read_bytes()) == before

    call("teach", good.work, good.work.with_name("table.csv"), "--force", "--keep-going")
    assert good.model().card.answers == 30


def test_right_answers_and_a_single_surprise_are_learned(good):
    words = [word for word, _ in Counter(" ".join(good.sources).split()).most_common()]
    first, *others = (word for word in words if word in good.gold)
    said = teach(good.work, *((word, "xa", good.gold[word]) for word in others[:20])).stderr
    assert "the criterion goes from" in said
    teach(good.work, (first, "xa", good.gold[others[-1]]))
    assert good.gold[others[-1]] in good.model().translate(first, "xa", "xb").lower()


@pytest.mark.parametrize("stopped", ["move", "unlink"])
def test_ctrl_c_while_the_folders_are_swapped_leaves_a_model(good, monkeypatch, stopped):
    place = shutil if stopped == "move" else Path
    real, calls = getattr(place, stopped), count()

    def interrupted(path, *more, **named):
        if Path(path).parent.name.startswith("model") and "src." in str(path) and not next(calls):
            raise KeyboardInterrupt
        return real(path, *more, **named)

    monkeypatch.setattr(place, stopped, interrupted)
    teach(good.work, ("one", "xa", "uno"), status=130)
    assert good.model().card.answers == 1
    teach(good.work, ("two", "xa", "dos"))
    assert good.model().card.answers == 2


def test_a_paragraph_is_learned_by_its_sentences(good):
    paragraph = " ".join(good.sources[:30])
    teach(good.work, (paragraph, "xa", good.model().translate(paragraph, "xa", "xb")))
    assert len(good.model().system.terms) == 30
    teach(good.work, (paragraph, "xa", "One sentence."))
    assert (good.model().card.answers, good.model().card.unused_answers) == (1, 1)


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
    assert not (home / "work/report.html").exists()
    assert run(home).card.answers == again.card.answers + 1
    assert f"speaker: {again.card.answers + 1}" in (home / "work/model/card.txt").read_text()


def test_a_word_that_no_text_has_is_placed_and_written_as_a_glossarys_is(good):
    lines = [" ".join([*words[:2], "wombat", *words[3:]]) for words in map(str.split, good.sources)]
    teach(good.work, ("wombat", "xa", "Beutler"))
    by_glossary = good.model().line_translator("xa", "xb", glossary={"numbat": "Beutler"})
    made = list(good.model().translate(lines, "xa", "xb"))
    assert made == by_glossary([line.replace("wombat", "numbat") for line in lines])
    assert all("Beutler" in line for line in made)
    assert good.model().translate("Beutler", "xb", "xa").lower() == "wombat"
    assert good.model().line_translator("xa", "xb", glossary={"Wombat": "Own"})(["wombat"]) == [
        "Own"
    ]
