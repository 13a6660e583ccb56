import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from umtkit.alignment.counts import CountSettings
from umtkit.alignment.mapping import AdversarialSettings
from umtkit.cli.main import COMMANDS, umt
from umtkit.config import PRESETS, listed, with_overrides, with_plan, with_preset
from umtkit.errors import InputError, SettingError
from umtkit.lexicon.matching import MatchingSettings
from umtkit.phrase.weights import Weights
from umtkit.training.neural_rounds import NeuralSettings
from umtkit.training.phrase_rounds import PhraseSettings


def test_overrides_reach_nested_settings_of_each_type():
    overrides = ["rounds=3", "denoising_noise.drop=.25", "denoising=0", "network.output=lexicon"]
    settings = with_overrides(NeuralSettings(), overrides)
    assert (settings.rounds, settings.denoising_noise.drop) == (3, 0.25)
    assert (settings.denoising, settings.network.output) == (0.0, "lexicon")
    assert settings.translation_noise == NeuralSettings().translation_noise


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("network.size=3", "unknown setting 'network.size'; choose from network.architecture"),
        ("rounds", "has no value"),
        ("rounds=1.5", "a whole number"),
        ("rounds=0", "at least 1"),
        ("own_share=nan", "from 0 to 1"),
        ("keep_rounds=1", "true or false"),
        ("network=3", "group of settings"),
        ("network.output=big", "one of softmax, lexicon"),
    ],
)
def test_a_wrong_setting_is_refused(override, message):
    with pytest.raises(SettingError, match=message):
        with_overrides(NeuralSettings(), [override])


@pytest.mark.parametrize("preset", [path.stem for path in PRESETS.glob("*.toml")])
def test_each_preset_changes_only_known_settings(preset):
    defaults = AdversarialSettings() if preset == "conneau" else NeuralSettings()
    defaults = PhraseSettings() if preset.endswith("-text") else defaults
    assert defaults not in (with_preset(defaults, preset), with_preset(defaults, preset, True))


def test_a_small_size_changes_only_what_its_table_names(write):
    preset = str(
        write("p.toml", "rounds = 9\nnetwork = {dim = 64, heads = 2}\nsmall.network.dim = 8")
    )
    paper, small = (with_preset(NeuralSettings(), preset, small) for small in (False, True))
    assert (paper.network.dim, small.network.dim, small.network.heads, small.rounds) == (
        64,
        8,
        2,
        9,
    )


def test_a_plan_gives_each_command_its_own_table(write):
    plan = write("plan.toml", "\ufeff[other]\r\nx = 1\r\n[mine]\r\nrounds = 2\r\n")
    assert with_plan(NeuralSettings(), plan, "mine").rounds == 2
    with pytest.raises(InputError, match="not TOML"):
        with_plan(NeuralSettings(), write("bad.toml", "rounds 2"), "mine")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PhraseSettings(rounds=0), "'rounds' must be at least 1"),
        (lambda: PhraseSettings(rounds=2.5), "a whole number"),
        (lambda: PhraseSettings(weights={"phrase": 1}), "group of settings"),
        (lambda: Weights(distortion=float("nan")), "at least 0"),
        (lambda: replace(NeuralSettings(), teacher="kind"), "one of frozen, learning"),
        (lambda: MatchingSettings(start_words=(300, 1)), "from 2 to"),
    ],
)
def test_settings_are_checked_when_made_in_python(make, message):
    with pytest.raises(SettingError, match=message):
        make()


def test_any_kind_of_number_will_do():
    settings = PhraseSettings(rounds=np.int64(2), length_ratio=1)
    assert (type(settings.rounds), type(settings.length_ratio)) == (int, float)


@pytest.mark.parametrize("defaults", [PhraseSettings(), CountSettings(), NeuralSettings()])
def test_what_is_listed_can_be_set(defaults):
    overrides = [f"{key}={value}" for key, value, _ in listed(defaults)]
    assert list(listed(with_overrides(defaults, overrides))) == list(listed(defaults))


def test_every_command_with_settings_lists_them():
    takes_set = [
        name for name in COMMANDS if "--set KEY" in CliRunner().invoke(umt, [name, "-h"]).stdout
    ]
    lists = {name: CliRunner().invoke(umt, [name, "--list-settings"]).stdout for name in takes_set}
    assert all(re.search(r"(?m)^\w+=\S+ +[A-Z]", text) for text in lists.values())
    assert re.search(r"weights.distortion_limit=auto +Places that", lists["train-phrase"])
    assert "# --method adversarial" in lists["align"]


@pytest.mark.parametrize("size", ["paper", "small"])
def test_the_list_of_settings_shows_what_would_be_used(size):
    options = ["--list-settings", "--preset", "artetxe", "--set", "epochs=7", "--size", size]
    shown = CliRunner().invoke(umt, ["backtranslate", *options]).stdout.split()
    preset = with_preset(NeuralSettings(), "artetxe", size == "small")
    assert {f"{k}={v}" for k, v, _ in listed(with_overrides(preset, ["epochs=7"]))} <= set(shown)


def test_help_has_the_main_commands_first_and_cuts_nothing_short():
    text = CliRunner().invoke(umt, ["--help"]).stdout
    stages = "tokenize bpe embed align word-translate train-dae backtranslate evaluate".split()
    listed_first = re.findall(r"(?m)^  ([a-z-]+)  ", text.partition("Main commands")[2])[:10]
    assert listed_first == ["run", "translate", *stages]
    assert "..." not in text.partition("Main commands")[2]
