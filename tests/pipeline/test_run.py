"""`umt run` and `umtkit.run`: from an install, with any paths, and with text as people have it."""

import gzip
import json
import os
import shlex
import shutil
import signal
import site
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import umtkit
from umtkit.cli.main import umt
from umtkit.data.synthetic import write_synthetic
from umtkit.errors import InputError, MethodFailed, SettingError
from umtkit.ledger import owned

ROOT = Path(__file__).parents[2]
UMT = Path(sys.executable).with_name("umt")
AWKWARD = "it's $HOME (a; b) #1 50%"
LANGUAGES = ["--src-lang", "xa", "--tgt-lang", "xb"]


def call(*words, **more):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **more)


@pytest.fixture(scope="module")
def finished(world, tmp_path_factory):
    """A run on a folder, and on two files of which one is JSON lines with foreign text in it."""
    home = tmp_path_factory.mktemp("run") / AWKWARD
    xa, xb = ((world.folder / f"train.{side}").read_text().splitlines() for side in ("xa", "xb"))
    (home / "my texts/more").mkdir(parents=True)
    (home / "my texts/a b.txt").write_text("\r\n".join(xa[:1500]), "utf-16")
    (home / "my texts/more/c.gz").write_bytes(
        gzip.compress("\n".join(xa[1500:2900]).encode("utf-16"))
    )
    (home / "my texts/.DS_Store").write_bytes(b"\0\1")
    records = (json.dumps({"id": 1, "text": line}) for line in xb[:2000] + xa[2900:])
    (home / "one *.jsonl").write_text("\n".join(records))
    (home / "two").write_text("\n".join(xb[2000:]))
    (home / "my preset.toml").write_text("beam = 3")
    for side in ("xa", "xb"):
        shutil.copy(world.folder / f"test.{side}", home / f"the test.{side}")
    command = [UMT, "run", "--src", "my texts", "--src-encoding", "utf-16", *LANGUAGES]
    command += ["--tgt", "one *.jsonl", "two", "--field", "text", "--system", "phrase"]
    command += ["--src-test", "the test.xa", "--tgt-test", "the test.xb", "--threads", "1"]
    command += ["--phrase-options", "--set rounds=2 --preset 'my preset.toml'", "-o", "my work"]
    done = call(*command, cwd=home, env=os.environ | {"DICTIONARY": "absent", "MAKEFLAGS": "n"})
    assert done.returncode == 0, done.stderr
    return home, command, done


def test_it_ends_with_the_verdict_the_scores_beside_copying_and_the_next_command(finished):
    home, _, done = finished
    assert (home / "my work/report.html").exists()
    assert done.stdout.startswith((home / "my work/model/card.txt").read_text())
    assert f"A phrase model for xa and xb, from umtkit {umtkit.__version__}" in done.stdout
    assert "Text in xa: 2,755 sentences" in done.stdout
    assert "Verdict: good; the model has learned" in done.stdout
    scores = json.loads((home / "my work/scores.json").read_text())["final"]["xb-xa"]
    assert scores["bleu"] > 70
    assert f"xb-xa: BLEU {scores['bleu']:.1f} and chrF" in done.stdout
    assert "merely copying the source gets BLEU 0." in done.stdout
    following = shlex.split(done.stdout.split("\n")[-2])[1:-1]
    translated = call(UMT, *following, "the test.xa", cwd=home)
    assert translated.stdout == (home / "my work/test/final/xa-xb.txt").read_text()
    assert translated.stderr == ""


def test_its_log_has_stages_and_times_and_no_commands(finished):
    log = finished[2].stderr
    assert "%  training the phrase system (" in log
    assert " left)" in log
    assert " -o " not in log
    assert "left out 100 of 3,100 lines, as they are in the other language" in log


def test_a_second_run_redoes_only_what_has_changed(finished):
    home, command, first = finished
    again = call(*command, "--verbose", cwd=home)
    assert (again.stdout, " -o " in again.stderr) == (first.stdout, False)
    changed = call(*command, "--verbose", "--beam", "1", cwd=home).stderr
    assert "umt translate" in changed
    assert "umt train-phrase" not in changed


def test_a_file_that_comes_to_a_folder_or_changes_there_is_read(tmp_path):
    write_synthetic(tmp_path / "data", 50, 5, seed=1)
    (tmp_path / "texts/deep").mkdir(parents=True)
    command = ["make", "-C", ROOT / "recipes/custom", f"UMT={UMT}", f"WORK={tmp_path}/w"]
    command += ["SRC_LANG=xa", "TGT_LANG=xb", f"SRC_TEXT={tmp_path}/texts"]
    command += [f"TGT_TEXT={tmp_path}/data/train.xb", tmp_path / "w/text/tidy.xa"]
    for name, text, expected in [
        ("a b", "One.", "One."),
        ("c", "Two.", "One. Two."),
        ("c", "Six.", "One. Six."),
    ]:
        (tmp_path / "texts/deep" / name).write_text(text)
        assert call(*command).returncode == 0
        assert command[-1].read_text().split() == expected.split()


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_synthetic(tmp_path / "data", 40, 5, seed=1)
    texts = {"src": "data/train.xa", "tgt": "data/train.xb", "src_lang": "xa", "tgt_lang": "xb"}
    return texts | {"output": "work", "system": "word", "threads": 1}


