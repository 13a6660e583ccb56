import gzip
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
from collections import defaultdict
from itertools import count, islice
from pathlib import Path

import pytest

from umtkit.data.synthetic import World
from umtkit.files import read_lines

RECIPES = Path(__file__).parents[1] / "recipes"


def make(recipe, *arguments, **more):
    umt = Path(sys.executable).with_name("umt")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    command = ["make", "--no-print-directory", "-C", RECIPES / recipe, f"UMT={umt}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment | more)


def commands(done):
    assert done.returncode == 0, done.stderr
    return [line.split()[1] for line in done.stdout.split("\n") if "/umt " in line]


@pytest.fixture(scope="module")
def custom(world, tmp_path_factory):
    """A finished run of the default system, and its variables."""
    work = tmp_path_factory.mktemp("recipe")
    variables = [
        *("SRC_LANG=xa", "TGT_LANG=xb", f"DATA={world.folder}", f"WORK={work}"),
        *("SRC_TEXT=train.xa", "TGT_TEXT=train.xb", "SRC_TEST=test.xa", "TGT_TEST=test.xb"),
        "PHRASE_OPTIONS=--set rounds=2",
        "NETWORK_OPTIONS=--set rounds=2 --set epochs=1 --set network.dim=32",
    ]
    assert "select" in commands(make("custom", "-j2", "THREADS=1", *variables))
    return work, variables


def test_a_recipe_leaves_a_model_and_the_scores_of_each_stage(custom):
    scores = json.loads((custom[0] / "scores.json").read_text())
    assert list(scores) == ["word", "word-lm", "phrase", "network", "reranked", "final"]
    for direction in ("xa-xb", "xb-xa"):
        assert set(scores["phrase"][direction]) == {"bleu", "tokenized_bleu", "chrf"}
        assert scores["final"][direction]["verdict"] == "good"
        assert scores["final"][direction]["bleu"] > 70 > 20 > scores["word"][direction]["bleu"]
    assert (custom[0] / "model/model.json").exists()
    arrays = {path.stat().st_ino: path.read_bytes() for path in custom[0].rglob("*.safetensors")}
    large = [content for content in arrays.values() if len(content) > 10_000]
    assert len(set(large)) == len(large) > 5
    report = (custom[0] / "report.html").read_text()
    assert "Nothing yet" not in report
    assert 'class="warning"' not in report


def test_a_second_make_does_nothing(custom):
    assert make("custom", "--question", *custom[1]).returncode == 0


def test_the_table_can_be_printed_again(custom):
    table = make("custom", *custom[1], "scores").stdout.split("\n\n")[-1].split("\n")
    assert table[0].split() == ["stage", "direction", "tokenized_bleu", "bleu", "chrf"]
    assert table[6].split()[:2] == ["final", "xa-xb"]


def test_a_changed_setting_reruns_its_stage_and_what_follows_only(custom):
    assert set(commands(make("custom", "-n", *custom[1], "BEAM=2"))) == {
        "translate",
        "evaluate",
        "samples",
        "scores",
        "card",
        "report",
    }
    rerun = commands(make("custom", "-n", *custom[1], "NETWORK_OPTIONS=--set rounds=3"))
    assert rerun[0] == "backtranslate"
    assert not {"tokenize", "induce", "train-phrase"} & set(rerun)
    assert make("custom", "--question", *custom[1]).returncode == 0


@pytest.mark.parametrize("system", ["word", "lample", "artetxe", "phrase", "best"])
def test_only_scoring_and_the_search_for_leaks_read_the_test_set(custom, system):
    lines = make("custom", "-n", "-B", *custom[1], f"SYSTEM={system}").stdout.split("\n")
    readers = {line.split()[1] for line in lines if "/umt " in line and "test.x" in line}
    assert readers == {"leaks", "check", "translate", "evaluate", "samples"}


@pytest.mark.parametrize(
    ("system", "stages", "beam"),
    [("lample", [f"iteration-{n}" for n in range(3)], 1), ("artetxe", ["word", "artetxe"], 12)],
)
def test_a_papers_recipe_takes_pairs_and_a_dictionary(world, tmp_path, system, stages, beam):
    pytest.importorskip("gensim")
    variables = [
        *("SRC_LANG=xa", "TGT_LANG=xb", f"DATA={world.folder}", f"WORK={tmp_path}"),
        *("SRC_TEXT=train.xa", "TGT_TEXT=train.xb", "SRC_TEST=test.xa", "TGT_TEST=test.xb"),
        *(
            "SRC_PARALLEL=test.xa",
            "TGT_PARALLEL=test.xb",
            "KEEP_LEAKS=yes",
            "DICTIONARY=dictionary.tsv",
        ),
        *(f"SYSTEM={system}", "DEVICE=cpu", "THREADS=1", "EMBED_OPTIONS=--dim 32 --epochs 3"),
        "BACKTRANSLATE_OPTIONS=--set rounds=2 --set epochs=1 --set round_tokens=1000",
    ]
    done = make("custom", "-j2", *variables)
    assert commands(done).count("backtranslate") == 1
    assert list(json.loads((tmp_path / "scores.json").read_text())) == [*stages, "final"]
    assert done.stdout.count(f"\n{stages[-1]} ") == 2  # a score each way
    assert (tmp_path / "samples.txt").read_text().count(f"\n{stages[-1]} ") == 3
    assert "parallel loss xa-xb" in done.stderr
    model = json.loads((tmp_path / "model/model.json").read_text())
    assert (model["kind"], model["beam"]) == ("neural", beam)
    assert model["settings"]["dim"] < 300
    assert model["preprocessing"][0]["lowercase"] == (system == "lample")
    assert make("custom", "--question", *variables).returncode == 0
    assert commands(make("custom", "-n", *variables, "DICTIONARY="))[0] == "induce"
    assert "hold-out" in commands(
        make("custom", "-n", *variables, "SRC_PARALLEL=", "TGT_PARALLEL=")
    )


def test_text_with_no_spaces_in_a_legacy_encoding_is_learned_and_written_so(world, tmp_path):
    signs = defaultdict(map(chr, count(0x4E00)).__next__)
    for name in ("train", "test"):
        text = (world.folder / f"{name}.xb").read_text().lower()
        text = re.sub(r"\w{1,4}", lambda found: signs[found[0]], text)
        text = text.replace(" ", "").replace(".", "。").replace(",", "，")
        (tmp_path / name).write_text(text, "gb18030")
    variables = ["SRC_LANG=xa", "TGT_LANG=zh", f"WORK={tmp_path}/work", "SYSTEM=phrase"]
    for kind, name in (("TEXT", "train"), ("TEST", "test")):
        variables += [f"SRC_{kind}={world.folder}/{name}.xa", f"TGT_{kind}={tmp_path}/{name}"]
        variables += [f"TGT_{kind}_ENCODING=gb18030"]
    variables += ["PHRASE_OPTIONS=--set rounds=2", "THREADS=1"]
    scores = tmp_path / "work/test/phrase/xa-zh.json"
    assert "check" in commands(make("custom", "-j2", *variables, scores))
    assert " " not in scores.with_suffix(".txt").read_text()
    assert json.loads(scores.read_text())["bleu"] > 40


def test_a_short_budget_leaves_the_network_out(world, tmp_path):
    variables = ["SRC_LANG=xa", "TGT_LANG=xb", f"WORK={tmp_path}", "MINUTES=0.01", "SUBWORDS=none"]
    variables += [f"SRC_TEXT={world.folder}/train.xa", f"TGT_TEXT={world.folder}/train.xb"]
    run = commands(make("custom", "-j2", *variables))
    assert "train-phrase" in run
    assert "backtranslate" not in run
    assert (tmp_path / "model/model.json").exists()
    assert commands(make("custom", *variables)) == []


def test_multi30k_downloads_with_checksums_unless_given_a_folder(tmp_path):
    planned = make("multi30k", "-n", f"WORK={tmp_path}/work", "PAIR=en-de").stdout.split("\n")
    downloads = [line.split() for line in planned if " download " in line]
    assert [len(words[words.index("--sha256") + 1]) for words in downloads] == [64] * 4
    for words in downloads:
        (tmp_path / Path(words[-1]).name).write_bytes(gzip.compress(b"a\n"))
    given = make("multi30k", "-n", f"WORK={tmp_path}/work", "PAIR=en-de", f"DATA={tmp_path}")
    assert commands(given)[0] == "split"
    assert "download" not in commands(given)


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, lines in members.items():
            content, member = "\n".join(lines).encode(), tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_wmt_downloads_in_a_target_of_its_own_and_then_runs_offline(world, server, tmp_path):
    tests, pairs = {}, {}
    for language, label in (("fr", "xa"), ("en", "xb")):
        text = list(read_lines(world.folder / f"train.{label}"))
        for year, lines in ((2012, text[:1500]), (2013, text[1500:])):
            name = f"wmt14/training-monolingual-news-crawl/news.{year}.{language}.shuffled.gz"
            server.files[name] = gzip.compress("\n".join(lines).encode())
        lines = list(read_lines(world.folder / f"test.{label}"))
        pairs[f"training/news-commentary-v9.fr-en.{language}"] = lines[:60]
        for kind in ("src", "ref"):
            segments = [f'<seg id="1">{line}</seg>' for line in lines[60:]]
            tests[f"test-full/newstest2014-fren-{kind}.{language}.sgm"] = segments
    server.files["wmt14/test-full.tgz"] = archive(tests)
    server.files["wmt14/training-parallel-nc-v9.tgz"] = archive(pairs)
    variables = [f"WORK={tmp_path}", f"URL={server.url}", "YEARS=2012 2013", "SYSTEM=word"]
    variables += ["MONO_LINES=2000", "PARALLEL_LINES=50", "SUBWORDS=none", "THREADS=1"]
    assert commands(make("wmt14-fr-en", "-j2", *variables, "download")) == ["download"] * 12
    server.files.clear()
    assert "download" not in commands(make("wmt14-fr-en", "-j2", *variables))
    assert len(list(read_lines(tmp_path / "text/raw.fr"))) == 2000
    scores = json.loads((tmp_path / "test/final/fr-en.json").read_text())
    assert scores["tokenized_signature"].startswith("case:mixed")
    assert scores["chrf"] > 40
    assert make("wmt14-fr-en", "--question", *variables).returncode == 0
    others = f"DATA={tmp_path}/download", f"WORK={tmp_path}/other", "SYSTEM=lample"
    given = make("wmt14-fr-en", "-n", *variables, *others)
    assert "download" not in commands(given)
    assert "--size paper" in given.stdout
    assert "newstest2014-deen-ref.de.sgm" in make("wmt14-de-en", "-n", *variables).stdout


def test_europarl_cuts_the_release_into_parts_that_share_no_sentence(server, tmp_path):
    sides = {
        f"europarl-v7.fr-en.{side}": [f"{side} {n}" for n in range(90)] for side in ("fr", "en")
    }
    server.files["fr-en.tgz"] = archive(sides)
    names = ["text/raw.fr", "text/raw.en", "text/parallel-raw.en", "cut/dev.fr", "cut/test.en"]
    paths = [tmp_path / name for name in [*names, "cut/test.fr"]]
    variables = [f"WORK={tmp_path}", f"URL={server.url}", "MONO_LINES=25", "PARALLEL_LINES=5"]
    assert commands(make("europarl", "-j2", *variables, *paths)).count("download") == 3
    *parts, other_side = ([line[3:] for line in read_lines(path)] for path in paths)
    assert list(map(len, parts)) == [25, 25, 5, 10, 10]
    assert len(set().union(*parts)) == 75
    assert other_side == parts[-1]


@pytest.mark.parametrize("suffix", ["", ".gz", ".xz"])
def test_the_zero_shot_recipe_finds_each_side_however_it_is_compressed(tmp_path, suffix):
    fr, de, en = (tmp_path / f"train.{language}{suffix}" for language in ("fr", "de", "en"))
    for path in (fr, de, en):
        path.touch()
    variables = f"DATA={tmp_path}", f"WORK={tmp_path}/work", f"{tmp_path}/work/text/raw-2.de"
    planned = make("zero-shot", "-n", *variables).stdout
    assert f"split {de} --parallel-to {fr} --parallel-to {en} --part 2 4" in planned


def test_the_zero_shot_recipe_fills_its_table_and_keeps_the_ceilings_pairs_apart(tmp_path):
    pairs, letters = World(seed=1).sentence_pairs(), str.maketrans("ptkmnsaiu", "fhjqwxäïü")
    for name, size in (("train", 800), ("val", 20)):
        en, fr = map("\n".join, zip(*islice(pairs, size), strict=True))
        for language, text in (("en", en), ("fr", fr), ("de", en.lower().translate(letters))):
            (tmp_path / f"{name}.{language}").write_text(text)
    short = "--set rounds=1 --set round_tokens=500"
    variables = [f"DATA={tmp_path}", f"WORK={tmp_path}/work", "TEST_SET=val", "THREADS=1"]
    variables += [f"{name}_OPTIONS={short}" for name in ("DUAL", "BACKTRANSLATE", "TAUGHT")]
    variables += ["TRAIN_OPTIONS=--set rounds=1 --set network.dim=16", "SUBWORD_SIZE=300"]
    done = make("zero-shot", "-j2", *variables)
    assert "train-dual" in commands(done)
    assert not re.search(r"-(2|4)\.fr|-(1|3)\.de|-(3|4)\.en", done.stdout)
    scores = json.loads((tmp_path / "work/scores.json").read_text())
    assert " ".join(scores) == "pivot zero-shot dual back-translation pivot-taught final"
    assert scores["zero-shot"]["de-fr"]["tokenized_bleu_p_value"] == 1
    assert "pivot-taught" in (tmp_path / "work/report.html").read_text()
    assert scores["final"]["fr-de"]["wrong_language"] < 50
    assert make("zero-shot", "--question", *variables).returncode == 0
    table = commands(make("zero-shot", "-n", *variables, "table"))
    assert table.count("train") == table.count("train-phrase") == 1


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("SRC_TEXT=a;b", "a;b: does not exist"),
        ("WORK=a$b", "space or a shell character"),
        ("SRC_TEXT=absent", "absent: does not exist"),
        ("SYSTEM=other", "SYSTEM is one of artetxe, best"),
        ("TGT_TEST=", "go together"),
        ("SRC_PARALLEL=test.xa", "SRC_PARALLEL and TGT_PARALLEL go together"),
        ("SIZE=big", "SIZE is one of"),
        ("TGT_LANG=xa", "two different labels"),
    ],
)
def test_wrong_variables_are_refused_before_any_work(custom, variable, message):
    done = make("custom", "-n", *custom[1], variable)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_inputs_and_the_checkout_may_have_any_names(tmp_path):
    checkout = tmp_path / "it's (a) #1 $HOME"
    recipe = shutil.copytree(RECIPES, checkout / "recipes") / "custom"
    (checkout / "text").write_text("One line.")
    variables = "SRC_LANG=a", "TGT_LANG=b", "SRC_TEXT=text", f"TGT_TEXT={checkout}/text"
    goals = "work/a-b/text/tidy.a", "work/a-b/text/tidy.b"
    done = make(recipe, *variables, *goals, PWD=str(checkout))
    assert commands(done) == ["tidy", "tidy"]
    assert (recipe / "work/a-b/text/tidy.b").read_text() == "One line.\n"


