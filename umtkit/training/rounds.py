"""Training in rounds: log each one, keep the best model so far, and resume after a stop."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from umtkit import __version__
from umtkit.data.texts import Texts
from umtkit.decoding.model import MANIFEST, Model
from umtkit.decoding.systems import System
from umtkit.evaluation.criterion import Criterion
from umtkit.files import read_json, remove, staged_folder, write_json, write_lines
from umtkit.progress import log

# The criterion is noisy, and later rounds are as a rule better: one loses only by this margin.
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


def describe_run(texts: Texts, settings: Any, seed: int, inputs: Sequence[Path | None]) -> Any:
    """All that decides a run's result. Only a run with the same description is resumed."""
    digest = hashlib.sha256(texts.digest().encode())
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


def judged(system: System, criterion: Criterion) -> dict[str, float]:
    return criterion([system.translator(src, SELECTION_BEAM) for src in (0, 1)])


def train_rounds(
    learner: Learner,
    rounds: int,
    criterion: Criterion | None,
    texts: Texts,
    folder: Path,
    floor: float = 0.0,
) -> dict[str, Any]:
    """Leave the chosen model in `folder`, and return its round's figures.

    Training stops early if no round's criterion has reached `floor`.
    """
    checkpoints = folder / "checkpoints"
    history: list[dict[str, Any]] = []
    saved = [path for path in checkpoints.glob("*") if path.name.isdecimal()]
    if saved:
        latest = max(saved, key=lambda path: int(path.name))
        history = read_json(latest / "history.json")
        learner.load_state(latest)
        log.info("resuming after round %d", len(history))
    for number in range(len(history) + 1, rounds + 1):
        best = max((earlier.get("criterion", 0) for earlier in history), default=0)
        if history and best < floor:
            log.warning("stopping: the criterion is below %.3g, too far behind to catch up", floor)
            break
        started = time.monotonic()
        figures: dict[str, Any] = learner.train_round(number, folder)
        if criterion:
            figures |= judged(learner.system, criterion)
        selected = figures.get("criterion", 0) >= (1 - SELECTION_TOLERANCE) * best
        if selected:
            Model(texts.languages, learner.system).write_files(folder)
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
