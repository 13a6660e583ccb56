"""The manual's commands run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from umtkit.cli.main import COMMANDS
from umtkit.report.model_card import Described

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("recipes/*/README.md")]


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_tutorial_and_the_python_page(tmp_path, monkeypatch):
    programs = Path(sys.executable).parent
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    environment["PATH"] = f"{programs}{os.pathsep}{environment['PATH']}"
    script = ["bash", "-euo", "pipefail", "-c", blocks("docs/tutorial.md", "sh")]
    done = subprocess.run(script, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Translations" in (tmp_path / "so-far.html").read_text()
    assert "Answers of a speaker: 3." in "\n".join(Described.read(tmp_path / "work/model").lines())
    assert set(done.stdout.split("\n")[-4:-1]) & set(
        (tmp_path / "texts/test.xa").read_text().split("\n")
    )

    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python"), {})
    assert json.loads((tmp_path / "work/scores.json").read_text())["final"]["xa-xb"]["bleu"] > 70
    assert (tmp_path / "python.xb").read_text() == (tmp_path / "output.xb").read_text()
    assert (tmp_path / "one-round/model.json").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_command_is_listed():
    listed = re.findall(r"(?m)^\| `([a-z-]+)", (ROOT / "docs/commands.md").read_text())
    assert set(COMMANDS) <= set(listed)
