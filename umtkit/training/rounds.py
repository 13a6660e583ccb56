"""Training in rounds: log each one, keep the best model so far, and resume after a stop."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from umtkit.data.texts import Texts
from umtkit.decoding.card import NO_CARD, Card
from umtkit.decoding.model import MANIFEST, Model
from umtkit.decoding.systems import System, TwoWay
from umtkit.evaluation.criterion import Criterion
from umtkit.files import read_json, write_json, write_lines
from umtkit.runtime import ranks, stopping
from umtkit.runtime.progress import log, tell
from umtkit.runtime.staging import SELECTED
from umtkit.text.preprocessing import Preprocessing
from umtkit.training.curves import METRICS, to_tensorboard
from umtkit.training.run_folder import after_rounds

# Scores are noisy and later rounds are as a rule better, so a later round is kept unless it falls
# short of the best score by more than this share.
TOLERANCE = 0.03
SELECTION_BEAM = 1
_HISTORY = "history.json"


class Learner(Protocol):
    """What `train_rounds` needs of a method: to train for a round, and to save and resume."""

    @property
    def system(self) -> System:
        """The system as it has been trained so far, which is validated and saved."""
        ...

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Train for a round, counted from 1, and return its figures."""
        ...

    def save_progress(self, number: int, folder: Path) -> None:
        """Save what is done of a round that is broken off, for `train_round` to find."""
        ...

    def save_state(self, folder: Path) -> None:
        """Write all that is needed to resume after a finished round."""
        ...

    def load_state(self, folder: Path) -> None:
        """Restore what `save_state` wrote to `folder`."""
        ...


class Validation(NamedTuple):
    """How a round's system is scored, and how the scores choose a round or end the run."""

    figures: Callable[[TwoWay], dict[str, float]]
    score: str = "criterion"  # the figure to choose by; higher is better
    floor: float = 0.0  # early stopping: training ends if no round so far has reached this
    tolerance: float = TOLERANCE


class Course(NamedTuple):
    """How long a run will be and how far it has come, as judged after a round."""

    rounds: int  # in all, at most
    share: float  # of its time that has gone


def unsupervised(texts: Texts) -> Callable[[TwoWay], dict[str, float]]:
    """Make a function that scores a system by the unsupervised criterion on held-out text."""
    criterion = Criterion(texts.corpora, texts.held_out)
    return lambda system: criterion([system.translator(src, SELECTION_BEAM) for src in (0, 1)])


def train_rounds(
    learner: Learner,
    rounds: int | Callable[[Sequence[float]], Course],
    validation: Validation | None,
    languages: Sequence[str],
    folder: Path,
    keep_rounds: bool = False,
    card: Card = NO_CARD,
    preprocessing: Sequence[Preprocessing] = (),
) -> dict[str, Any]:
    """Train in rounds, leave the chosen model in `folder`, and return its round's figures.

    With no validation, the last round is chosen. `rounds` is a number, or a function of the scores
    so far.
    """
    validation = validation or Validation(lambda _: {})
    history: list[dict[str, Any]] = []
    if latest := after_rounds(folder).latest():
        history = read_json(latest / _HISTORY)
        learner.load_state(latest)
        log.info("resuming after round %d", len(history))
    ranks.wait_for_all()

    def course() -> Course:
        scores = [figures.get(validation.score, 0) for figures in history]
        return rounds(scores) if callable(rounds) else Course(rounds, len(scores) / rounds)

    while (number := len(history) + 1) <= course().rounds:
        best = max((earlier.get(validation.score, 0) for earlier in history), default=0)
        if history and best < validation.floor:
            log.warning(
                "stopping early: %s is below %.3g, too far behind",
                validation.score,
                validation.floor,
            )
            break
        try:
            figures = _validated_round(learner, number, validation, folder)
        except SystemExit:
            learner.save_progress(number, folder)
            raise
        selected = figures.get(validation.score, 0) >= (1 - validation.tolerance) * best
        history.append({"round": number, **figures, "selected": selected})
        if ranks.is_first():
            with stopping.deferred():
                _record_round(
                    learner,
                    history,
                    Model(languages, learner.system, preprocessing, card=card),
                    folder,
                    keep_rounds,
                )
        tell(share=course().share)
        summary = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
        limit = f"at most {course().rounds}" if callable(rounds) else rounds
        log.info("round %d of %s: %s", number, limit, summary)
    chosen = next(figures for figures in reversed(history) if figures["selected"])
    if ranks.is_first():
        shutil.copyfile(folder / SELECTED, folder / MANIFEST)
    log.info("kept the model of round %d", chosen["round"])
    return chosen


def _validated_round(
    learner: Learner, number: int, validation: Validation, folder: Path
) -> dict[str, float]:
    started = time.monotonic()
    figures = learner.train_round(number, folder)
    figures |= ranks.by_the_first(lambda: validation.figures(learner.system))
    return figures | {"seconds": round(time.monotonic() - started, 1)}


def _record_round(
    learner: Learner,
    history: list[dict[str, Any]],
    model: Model,
    folder: Path,
    keep: bool,
) -> None:
    def save_state(checkpoint: Path) -> None:
        learner.save_state(checkpoint)
        write_json(checkpoint / _HISTORY, history)

    if keep:
        model.save(folder / "rounds" / str(len(history)))
    if history[-1]["selected"]:
        model.write_files(folder)
        (folder / MANIFEST).replace(folder / SELECTED)
    write_lines(folder / METRICS, map(json.dumps, history))
    to_tensorboard(folder, [(len(history), f"by round/{k}", v) for k, v in history[-1].items()])
    after_rounds(folder).add(len(history), save_state)
