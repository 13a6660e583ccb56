"""A small synthetic language pair, and the models that several tests share."""

import logging
import threading
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.config import with_overrides, with_preset
from umtkit.data.synthetic import LANGUAGES, write_synthetic
from umtkit.data.texts import Texts
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import read_lines, write_tokens
from umtkit.training.neural_rounds import NeuralSettings, train_networks
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _capturable_log(monkeypatch):
    monkeypatch.setattr(logging.getLogger("umtkit"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("umtkit"), "propagate", True)


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


class _Files(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path[1:])
        if content is None:
            return self.send_error(404)
        version, start = f'"{zlib.crc32(content)}"', 0
        if self.server.resumes and self.headers["If-Range"] == version:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            if start >= len(content):
                return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.server.starts.append(start)
        self.wfile.write(content[start:][: self.server.breaks_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves its `files` on the loopback address, and records where each answer `starts`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), _Files) as running:
        running.files, running.starts, running.resumes, running.breaks_after = {}, [], True, None
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world") / "data"
    write_synthetic(folder, lines=3000, test_lines=100, seed=1)

    def tokens(name):
        return [line.lower().replace(".", " .").split() for line in read_lines(folder / name)]

    paths = [folder / f"tok.{language}" for language in LANGUAGES]
    for path, language in zip(paths, LANGUAGES, strict=True):
        write_tokens(path, tokens(f"train.{language}"))
    test = [tokens(f"test.{language}") for language in LANGUAGES]

    def bleu(system, beam=5):
        """The lower of the two directions."""
        outputs = [system.translator(src, beam).translate(test[src]) for src in (0, 1)]
        return min(tokenized_bleu(outputs[src], test[1 - src]) for src in (0, 1))

    texts = Texts.read(LANGUAGES, paths)
    return SimpleNamespace(folder=folder, paths=paths, texts=texts, test=test, bleu=bleu)


@pytest.fixture(scope="session")
def induced(world):
    induce_lexicon(*world.texts.corpora, CountSettings()).write(world.folder / "induced")
    return world.folder / "induced"


@pytest.fixture(scope="session")
def phrase_model(world, induced):
    train_phrase(
        world.texts, induced, PhraseSettings(rounds=2, classes=30), world.folder / "phrase"
    )
    return world.folder / "phrase"


@pytest.fixture(scope="session")
def lexical_model(world, phrase_model):
    small = ["rounds=2", "epochs=2", "network.dim=48", "optimizer.batch_tokens=400"]
    chosen = with_overrides(with_preset(NeuralSettings(), "lexical"), small)
    train_networks(world.texts, chosen, world.folder / "lexical", teacher=phrase_model)
    return world.folder / "lexical"


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and all workers must name a test alike."""
    return argname if isinstance(val, bytes) else None


SLOW_FILES = (
    "test_recipes",
    "test_work_folder",
    "test_manual",
    "test_run",
    "test_commands",
    "test_shell",
    "test_teaching",
    "test_browser",
    "test_clusters",
    "test_learning",
    "test_papers",
    "test_zero_shot",
    "test_parallel_text",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        trains = "lexical_model" in item.fixturenames or "lexical_model" in item.name
        if trains or item.path.stem in SLOW_FILES:
            item.add_marker("slow")
