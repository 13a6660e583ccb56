import pytest

from umtkit.alignment.adversarial_settings import AdversarialSettings
from umtkit.config import PRESETS, with_overrides, with_plan, with_preset
from umtkit.errors import InputError, SettingError
from umtkit.training.neural_rounds import NeuralSettings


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
    assert with_preset(defaults, preset) != defaults


def test_a_plan_gives_each_command_its_own_table(write):
    plan = write("plan.toml", "\ufeff[other]\r\nx = 1\r\n[mine]\r\nrounds = 2\r\n")
    assert with_plan(NeuralSettings(), plan, "mine").rounds == 2
    with pytest.raises(InputError, match="not TOML"):
        with_plan(NeuralSettings(), write("bad.toml", "rounds 2"), "mine")
