import json
import math
import random
import unicodedata

import numpy as np
import pytest
from click.testing import CliRunner
from sacrebleu import corpus_bleu, corpus_chrf

from umtkit.cli.main import umt
from umtkit.decoding.model import Model, load_system
from umtkit.decoding.systems import WordTranslator
from umtkit.errors import InputError
from umtkit.evaluation.bleu import score_files, tokenized_bleu
from umtkit.evaluation.criterion import Criterion, copy_rate, in_order_of, shared_words
from umtkit.evaluation.precision import word_precision
from umtkit.evaluation.selection import select_model
from umtkit.text.language_id import wrong_language
from umtkit.text.vocabulary import Vocabulary


def test_tokenized_bleu_by_hand():
    expected = 100 * math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    assert tokenized_bleu([list("abcdx")], [list("abcdef")]) == pytest.approx(expected)
    assert tokenized_bleu([list("abcx")], [list("abcd")]) == 0  # no smoothing


def test_only_the_tokenized_score_ignores_case(write):
    hyp, ref = (
        write("hyp", "l’homme voit UN chien.\r\n\r\n"),
        write("ref", "L'homme voit un chien.\n\n"),
    )
    scores = score_files(hyp, ref, "fr")
    assert scores["tokenized_bleu"] == 100
    assert (
        max(scores["bleu"], scores["chrf"], score_files(hyp, ref, "fr", True)["tokenized_bleu"])
        < 70
    )
    assert "tok:13a" in scores["signature"]


def test_different_line_counts(write):
    with pytest.raises(InputError, match="has 1 lines but .* has 2"):
        score_files(write("hyp", "a\n"), write("ref", "a\nb\n"), None)


def test_precision_takes_any_right_translation_and_reports_coverage():
    lexicon = {"a": [("x", 2), ("y", 1)], "b": [("x", 2), ("z", 1)]}
    gold = {"a": [("w", 0), ("X", 0)], "B": [("z", 0)], "c": [("x", 0)], "d": [("x", 0)]}
    expected = {"p@1": 50, "p@5": 100, "p@10": 100, "coverage": 50, "words": 2}
    assert word_precision(lexicon, gold) == expected


def test_copy_rate_ignores_punctuation_and_numbers():
    assert copy_rate([["a", "b", "7", "."]], [["a", "x", "7", "."]]) == 0.5


def test_a_word_that_relatives_share_is_no_copy():
    src = Vocabulary(["a", "jo", "the"], np.array([50, 40, 10]))
    tgt = Vocabulary(["je", "a", "the", "jo"], np.array([100, 96, 3, 1]))
    assert shared_words(src, tgt) == {"a"}
    assert copy_rate([["a", "jo"]], [["a", "jo"]], {"a"}) == 0.5


def test_a_round_trip_is_judged_by_its_words_and_not_by_their_order():
    assert in_order_of(list("abcab"), list("bbaca")) == list("abcab")
    assert in_order_of(list("abcd"), list("dxay")) == list("axyd")
    assert in_order_of(list("abc"), list("c")) == ["c"]
    assert in_order_of(list("a"), list("aax")) == list("aax")


def test_a_model_that_copies_loses_despite_a_perfect_round_trip(world, induced, phrase_model):
    criterion = Criterion(world.texts.corpora, world.texts.held_out)
    copying = criterion([WordTranslator({})] * 2)
    assert (copying["round_trip_bleu"], copying["criterion"]) == (100, 0)
    systems = [load_system(folder, world.texts.languages) for folder in (induced, phrase_model)]
    word, phrase = (criterion([s.translator(src, 5) for src in (0, 1)]) for s in systems)
    assert phrase["criterion"] > word["criterion"] > 0


def test_selection_keeps_the_better_model_wherever_it_stands(
    world, induced, phrase_model, tmp_path
):
    languages = world.texts.languages
    Model(languages, load_system(induced, languages)).save(tmp_path / "word")
    for folders in ([tmp_path / "word", phrase_model], [phrase_model, tmp_path / "word"]):
        assert select_model(folders, world.texts, tmp_path / "best") == phrase_model
        assert Model.load(tmp_path / "best").system.kind == "phrase"


