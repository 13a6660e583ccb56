"""The published ways to map two vector spaces."""

from dataclasses import dataclass

import numpy as np

from umtkit.alignment.mapping.adversarial_settings import AdversarialSettings
from umtkit.alignment.mapping.linear import Mapping, least_squares, paired, procrustes, reweighted
from umtkit.alignment.mapping.seeds import similar_structure
from umtkit.alignment.mapping.self_learning import SelfLearner
from umtkit.alignment.mapping.task import SHARED, Task
from umtkit.alignment.retrieval.csls import match_vectors, mutual_pairs, unit_length
from umtkit.config import Settings, choice, setting
from umtkit.runtime.progress import progress


@dataclass(frozen=True)
class RefinementSettings(Settings):
    refinements: int = setting(0, "Procrustes steps on mutual neighbours")
    refinement_words: int = setting(15_000, "Frequent words among which those are sought", low=2)


@dataclass(frozen=True)
class RefinedAdversarialSettings(AdversarialSettings, RefinementSettings):
    refinements: int = setting(5, "Procrustes steps on mutual neighbours")


@dataclass(frozen=True)
class SelfLearningSettings(Settings):
    start: str = choice("The seed, unless there is a dictionary", "structure", *SHARED)
    structure_words: int = setting(4000, "Frequent words for that seed", low=2, high=20_000)
    words: int = setting(20_000, "Frequent words that self-learning works on", low=2)
    keep: float = setting(0.1, "First chance that a score is not dropped", low=0.01, high=1)
    patience: int = setting(50, "Steps with no gain, after which that chance doubles", low=1)


def _refined(task: Task, matrix: np.ndarray, settings: RefinementSettings) -> Mapping:
    """Procrustes on frequent mutual neighbours, again and again (Conneau et al. 2018)."""
    x, y = (space[: settings.refinement_words] for space in task.spaces)
    for _ in progress(range(settings.refinements), "refining"):
        pairs = mutual_pairs(*match_vectors(unit_length(x @ matrix), y, 1, device=task.device))
        matrix = procrustes(*paired(x, y, pairs))
    return Mapping.onto_target(matrix)


def _known_rows(task: Task) -> tuple[np.ndarray, np.ndarray]:
    pairs = task.shared("identical") if task.dictionary is None else task.dictionary
    task.report["seed_pairs"] = len(pairs)
    return paired(*task.spaces, pairs)


def linear(task: Task, settings: RefinementSettings) -> Mapping:
    return _refined(task, least_squares(*_known_rows(task)), settings)


def orthogonal(task: Task, settings: RefinementSettings) -> Mapping:
    return _refined(task, procrustes(*_known_rows(task)), settings)


def adversarial(task: Task, settings: RefinedAdversarialSettings) -> Mapping:
    from umtkit.alignment.mapping.adversarial import adversarial_rotation  # PyTorch is slow to load

    rotation = adversarial_rotation(*task.spaces, settings, task.seed, task.device)
    return _refined(task, rotation, settings)


def self_learning(task: Task, settings: SelfLearningSettings) -> Mapping:
    """Artetxe et al. 2018."""
    if task.dictionary is not None:
        pairs = task.dictionary
    elif settings.start in SHARED:
        pairs = task.shared(settings.start)
    else:
        pairs = similar_structure(*task.spaces, settings.structure_words, task.device)
    learner = SelfLearner(*task.spaces, pairs, task.device)
    rng = np.random.default_rng(task.seed)
    task.report["steps"] = learner.converge(settings.words, settings.keep, settings.patience, rng)
    return reweighted(*learner.training_rows())
