"""The logs of a trainer's folder: figures by round, losses by step, and both for TensorBoard."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from umtkit.files import read_lines, write_lines
from umtkit.runtime import ranks

METRICS, STEPS, EVENTS = "metrics.jsonl", "steps.jsonl", "tensorboard"
Point = tuple[int, str, float]  # a step or a round, the name of a figure, and its value


def entries_in(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the entries of a JSON Lines log, skipping any line that does not parse."""
    for line in read_lines(path, allow_empty=True):
        with suppress(ValueError):  # the last may be half written
            yield json.loads(line)


class StepLog:
    """The log of each training step's loss, in which a resumed run repeats no step."""

    def __init__(self) -> None:
        self._has_begun = False

    def add(self, folder: Path, losses: Sequence[list[Point]]) -> None:
        """Move each network's new losses to the folder's log."""
        entries = [
            {"network": network, "step": step, "name": name, "loss": round(loss, 4)}
            for network, own in enumerate(losses)
            for step, name, loss in own
        ]
        if entries and ranks.is_first():
            if not self._has_begun and (folder / STEPS).exists():
                # A run that was killed logged steps which it now takes again.
                first = {n: own[0][0] for n, own in enumerate(losses) if own}
                earlier = entries_in(folder / STEPS)
                kept = [e for e in earlier if e["step"] < first.get(e["network"], e["step"] + 1)]
                write_lines(folder / STEPS, map(json.dumps, kept))
            with (folder / STEPS).open("a", encoding="utf-8") as stream:
                stream.writelines(f"{json.dumps(entry)}\n" for entry in entries)
            to_tensorboard(folder, ((n, f"by step/{k}", loss) for n, k, loss in chain(*losses)))
            self._has_begun = True
        for own in losses:
            own.clear()


@lru_cache(1)
def _writer(folder: Path) -> Any:
    from tensorboard.summary import Writer

    return Writer(str(folder / EVENTS))


def to_tensorboard(folder: Path, points: Iterable[Point]) -> None:
    """Add points to the folder's TensorBoard log, if TensorBoard is installed."""
    if find_spec("tensorboard"):
        if not (folder / EVENTS).exists():  # an earlier run's writer has a file that has moved
            _writer.cache_clear()
        for step, name, value in points:
            _writer(folder).add_scalar(name, float(value), step)
        _writer(folder).flush()
