"""The model folder: a system, its languages and, once bundled, the way to and from raw text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from umtkit.alignment.folder import LEXICONS, read_lexicons
from umtkit.data.texts import check_languages
from umtkit.decoding.systems import DEFAULT_BEAM, SIDES, Sampling, System, system_class
from umtkit.decoding.translator import Translator, in_chunks
from umtkit.decoding.word import WordSystem
from umtkit.errors import InputError, SettingError
from umtkit.files import read_json, staged_folder, write_json
from umtkit.provenance import provenance
from umtkit.text.preprocessing import Preprocessing

MANIFEST = "model.json"
FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    languages: tuple[str, str]
    system: System
    preprocessing: Sequence[Preprocessing] = ()  # without it, the model reads and writes tokens
    beam: int = DEFAULT_BEAM

    def __post_init__(self) -> None:
        check_languages(self.languages)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> "Model":
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"is not a model folder: it has no {MANIFEST}; 'umt bundle' makes one", folder
            )
        manifest = read_json(folder / MANIFEST)
        try:
            if manifest["format"] > FORMAT:
                raise InputError("is from a later release; upgrade umtkit", folder)
            src, tgt = manifest["languages"]
            system = system_class(manifest["kind"]).load(folder, manifest["settings"], device)
            sides = zip(SIDES, (src, tgt), manifest["preprocessing"], strict=False)
            steps = [Preprocessing.load(folder, *side) for side in sides]
            return cls((src, tgt), system, steps, max(1, int(manifest["beam"])))
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise InputError(f"is a damaged model ({cause}); copy it again", folder) from error

    def save(self, folder: Path) -> None:
        with staged_folder(folder, MANIFEST) as staged:
            self.write_files(staged)

    def write_files(self, folder: Path) -> None:
        sides = zip(self.preprocessing, SIDES, strict=False)
        manifest = {
            "format": FORMAT,
            "kind": self.system.kind,
            "languages": self.languages,
            "beam": self.beam,
            "settings": self.system.save(folder),
            "preprocessing": [steps.save(folder, side) for steps, side in sides],
        }
        write_json(folder / MANIFEST, manifest | provenance())

    def source_side(self, source: str, target: str) -> int:
        for language in (source, target):
            if language not in self.languages:
                first, second = self.languages
                raise InputError(
                    f"the model has no language '{language}'; use {first} and {second}"
                )
        if source == target:
            raise InputError(f"both languages are '{source}'; use {' and '.join(self.languages)}")
        return self.languages.index(source)

    def system_for(self, languages: tuple[str, str]) -> System:
        """The system, for a trainer whose texts are in these languages."""
        if self.source_side(*languages) != 0:
            raise InputError(f"the model's first language is {self.languages[0]}; swap the texts")
        return self.system

    def for_tokens(self) -> "Model":
        return replace(self, preprocessing=())

    def translate(
        self, lines: Iterable[str], source: str, target: str, beam: int | None = None
    ) -> Iterator[str]:
        """One line for each line. It works through them in chunks, so they may be a stream."""
        src = self.source_side(source, target)
        return self._through(self.system.translator(src, beam or self.beam), src, lines)

    def sample(self, lines: Iterable[str], source: str, target: str, seed: int) -> Iterator[str]:
        """As `translate`, but each word is drawn by its probability."""
        src = self.source_side(source, target)
        if not isinstance(self.system, Sampling):
            raise SettingError(f"a {self.system.kind} model cannot sample; only a network can")
        return self._through(self.system.sampler(src, seed), src, lines)

    def _through(self, translator: Translator, src: int, lines: Iterable[str]) -> Iterator[str]:
        def translate_chunk(chunk: list[str]) -> Iterable[str]:
            if not self.preprocessing:
                return map(" ".join, translator.translate([line.split() for line in chunk]))
            reader, writer = self.preprocessing[src], self.preprocessing[1 - src]
            words = [reader.words(line) for line in chunk]
            return map(writer.decode, translator.translate(list(map(reader.encode, words))), words)

        return in_chunks(translate_chunk, lines)


def load_system(folder: Path, languages: tuple[str, str], device: str = "auto") -> System:
    """The system of a model folder, or the word-by-word one of an alignment folder."""
    if not (folder / MANIFEST).exists() and (folder / LEXICONS[0]).exists():
        return WordSystem(read_lexicons(folder))
    return Model.load(folder, device).system_for(languages)
