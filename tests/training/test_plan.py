import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.config import with_overrides, with_plan, with_preset
from umtkit.training import plan as planning
from umtkit.training.neural_rounds import NeuralSettings
from umtkit.training.phrase_rounds import PhraseSettings
from umtkit.training.plan import Slowness, budgeted_plan, make_plan, write_plan


@given(st.integers(1000, 10**8), st.floats(60, 10**5), st.floats(0.2, 5))
def test_a_plan_fits_its_budget_unless_it_is_the_shortest(tokens, seconds, slowness):
    plan = budgeted_plan(tokens, True, seconds, Slowness(slowness, slowness))
    phrase = plan["train-phrase"]
    needed = planning.OTHER_STAGES.of(tokens)
    needed += phrase["rounds"] * planning.PHRASE_ROUND.of(phrase["round_tokens"])
    if network := plan.get("backtranslate"):
        needed += planning.NETWORK_STAGES.of(tokens)
        needed += network["rounds"] * planning.NETWORK_ROUND.of(network["round_tokens"])
    assert slowness * needed <= seconds + 1e-6 or (phrase["rounds"], network) == (1, None)


def test_more_time_or_a_faster_device_buys_more_network():
    def rounds(seconds, device=1.0):
        plan = budgeted_plan(200_000, True, seconds, Slowness(1, device))
        return plan.get("backtranslate", {"rounds": 0})["rounds"]

    assert 0 == rounds(180) < rounds(600) < rounds(900) < rounds(900, device=0.5)


def test_longer_sentences_buy_fewer_phrase_rounds():
    short, long = (budgeted_plan(10**6, False, 500, Slowness(1, 1), length) for length in (14, 28))
    assert short["train-phrase"]["rounds"] > long["train-phrase"]["rounds"]


@pytest.mark.parametrize("minutes", [None, 10_000])
def test_the_trainers_read_a_written_plan(world, tmp_path, minutes):
    write_plan(tmp_path / "plan.toml", make_plan(world.texts, True, minutes, "cpu"))
    phrase = with_plan(PhraseSettings(), tmp_path / "plan.toml", "train-phrase")
    assert phrase.round_tokens == max(len(corpus.packed.ids) for corpus in world.texts.corpora)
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
        ([], (0.27, 0.2)),
        (["induction.vectors_from=50"], (0.4, 0.1)),
        (["induction.vectors_from=50", "weights.distortion=0.27"], (0.27, 0.1)),
    ],
)
def test_with_no_plan_a_large_text_gets_its_weights_unless_given_others(world, overrides, expected):
    chosen = with_overrides(PhraseSettings(), overrides).for_texts(world.texts)
    assert (chosen.weights.distortion, chosen.weights.lexical) == expected
    assert chosen.classes == min(len(corpus.vocabulary) for corpus in world.texts.corpora) // 4
