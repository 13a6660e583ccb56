"""No command replaces an input, or a file that umtkit did not write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from umtkit.cli.main import umt
from umtkit.data.synthetic import write_synthetic
from umtkit.decoding.model import Model
from umtkit.errors import InputError
from umtkit.evaluation.selection import select_model
from umtkit.files import write_lines
from umtkit.runtime import locks, staging
from umtkit.training.phrase_rounds import PhraseSettings
from umtkit.training.run_folder import describe_run, run_folder

UMT = Path(sys.executable).with_name("umt")
FIXTURES = Path(__file__).parent / "decoding/format-3"
LANGUAGES = "--src-lang xa --tgt-lang xb"
TEXTS = f"--src text --tgt other {LANGUAGES}"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def here(induced, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("text", "other", "own.toml"):
        Path(name).write_text("a b\n" * 50)
    Path("link").symlink_to("text")
    Path("hard").hardlink_to("text")
    Model.load(FIXTURES / "word").save(Path("model"))
    shutil.copytree(FIXTURES / "word", "old")
    shutil.copytree(induced, "aligned")
    return tmp_path


def run(call):
    return CliRunner().invoke(umt, call.split(), catch_exceptions=False)


def assert_refused(call, message):
    before, result = contents(Path()), run(call)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert contents(Path()) == before


@pytest.mark.parametrize(
    "call",
    [
        "train-lm text -o text",
        "train-lm text --classes 2 --classes-output text -o out",
        "hold-out text --part train -o ./model/../text",
        "hold-out other --add text --part train -o link",
        "tokenize --lang xa link -o text",
        "bpe learn other text -o hard",
        "evaluate --hyp other --ref text -o text",
        "translate --model model --from xa --to xb text -o text",
        "translate --model model --from xa --to xb text -o model/src-tgt.lexicon.safetensors",
        "translate --model old --from xa --to xb text -o old/model.json",
        "verdict aligned -o aligned/report.json",
        f"plan {TEXTS} -o other",
        f"train-phrase {TEXTS} --preset own.toml -o own.toml",
        f"bundle model {LANGUAGES} -o model",
        f"bundle aligned {LANGUAGES} --src-truecaser old/src.truecaser -o old",
        f"select old model {TEXTS} -o model",
        "align --src aligned/src.vec --tgt aligned/tgt.vec",
        "induce --src text --tgt other --dictionary aligned/src-tgt.tsv",
        "--journal text tokenize --lang xa text -o out",
    ],
)
def test_an_output_that_is_an_input_is_refused(here, call):
    assert_refused(call, "would overwrite the input")


def test_a_redirected_stream_counts_as_its_file(here):
    with open("text") as reading, open("text", "a") as adding:
        for more, streams in ((["-o", "link"], {"stdin": reading}), (["text"], {"stdout": adding})):
            call = [UMT, "tokenize", "--lang=xa", *more]
            done = subprocess.run(call, stderr=subprocess.PIPE, text=True, **streams)
            assert done.returncode == 1
            assert "would overwrite" in done.stderr
    assert Path("text").read_text() == "a b\n" * 50


def test_a_model_replaces_one_with_which_its_input_shares_arrays(here):
    assert run(f"bundle model {LANGUAGES} -o bundled").exit_code == 0
    for shared in Path("model").glob("*.safetensors"):
        Path("bundled", shared.name).unlink()
        Path("bundled", shared.name).hardlink_to(shared)
    before = contents(Path("model"))
    assert run(f"bundle model {LANGUAGES} --beam 7 -o bundled").exit_code == 0
    assert Model.load("bundled").beam == 7
    assert contents(Path("model")) == before


def test_a_journal_is_not_added_to_another_file(here):
    assert_refused("--journal other tokenize --lang xa text -o out", "is not a journal")
    assert_refused("--journal out tokenize --lang xa text -o out", "two outputs")


def test_another_file_may_be_replaced_even_beside_a_model(here):
    for output in ("other", "model/out.txt", "model/out.txt", os.devnull):
        assert run(f"translate --model model --from xa --to xb text -o {output}").exit_code == 0


def test_the_library_refuses_too(here, world):
    with pytest.raises(InputError, match="would overwrite"):
        select_model([Path("model")], world.texts, Path("model"))
    started = describe_run("", PhraseSettings(), 1, [Path("model")])
    with pytest.raises(InputError, match="would overwrite"), run_folder(Path("model"), started):
        pass


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("induce --src text --tgt other -o u", "u/report.json"),
        (f"bundle aligned {LANGUAGES} -o u", "u/model.json"),
        ("synthesize -o u", "u/SYNTHETIC.txt"),
        (f"bundle aligned {LANGUAGES} -o u", "u.partial/notes"),
        (f"train-phrase {TEXTS} --lexicon aligned -o u", "u.partial/run.json"),
        ("synthesize -o u", "u.partial"),
    ],
)
def test_a_name_does_not_make_a_file_ours(here, call, name):
    write_lines(Path(name), ['{"format": 1, "verdict": "good"}'])
    assert_refused(call, "is in the way" if "partial" in name else "holds other files")


def test_a_model_named_like_an_unfinished_one_stays(here):
    shutil.copytree("model", "u.partial")
    shutil.copy("model/model.json", "u.partial/run.json")
    assert_refused(f"bundle aligned {LANGUAGES} -o u", "is in the way")


def test_a_file_that_the_user_changed_in_an_output_stays(here):
    Path("aligned/src-tgt.tsv").write_text("mine\tours\n")
    assert_refused("induce --src text --tgt other", "src-tgt.tsv: has changed since")
    for _ in range(2):
        write_synthetic(Path("data"), 5, 5, seed=1)
    Path("data/train.xa").write_text("mine")
    assert_refused("synthesize -o data", "train.xa: has changed since")


def test_a_file_that_the_user_added_to_an_output_stays(here):
    write_lines(Path("model/neural/notes"), ["mine"])
    Model.load(FIXTURES / "reranked").save(Path("model"))
    Model.load(FIXTURES / "word").save(Path("model"))
    assert [path.name for path in Path("model").glob("*/*")] == ["notes"]
    Path("model/weights.safetensors").write_text("mine")
    with pytest.raises(InputError, match="weights.safetensors: was not written by umtkit"):
        Model.load(FIXTURES / "neural").save(Path("model"))
    assert Path("model/weights.safetensors").read_text() == "mine"


def test_a_folder_that_was_half_exchanged_is_still_ours(here, monkeypatch):
    model = Model.load(FIXTURES / "word-lm")
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(staging.shutil, "move", lambda *_: 1 / 0)
        model.save(Path("model"))
    shutil.rmtree("model.partial")
    model.save(Path("model"))
    assert Model.load(Path("model")).system.language_models


WRITER = """
import sys, pathlib, umtkit.runtime.staging
with umtkit.runtime.staging.staged_file(pathlib.Path(sys.argv[1])) as staged:
    staged.write_text("half")
    print(flush=True)
    input()
