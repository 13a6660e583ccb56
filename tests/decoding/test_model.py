import json
import shutil

import pytest

from umtkit.decoding.bundle import bundle
from umtkit.decoding.model import Model
from umtkit.decoding.systems import WordTranslator
from umtkit.errors import InputError
from umtkit.files import read_lines


def test_word_by_word_copies_unknown_words_and_ignores_a_dictionary_capitals():
    translator = WordTranslator({"Hund": [("Dog", 0), ("hound", 0)], "ein": [("a", 0)]})
    assert translator.translate([["ein", "hund", "rex"], [], ["Hund"]]) == [
        ["a", "dog", "rex"],
        [],
        ["Dog"],
    ]


def test_a_moved_bundle_translates_raw_text_line_for_line(world, phrase_model, tmp_path):
    bundle(phrase_model, ("xa", "xb"), lowercase=True).save(tmp_path / "here")
    model = Model.load((tmp_path / "here").rename(tmp_path / "there"))
    sources, references = (list(read_lines(world.folder / f"test.{x}")) for x in ("xb", "xa"))
    *outputs, empty, name = model.translate([*sources, "", "McAdam"], "xb", "xa")
    assert sum(map(str.__eq__, outputs, references)) > len(references) / 2
    assert (empty, name) == ("", "McAdam")
    with pytest.raises(InputError, match="no language 'fr'; use xa and xb"):
        model.translate([], "xa", "fr")


@pytest.mark.parametrize("model", ["phrase_model", "lexical_model"])
def test_any_damaged_file_is_refused(model, request, tmp_path):
    Model.load(request.getfixturevalue(model)).save(tmp_path / "model")
    files = sorted((tmp_path / "model").iterdir())
    assert len(files) >= 4
    for path in files:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(InputError):
            Model.load(tmp_path / "model")
        path.write_bytes(content)


def test_a_later_format_is_refused(phrase_model, tmp_path):
    manifest = shutil.copytree(phrase_model, tmp_path / "model") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade umtkit"):
        Model.load(tmp_path / "model")
