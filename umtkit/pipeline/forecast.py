"""How far a run is and how long it has to go, shown as a bar on a terminal or as lines in a log."""

import logging
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from umtkit.config import known, read_toml, updated
from umtkit.pipeline.graph import Stage
from umtkit.runtime.progress import log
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
from umtkit.training.schedule import EARLY_TOKENS, Schedule

SECONDS_BETWEEN_LINES = 20
_BAR = "{desc} {percentage:3.0f}%|{bar}|{postfix}"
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


def _kind(stage: Stage) -> str:
    command = stage.words[0]
    return _WITH_ENCODER.get(command, command) if "--pretrained" in stage.words else command


def title_of(stage: Stage) -> str:
    """Say what a stage is doing, in words for the user."""
    return _TITLE_OF[_kind(stage)]


def duration(seconds: float) -> str:
    """Write a time roughly, in the unit that suits it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Forecast:
    """The time left. A stage's cost is estimated from the text, and scaled by the pace so far."""

    def __init__(self, work: Path, cores: int | None = None) -> None:
        self._work, self._usual_pace = work, with_cores(cores)
        self._waiting, self._done = list[Stage](), list[Stage]()
        self._running: dict[Path, tuple[Stage, float]] = {}  # and since when
        self._shares: dict[Path, tuple[float, float]] = {}  # a trainer's, and when it told it
        self._started, self.title = time.monotonic(), "starting"
        self._size: Size | None = None

    def expect(self, stages: Sequence[Stage], running: Sequence[Path]) -> None:
        """Take the stages that are left, and the outputs of those among them that are running."""
        ended = [stage for stage, _ in self._running.values() if stage.output not in running]
        self._done += ended
        self._waiting = [stage for stage in stages if stage.output not in running]
        self._running = {
            stage.output: self._running.get(stage.output, (stage, time.monotonic()))
            for stage in stages
            if stage.output in running
        }
        # A trainer's title stays, while other stages come and go beside it.
        for output in sorted(self._running, key=lambda own: own.parent.name == "trained")[-1:]:
            self.title = title_of(self._running[output][0])
        if not self._size or {"tidy", "hold-out", "plan"} & set(map(_kind, ended)):
            self._measure("tidy" if "hold-out" in map(_kind, stages) else "train")

    def _measure(self, text: str) -> None:
        """Read what the stages so far show of the text and of the plan."""
        files = list(self._work.glob(f"text/{text}.*"))
        self._size = Size.mean(list(map(Size.of_file, files))) if files else None
        path = self._work / "plan.toml"
        self._plan = read_toml(path) if path.is_file() else {}

    def _cost(self, stage: Stage, size: Size) -> float:
        kind = _kind(stage)
        planned = self._plan.get(kind, {})
        if kind == "train-phrase":
            usual = Schedule(early_tokens=EARLY_TOKENS)
            schedule = updated(usual, known(planned, usual))
            return sum(phrase_costs(size, schedule.expected(int(size.tokens))))
        if kind == "backtranslate":
            sample = size._replace(tokens=min(size.tokens, planned.get("round_tokens", 250_000)))
            return planned.get("rounds", 4) * NETWORK_ROUND.of(sample)
        if kind == "pretrained":
            most = 60 * planned.get("minutes", CPU_MINUTES) / self._usual_pace
            return min(most, ENCODER_PASSES.of(size))
        return COMMANDS.get(kind, OTHER).of(size)

    def advance(self, output: Path, share: float) -> None:
        """Take the share of its time that a trainer says has gone."""
        self._shares[output] = share, time.monotonic()

    @property
    def seconds(self) -> float:
        """The time since the run started."""
        return time.monotonic() - self._started

    def seconds_left(self) -> float | None:
        """Estimate the time left. It is None until the amount of text is known."""
        if not (size := self._size):
            return None
        now, done = time.monotonic(), sum(self._cost(stage, size) for stage in self._done)
        # The work that is done is known up to this time.
        measured = max((since for _, since in self._running.values()), default=now)
        running = 0.0
        for stage, _ in self._running.values():
            share, told = self._shares.get(stage.output, (0, 0))
            done += share * self._cost(stage, size)
            running += (1 - share) * self._cost(stage, size)
            measured = max(measured, told)
        spent = measured - self._started + self._usual_pace * _TRUST_SECONDS
        pace = spent / (done + _TRUST_SECONDS)
        waiting = sum(self._cost(stage, size) for stage in self._waiting)
        return max(0, pace * running - (now - measured)) + pace * waiting


class Display:
    """What `umt run` shows: its forecast, and its stages' messages."""

    def __init__(self, forecast: Forecast, verbose: bool) -> None:
        self.forecast, self._verbose, self._share = forecast, verbose, 0.0
        self._titles: set[str] = {forecast.title}
        self._said: set[str] = set()
        self._last_line, self._bar = time.monotonic(), None
        if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from tqdm import tqdm

            self._bar = tqdm(total=1, bar_format=_BAR, leave=False, dynamic_ncols=True)

    def refresh(self) -> None:
        """Redraw the bar, or log a line if the stage is new or the last line is old."""
        forecast = self.forecast
        left, spent = forecast.seconds_left(), forecast.seconds
        times = f"{duration(spent)} so far"
        if left is not None:
            self._share = max(self._share, spent / (spent + left + 1))
            times += f", about {duration(left + 1)} left"
        is_due = time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES
        if self._bar is not None:
            self._bar.n, self._bar.desc = self._share, forecast.title
            self._bar.set_postfix_str(times)
        elif is_due or forecast.title not in self._titles:
            log.info("%3.0f%%  %s (%s)", 100 * self._share, forecast.title, times)
            self._titles.add(forecast.title)
            self._last_line = time.monotonic()

    def say(self, level: int, message: str) -> None:
        """Log a stage's message, once. A mere detail is logged only if the run is verbose."""
        if message not in self._said and (self._verbose or level > logging.INFO):
            self._said.add(message)
            if self._bar is not None:
                self._bar.clear()
            log.log(level, "%s", message)

    def close(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()