"""


def test_a_later_run_removes_what_a_killed_job_left_but_not_a_live_jobs(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "a"], **pipes) as job:
        try:
            job.stdout.readline()
            write_lines(tmp_path / "b", ["b"])
            assert len(list(tmp_path.glob(".partial-*"))) == 1
        finally:
            job.kill()
    write_lines(tmp_path / "b", ["b"])
    assert os.listdir(tmp_path) == ["b"]


def test_another_hosts_file_goes_only_when_it_is_unlocked_and_long_unchanged(tmp_path):
    theirs = tmp_path / ".partial-999999999-@00000000-a"
    theirs.touch()
    locks.sweep(tmp_path)
    os.utime(theirs, (0, 0))
    with locks.locked(theirs):
        locks.sweep(tmp_path)
    assert theirs.exists()
    locks.sweep(tmp_path)
    assert not os.listdir(tmp_path)


def test_the_command_needs_no_module_that_windows_lacks(tmp_path, write):
    lacking = "resource fcntl pwd grp termios tty pty syslog".split()
    script = f"import sys; sys.modules.update(dict.fromkeys({lacking}))\n"
    script += "from umtkit.cli.main import umt; umt()"
    journaled = ["--journal", tmp_path / "journal", "synthesize", "--help"]
    for call in (["--help"], journaled):
        subprocess.run([sys.executable, "-c", script, *call], check=True, capture_output=True)
    script = script.replace("'fcntl', ", "")  # filelock has a way of its own there
    call = [*journaled[:-1], "--lines=5", "-o", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", script, *call], check=True)
