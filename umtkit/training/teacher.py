"""A system that makes a network's training pairs. A phrase system can learn from it in return."""

from collections.abc import Sequence
from pathlib import Path

from umtkit.data.texts import Texts
from umtkit.decoding.model import Model
from umtkit.decoding.systems import TwoWay
from umtkit.phrase.estimation import Earlier, Pairs, PhraseEstimator
from umtkit.phrase.system import PhraseSystem
from umtkit.training.phrase_rounds import load_phrase_system

FOLDER = "teacher"


class Teacher:
    """Stays as it is, so it has no state to save."""

    def __init__(self, system: TwoWay) -> None:
        self.system = system

    def learn(self, pairs: Sequence[Pairs]) -> None:
        pass

    def save(self, folder: Path) -> None:
        pass

    def load(self, folder: Path) -> None:
        pass


class PhraseTeacher(Teacher):
    """Is estimated anew from the network's translations, with the settings that first made it.

    Each system's habits confirm its own mistakes. The other's pairs break them.
    """

    system: PhraseSystem

    def __init__(
        self, system: PhraseSystem, texts: Texts, learning: bool, vectors: Sequence[Path]
    ) -> None:
        super().__init__(system)
        self._languages = texts.languages
        known = system.target_models, system.dictionary, system.settings, vectors, system.terms
        self._estimator = PhraseEstimator(texts, *known) if learning else None

    def learn(self, pairs: Sequence[Pairs]) -> None:
        if self._estimator:
            earlier = Earlier.of(self.system)
            self.system = self._estimator.estimate(pairs, self.system.weights[0], earlier)

    def save(self, folder: Path) -> None:
        Model(self._languages, self.system).write_files(folder / FOLDER)

    def load(self, folder: Path) -> None:
        self.system = load_phrase_system(folder / FOLDER)


def teacher_of(
    system: TwoWay, texts: Texts, learning: bool, vectors: Sequence[Path] = ()
) -> Teacher:
    if isinstance(system, PhraseSystem):
        return PhraseTeacher(system, texts, learning, vectors)
    return Teacher(system)
