"""A recipe loses none of the user's files, goes by content, and has one owner at a time."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from umtkit.data.synthetic import write_synthetic
from umtkit.report.work import Work

RECIPES = Path(__file__).parents[1] / "recipes"
UMT = Path(sys.executable).with_name("umt")
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
LONG_AGO = (1e9, 1e9)


class Recipe:
    def __init__(self, folder, name="custom"):
        self.folder, self.data, self.work = folder, folder / "data", folder / "work"
        self.command = ["make", "--no-print-directory", "-C", RECIPES / name, f"UMT={UMT}"]
        self.command += [f"DATA={self.data}", f"WORK={self.work}", "SYSTEM=word", "THREADS=1"]
        if name == "custom":
            self.command += ["SRC_LANG=xa", "TGT_LANG=xb", "SUBWORDS=none", "KEEP_GOING=yes"]
            self.command += ["SRC_TEXT=train.xa", "TGT_TEXT=train.xb", "DICTIONARY=dictionary.tsv"]
            self.command += ["SRC_TEST=test.xa", "TGT_TEST=test.xb"]

    def run(self, *more):
        call = [*self.command, *more]
        return subprocess.run(call, capture_output=True, text=True, env=ENVIRONMENT)

    def made(self, *more):
        """The outputs of the commands that make printed."""
        done = self.run(*more)
        assert done.returncode == 0, done.stderr
        lines = (line.split() for line in done.stdout.split("\n") if " -o " in line)
        return [os.path.relpath(words[-1], self.work) for words in lines]

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def assert_refused(self, message, *more):
        before, done = self.contents(), self.run(*more)
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr.split("\n")[0]
        assert self.contents() == before


@pytest.fixture
def fresh(tmp_path):
    write_synthetic(tmp_path / "data", 300, 10, seed=1)
    return Recipe(tmp_path)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    recipe = Recipe(tmp_path_factory.mktemp("finished") / "live")
    write_synthetic(recipe.data, 300, 10, seed=1)
    recipe.made("-j2")
    shutil.copytree(recipe.folder, recipe.folder.with_name("kept"))
    return recipe


@pytest.fixture
def finished(first_run):
    shutil.rmtree(first_run.folder)
    shutil.copytree(first_run.folder.with_name("kept"), first_run.folder)
    return first_run


def replace_by_older(path):
    """The same size, and other content."""
    path.write_text("".join(reversed(path.read_text().splitlines(keepends=True))))
    os.utime(path, LONG_AGO)


@pytest.mark.parametrize(
    "name",
    [
        *("text/train.xa", "report.html", "model/model.json", "model/deep/notes"),
        *("induced.partial/notes", "journal.jsonl", "scores.json"),
    ],
)
def test_a_users_file_with_a_name_of_ours_stops_the_recipe_before_any_work(fresh, name):
    path = fresh.work / name
    path.parent.mkdir(parents=True)
    path.write_text("mine\n")
    fresh.assert_refused(f"{fresh.work}/{Path(name).parts[0]}")


def test_other_files_may_stand_beside_ours_and_be_the_inputs(fresh):
    mine = shutil.copytree(fresh.data, fresh.work / "text") / "mine.xa"
    mine.with_name("train.xa").rename(mine)
    mine.with_name("train.xb").unlink()
    call = f"SRC_TEXT={mine}", fresh.work / "text/unsifted.xa"
    assert fresh.made(*call) == ["text/tidy.xa", "text/unsifted.xa"]
    mine.touch()
    assert fresh.made(*call) == []


def test_a_path_may_start_where_make_was_run(fresh, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PWD", str(fresh.data))
    assert fresh.made("DATA=", fresh.work / "text/unsifted.xa") == [
        "text/tidy.xa",
        "text/unsifted.xa",
    ]


def test_an_earlier_output_that_is_now_an_input_stays(finished):
    given = f"DICTIONARY={finished.work}/induced/src-tgt.tsv"
    finished.assert_refused("would overwrite the input", given)


def test_make_report_keeps_a_users_page(finished):
    (finished.work / "report.html").write_text("mine")
    assert "was not written by this recipe" in finished.run("report").stderr
    assert (finished.work / "report.html").read_text() == "mine"


def test_a_touched_input_rebuilds_nothing(finished):
    for path in finished.data.iterdir():
        os.utime(path, (time.time() + 5,) * 2)
    assert finished.run("--question").returncode == 0


@pytest.mark.parametrize(
    ("name", "rebuilt", "kept"),
    [
        ("train.xb", "text/cased.xb", "text/unsifted.xa"),
        ("dictionary.tsv", "induced", "text/train.xa"),
        ("test.xa", "test/final/xb-xa.json", "model"),
    ],
)
def test_an_input_with_other_content_and_an_old_date_rebuilds(finished, name, rebuilt, kept):
    replace_by_older(finished.data / name)
    before, planned = finished.contents(), finished.made("-n")
    assert {rebuilt, "scores.json", "report.html"} <= set(planned)
    assert kept not in planned
    assert finished.run("--question").returncode == 1
    assert finished.contents() == before


def test_a_file_that_an_option_names_counts_as_an_input(finished):
    more = shutil.copy(finished.data / "dictionary.tsv", finished.data / "more.tsv")
    call = f"INDUCE_OPTIONS=--dictionary {more}", finished.work / "induced/report.json"
    assert finished.made(*call) == ["induced"]
    assert finished.made("-n", *call) == []
    replace_by_older(more)
    assert finished.made("-n", *call) == ["induced"]


@pytest.mark.parametrize(
    ("name", "stem", "languages", "target"),
    [
        ("multi30k", "train.{}", "en fr", "raw.en"),
        ("zero-shot", "train.{}", "en fr de", "raw-1.fr"),
        ("europarl", "mono.{}", "fr", "raw.fr"),
        ("wmt14-de-en", "news.2013.{}.shuffled", "de", "raw.de"),
    ],
)
def test_every_recipe_goes_by_the_content_of_its_data(tmp_path, name, stem, languages, target):
    recipe = Recipe(tmp_path, name)
    recipe.data.mkdir()
    for language in languages.split():
        path = recipe.data / stem.format(language)
        path.write_text("".join(f"{language} line {n}\n" for n in range(40)))
    call = "YEARS=2013", recipe.work / "text" / target
    recipe.made(*call)
    before = call[1].read_text()
    path.touch()
    assert recipe.run("--question", *call).returncode == 0
    path.write_text(path.read_text().replace("line", "word"))
    os.utime(path, LONG_AGO)
    assert recipe.made(*call)
    assert call[1].read_text() == before.replace(f"{language} line", f"{language} word")


def test_an_outside_tools_file_is_used_and_never_replaced(finished):
    swapped = finished.work / "text/tokens.xa"
    replace_by_older(swapped)
    theirs, goal = swapped.read_text(), finished.work / "text/train.xa"
    assert finished.made(goal) == ["text/train.xa"]
    assert finished.run("--question", goal).returncode == 0
    replace_by_older(finished.data / "train.xa")
    finished.assert_refused(f"{swapped}: was not written by this recipe")
    assert swapped.read_text() == theirs


def test_a_copy_of_the_folder_and_of_its_inputs_has_nothing_to_do(finished, tmp_path):
    copy = Recipe(shutil.copytree(finished.folder, tmp_path / "copy", copy_function=shutil.copy))
    (copy.data / "dictionary.tsv").rename(copy.data / "my.words.tsv")
    shutil.rmtree(finished.data)
    assert copy.made("DICTIONARY=my.words.tsv", "THREADS=2", "DEVICE=cpu") == []


def test_a_stage_whose_output_is_the_same_again_reruns_nothing_after_it(finished):
    (finished.work / "text/tokens.xa").unlink()
    assert finished.made() == ["text/tokens.xa"]
    path = finished.data / "train.xb"
    path.write_text(path.read_text(), newline="\r\n")
    assert finished.made() == ["text/tidy.xb"]


def test_an_unknown_goal_runs_nothing(fresh):
    assert "No rule to make target 'clean'" in fresh.run("clean").stderr
    assert "no stage of this system writes" in fresh.run(fresh.work / "lm/xa.arpa").stderr
    assert not (fresh.work / "text").exists()


def test_the_scores_of_an_earlier_model_are_shown_nowhere(finished):
    old = f"{json.loads((finished.work / 'scores.json').read_text())['final']['xa-xb']['chrf']:.1f}"
    assert f">{old}<" in (finished.work / "report.html").read_text()
    replace_by_older(finished.data / "train.xa")
    finished.made("SRC_TEST=", "TGT_TEST=")
    assert "<th>chrF" not in (finished.work / "report.html").read_text()
    assert not (finished.work / "scores.json").exists()
    assert "no test set" in finished.run("SRC_TEST=", "TGT_TEST=", "scores").stderr


def test_a_report_goes_by_content_and_not_by_dates(finished):
    for path in finished.work.glob("test/*/*"):
        os.utime(path, LONG_AGO)
    assert list(Work(finished.work).scores) == ["word", "final"]
    replace_by_older(finished.work / "model/src.truecaser")
    assert list(Work(finished.work).scores) == ["word"]
    replace_by_older(finished.work / "text/train.xa")
    work = Work(finished.work)
    assert (work.scores, work.stages, work.selected, work.lexicon_folder) == ({}, {}, "", None)


def test_a_report_leaves_out_the_stages_of_a_system_that_was_given_up(finished):
    stage = finished.work / "stages/word-lm/model.json"
    finished.made("SYSTEM=phrase", stage)
    assert list(Work(finished.work).stages) == ["word", "word-lm"]
    shutil.rmtree(finished.work / "model")
    finished.made(finished.work / "model/model.json")
    assert list(Work(finished.work).stages) == ["word"]


@contextmanager
def waiting_run(recipe):
    """A run whose first command waits for a pipe."""
    os.mkfifo(recipe.data / "pipe")
    slow = recipe.data / "slow-umt"
    slow.write_text(f'#!/bin/sh\n[ "$1" = run ] || read line < {recipe.data}/pipe\n{UMT} "$@"')
    slow.chmod(0o755)
    call = [*recipe.command, f"UMT={slow}", "-j1", recipe.work / "text/cased.xa"]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(call, env=ENVIRONMENT, start_new_session=True, **quiet) as process:
        try:
            with open(recipe.data / "pipe", "w"):
                yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_second_run_is_refused_before_it_changes_anything(fresh):
    with waiting_run(fresh):
        fresh.assert_refused("is in use by another run", "SEED=2")
        assert "model" in fresh.made("-n")
        assert fresh.made("report") == ["report.html"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_run_that_is_ended_leaves_no_lock_and_no_scraps(fresh, send, number):
    with waiting_run(fresh) as process:
        send(process.pid, number)
        process.wait()
        assert fresh.made(fresh.work / "text/unsifted.xa") == ["text/tidy.xa", "text/unsifted.xa"]
    assert sorted(os.listdir(fresh.work / "text")) == ["tidy.xa", "unsifted.xa"]
