import subprocess
import sys
from dataclasses import replace

import pytest

from umtkit.decoding.bundle import bundle


@pytest.fixture(scope="session")
def served(phrase_model, tmp_path_factory):
    """A model, the address at which `umt serve` has it, and its folder."""
    pytest.importorskip("flask")
    model, folder = bundle(phrase_model, ("xa", "xb"), True), tmp_path_factory.mktemp("s") / "model"
    model.save(folder)
    command = [sys.executable, "-m", "umtkit", "serve", "--model", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield model, server.stdout.readline().split()[-1], folder
        server.terminate()


@pytest.fixture
def with_verdict(served):
    """Puts a model with another verdict in the folder that is served."""
    model, _, folder = served
    yield lambda verdict: replace(model, card=replace(model.card, verdict=verdict)).save(folder)
    model.save(folder)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
