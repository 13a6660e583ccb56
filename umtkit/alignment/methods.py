"""Aligning two sets of word vectors, by a published method or by the best of several seeds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from umtkit.alignment.confirmation import confirmed_in_vectors
from umtkit.alignment.folder import CANDIDATES, Alignment, Transform, centre_of, centred
from umtkit.alignment.mapping import (
    NO_PAIRS,
    SHARED,
    AdversarialSettings,
    SelfLearner,
    Task,
    similar_structure,
)
from umtkit.config import Settings, choice, setting
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError, SettingError
from umtkit.lexicon.csls import match_vectors, mutual_pairs, unit_length
from umtkit.lexicon.linear import (
    Mapping,
    least_squares,
    main_directions,
    paired,
    procrustes,
    reweighted,
)
from umtkit.runtime.progress import log, progress

# The published ways to map two vector spaces.


@dataclass(frozen=True)
class RefinementSettings(Settings):
    """The settings for refining a map by Procrustes steps on mutual nearest neighbours."""

    refinements: int = setting(0, "Procrustes steps on mutual neighbours")
    refinement_words: int = setting(15_000, "Frequent words among which those are sought", low=2)


@dataclass(frozen=True)
class RefinedAdversarialSettings(AdversarialSettings, RefinementSettings):
    """The settings of adversarial training and of the refinement that follows it."""

    refinements: int = setting(5, "Procrustes steps on mutual neighbours")


@dataclass(frozen=True)
class SelfLearningSettings(Settings):
    """The settings of stochastic self-learning (Artetxe et al. 2018)."""

    start: str = choice("The seed, unless there is a dictionary", "structure", *SHARED)
    structure_words: int = setting(4000, "Frequent words for that seed", low=2, high=20_000)
    words: int = setting(20_000, "Frequent words that self-learning works on", low=2)
    keep: float = setting(0.1, "First chance that a score is not dropped", low=0.01, high=1)
    patience: int = setting(50, "Steps with no gain, after which that chance doubles", low=1)


def _refined(task: Task, matrix: np.ndarray, settings: RefinementSettings) -> Mapping:
    """Refine a map by repeated Procrustes on frequent mutual neighbours (Conneau et al. 2018)."""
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
    """Fit a least-squares map to the dictionary, or else to the identical strings."""
    return _refined(task, least_squares(*_known_rows(task)), settings)


def orthogonal(task: Task, settings: RefinementSettings) -> Mapping:
    """Fit a rotation by Procrustes to the dictionary, or else to the identical strings."""
    return _refined(task, procrustes(*_known_rows(task)), settings)


def adversarial(task: Task, settings: RefinedAdversarialSettings) -> Mapping:
    """Learn a rotation against a discriminator, with no seed, and then refine it."""
    from umtkit.alignment.adversarial import adversarial_rotation  # PyTorch is slow to load

    rotation = adversarial_rotation(*task.spaces, settings, task.seed, task.device)
    return _refined(task, rotation, settings)


def self_learning(task: Task, settings: SelfLearningSettings) -> Mapping:
    """Learn a map from one seed by stochastic self-learning (Artetxe et al. 2018)."""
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


# The default aligner: try each seed on a few words, then let the best one's vocabulary grow.
# Whether self-learning succeeds is decided among the frequent words and the main directions of the
# spaces. There a step costs under a hundredth of one on 20,000 words and 300 dimensions.

SEEDS = (*SHARED, "structure")
COOLING = ((0.1, 1.0), (0.2, 0.25), (0.4, 0.125), (1.0, 0.125))  # `keep`, and its share of steps


@dataclass(frozen=True)
class GrowingSettings(Settings):
    """The settings for trying seeds on frequent words, and growing the best one's vocabulary."""

    start_words: int = setting(1500, "Frequent words on which seeds are tried", low=2, high=20_000)
    start_dimensions: int = setting(50, "Main directions in which they are tried", low=2)
    start_steps: int = setting(40, "Stochastic steps at the highest noise", low=1)
    # Fewer steps would favour a start that is polished but wrong.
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
    """Try each kind of seed on the frequent words, and grow the best one into a mapping.

    A dictionary is one more seed, and its pairs count in every step.
    """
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


# Choosing a method by its name, and running it.

ADVICE = (
    "train the vectors on more text, of one kind in both languages; or give a --dictionary, "
    "such as the src-tgt.tsv that 'umt induce' finds in the texts"
)


class Method(NamedTuple):
    """A way to align vectors: its function, its defaults, and whether it takes a dictionary."""

    run: Callable[[Task, Any], Mapping]
    defaults: Any
    takes_dictionary: bool = True


METHODS = {
    "auto": Method(best_seed, GrowingSettings()),
    **{seed: Method(partial(best_seed, kinds=[seed]), GrowingSettings(), False) for seed in SEEDS},
    "linear": Method(linear, RefinementSettings()),
    "procrustes": Method(orthogonal, RefinementSettings()),
    "adversarial": Method(adversarial, RefinedAdversarialSettings(), False),
    "self-learning": Method(self_learning, SelfLearningSettings()),
}


def checked_method(name: str, has_dictionary: bool) -> Method:
    """Give the method of this name, and refuse a dictionary if it has no use for one."""
    if has_dictionary and not METHODS[name].takes_dictionary:
        raise SettingError(f"--method {name} uses no dictionary; leave one of the two out")
    return METHODS[name]


def align_vectors(
    src: Vectors,
    tgt: Vectors,
    method: str = "auto",
    settings: Any = None,
    *,
    dictionary: np.ndarray | None = None,
    retrieval: str = "csls",
    seed: int = 1,
    device: str = "cpu",
) -> Alignment:
    """Map two sets of word vectors into one space, match their words, and judge the result.

    `settings` are of the same class as `METHODS[method].defaults`. `dictionary` has pairs of row
    numbers.
    """
    run, defaults, _ = checked_method(method, dictionary is not None)
    if min(len(src), len(tgt)) < 2:
        raise InputError("one of the vector files has a single word; give thousands")
    settings = settings or defaults
    centres = centre_of(src), centre_of(tgt)
    spaces = (Vectors(v.words, centred(v, c)) for v, c in zip((src, tgt), centres, strict=True))
    task = Task(next(spaces), next(spaces), dictionary, seed, device)
    transform = Transform(centres, run(task, settings))
    shared = transform.apply(0, src), transform.apply(1, tgt)
    matches = match_vectors(
        shared[0].matrix, shared[1].matrix, CANDIDATES, retrieval, device=device
    )
    report = {"method": method, "retrieval": retrieval, "seed": seed, "settings": asdict(settings)}
    confirmed = confirmed_in_vectors(*task.spaces, matches[0].ids[:, 0], mutual_pairs(*matches))
    return Alignment(*shared, *matches, confirmed, ADVICE, report | task.report, transform)
