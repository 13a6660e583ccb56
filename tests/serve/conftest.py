import subprocess
import sys

import pytest

from umtkit.decoding.bundle import bundle


@pytest.fixture(scope="session")
def served(phrase_model, tmp_path_factory):
    """A model, and the address at which `umt serve` has it."""
    pytest.importorskip("flask")
    model, folder = bundle(phrase_model, ("xa", "xb"), True), tmp_path_factory.mktemp("s") / "model"
    model.save(folder)
    command = [sys.executable, "-m", "umtkit", "serve", "--model", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield model, server.stdout.readline().split()[-1]
        server.terminate()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