def test_a_failed_verdict_is_an_error_or_goes_on_the_card(tiny):
    tiny["induce_options"] = "--set verdict.weak=1 --set verdict.good=1"
    with pytest.raises(MethodFailed, match="^work/induced: verdict: failed"):
        umtkit.run(**tiny)
    model = umtkit.run(**tiny, keep_going=True)
    assert (type(model), model.card.verdict) == (umtkit.Model, "failed")
    assert model.card.text["xb"]["sentences"] == 38
    words = ["translate", "--model", "work/model", "--from", "xa", "--to", "xb", "data/test.xa"]
    assert CliRunner().invoke(umt, words).stderr.count("its verdict was 'failed'") == 1


@pytest.mark.parametrize(
    ("content", "more", "status", "message"),
    [
        ('{"text": "a"}\n', [], 1, "my text: is JSON, not plain text; give JSON lines"),
        ('{"text": "a"}\n', ["--field", "body"], 1, "my text, line 1: has no field 'body'"),
        ("%PDF-1.7\n", [], 1, "my text: is a PDF, not text"),
        ("caf\udce9\n", [], 1, "name its encoding with --src-encoding"),
        ("a", ["--src-test", "my text"], 2, "--src-test and --tgt-test go together"),
        ("a", ["--system", "other"], 2, "--system is one of artetxe, best, lample, phrase, word"),
        ("a", ["--minutes", "2", "--system", "word"], 2, "--minutes needs --system phrase"),
        ("a", ["--seed", "1;ls"], 2, "--seed takes a number"),
        ("a", ["--lm-options", "'open"], 2, "cannot be parted into words"),
        ("a", ["--dictionary", "absent"], 1, "absent: does not exist"),
        ("a", ["--src", "."], 1, "lies within the input folder"),
    ],
)
def test_a_refusal_is_one_line_with_the_stages_own_status(tiny, content, more, status, message):
    Path("my text").write_bytes(content.encode(errors="surrogateescape"))
    words = ["-q", "run", "--src", "my text", "--tgt", "data/train.xb", *LANGUAGES, "-o", "work"]
    result = CliRunner().invoke(umt, [*words, *more], catch_exceptions=False)
    assert (result.exit_code, result.stderr.count("\n")) == (status, 1)
    assert message in result.stderr


def test_pairs_alone_are_enough(world, tmp_path):
    xa, xb = ((world.folder / f"test.{side}").read_text().splitlines() for side in ("xa", "xb"))
    table = tmp_path / "my pairs.tsv"
    table.write_text("\n".join(map("\t".join, [("xb", "xa"), *zip(xb, xa, strict=True)])))
    options = {"pairs": table, "system": "word", "keep_going": True, "threads": 1}
    model = umtkit.run(None, None, "xa", "xb", tmp_path / "work", **options)
    assert model.card.sentence_pairs == len(xa)
    assert (tmp_path / "work/text/pairs.xa").read_text().splitlines() == xa


def test_python_gets_the_same_errors(tiny):
    with pytest.raises(SettingError, match="unknown variable 'sytsem'"):
        umtkit.run(**tiny, sytsem="word")
    with pytest.raises(InputError, match="absent: does not exist"):
        umtkit.run(**tiny | {"tgt": ["data/train.xb", Path("absent")]})


def test_it_needs_no_make_and_make_finds_its_work_done(tiny, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "data")
        umtkit.run(**tiny, keep_going=True)
    command = ["make", "--question", "-f", ROOT / "recipes/custom/Makefile", f"UMT={UMT}"]
    command += ["SRC_TEXT=data/train.xa", "TGT_TEXT=data/train.xb", "SRC_LANG=xa", "TGT_LANG=xb"]
    command += ["WORK=work", "SYSTEM=word", "KEEP_GOING=yes"]
    assert (call(*command).returncode, call(*command, "SEED=2").returncode) == (0, 1)


def test_sigterm_stops_every_stage_and_frees_the_folder(tiny):
    command = [UMT, "run", "--src", tiny["src"], "--tgt", tiny["tgt"], *LANGUAGES, "-o", "work"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
        assert "preparing the text" in running.stderr.readline()
        running.send_signal(signal.SIGTERM)
        assert running.wait(30) == 128 + signal.SIGTERM
    assert not Path("work/induced").exists()
    with owned(Path("work")), pytest.raises(InputError, match="in use by another run"):
        umtkit.run(**tiny)


def test_a_wheel_of_a_git_url_trains_outside_the_checkout(world, tmp_path):
    """Its libraries are this environment's, so that it needs no network."""
    clone, home = tmp_path / "clone", tmp_path / AWKWARD
    shutil.copytree(ROOT / "umtkit", clone / "umtkit", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    author = "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=no"
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "all"]):
        assert call("git", *words, cwd=clone).returncode == 0
    pip = sys.executable, "-m", "pip", "--disable-pip-version-check"
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    built = call(*pip, "wheel", *offline, "-w", tmp_path, f"git+{clone.as_uri()}")
    assert built.returncode == 0, built.stderr
    assert call(sys.executable, "-m", "venv", "--without-pip", home).returncode == 0
    python, wheels = home / "bin/python", tmp_path.glob("*.whl")
    assert call(*pip, "--python", python, "install", *offline, *wheels).returncode == 0
    shutil.rmtree(clone)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    texts = "--src", world.folder / "train.xa", "--tgt", world.folder / "train.xb", *LANGUAGES
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    command = python, "-m", "umtkit", "run", *texts, "--system", "word", "--threads", "1"
    done = call(*command, "-o", "work", cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    word, translation = (world.folder / "dictionary.tsv").read_text().split()[:2]
    model = umtkit.Model.load(tmp_path / "work/model")
    assert model.translate(word, "xa", "xb").lower() == translation
