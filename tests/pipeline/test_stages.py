"""What the definition decides from a run's earlier outputs. No stage is run."""

import json
from pathlib import Path

import pytest

from umtkit.ledger import Ledger
from umtkit.pipeline.graph import Graph
from umtkit.pipeline.stages import custom
from umtkit.pipeline.variables import VARIABLES, Variables, name_in_make

ROOT = Path(__file__).parents[2]


@pytest.fixture
def graph(tmp_path, write):
    def graph_of(*done, **more):
        files = {key: write(key, "text") for key in ("src", "tgt", "src_test", "tgt_test")}
        variables = Variables(tmp_path, files | {"src_lang": "a", "tgt_lang": "b"} | more)
        return Graph(custom, variables, Ledger(tmp_path), {tmp_path / name: True for name in done})

    return graph_of


@pytest.mark.parametrize(("verdict", "has_network"), [("good", True), ("weak", False)])
def test_the_network_waits_for_the_verdict_and_needs_a_good_one(
    graph, tmp_path, verdict, has_network
):
    undecided = graph().stages
    assert undecided["trained/network"].is_tentative
    assert undecided["verdicts/phrase.json"] in undecided["trained/network"].waits
    assert not undecided["trained/phrase"].is_tentative
    (tmp_path / "verdicts").mkdir()
    (tmp_path / "verdicts/phrase.json").write_text(json.dumps({"verdict": verdict}))
    decided = graph("verdicts/phrase.json").stages
    assert ("trained/network" in decided) == has_network
    assert (f"{tmp_path}/stages/reranked" in decided["model"].words) == has_network


@pytest.mark.parametrize(("checksum", "scored"), [("same", "final"), ("other", "pretrained")])
def test_an_encoder_that_is_chosen_translates_the_test_set_once(graph, tmp_path, checksum, scored):
    for folder, own in (("model", "same"), ("stages/pretrained", checksum)):
        (tmp_path / folder).mkdir(parents=True)
        manifest = {"manifest_checksum": own, "beam": 4}
        (tmp_path / folder / "model.json").write_text(json.dumps(manifest))
    stages = graph("model", pretrained="some/encoder").stages
    assert f"{tmp_path}/test/{scored}/a-b.txt" in stages["test/pretrained/a-b.json"].words
    assert ("test/pretrained/a-b.txt" in stages) == (scored == "pretrained")


def test_no_stage_runs_beside_an_encoder(graph):
    stages = list(graph(pretrained="some/encoder").stages.values())
    for number, stage in enumerate(stages):
        if stage.words[0] in ("embed", "backtranslate"):
            assert stage.waits == stages[:number]
            assert all(stage in later.waits for later in stages[number + 1 :])


def test_the_manual_names_every_variable():
    manual = (ROOT / "docs/recipes.md").read_text()
    names = (name_in_make(key) for key in VARIABLES if not key.endswith("_encoding"))
    assert [name for name in names if name not in manual] == []
