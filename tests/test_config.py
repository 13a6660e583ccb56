import pytest

from umtkit.alignment.mapping.adversarial_settings import AdversarialSettings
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
