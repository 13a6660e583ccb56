import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.config import with_overrides, with_plan, with_preset
from umtkit.phrase import settings as phrase_settings
from umtkit.training import costs
from umtkit.training import plan as planning
from umtkit.training.costs import Size
from umtkit.training.neural_rounds import NeuralSettings
from umtkit.training.phrase_rounds import PhraseSettings, load_phrase_system, train_phrase
from umtkit.training.plan import Slowness, budgeted_plan, make_plan, write_plan
from umtkit.training.schedule import Schedule


def planned(tokens, seconds, cpu=1.0, network=1.0):
    return budgeted_plan(Size(tokens, 20_000), tokens, seconds, Slowness(cpu, network))


@given(st.integers(1000, 10**8), st.floats(60, 10**5), st.floats(0.2, 5))
def test_a_plan_fits_its_budget_unless_it_is_the_shortest(tokens, seconds, slowness):
    (plan, estimate), size = planned(tokens, seconds, slowness, slowness), Size(tokens, 20_000)
    phrase = Schedule(**plan["train-phrase"])
    needed = costs.other_stages(size) + sum(costs.phrase_costs(size, phrase.samples(tokens)))
    if network := plan.get("backtranslate"):
        needed += costs.NETWORK_STAGES.of(size)
        needed += network["rounds"] * costs.NETWORK_ROUND.of(Size(network["round_tokens"], 0))
    assert estimate == pytest.approx(slowness * needed)
    assert estimate <= seconds + 1e-6 or (phrase.rounds, network) == (1, None)


def test_more_time_or_a_faster_device_buys_more_network():
    def rounds(seconds, device=1.0):
        return planned(200_000, seconds, 1, device)[0].get("backtranslate", {"rounds": 0})["rounds"]

    assert 0 == rounds(300) < rounds(1000) < rounds(1500) < rounds(1500, device=0.5)


@pytest.mark.parametrize(
    ("tokens", "scores", "expected"),
    [
        (100, [], [100] * 10),
        (100, [10, 20, 20.1], [100] * 10),
        (100, [10, 20, 20.1, 20.2], [100] * 4),
        (100, [10, 20, 19, 22, 21, 22.1], [100] * 6),
        (900, [], [400] * 7 + [900] * 3),
        (900, [10, 20, 20, 20, 30], [400] * 4 + [900] * 3),
        (900, [10, 20, 20, 20, 30, 30.1], [400] * 4 + [900] * 2),
        (10**6, [0, 0, 0], [400] * 3 + [1500] * 3),
    ],
)
def test_early_rounds_take_samples_and_go_on_while_they_pay(tokens, scores, expected):
    schedule = Schedule(patience=2, early_tokens=400, round_tokens=1500)
    assert schedule.samples(tokens, scores) == expected


@pytest.mark.parametrize("minutes", [None, 10_000])
def test_the_trainers_read_a_written_plan(world, tmp_path, minutes):
    write_plan(tmp_path / "plan.toml", make_plan(world.texts, True, minutes, "cpu"))
    phrase = with_plan(PhraseSettings(), tmp_path / "plan.toml", "train-phrase")
    assert bool(phrase.patience) == (not minutes)
    network = with_plan(NeuralSettings(), tmp_path / "plan.toml", "backtranslate")
    assert network.rounds == (planning.MOST_NETWORK_ROUNDS if minutes else planning.NETWORK_ROUNDS)


@pytest.mark.parametrize(
    ("round_tokens", "device", "expected"),
    [
        (10**6, "cpu", ("residual-lstm", 4, 0.5)),
        (1000, "cpu", ("transformer", 4, 0.7)),
        (1000, "meta", ("transformer", 12, 0)),
    ],
)
def test_the_network_follows_the_corpus_and_the_device(
    world, tmp_path, monkeypatch, round_tokens, device, expected
):
    monkeypatch.setattr(planning, "NETWORK_ROUND_TOKENS", round_tokens)
    write_plan(tmp_path / "plan.toml", make_plan(world.texts, True, None, device))
    chosen = with_plan(
        with_preset(NeuralSettings(), "lexical"), tmp_path / "plan.toml", "backtranslate"
    )
    assert (chosen.network.architecture, chosen.rounds, chosen.give_up) == expected


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], (0.2, 0.25)),
        (["induction.vectors.well_known=1"], (0.1, 0.02)),
        (["induction.vectors.well_known=1", "weights.lexical=0.3"], (0.3, 0.02)),
    ],
)
def test_with_no_plan_a_large_text_gets_its_weights_unless_given_others(
    world, induced, tmp_path, monkeypatch, overrides, expected
):
    words = min(len(corpus.vocabulary) for corpus in world.texts.corpora)
    monkeypatch.setattr(phrase_settings, "LARGE_WORDS", words)
    chosen = with_overrides(PhraseSettings(rounds=1), overrides).for_texts(world.texts)
    train_phrase(world.texts, induced, chosen, tmp_path / "phrase")
    weights = load_phrase_system(tmp_path / "phrase").weights[0]
    assert (weights.lexical, weights.lexicon) == expected
    assert replace(chosen, rounds=9).samples(1_000_000)[0] == (400_000 if overrides else 1_000_000)
    assert chosen.classes == min(len(corpus.vocabulary) for corpus in world.texts.corpora) // 4


@pytest.mark.parametrize("seconds", [200, 400, 2700, 10**5])
def test_an_encoder_gets_what_its_teacher_leaves_unless_that_is_too_little(seconds):
    size = Size(300_000, 25_000)
    found = planning._with_encoder(size, 300_000, seconds, Slowness(1, math.inf), weights=1)
    assert (found is None) == (seconds <= 400)
    if found:
        plan, _ = found
        samples = Schedule(**plan["train-phrase"]).expected(300_000)
        teacher = costs.other_stages(size) + sum(costs.phrase_costs(size, samples))
        assert 0.8 * seconds < teacher + 60 * plan["pretrained"]["minutes"] < seconds
