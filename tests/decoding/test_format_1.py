"""Models that release 0.1.0 made from 150 synthetic sentence pairs, and its translations."""

import shutil
from pathlib import Path

import pytest

from umtkit.decoding.model import Model
from umtkit.files import read_lines

FIXTURES = Path(__file__).parent / "format-1"
KINDS = ["word", "word-lm", "phrase", "neural", "reranked"]


@pytest.mark.parametrize("kind", KINDS)
def test_it_translates_as_it_did(kind):
    model = Model.load(FIXTURES / kind, "cpu")
    for source, target in (("xa", "xb"), ("xb", "xa")):
        lines = read_lines(FIXTURES / f"translations/test.{source}")
        expected = list(read_lines(FIXTURES / f"translations/{kind}.{target}"))
        assert list(model.translate(lines, source, target)) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_its_folder_is_known_as_an_earlier_output(kind, tmp_path):
    folder = shutil.copytree(FIXTURES / kind, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    Model.load(FIXTURES / "word").save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not list(folder.rglob("*.safetensors"))
    assert Model.load(folder).system.kind == "word"
