import pytest
from click.testing import CliRunner

from umtkit.cli.main import umt
from umtkit.evaluation.bleu import score_files
from umtkit.files import read_lines, write_json


def rows(tmp_path, names, *options):
    """The table of files whose scores are 10, 12 and so on: the stage and the BLEU of each row."""
    for number, name in enumerate(names):
        scores = dict.fromkeys(("tokenized_bleu", "bleu", "chrf"), 10 + 2 * number)
        write_json(tmp_path / name, {"final": {"a-b": scores}} if "scores" in name else scores)
    table = (
        CliRunner().invoke(umt, ["scores", *options, *(str(tmp_path / n) for n in names)]).stdout
    )
    return {line.split("  ")[0]: float(line.split()[-2]) for line in table.splitlines()[1:]}


def test_runs_are_told_apart(tmp_path):
    assert rows(tmp_path, ["a/s1/a-b.json", "b/s1/a-b.json"]) == {"a/s1": 10, "b/s1": 12}
    assert rows(tmp_path, ["w/test/word/a-b.json", "w/scores.json"]) == {"word": 10, "final": 12}
    assert sorted(rows(tmp_path, ["scores-old.json", "scores-new.json"]).values()) == [10, 12]


def test_seeds_get_their_mean_and_deviation(tmp_path):
    found = rows(tmp_path, [f"{run}/scores.json" for run in ("a/seed1", "a/seed2", "b/seed1")])
    assert list(found.items())[3:] == [
        ("a/seed*/final (mean of 2)", 11),
        ("a/seed*/final (deviation of 2)", 1.41),
    ]
    names = ["dim32/scores.json", "dim64/scores.json"]
    assert len(rows(tmp_path, names)) == 2
    assert rows(tmp_path, names, "--mean")["*/final (mean of 2)"] == 11


def test_chrf_has_a_p_value(world, write):
    ref = world.folder / "test.xb"
    worse = write("worse", "\n".join(line[:-8] for line in read_lines(ref)))
    assert score_files(ref, ref, None, baseline=worse)["chrf_p_value"] < 0.01
    assert score_files(worse, ref, None, baseline=worse)["chrf_p_value"] == 1


@pytest.mark.parametrize(
    ("text", "warns"), [("a do@@ g", True), ("▁a ▁do g", True), ("a dog", False)]
)
def test_scoring_subwords_is_warned_of(write, caplog, text, warns):
    score_files(write("hyp", text), write("ref", "a dog"), None)
    assert ("marks of subwords" in caplog.text) == warns
