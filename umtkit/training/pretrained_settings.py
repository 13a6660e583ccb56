"""The settings with which a pretrained encoder learns to translate, and the pace of its rounds.

Settings that are auto follow from the device. The size of a round follows from the time left.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from umtkit.config import AUTO, Settings, choice, group, setting
from umtkit.errors import SettingError
from umtkit.files import read_json, write_json
from umtkit.runtime import ranks
from umtkit.training.costs import CPU_MINUTES, GPU_MINUTES
from umtkit.training.trainer import OptimizerSettings

FEWEST_ROUNDS, MOST_ROUNDS, ROUND_MINUTES = 3, 12, 5
# More trained weights than these do not fit in 8 GB, with their gradients, moments and states.
MOST_CPU_WEIGHTS = 130_000_000
# The loss, in nats per hidden piece, above which a language counts as new to the encoder.
# XLM-R has up to 3.8 in languages that it knows, and over 5 in others.
FOREIGN_LOSS = 4.5

# A CPU gets through the text a few times at most, and noise would only slow its learning.
_NOISE = {"dropout": 0.1, "masked_source": 0.1, "masked_target": 0.2}
_ON_A_CPU = {"minutes": CPU_MINUTES, "batch_pieces": 400, "judged": 50} | dict.fromkeys(_NOISE, 0)
_ON_A_GPU = {"minutes": GPU_MINUTES, "batch_pieces": 3000, "judged": 300} | _NOISE

_OPTIMIZER = OptimizerSettings(
    learning_rate=1.5e-4, warmup_steps=20, final_rate=0.05, weight_decay=0.01, averaging=0
)


@dataclass(frozen=True)
class PretrainedSettings(Settings):
    """The settings for training a pretrained encoder to translate within a time limit."""

    minutes: float = setting(
        AUTO, f"At most; auto is {CPU_MINUTES}, or {GPU_MINUTES} on a GPU", 0.01
    )
    passes: float = setting(12.0, "Passes over the text, at most", 0.001, 1000)
    rounds: int = setting(AUTO, "Rounds, each with a sample of the text; auto goes by minutes", 1)
    round_sentences: tuple[int, ...] = setting(
        (0,), "Of each language, by round; the last stands for the rest. 0 goes by minutes"
    )
    reserve: int = setting(0, "Sentences that can still be translated within those minutes")
    patience: int = setting(AUTO, "Rounds with no gain that end a run; auto is 4 on a GPU, else 0")
    judged: int = setting(AUTO, "Held-out sentences of each language that validate a round", 1)
    taught: float = setting(
        0.25, "Share of the rounds in which the teacher makes all pairs", high=1
    )
    own_share: float = setting(0.7, "Share of the pairs that the network makes after those", high=1)
    most_copied: float = setting(0.7, "Share of copied words that spoils such a pair", high=1)
    teacher_beam: int = setting(4, "The teacher's beam", low=1, high=1000)
    parallel_passes: int = setting(2, "Passes over the real pairs in a round, at most", low=1)
    listed_share: float = setting(0.2, "A dictionary's entries for each sentence, at most", high=10)
    frozen: float = setting(AUTO, "Share of the layers that is not trained; auto fits 8 GB", high=1)
    embeddings: str = choice(
        "auto trains those of a language that the encoder lacks", "auto", "frozen", "trained"
    )
    dropout: float = setting(AUTO, "Dropout rate; auto is 0 on a CPU, and 0.1 on a GPU", high=0.9)
    masked_source: float = setting(
        AUTO, "Share of its pieces that is hidden; auto is 0, or 0.1 on a GPU", high=0.9
    )
    masked_target: float = setting(
        AUTO, "The same of the target; auto is 0, or 0.2 on a GPU", high=0.9
    )
    smoothing: float = setting(0.1, "Label smoothing", high=0.9)
    batch_pieces: int = setting(AUTO, "Target pieces in a batch; auto is 400, or 3000 on a GPU", 1)
    keep_rounds: bool = setting(False, "Keep each round's model, in rounds/")
    optimizer: OptimizerSettings = group(_OPTIMIZER)

    def for_device(self, is_cpu: bool, layer_weights: int) -> Self:
        """Give the settings with the auto values that follow from the device filled in.

        `layer_weights` counts the weights of all the encoder's layers.
        """
        if self.optimizer.averaging or self.optimizer.batch_tokens != _OPTIMIZER.batch_tokens:
            cause = "optimizer.averaging and batch_tokens are not for an encoder"
            raise SettingError(f"{cause}; leave them out, or set batch_pieces")
        chosen: dict[str, Any] = dict(_ON_A_CPU if is_cpu else _ON_A_GPU)
        minutes = chosen["minutes"] if self.minutes is AUTO else self.minutes
        rounds = min(MOST_ROUNDS, max(FEWEST_ROUNDS, round(minutes / ROUND_MINUTES)))
        chosen["rounds"] = rounds if is_cpu else MOST_ROUNDS
        chosen["patience"] = 0 if is_cpu else 4
        chosen["frozen"] = max(0, 1 - MOST_CPU_WEIGHTS / layer_weights) if is_cpu else 0
        own = replace(self, **{k: v for k, v in chosen.items() if getattr(self, k) is AUTO})
        # A row has the source, the target, and a mask for each piece of the target.
        return replace(own, optimizer=replace(own.optimizer, batch_tokens=3 * own.batch_pieces))


# Sizing each round by the speed of those before it, so that a run ends within its minutes.

RECORD = "pace.json"
FEWEST_SENTENCES = 20
_GREEDY = 0.5  # the time to translate a sentence greedily, relative to training on it
_SEARCH = 6.5  # the time to translate it with a model's beam, relative to greedy search
_SAVING_SECONDS, _MOST_RESERVED = 5, 0.5


@dataclass
class _Record:
    sizes: list[int] = field(default_factory=list)  # sentences of each language, by round
    seconds: float = 0.0  # that had passed when the last of those rounds began
    # Seconds for a sentence of each language, and for what ends a round.
    costs: dict[str, float] = field(default_factory=dict)


class Pace:
    """The sizes of a stage's rounds, chosen from measured speeds so that it ends in time.

    A round's size is on record before it begins, so a resumed run takes the same one.
    """

    def __init__(self, settings: PretrainedSettings, most: int, started: float) -> None:
        """Pace a stage that began at the monotonic time `started`.

        `most` is the largest size of a round.
        """
        self._settings, self._most, self._started = settings, most, started
        self._record, self._ended = _Record(), 0.0

    def expect(self, seconds: float) -> None:
        """Guess the first costs from the `seconds` of training on a sentence of each language."""
        judging = 2 * self._settings.judged * _GREEDY * seconds + _SAVING_SECONDS
        self._record.costs = {"training": seconds, "own": _GREEDY * seconds, "ending": judging}

    def resume(self, folder: Path) -> None:
        """Take over the round sizes, costs and spent time that a stopped run recorded, if any."""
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
        """Time the enclosed work on so many sentences of each language, and keep it as a cost.

        With no sentences, the cost stays as it was.
        """
        started = time.monotonic()
        yield
        self._ended = time.monotonic()
        if sentences:
            self._record.costs[name] = (self._ended - started) / sentences
