"""Aligning two sets of word vectors, by any method."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from umtkit.alignment.folder import CANDIDATES, Alignment
from umtkit.alignment.mapping import classic
from umtkit.alignment.mapping.growing import SEEDS, GrowingSettings, best_seed
from umtkit.alignment.mapping.linear import Mapping
from umtkit.alignment.mapping.task import Task
from umtkit.alignment.mapping.transform import Transform, centre_of, centred
from umtkit.alignment.retrieval.csls import match_vectors, mutual_pairs
from umtkit.alignment.verdict.confirmation import confirmed_in_vectors
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError, SettingError

ADVICE = (
    "train the vectors on more text, of one kind in both languages; or give a --dictionary, "
    "such as the src-tgt.tsv that 'umt induce' finds in the texts"
)


class Method(NamedTuple):
    run: Callable[[Task, Any], Mapping]
    defaults: Any
    takes_dictionary: bool = True


METHODS = {
    "auto": Method(best_seed, GrowingSettings()),
    **{seed: Method(partial(best_seed, kinds=[seed]), GrowingSettings(), False) for seed in SEEDS},
    "linear": Method(classic.linear, classic.RefinementSettings()),
    "procrustes": Method(classic.orthogonal, classic.RefinementSettings()),
    "adversarial": Method(classic.adversarial, classic.RefinedAdversarialSettings(), False),
    "self-learning": Method(classic.self_learning, classic.SelfLearningSettings()),
}


def checked_method(name: str, has_dictionary: bool) -> Method:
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
    """`settings` are like `METHODS[method].defaults`. `dictionary` has pairs of rows."""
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
