"""Models that each release made from 150 synthetic sentences, and its translations.

Those of format 1 are from commit 38c6236, and those of format 3 from commit 40576d9.
"""

import shutil
from pathlib import Path

import pytest

from umtkit.decoding.model import Model
from umtkit.files import read_json, read_lines, write_json
from umtkit.training.phrase_rounds import PhraseSettings
from umtkit.training.run_folder import after_rounds, describe_run, run_folder

FIXTURES = Path(__file__).parent / "format-1"
MODELS = sorted(path.parent for path in FIXTURES.parent.glob("format-*/*/model.json"))
each_model = pytest.mark.parametrize(
    "stored", MODELS, ids=lambda own: f"{own.parent.name}/{own.name}"
)


@each_model
def test_it_translates_as_it_did(stored):
    model, translations = Model.load(stored, "cpu"), stored.with_name("translations")
    for source, target in (("xa", "xb"), ("xb", "xa")):
        lines = read_lines(translations / f"test.{source}")
        expected = list(read_lines(translations / f"{stored.name}.{target}"))
        assert list(model.translate(lines, source, target)) == expected


@pytest.mark.parametrize("kind", ["word", "phrase", "reranked"])
def test_its_folder_is_known_as_an_earlier_output(kind, tmp_path):
    folder = shutil.copytree(FIXTURES.with_name("format-3") / kind, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    Model.load(FIXTURES / "word").save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert {path.suffixes[0] for path in folder.rglob("*.safetensors")} == {".lexicon"}
    assert Model.load(folder).system.kind == "word"


def test_a_stopped_phrase_run_keeps_its_checkpoints(tmp_path):
    run = describe_run("digest", PhraseSettings(), 1, [])
    made = read_json(FIXTURES / "phrase/model.json")["settings"]
    weights = made["src-tgt"] | {"word_bonus": 1.0}
    own = {"rounds": 5, "round_tokens": 1_500_000, "early_tokens": 0, "beam": 5, "weights": weights}
    stored = run.description | {"settings": made["estimation"] | own}
    write_json(tmp_path / "phrase.partial/run.json", stored)
    (tmp_path / "phrase.partial/checkpoints/1").mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt), run_folder(tmp_path / "phrase", run) as folder:
        raise KeyboardInterrupt
    assert after_rounds(folder).latest().name == "1"
