"""Sizing each round by the speed of those before it, so that a run ends within its minutes."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from umtkit.files import read_json, write_json
from umtkit.runtime import ranks
from umtkit.training.pretrained_settings import PretrainedSettings

RECORD = "pace.json"
FEWEST_SENTENCES = 20
_GREEDY = 0.5  # to translate a sentence greedily, in the time of training on it
_SEARCH = 6.5  # with a model's beam, in the time of that
_SAVING_SECONDS, _MOST_RESERVED = 5, 0.5


@dataclass
class _Record:
    sizes: list[int] = field(default_factory=list)  # sentences of each language, by round
    seconds: float = 0.0  # that had gone when the last of those began
    # Seconds for a sentence of each language, and for what ends a round.
    costs: dict[str, float] = field(default_factory=dict)


class Pace:
    """A round's size is on record before it begins, so a resumed run takes the same one."""

    def __init__(self, settings: PretrainedSettings, most: int, started: float) -> None:
        """`most` is the largest size of a round. The stage `started` at that monotonic time."""
        self._settings, self._most, self._started = settings, most, started
        self._record, self._ended = _Record(), 0.0

    def expect(self, seconds: float) -> None:
        """Start from the time of training on a sentence of each language."""
        judging = 2 * self._settings.judged * _GREEDY * seconds + _SAVING_SECONDS
        self._record.costs = {"training": seconds, "own": _GREEDY * seconds, "ending": judging}

    def resume(self, folder: Path) -> None:
        if (folder / RECORD).exists():
            self._record = _Record(**read_json(folder / RECORD))
            self._started -= self._record.seconds

    def own_share(self, number: int) -> float:
        """Give the share of a round's pairs that the network makes itself."""
        taught = math.ceil(self._settings.taught * self._settings.rounds)
        return self._settings.own_share if number > taught else 0.0

    def _sentence_seconds(self, number: int) -> float:
        costs = self._record.costs
        return costs["training"] + costs.get("teacher", 0) + self.own_share(number) * costs["own"]

    def _plan(self, first: int) -> tuple[list[int], float]:
        """Give the sizes of the rounds from `first` on, and the seconds of the whole stage."""
        settings, costs = self._settings, self._record.costs
        numbers, gone = range(first, settings.rounds + 1), time.monotonic() - self._started
        fixed = gone + len(numbers) * costs["ending"]
        reserve = min(
            settings.reserve * _SEARCH * costs["own"] / 2,
            _MOST_RESERVED * 60 * settings.minutes,
        )
        left = 60 * settings.minutes - fixed - reserve
        fitting = int(left / sum(map(self._sentence_seconds, numbers)))
        given = settings.round_sentences
        sizes = [
            given[min(number, len(given)) - 1] or min(self._most, max(FEWEST_SENTENCES, fitting))
            for number in numbers
        ]
        seconds = (n * self._sentence_seconds(own) for n, own in zip(sizes, numbers, strict=True))
        return sizes, fixed + sum(seconds)

    def forecast(self) -> tuple[int, float]:
        """Give the sentences of each language in the whole stage, and its seconds."""
        done = self._record.sizes[:-1]
        sizes, seconds = self._plan(len(done) + 1)
        return sum(done + sizes), seconds

    def sentences(self, number: int, folder: Path) -> range:
        """Give the places, in the endless stream of each text, of a round's sentences."""
        record = self._record
        if self._ended:
            record.costs["ending"] = time.monotonic() - self._ended
        if len(record.sizes) < number:
            record.sizes.append(ranks.by_the_first(lambda: self._plan(number)[0][0]))
            record.seconds = time.monotonic() - self._started
            if ranks.is_first():
                write_json(folder / RECORD, asdict(record))
        return range(sum(record.sizes[: number - 1]), sum(record.sizes[:number]))

    @contextmanager
    def timing(self, name: str, sentences: float) -> Iterator[None]:
        """Time work on so many sentences of each language. With none, it shows nothing."""
        started = time.monotonic()
        yield
        self._ended = time.monotonic()
        if sentences:
            self._record.costs[name] = (self._ended - started) / sentences