def test_the_bootstrap_tells_a_real_difference_from_chance(write):
    rng = random.Random(0)
    references = [[str(rng.randrange(50)) for _ in range(12)] for _ in range(200)]

    def output(name, mistakes):
        lines = (" ".join(w if rng.random() > mistakes else "x" for w in r) for r in references)
        return write(name, "\n".join(lines))

    ref, good, alike, poor = map(output, "abcd", (0, 0.2, 0.2, 0.3))
    same, near, far = (score_files(good, ref, "en", baseline=b) for b in (good, alike, poor))
    assert same["bleu_p_value"] == same["tokenized_bleu_p_value"] == 1
    assert near["bleu_p_value"] > 0.05 > 0.01 > far["bleu_p_value"]
    assert far["baseline_bleu"] == score_files(poor, ref, None)["bleu"] < far["bleu"]
    assert score_files(alike, ref, None, baseline=good)["bleu_p_value"] == near["bleu_p_value"]


def test_the_wrong_language_is_told_from_short_samples():
    german = ["Ein Hund läuft über die Wiese.", "Zwei Männer stehen auf der Straße."]
    english = ["A dog is running over the meadow.", "Two men are standing in the street."] * 50
    lines = ["Ein Mann steht auf der Wiese.", "THE MAN IS STANDING.", "", "12 !"]
    assert wrong_language(lines, german, [english]) == 25
    assert wrong_language(english, german, [["Un chien."], english]) == 100


def test_every_reference_counts(write):
    hyp = ["a b c d e f", "g h i j k x"]
    references = [["a b c d e f", "m n o p"], ["q r s t u", "g h i j k l m"]]
    paths = [write(str(n), "\n".join(lines)) for n, lines in enumerate([hyp, *references])]
    options = ["--hyp", paths[0], "--ref", paths[1], "--ref", paths[2], "--baseline", paths[0]]
    done = CliRunner().invoke(umt, ["evaluate", *map(str, options), "--lang", "en", "--json"])
    scores = json.loads(done.stdout)
    expected = pytest.approx(corpus_bleu(hyp, references).score, abs=1e-4)
    assert scores["bleu"] == scores["tokenized_bleu"] == scores["baseline_bleu"] == expected
    assert scores["chrf"] == pytest.approx(corpus_chrf(hyp, references).score, abs=1e-4)
    assert all("nrefs:2" in scores[f"{name}signature"] for name in ("", "chrf_", "tokenized_"))
    with pytest.raises(InputError, match="has 2 lines but .*short has 1"):
        score_files(paths[0], [paths[1], write("short", "a\n")], None)


def test_the_bootstrap_sees_every_reference(write):
    first, second = (
        write(name, "".join(f"{name} {n} {name} {n}\n" for n in range(30))) for name in "ab"
    )
    assert score_files(first, first, None, baseline=second)["bleu_p_value"] < 0.01
    assert score_files(first, [first, second], None, baseline=second)["bleu_p_value"] == 1


@pytest.mark.parametrize("line", ["L'été a été très agréable.", "나는 오늘 학교에 간다 ."])
def test_decomposed_letters_score_as_composed_ones(write, line):
    nfc, nfd = (write(form, unicodedata.normalize(form, line)) for form in ("NFC", "NFD"))
    for hyp, ref in ((nfc, nfd), (nfd, nfc)):
        scores = score_files(hyp, ref, "fr", baseline=hyp)
        assert {scores[m] for m in ("bleu", "chrf", "tokenized_bleu", "baseline_bleu")} == {100}


@pytest.mark.parametrize("name", "hyp baseline lang lexicon dictionary seed output".split())
def test_a_second_value_is_refused_where_one_is_taken(name):
    done = CliRunner().invoke(umt, ["evaluate", f"--{name}", "1", f"--{name}=2"])
    assert done.exit_code == 2
    assert f"--{name} is given 2 times" in done.stderr
