import json
import shutil
from html.parser import HTMLParser

import pytest

from umtkit.decoding.bundle import bundle
from umtkit.errors import InputError
from umtkit.files import write_json, write_lines, write_tokens
from umtkit.report.page import SECTIONS, page_of
from umtkit.runtime.journal import JOURNAL, journaled

HOSTILE = '</script><img/src=x/onerror="a">&amp;<!--'


class Page(HTMLParser):
    """The tags and the text of each section."""

    def __init__(self, work):
        super().__init__()
        self.section, self.tags, self.texts = "top", {"top": []}, {"top": []}
        self.feed(page_of(work))

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        assert "src" not in values
        assert values.get("href", "#").startswith("#")
        if tag == "section":
            self.section = values["id"]
            self.tags[self.section], self.texts[self.section] = [], []
        self.tags[self.section].append(tag)

    def handle_data(self, data):
        self.texts[self.section].append(data)


@pytest.fixture
def work(world, induced, phrase_model, tmp_path):
    """A recipe that has made a phrase system, and is training a network."""
    shutil.copytree(induced, tmp_path / "induced")
    shutil.copytree(phrase_model, tmp_path / "trained/phrase")
    bundle(phrase_model, ("xa", "xb"), lowercase=True).save(tmp_path / "stages/phrase")
    for language, path, held_out in zip(("xa", "xb"), world.paths, world.test, strict=True):
        write_tokens(tmp_path / f"text/held-out.{language}", held_out)
        shutil.copy(path, tmp_path / f"text/train.{language}")
    write_json(tmp_path / "test/phrase/xa-xb.json", {"tokenized_bleu": 61.5, "bleu": 2, "chrf": 3})
    write_lines(tmp_path / "trained/network.partial/metrics.jsonl", ['{"loss xa-xb": 1.25}'])
    with journaled(tmp_path / JOURNAL, "train-phrase", tmp_path / "trained/phrase"):
        pass
    return tmp_path


def test_a_running_recipe_fills_every_section(work):
    with journaled(work / JOURNAL, "backtranslate", work / "trained/network"):
        page = Page(work)
    assert list(page.texts) == ["top", *map(str.lower, SECTIONS)]
    assert not any("Nothing yet" in text for texts in page.texts.values() for text in texts)
    assert "umt backtranslate for trained/network is running, or was killed" in page.texts["top"]
    assert "61.5" in page.texts["scores"]
    assert {"network, unfinished", "loss xa-xb: 1.25"} <= set(page.texts["learning"])
    assert page.tags["vocabularies"].count("svg") == 2
    assert page.texts["translations"].count("phrase") == 6
    assert "the lexicon's probabilities" in page.texts["attention"][-1]
    assert "trained/phrase" in page.texts["files"]


def test_a_network_shows_its_attention(work, lexical_model):
    bundle(lexical_model, ("xa", "xb"), lowercase=True).save(work / "stages/network")
    page = Page(work)
    assert {"network, xa-xb", "network, xb-xa"} <= set(page.texts["attention"])
    assert page.tags["attention"].count("rect") > 100


def test_users_text_stays_text(work):
    write_lines(work / "text/held-out.xa", [HOSTILE])
    write_lines(work / "trained/phrase/src-tgt.tsv", [f"{HOSTILE}\t{HOSTILE}\t0.5"])
    write_json(work / "check.json", {"languages": ["xa", "xb"], "warnings": [HOSTILE]})
    with journaled(work / JOURNAL, HOSTILE, work / "a<b>"):
        page = Page(work)
    assert not {"img", "b"} & {tag for tags in page.tags.values() for tag in tags}
    assert HOSTILE in page.texts["top"]
    assert HOSTILE in page.texts["attention"]
    assert json.loads(page.texts["lexicon"][-1])[0] == [[HOSTILE, HOSTILE, "0.50"]]


def test_a_recipe_that_has_only_begun_has_a_page_and_another_folder_has_none(tmp_path):
    with pytest.raises(InputError, match="not a work folder"):
        page_of(tmp_path)
    (tmp_path / "text").mkdir()
    assert Page(tmp_path).texts["scores"] == ["Scores", "Nothing yet, or not in this recipe."]
