"""What a recipe's work folder holds of a model's training."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from umtkit.data.texts import NO_PAIRS, Parallel, Texts
from umtkit.decoding.model import MANIFEST, Model
from umtkit.errors import InputError
from umtkit.files import read_json
from umtkit.phrase.system import phrase_system_in
from umtkit.speaker.answers import Answer, AnswerFile


@dataclass(frozen=True)
class TrainingFiles:
    """The models, texts and answers in a run's work folder, which asking and teaching need."""

    work: Path

    def __post_init__(self) -> None:
        if (self.work / MANIFEST).is_file():
            cause = "is only a model, and ask and teach need the texts that it learned from"
            remedy = "give its run's folder, or use 'umt translate --glossary', which needs none"
            raise InputError(f"{cause}; {remedy}", self.work)
        if not (self.work / "stages/phrase" / MANIFEST).is_file():
            remedy = "give the folder of a run of the system phrase or best"
            raise InputError(f"holds no phrase system; {remedy}", self.work)

    @property
    def model_folder(self) -> Path:
        """The folder of the run's own model, which teaching replaces."""
        return self.work / "model"

    @property
    def answer_file(self) -> AnswerFile:
        """The file in which the run keeps a speaker's answers."""
        return AnswerFile(self.work)

    @cached_property
    def languages(self) -> tuple[str, str]:
        """The run's source and target language, as its phrase system records them."""
        src, tgt = read_json(self.work / "stages/phrase" / MANIFEST)["languages"]
        return src, tgt

    def _both(self, name: str) -> list[Path]:
        return [self.work / name.format(language) for language in self.languages]

    def _if_both(self, name: str) -> list[Path]:
        return self._both(name) if all(map(Path.is_file, self._both(name))) else []

    def chosen(self, device: str) -> Model | None:
        """Load the run's own model, or give None if it has none, as after a failed verdict."""
        exists = (self.model_folder / MANIFEST).is_file()
        return Model.load(self.model_folder, device) if exists else None

    def model(self, device: str) -> Model:
        """Load the run's own model if it has a phrase system, and else the run's phrase system."""
        return self.with_phrases(self.chosen(device))

    def untaught(self, chosen: Model | None, device: str) -> Model:
        """Load the stage that the chosen model came from, or else the phrase system."""
        kind = chosen.system.kind if chosen else ""
        if kind in ("reranked", "pretrained"):
            return Model.load(self.work / "stages" / kind, device)
        return self.with_phrases(None)

    def encoder(self, device: str) -> Model:
        """Load the run's pretrained encoder as its training stage left it."""
        return Model.load(self.work / "trained/pretrained", device)

    def with_phrases(self, model: Model | None) -> Model:
        """Give that model if it has a phrase system, and else the run's phrase system."""
        if model and phrase_system_in(model.system):
            return model
        return Model.load(self.work / "stages/phrase", "cpu")

    def tokens(self, language: str) -> Path:
        """Give the path of a language's tokenised training text."""
        return self.work / f"text/train.{language}"

    def texts(self, model: Model) -> Texts:
        """Read the training and held-out texts, and the sentence pairs if `model` had any."""
        kind = "segmented" if model.preprocessing[0].segmenter else "tokens"
        files = self._if_both(f"text/parallel-{kind}.{{}}") if model.card.sentence_pairs else []
        pairs = Parallel.read((files[0], files[1])) if files else NO_PAIRS
        held_out = self._both("text/held-out.{}")
        return Texts.read(self.languages, self._both("text/train.{}"), held_out, parallel=pairs)

    def whole_words(self) -> Texts:
        """Read the texts as an encoder learned from them."""
        texts = self._both("text/words-train.{}"), self._both("text/words-held-out.{}")
        return Texts.read(self.languages, *texts)

    def vectors(self, model: Model) -> list[Path]:
        """Give the files of an encoder's word vectors, if `model` was trained with them."""
        return self._if_both("encoded/{}.vec") if model.card.encoders else []

    def answers(self) -> dict[Answer, int]:
        """Read all the answers in the work folder, each with the number of its line."""
        return self.answer_file.read(self.languages)
