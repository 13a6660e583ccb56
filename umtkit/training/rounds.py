"""Training in rounds: log each one, keep the best model so far, and resume after a stop."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from umtkit import __version__
from umtkit.data.texts import Texts
from umtkit.decoding.model import MANIFEST, Model
from umtkit.decoding.systems import System, TwoWay
from umtkit.evaluation.criterion import Criterion
from umtkit.files import read_json, remove, staged_folder, write_json, write_lines
from umtkit.progress import log

# A score is noisy, and later rounds are as a rule better: one loses only by this margin.
SELECTION_TOLERANCE = 0.03
SELECTION_BEAM = 1


class Learner(Protocol):
    @property
    def system(self) -> System: ...

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Train for a round, counted from 1, and return its figures."""
        ...

    def save_state(self, folder: Path) -> None: ...

    def load_state(self, folder: Path) -> None: ...


class Judge(NamedTuple):
    figures: Callable[[TwoWay], dict[str, float]]
    score: str = "criterion"  # the figure to choose by; higher is better
    floor: float = 0.0  # training stops if no round so far has reached this


def unsupervised(texts: Texts) -> Callable[[TwoWay], dict[str, float]]:
    criterion = Criterion(texts.corpora, texts.held_out)
    return lambda system: criterion([system.translator(src, SELECTION_BEAM) for src in (0, 1)])


def describe_run(text_digest: str, settings: Any, seed: int, inputs: Sequence[Path | None]) -> Any:
    """All that decides a run's result. Only a run with the same description is resumed."""
    digest = hashlib.sha256(text_digest.encode())
    for path in inputs:
        files = [] if path is None else sorted(path.glob("*")) if path.is_dir() else [path]
        digest.update(b"/")
        for file in filter(Path.is_file, files):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    described = {"umtkit": __version__, "seed": seed, "inputs": digest.hexdigest()}
    return described | {"settings": asdict(settings)}


@contextmanager
def run_folder(output: Path, description: Any) -> Iterator[Path]:
    """The folder in which a run works, holding what the same run left when it was stopped."""
    with staged_folder(output, MANIFEST, resumable=True) as folder:
        record = folder / "run.json"
        if not record.exists() or read_json(record) != description:
            if record.exists():
                log.info("the inputs or settings have changed, so training starts afresh")
            remove(folder)
            write_json(record, description)
        yield folder
        remove(folder / "checkpoints")
        remove(folder / "selected.json")


def train_rounds(
    learner: Learner,
    rounds: int,
    judge: Judge | None,
    languages: Sequence[str],
    folder: Path,
    keep_rounds: bool = False,
) -> dict[str, Any]:
    """Leave the chosen model in `folder`, and return its round's figures.

    With no judge, that is the last round.
    """
    judge = judge or Judge(lambda _: {})
    checkpoints = folder / "checkpoints"
    history: list[dict[str, Any]] = []
    saved = [path for path in checkpoints.glob("*") if path.name.isdecimal()]
    if saved:
        latest = max(saved, key=lambda path: int(path.name))
        history = read_json(latest / "history.json")
        learner.load_state(latest)
        log.info("resuming after round %d", len(history))
    for number in range(len(history) + 1, rounds + 1):
        best = max((earlier.get(judge.score, 0) for earlier in history), default=0)
        if history and best < judge.floor:
            log.warning("stopping: %s is below %.3g, too far behind", judge.score, judge.floor)
            break
        started = time.monotonic()
        figures: dict[str, Any] = learner.train_round(number, folder)
        figures |= judge.figures(learner.system)
        selected = figures.get(judge.score, 0) >= (1 - SELECTION_TOLERANCE) * best
        if keep_rounds:
            Model(languages, learner.system).save(folder / "rounds" / str(number))
        if selected:
            Model(languages, learner.system).write_files(folder)
            (folder / MANIFEST).replace(folder / "selected.json")  # not yet a finished model
        figures["seconds"] = round(time.monotonic() - started, 1)
        summary = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
        log.info("round %d of %d: %s", number, rounds, summary)
        history.append({"round": number, **figures, "selected": selected})
        write_lines(folder / "metrics.jsonl", map(json.dumps, history))
        with staged_folder(checkpoints / str(number), "history.json") as staged:
            learner.save_state(staged)
            write_json(staged / "history.json", history)
        remove(checkpoints / str(number - 1))
    chosen = next(figures for figures in reversed(history) if figures["selected"])
    shutil.copyfile(folder / "selected.json", folder / MANIFEST)
    log.info("kept the model of round %d", chosen["round"])
    return chosen
