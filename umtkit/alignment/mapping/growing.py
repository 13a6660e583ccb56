"""The default aligner: try each seed on a few words, then let the best one's vocabulary grow.

Whether self-learning succeeds is decided among the frequent words and the main directions of the
spaces. There a step costs under a hundredth of one on 20,000 words and 300 dimensions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from umtkit.alignment.mapping.linear import Mapping, main_directions, reweighted
from umtkit.alignment.mapping.seeds import similar_structure
from umtkit.alignment.mapping.self_learning import NO_PAIRS, SelfLearner
from umtkit.alignment.mapping.task import SHARED, Task
from umtkit.config import Settings, setting
from umtkit.runtime.progress import log, progress

SEEDS = (*SHARED, "structure")
COOLING = ((0.1, 1.0), (0.2, 0.25), (0.4, 0.125), (1.0, 0.125))  # `keep`, and its share of steps


@dataclass(frozen=True)
class GrowingSettings(Settings):
    start_words: int = setting(1500, "Frequent words on which seeds are tried", low=2, high=20_000)
    start_dimensions: int = setting(50, "Main directions in which they are tried", low=2)
    start_steps: int = setting(40, "Stochastic steps at the highest noise", low=1)
    # Fewer favour a start that is polished but wrong.
    trial_steps: int = setting(5, "Refining steps before seeds are compared", low=1)
    words: int = setting(12_000, "Size that the vocabulary grows to", low=2)
    steps: int = setting(2, "Refining steps at each doubling", low=1)


def _seeds(task: Task, kinds: Sequence[str], words: int) -> Iterator[tuple[str, np.ndarray]]:
    if task.dictionary is not None:
        yield "dictionary", task.dictionary
    for kind in kinds:
        if kind not in SHARED:
            yield kind, similar_structure(*task.spaces, words, task.device)
        elif len(kinds) == 1:
            yield kind, task.shared(kind)
        elif len(pairs := SHARED[kind](task.src, task.tgt)):
            yield kind, pairs


def best_seed(task: Task, settings: GrowingSettings, kinds: Sequence[str] = SEEDS) -> Mapping:
    """A dictionary is one more seed, and its pairs count in every step."""
    words, rng = settings.start_words, np.random.default_rng(task.seed)
    x, y = (main_directions(space, words, settings.start_dimensions) for space in task.spaces)
    fixed = NO_PAIRS if task.dictionary is None else task.dictionary

    def explored(pairs: np.ndarray) -> np.ndarray:
        learner = SelfLearner(x, y, pairs, task.device, fixed)
        for keep, share in COOLING:
            for _ in range(max(1, round(share * settings.start_steps))):
                learner.explore(words, keep, rng)
        return learner.pairs

    def tried(pairs: np.ndarray) -> SelfLearner:
        learner = SelfLearner(*task.spaces, pairs, task.device, fixed)
        for _ in range(settings.trial_steps):
            learner.refine(2 * words)
        return learner

    learners = {}
    for name, pairs in _seeds(task, kinds, words):
        # Exploring rescues a poor seed, but loses a good one if the main directions differ.
        learners[name] = max(tried(pairs), tried(explored(pairs)), key=attrgetter("margin"))
        log.info("seed %s: margin %.3f", name, learners[name].margin)
    margins = {name: round(learner.margin, 4) for name, learner in learners.items()}
    best = max(margins, key=margins.__getitem__)
    task.report.update(margins=margins, kept_seed=best)
    return _grown(learners[best], 2 * words, settings)


def _grown(learner: SelfLearner, words: int, settings: GrowingSettings) -> Mapping:
    sizes, most = [], min(settings.words, max(len(learner.x), len(learner.y)))
    while words < most:
        words = min(2 * words, most)
        sizes += [words] * settings.steps
    for size in progress(sizes, "growing"):
        learner.refine(size)
    return reweighted(*learner.training_rows())
