"""How far a run is, and how long it has to go."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from umtkit.config import read_toml
from umtkit.training.costs import (
    COMMANDS,
    CPU_MINUTES,
    ENCODER_PASSES,
    NETWORK_ROUND,
    OTHER,
    Size,
    phrase_costs,
    with_cores,
)
from umtkit.training.schedule import Schedule

_TRUST_SECONDS = 30  # of work that the reference machine's pace is worth, against this one's
_TITLES = {
    "preparing the text": "tidy pairs tokenize sift train-truecaser bpe hold-out leaks check plan",
    "finding a first lexicon": "induce",
    "training word vectors": "embed",
    "reading the words with the encoder": "encode",
    "aligning word vectors": "align",
    "estimating language models": "train-lm",
    "training the phrase system": "train-phrase",
    "training a network": "backtranslate",
    "teaching the encoder to translate": "pretrained",
    "tuning the re-ranker": "train-reranker",
    "packing the models": "bundle verdict",
    "choosing the best model": "select",
    "scoring on the test set": "translate evaluate samples scores",
    "writing the report": "card report",
}
_WITH_ENCODER = {"embed": "encode", "backtranslate": "pretrained"}
_TITLE_OF = {name: title for title, names in _TITLES.items() for name in names.split()}


class Step(NamedTuple):
    """One call of umt."""

    command: str
    output: Path


def steps_in(dry_run: str) -> list[Step]:
    """From what `make -n` prints."""
    calls = (line.partition(" -m umtkit ")[2].split() for line in dry_run.split("\n"))
    steps = (
        Step(
            _WITH_ENCODER.get(words[0], words[0]) if "--pretrained" in words else words[0],
            Path(words[-1]),
        )
        for words in calls
        if words[-2:-1] == ["-o"]
    )
    return list(dict.fromkeys(steps))


class Forecast:
    """Each step's cost is estimated from the text, and scaled by this machine's pace so far."""

    def __init__(self, work: Path, dry_run: Callable[[], str], cores: int | None = None) -> None:
        self._work, self._dry_run, self._usual_pace = work, dry_run, with_cores(cores)
        self._left, self._done = steps_in(dry_run()), list[Step]()
        self._running: dict[Step, float] = {}  # since when
        self._shares: dict[Step, tuple[float, float]] = {}  # a trainer's, and when it told it
        self._started, self.title = time.monotonic(), "starting"
        self._measure()

    def _measure(self) -> None:
        """Read what the steps so far show of the text and of the plan."""
        kind = "tidy" if any(step.command == "hold-out" for step in self._left) else "train"
        files = list(self._work.glob(f"text/{kind}.*"))
        self._size = Size.mean(list(map(Size.of_file, files))) if files else None
        path = self._work / "plan.toml"
        self._plan = read_toml(path) if path.is_file() else {}

    def _cost(self, step: Step, size: Size) -> float:
        planned = self._plan.get(step.command, {})
        if step.command == "train-phrase":
            schedule = Schedule(**{k: v for k, v in planned.items() if k in vars(Schedule())})
            return sum(phrase_costs(size, schedule.expected(int(size.tokens))))
        if step.command == "backtranslate":
            sample = size._replace(tokens=min(size.tokens, planned.get("round_tokens", 250_000)))
            return planned.get("rounds", 4) * NETWORK_ROUND.of(sample)
        if step.command == "pretrained":
            most = 60 * planned.get("minutes", CPU_MINUTES) / self._usual_pace
            return min(most, ENCODER_PASSES.of(size))
        return COMMANDS.get(step.command, OTHER).of(size)

    def start(self, output: Path) -> None:
        for step in (step for step in self._left if step.output == output):
            self._running[step] = time.monotonic()
        self._retitle()

    def finish(self, output: Path) -> None:
        for step in [step for step in self._running if step.output == output]:
            del self._running[step]
            self._left.remove(step)
            self._done.append(step)
            if step.command in ("plan", "verdict"):  # they decide which steps follow
                planned = (new for new in steps_in(self._dry_run()) if new not in self._done)
                self._left = list(dict.fromkeys([*self._running, *planned]))
            if step.command in ("tidy", "hold-out", "plan"):
                self._measure()
        self._retitle()

    def _retitle(self) -> None:
        """A trainer's title stays, while other steps come and go beside it."""
        for step in sorted(self._running, key=_is_trainer)[-1:]:
            self.title = _TITLE_OF.get(step.command, step.command)

    def advance(self, share: float) -> None:
        for step in filter(_is_trainer, self._running):
            self._shares[step] = share, time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def seconds_left(self) -> float | None:
        """None until the amount of text is known."""
        if not (size := self._size):
            return None
        now, done = time.monotonic(), sum(self._cost(step, size) for step in self._done)
        measured = max(self._running.values(), default=now)  # up to when the work done is known
        running = 0.0
        for step in self._running:
            share, told = self._shares.get(step, (0, 0))
            done += share * self._cost(step, size)
            running += (1 - share) * self._cost(step, size)
            measured = max(measured, told)
        pace = (measured - self._started + self._usual_pace * _TRUST_SECONDS) / (
            done + _TRUST_SECONDS
        )
        waiting = sum(self._cost(step, size) for step in self._left if step not in self._running)
        return max(0, pace * running - (now - measured)) + pace * waiting


def _is_trainer(step: Step) -> bool:
    return step.output.parent.name == "trained"
