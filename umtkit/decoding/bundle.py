"""Putting a system together with all that it needs to read and write raw text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from umtkit.data.texts import check_languages
from umtkit.decoding.card import NO_CARD
from umtkit.decoding.model import MANIFEST, Model, load_system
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
    more_truecasers: Mapping[str, Path] | None = None,
) -> Model:
    """Give a model the preprocessing that it needs to read and write raw text.

    `folder` is a model or an alignment folder. The other files come one for each language. A
    multilingual model's further languages take the first two's joint subwords.
    """
    check_languages(languages)
    if (folder / MANIFEST).exists():
        model = Model.load(folder, "cpu")
        model = model.for_texts(list(dict.fromkeys([*languages, *model.languages])))
    else:
        card = NO_CARD.with_verdict_in(folder).with_inputs_of(folder)
        model = Model(languages, load_system(folder, languages, "cpu"), card=card)
    system, further, more = model.system, model.languages[2:], more_truecasers or {}
    needed = set(further) if more or any(truecasers) else set()
    if set(more) != needed:
        listed = ", ".join(further) or "none"
        raise SettingError(f"give --truecaser for each of the model's other languages: {listed}")
    if further and len({path and path.read_bytes() for path in subwords}) > 1:
        raise SettingError("a multilingual model has joint subwords; give the same file twice")
    if any(language_models):
        if not (all(language_models) and isinstance(system, WordSystem)):
            raise SettingError("--src-lm and --tgt-lm go together, and with a lexicon only")
        system = replace(
            system,
            language_models=tuple(read_arpa(path).quantized() for path in language_models if path),
        )
    files = [
        *zip(truecasers, subwords, strict=True),
        *((more.get(f), subwords[0]) for f in further),
    ]
    steps = [
        Preprocessing.from_files(language, lowercase, *own)
        for language, own in zip(model.languages, files, strict=True)
    ]
    return replace(model, system=system, preprocessing=steps, beam=beam)
