"""Putting a system together with all that it needs to read and write raw text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from umtkit.decoding.model import Model, load_system
from umtkit.decoding.systems import DEFAULT_BEAM
from umtkit.decoding.word import WordSystem
from umtkit.errors import SettingError
from umtkit.statistical.arpa import read_arpa
from umtkit.text.preprocessing import Preprocessing


def bundle(
    folder: Path,
    languages: tuple[str, str],
    lowercase: bool = False,
    truecasers: Sequence[Path | None] = (None, None),
    subwords: Sequence[Path | None] = (None, None),
    language_models: Sequence[Path | None] = (None, None),
    beam: int = DEFAULT_BEAM,
) -> Model:
    """`folder` is a model or an alignment folder. The other files come one for each language."""
    system = load_system(folder, languages, "cpu")
    if any(language_models):
        if not (all(language_models) and isinstance(system, WordSystem)):
            raise SettingError("--src-lm and --tgt-lm go together, and with a lexicon only")
        system = replace(
            system, language_models=tuple(map(read_arpa, filter(None, language_models)))
        )
    steps = [
        Preprocessing.from_files(languages[side], lowercase, truecasers[side], subwords[side])
        for side in (0, 1)
    ]
    return Model(languages, system, steps, beam)
