import errno
import json
import shutil
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from umtkit.cli.main import umt
from umtkit.decoding.model import Model
from umtkit.errors import InputError
from umtkit.networks.networks import Networks
from umtkit.runtime import arrays
from umtkit.runtime.authorship import names_in
from umtkit.training import rounds
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

FIXTURES = Path(__file__).parent / "format-1"


def saved(kind, folder):
    Model.load(FIXTURES / kind, "cpu").save(folder)
    return folder


@pytest.mark.parametrize("kind", ["word", "word-lm", "phrase", "neural", "reranked"])
def test_one_changed_byte_or_a_missing_file_is_refused_by_name(kind, tmp_path):
    folder = saved(kind, tmp_path / "model")
    for path in (folder / name for name in names_in(folder) if name != "model.json"):
        content = path.read_bytes()
        path.write_bytes(content[:-2] + bytes([content[-2] ^ 1]) + content[-1:])
        with pytest.raises(InputError, match=f"{path}: is damaged"):
            Model.load(folder)
        path.unlink()
        with pytest.raises(InputError, match=f"{path}: is missing"):
            Model.load(folder)
        path.write_bytes(content)
    Model.load(folder)


def test_of_the_manifest_only_the_beam_may_be_edited(tmp_path):
    manifest = saved("phrase", tmp_path / "model") / "model.json"
    record = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(record | {"beam": 3}))
    assert Model.load(manifest.parent).beam == 3
    manifest.write_text(json.dumps(record | {"languages": ["xb", "xa"]}))
    with pytest.raises(InputError, match="model.json: is damaged"):
        Model.load(manifest.parent)


def test_a_trainers_other_files_are_not_needed(phrase_model, tmp_path):
    folder = shutil.copytree(phrase_model, tmp_path / "model")
    for name in ("metrics.jsonl", "run.json", "tgt-src.tsv", "src-tgt.tsv"):
        (folder / name).unlink()
    Model.load(folder)


def test_a_damaged_model_can_be_made_again_in_its_place(tmp_path):
    (saved("neural", tmp_path / "model") / "weights.safetensors").write_bytes(b"")
    Model.load(saved("neural", tmp_path / "model"))


def test_a_stopped_run_of_format_1_goes_on(world, induced, phrase_model, tmp_path, monkeypatch):
    job = world.texts, induced, PhraseSettings(rounds=2, classes=30), tmp_path / "out"
    record = rounds._record_round

    def stopping(*arguments):
        record(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(rounds, "_record_round", stopping)
        train_phrase(*job)
    for name in ("selected.json", "checkpoints/1/model.json"):
        path = tmp_path / "out.partial" / name
        kept = {k: v for k, v in json.loads(path.read_text()).items() if "checksum" not in k}
        path.write_text(json.dumps(kept | {"format": 1}))
    seconds = (tmp_path / "out.partial/metrics.jsonl").read_text()
    train_phrase(*job)
    assert (tmp_path / "out/metrics.jsonl").read_text().startswith(seconds)
    name = "src-tgt.phrases.safetensors"
    assert (tmp_path / "out" / name).read_bytes() == (phrase_model / name).read_bytes()


def fail_with(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(
    ("owner", "name", "failing"),
    [
        (Networks, "load", lambda *_: torch.empty(1 << 60, dtype=torch.uint8)),
        (Networks, "load", fail_with(torch.OutOfMemoryError("Tried to allocate 2 GiB"))),
        (arrays, "load_file", fail_with(OSError(errno.ENOMEM, "mmap"))),
    ],
)
def test_lack_of_memory_is_not_called_damage(owner, name, failing, monkeypatch):
    monkeypatch.setattr(owner, name, failing)
    with pytest.raises(MemoryError):
        Model.load(FIXTURES / "neural")


def test_lack_of_memory_in_translating_is_one_line(monkeypatch):
    monkeypatch.setattr(Networks, "serving", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    call = ["translate", "--model", str(FIXTURES / "neural"), "--from=xa", "--to=xb"]
    result = CliRunner().invoke(umt, call, input="Tanu.\n", catch_exceptions=False)
    assert result.exit_code == 1
    assert result.stderr.startswith("umt: error: out of memory;")


def test_one_string_gives_one_string():
    model = Model.load(FIXTURES / "word")
    lines = (FIXTURES / "translations/test.xa").read_text().split("\n")
    expected = list(model.translate(lines, "xa", "xb"))
    assert model.translate(lines[0], "xa", "xb") == expected[0]
    assert model.translate("\n".join(lines), "xa", "xb") == "\n".join(expected)
