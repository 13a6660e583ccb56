"""umt in a pipe, at a prompt, and with awkward names and encodings."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from umtkit.cli.main import COMMANDS, umt
from umtkit.decoding.bundle import bundle
from umtkit.runtime.journal import read_journal

UMT = Path(sys.executable).with_name("umt")


def run(*arguments, **more):
    return CliRunner().invoke(umt, list(map(str, arguments)), catch_exceptions=False, **more)


@pytest.fixture
def translating(induced, tmp_path):
    bundle(induced, ("xa", "xb"), lowercase=True).save(tmp_path / "model")
    command = [UMT, "translate", "--model", tmp_path / "model", "--from=xa", "--to=xb"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    # Under `make test &` the shell has SIGINT ignored, and a child would inherit that.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, text=True, bufsize=1, env=buffered, preexec_fn=interruptible, **pipes
    ) as process:
        try:
            for line in ("McAdam\n", "\n", "42\n"):
                process.stdin.write(line)
                assert process.stdout.readline() == line
            yield process
        finally:
            process.kill()


def test_each_line_is_answered_at_once_and_ctrl_c_is_one_line(translating):
    translating.send_signal(signal.SIGINT)
    assert translating.wait(30) == 130
    assert translating.stderr.read() == "umt: error: interrupted\n"


def test_a_closed_pipe_ends_it_quietly(translating):
    translating.stdout.close()
    translating.stdin.write("more\n")
    assert translating.wait(30) == 1
    assert translating.stderr.read() == ""


@pytest.mark.parametrize("command", ["", *COMMANDS, "bpe learn", "bpe apply", "bpe undo"])
def test_every_help_has_an_example_with_options_that_exist(command):
    text, example = run(*command.split(), "--help").stdout.split("Example:")
    if command not in ("", "bpe"):
        options = {w for w in example.split("umt " + command)[1].split() if w.startswith("--")}
        assert options <= set(text.replace(",", " ").split())
    assert f"umt {command}" in example


def test_completion_and_version():
    assert "_UMT_COMPLETE=bash_complete" in run("completion", "bash").stdout
    asked = {"_UMT_COMPLETE": "bash_complete", "COMP_WORDS": "umt embed --ne", "COMP_CWORD": "2"}
    assert run(env=asked).stdout == "plain,--negatives\n"
    assert run("--version").stdout.startswith("umt, version 0.")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "gb18030"])
def test_a_legacy_encoding_is_read_when_it_is_named(write, encoding):
    content = "Un été.\r\n\r\nÇa va\r\n".encode(encoding)
    path = write("a b=$(c);'.txt", content)
    for given in (encoding, f"{path}={encoding}"):
        assert (
            run("tokenize", "--lang=fr", path, "--encoding", given).stdout == "Un été .\n\nÇa va\n"
        )
    assert (
        run("tokenize", "--lang=fr", "--encoding", encoding, input=content).stdout[:6] == "Un été"
    )
    refused = run("tokenize", "--lang=fr", path)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "--encoding" in refused.stderr


def test_an_encoding_alone_is_not_for_what_umt_wrote(write):
    line = "un été très long et chaud\n"
    files = "--hyp", write("hyp", line), "--ref", write("ref", line.encode("cp1252"))
    assert json.loads(run("evaluate", *files, "--encoding=cp1252", "--json").stdout)["chrf"] == 100
    assert run("evaluate", *files, "--encoding=rot13").exit_code == 2


def test_the_journal_has_each_outputs_last_command(write, tmp_path):
    journal, text = tmp_path / "journal.jsonl", write("text", "a\n")
    for source, name in ((tmp_path / "absent", "a"), (text, "a"), (tmp_path / "absent", "b")):
        run("--journal", journal, "tokenize", "--lang=en", source, "-o", tmp_path / name)
    entries = read_journal(journal)
    assert [(e["output"], e["name"], e["state"]) for e in entries] == [
        ("a", "tokenize", "done"),
        ("b", "tokenize", "stopped"),
    ]
    assert "sacremoses" in entries[0]["libraries"]
