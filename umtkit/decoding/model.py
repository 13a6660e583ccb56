"""The model folder: a system, its languages and, once bundled, the way to and from raw text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import overload

from umtkit.alignment.folder import LEXICONS, read_lexicons
from umtkit.data.texts import SIDES, check_languages
from umtkit.decoding.card import NO_CARD, Card
from umtkit.decoding.checksums import GLOSSARIES, verify, with_checksums
from umtkit.decoding.conserving import Conserving
from umtkit.decoding.raw import LanguageCheck, RawTranslator
from umtkit.decoding.systems import (
    DEFAULT_BEAM,
    Multilingual,
    Sampling,
    System,
    Translator,
    system_class,
)
from umtkit.decoding.word import WordSystem
from umtkit.errors import InputError, SettingError, is_out_of_memory
from umtkit.files import plain_tokens, read_json, write_json
from umtkit.phrase.system import phrase_system_in
from umtkit.runtime.authorship import names_in, provenance
from umtkit.runtime.locks import scratch_for
from umtkit.runtime.progress import log
from umtkit.runtime.staging import staged_folder
from umtkit.runtime.streams import in_chunks
from umtkit.text.glossary import NO_GLOSSARY, Glossary
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import unmarked
from umtkit.text.spans import signature_for

MANIFEST = "model.json"
# The version of the folder's format. Format 1 has no checksums; 1 and 2 have wider arrays, and
# lexicons as text; 1 to 3 have a shorter card.
FORMAT = 4


def _side(number: int) -> str:
    """Give the stem of the file names of language `number`."""
    return SIDES[number] if number < len(SIDES) else f"language-{number + 1}"


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model, which translates both ways."""

    languages: Sequence[str]  # the system translates between the first two
    system: System
    preprocessing: Sequence[Preprocessing] = ()  # without it, the model reads and writes tokens
    beam: int = DEFAULT_BEAM
    card: Card = NO_CARD
    glossaries: Mapping[str, Glossary] = field(default_factory=dict)  # by source language

    def __post_init__(self) -> None:
        check_languages(self.languages)

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> "Model":
        """Open a model folder of this release or an earlier one. No code from it is run."""
        folder = Path(folder)
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"is not a model folder: it has no {MANIFEST}; 'umt bundle' makes one", folder
            )
        manifest = read_json(folder / MANIFEST)
        try:
            if manifest["format"] > FORMAT:
                raise InputError("is from a later release; upgrade umtkit", folder)
            if manifest["format"] != 1:
                verify(manifest, folder / MANIFEST)
            languages = tuple(manifest["languages"])
            system = system_class(manifest["kind"]).load(folder, manifest["settings"], device)
            entries = enumerate(zip(languages, manifest["preprocessing"], strict=False))
            steps = [Preprocessing.load(folder, _side(n), *entry) for n, entry in entries]
            card = Card.read(folder, manifest)
            beam, glossaries = max(1, int(manifest["beam"])), manifest.get(GLOSSARIES, {})
            return cls(languages, system, steps, beam, card, glossaries)
        except (KeyError, TypeError, ValueError, RuntimeError, InputError) as error:
            if is_out_of_memory(error):
                raise MemoryError(f"{folder} does not fit in memory") from error
            if isinstance(error, InputError):
                raise
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            cause = f"is a damaged model: its files do not fit {MANIFEST} ({cause})"
            raise InputError(f"{cause}; copy it again", folder) from error

    def save(self, folder: Path) -> None:
        """Write the model folder, which appears whole or not at all."""
        with staged_folder(folder, MANIFEST) as staged:
            self.write_files(staged)

    def write_files(self, folder: Path) -> None:
        """Write the model's files and its manifest into a folder that may hold other files too."""
        # The files are first written apart, to tell them from the others in a trainer's folder.
        with scratch_for(folder / "model") as own:
            own.mkdir()
            manifest = {
                "format": FORMAT,
                "kind": self.system.kind,
                "languages": self.languages,
                "beam": self.beam,
                "card": self.card.for_manifest(),
                "settings": self.system.save(own),
                "preprocessing": [s.save(own, _side(n)) for n, s in enumerate(self.preprocessing)],
            }
            manifest |= {GLOSSARIES: self.glossaries} if self.glossaries else {}
            manifest = with_checksums(manifest, own)
            for name in names_in(own):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (own / name).replace(folder / name)
        write_json(folder / MANIFEST, manifest | provenance())

    def write_phrase_table(self, source: str, target: str, path: Path) -> None:
        """Write one direction's phrase table in Moses' text format."""
        src = self.between(source, target).languages.index(source)
        if not (system := phrase_system_in(self.system)):
            raise InputError(f"a {self.system.kind} model has no phrase table; give a phrase model")
        system.write_moses(src, path)

    def between(self, *languages: str) -> "Model":
        """Give the model for only these languages, and refuse any that it lacks.

        A multilingual model takes their order. One of two languages keeps its own.
        """
        if len(self.languages) < 2:
            raise InputError("that is a language model, which cannot translate; give another model")
        known = f"{', '.join(self.languages[:-1])} and {self.languages[-1]}"
        for language in languages:
            if language not in self.languages:
                raise InputError(f"the model has no language '{language}'; use {known}")
        if languages[0] == languages[1]:
            raise InputError(f"both languages are '{languages[0]}'; use {known}")
        if len(self.languages) == 2 or not isinstance(self.system, Multilingual):
            return self
        order = list(map(self.languages.index, languages))
        steps = [self.preprocessing[n] for n in order if self.preprocessing]
        return Model(languages, self.system.renumbered(order), steps, self.beam, self.card)

    def for_texts(self, languages: Sequence[str]) -> "Model":
        """Give the model for a trainer whose texts are in these languages, in this order."""
        model = self.between(*languages)
        if model.languages[0] != languages[0]:
            raise InputError(f"the model's first language is {self.languages[0]}; swap the texts")
        return model

    def words(self, language: str) -> Iterator[str]:
        """Give a language's words and their parts, the frequent ones first."""
        yield from map(unmarked, self.system.words(self.languages.index(language)))

    def for_tokens(self) -> "Model":
        """Give the model without its preprocessing, so that it reads and writes tokens."""
        return replace(self, preprocessing=())

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, lines: str, source: str, target: str, beam: int | None = None
    ) -> str: ...

    @overload
    def translate(
        self, lines: Iterable[str], source: str, target: str, beam: int | None = None
    ) -> Iterator[str]: ...

    def translate(
        self, lines: Iterable[str], source: str, target: str, beam: int | None = None
    ) -> Iterator[str] | str:
        """Translate lines from `source` to `target`, and give one line for each.

        It works through them in chunks, so they may be many. One string gives one string, with as
        many lines. A model whose verdict was not good logs a warning the first time.
        """
        self._warning_once()
        if isinstance(lines, str):
            return "\n".join(self.translate(lines.split("\n"), source, target, beam))
        return in_chunks(self.line_translator(source, target, beam), lines)

    @cached_property
    def _warning_once(self) -> Callable[[], None]:
        warning = self.card.warning
        return cache(
            lambda: log.warning("umt: warning: the model: %s", warning) if warning else None
        )

    def line_translator(
        self,
        source: str,
        target: str,
        beam: int | None = None,
        seed: int | None = None,
        glossary: Glossary = NO_GLOSSARY,
    ) -> Callable[[list[str]], list[str]]:
        """Give a function that translates a list of lines from `source` to `target`.

        With a seed it samples: each word is drawn by its probability.
        """
        model = self.between(source, target)
        src, system = model.languages.index(source), model.system
        if seed is None:
            translator = system.translator(src, beam or self.beam)
        elif isinstance(system, Sampling):
            translator = system.sampler(src, seed)
        else:
            raise SettingError(f"a {system.kind} model cannot sample; only a network can")
        return model.around(translator, src, glossary)

    def around(
        self, translator: Translator, src: int, glossary: Glossary = NO_GLOSSARY
    ) -> Callable[[list[str]], list[str]]:
        """Wrap a translator of the system's tokens into one of lines in language number `src`."""
        translate = self.unchecked(translator, src, glossary)
        return self.language_check(src).before(translate) if self.preprocessing else translate

    def language_check(self, src: int) -> LanguageCheck:
        """Give a check that warns if raw text does not seem to be in language number `src`."""
        sides = src, 1 - src
        languages, words = [self.languages[n] for n in sides], list(map(self.system.words, sides))
        return LanguageCheck(languages, [self.preprocessing[n] for n in sides], words)

    def unchecked(
        self, translator: Translator, src: int, glossary: Glossary = NO_GLOSSARY
    ) -> Callable[[list[str]], list[str]]:
        """Wrap a translator as `around` does, with no warning of lines in another language."""
        sign, keeps = signature_for(*map(self.system.words, (src, 1 - src))), self.system.keeps
        if not self.preprocessing:
            if glossary:
                raise SettingError(
                    "a glossary needs a model for raw text; give it, without --tokens"
                )
            translate = Conserving(translator, sign, keeps).translate
            return lambda lines: list(map(" ".join, translate(list(map(plain_tokens, lines)))))
        reader, writer = self.preprocessing[src], self.preprocessing[1 - src]
        taught, given = self.glossaries.get(self.languages[src], {}), set(map(str.lower, glossary))
        glossary = {term: own for term, own in taught.items() if term.lower() not in given} | {
            **glossary
        }
        return RawTranslator(translator, reader, writer, sign, keeps, glossary)


def load_system(folder: Path, languages: tuple[str, str], device: str = "auto") -> System:
    """Load the system of a model folder, or the word-by-word one of an alignment folder."""
    if not (folder / MANIFEST).exists() and (folder / LEXICONS[0]).exists():
        return WordSystem(read_lexicons(folder))
    return Model.load(folder, device).for_texts(languages).system
