import pytest

from umtkit.decoding.model import Model
from umtkit.decoding.pivot import route, translator_along
from umtkit.decoding.word import WordSystem
from umtkit.errors import UmtError
from umtkit.text.preprocessing import Preprocessing

WORDS = {"fr": "chien", "en": "dog", "de": "hund", "es": "perro"}


def model(name):
    """Two labels, and a star if it reads tokens."""
    a, b = languages = name[:2], name[2:4]
    system = WordSystem(({WORDS[a]: [(WORDS[b], 1.0)]}, {WORDS[b]: [(WORDS[a], 1.0)]}))
    steps = [Preprocessing.from_files(language, True, None, None) for language in languages]
    return Model(languages, system, () if "*" in name else steps)


@pytest.mark.parametrize("via", [[], ["en", "de"]])
def test_a_chain_passes_each_line_through_models_either_way_round(via):
    hops = route(list(map(model, ["fren", "deen", "dees"])), "fr", "es", via)
    assert translator_along(hops)(["Chien!", "", "chien"]) == ["Perro!", "", "Perro"]


@pytest.mark.parametrize(
    ("names", "via", "message"),
    [
        ("fren dees", [], "do not meet: one has fr, en and the next de, es"),
        ("fren enes", [], "no language 'de'"),
        ("ende fren", [], "no language 'fr'"),
        ("fren ende", ["es"], "no language 'es'"),
        ("fren ende", ["en", "es"], "2 models need 1 of --via"),
        ("fren ende*", [], "run 'umt bundle'"),
        ("frde", ["de"], "a third one"),
        ("frde frde", [], "choose one with --via"),
    ],
)
def test_a_route_that_does_not_hold_is_refused_before_any_line_is_read(names, via, message):
    with pytest.raises(UmtError, match=message):
        route(list(map(model, names.split())), "fr", "de", via)
