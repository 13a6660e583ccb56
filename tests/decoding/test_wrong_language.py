import pytest

from umtkit.decoding.model import Model
from umtkit.decoding.word import WordSystem
from umtkit.runtime.progress import log
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.tokenizer import Tokenizer

PAIRS = dict(zip("the dog runs here".split(), "le chien court ici".split(), strict=True))
SYSTEM = WordSystem(
    ({a: [(b, 1)] for a, b in PAIRS.items()}, {b: [(a, 1)] for a, b in PAIRS.items()})
)
MODEL = Model(("en", "fr"), SYSTEM, [Preprocessing(Tokenizer("xx"), lowercase=True)] * 2)


@pytest.mark.parametrize(
    ("line", "warnings"),
    [
        ("The dog of Kowalski runs here.", []),
        ("Le chien court ici.", ["the text looks like fr, not en; swap the two languages"]),
        (
            "Der Hund läuft hier.",
            ["the model knows only 0 of 12 words; check that the text is in en"],
        ),
    ],
)
def test_text_in_another_language_gets_one_warning(line, warnings, monkeypatch):
    given = []
    monkeypatch.setattr(log, "warning", lambda _, warning: given.append(warning))
    translate = MODEL.line_translator("en", "fr")
    assert len({translate([line])[0] for _ in range(5)}) == 1
    assert given == warnings
