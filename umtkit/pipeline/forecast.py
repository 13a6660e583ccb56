"""How far a run is, and how long it has to go."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from umtkit.training.costs import Size, command_seconds

_TRUST_SECONDS = 10  # of work that the reference machine's pace is worth, against this one's
_TITLES = {
    "preparing the text": "tidy tokenize sift train-truecaser bpe hold-out check plan",
    "finding a first lexicon": "induce",
    "training word vectors": "embed",
    "aligning word vectors": "align",
    "estimating language models": "train-lm",
    "training the phrase system": "train-phrase",
    "training a network": "backtranslate",
    "tuning the re-ranker": "train-reranker",
    "packing the models": "bundle verdict",
    "choosing the best model": "select",
    "scoring on the test set": "translate evaluate samples scores",
    "writing the report": "card report",
}
_TITLE_OF = {name: title for title, names in _TITLES.items() for name in names.split()}


class Step(NamedTuple):
    """One call of umt."""

    command: str
    output: Path


def steps_in(dry_run: str) -> list[Step]:
    """From what `make -n` prints."""
    calls = (line.partition(" -m umtkit ")[2].split() for line in dry_run.split("\n"))
    steps = (Step(words[0], Path(words[-1])) for words in calls if words[-2:-1] == ["-o"])
    return list(dict.fromkeys(steps))


class Forecast:
    """Each step's cost is estimated from the text, and scaled by this machine's pace so far."""

    def __init__(self, work: Path, steps: Sequence[Step]) -> None:
        self._work, self._left = work, list(steps)
        self._done: list[Step] = []
        self._running: dict[Step, float] = {}  # since when
        self._share, self._share_time = 0.0, 0.0  # of the running trainer
        self._started, self._size = time.monotonic(), Size.in_work(work)
        self.title = "starting"

    def start(self, output: Path) -> None:
        for step in (step for step in self._left if step.output == output):
            self._running[step] = time.monotonic()
            self.title = _TITLE_OF.get(step.command, step.command)

    def finish(self, output: Path) -> None:
        for step in [step for step in self._running if step.output == output]:
            del self._running[step]
            self._left.remove(step)
            self._done.append(step)
            if step.command in ("tidy", "hold-out", "plan"):
                self._size = Size.in_work(self._work)
            if step.output.parent.name == "trained":
                self._share = 0.0
            for other in self._running:
                self.title = _TITLE_OF.get(other.command, other.command)

    def advance(self, share: float) -> None:
        self._share, self._share_time = share, time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def seconds_left(self) -> float | None:
        """None until the amount of text is known."""
        if not (size := self._size):
            return None

        def cost(step: Step) -> float:
            return command_seconds(step.command, step.output, size)

        now, done, left = time.monotonic(), sum(map(cost, self._done)), sum(map(cost, self._left))
        measured = min(self._running.values(), default=now)  # up to when the work done is known
        for step in self._running:
            if self._share and step.output.parent.name == "trained":
                done, left = done + self._share * cost(step), left - self._share * cost(step)
                measured = self._share_time
        pace = (measured - self._started + _TRUST_SECONDS) / (done + _TRUST_SECONDS)
        waiting = sum(cost(step) for step in self._left if step not in self._running)
        return max(pace * left - (now - measured), pace * waiting)