def test_a_dry_run_is_a_shell_script_that_trains_the_model(world, tmp_path):
    variables = ["SRC_LANG=xa", "TGT_LANG=xb", f"WORK={tmp_path}", "SYSTEM=word", "SUBWORDS=none"]
    variables += [f"SRC_TEXT={world.folder}/train.xa", f"TGT_TEXT={world.folder}/train.xb"]
    script = make("custom", "-n", *variables, "THREADS=1", tmp_path / "model").stdout
    assert not any(tmp_path.iterdir())
    assert all(line.split()[0].endswith("/umt") for line in script.splitlines())
    subprocess.run(["sh", "-e"], input=script, text=True, check=True, capture_output=True)
    assert json.loads((tmp_path / "model/model.json").read_text())["kind"] == "word"


def test_a_recipe_goes_past_a_failed_first_lexicon_and_stops_at_the_phrase_system(world, tmp_path):
    words = (world.folder / "train.xb").read_text().split()
    random.Random(0).shuffle(words)
    lines = (" ".join(words[start : start + 10]) for start in range(0, 10_000, 10))
    (tmp_path / "shuffled").write_text("\n".join(lines))
    variables = ["SRC_LANG=xa", "TGT_LANG=xb", f"WORK={tmp_path}", "SUBWORDS=none"]
    variables += [f"SRC_TEXT={world.folder}/train.xa", f"TGT_TEXT={tmp_path}/shuffled"]
    variables += ["PHRASE_OPTIONS=--set rounds=1 --set round_tokens=4000"]
    for system, stage in [
        ("best", "trained/phrase"),
        ("best", "trained/phrase"),
        ("word", "induced"),
    ]:
        done = make("custom", "-j2", *variables, f"SYSTEM={system}")
        assert done.returncode == 2
        assert f"error: {tmp_path}/{stage}: verdict: failed" in done.stderr
        assert "backtranslate" not in done.stdout
    assert (tmp_path / "trained/phrase/model.json").exists()
    assert not (tmp_path / "model").exists()
    assert "induce" not in commands(make("custom", *variables, "SYSTEM=word", "KEEP_GOING=yes"))
    assert (tmp_path / "model/model.json").exists()

    going_on = [*variables, "SYSTEM=best", "KEEP_GOING=yes"]
    assert "backtranslate" not in commands(make("custom", *going_on))
    tests = [f"{side}_TEST={world.folder}/test.{x}" for side, x in (("SRC", "xa"), ("TGT", "xb"))]
    assert not {"backtranslate", "select"} & set(commands(make("custom", "-n", *going_on, *tests)))
    assert "backtranslate" in commands(make("custom", "-n", *going_on, "NETWORK_OPTIONS=--seed 2"))
