"""What each stage costs, in seconds of one core of the reference machine.

The figures are fitted to `benchmarks/cost.py`. They are used to plan within a time budget, and to
estimate the time that is left.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from umtkit.threads import thread_count

if TYPE_CHECKING:
    from umtkit.data.texts import Texts

_SAMPLED_LINES = 20_000
_HEAPS = 0.5  # Heaps' law: a vocabulary grows with this power of the text's length
_MOST_WORDS = 50_000  # only so many words get translations
_MOST_MODELLED = 3_000_000  # tokens: beyond about these, language models are pruned
_PARALLEL_SHARE = 0.9  # of a recipe's work runs in parallel, as measured on two cores


class Size(NamedTuple):
    """The size of a text in tokens and distinct words, as a rule the mean of two texts."""

    tokens: float
    words: float

    @classmethod
    def of(cls, texts: "Texts") -> "Size":
        """Measure both corpora, and give their mean size."""
        return cls.mean([cls(len(c.packed.ids), len(c.vocabulary)) for c in texts.corpora])

    @classmethod
    def of_file(cls, path: Path) -> "Size":
        """Estimate the size of a file of tokens from its first lines."""
        with path.open("rb") as stream:
            start = b"".join(islice(stream, _SAMPLED_LINES))
        tokens, scale = start.split(), path.stat().st_size / max(1, len(start))
        return cls(len(tokens) * scale, len(set(tokens)) * scale**_HEAPS)

    @classmethod
    def mean(cls, sizes: Sequence["Size"]) -> "Size":
        """Average some sizes, counting no more words of each than get translations."""
        tokens, words = zip(
            *((size.tokens, min(size.words, _MOST_WORDS)) for size in sizes), strict=True
        )
        return cls(sum(tokens) / len(sizes), sum(words) / len(sizes))


class Cost(NamedTuple):
    """A stage's running time, as a fixed part and parts that grow with the text."""

    fixed: float
    per_million_tokens: float = 0
    per_million_modelled: float = 0
    per_10000_words: float = 0

    def of(self, size: Size) -> float:
        """Give the seconds that the stage takes on a text of this size."""
        by_tokens = self.per_million_tokens * size.tokens + self.per_million_modelled * min(
            size.tokens, _MOST_MODELLED
        )
        return self.fixed + by_tokens / 1e6 + self.per_10000_words * size.words / 1e4


# The cost of one call of each command.
COMMANDS = {
    "tidy": Cost(0.2, 1.3),
    "tokenize": Cost(0.5, 0.55),
    "sift": Cost(0.2, 2),
    "train-truecaser": Cost(0.5, 1.1),
    "bpe": Cost(0.3, 0.5),
    "hold-out": Cost(0.1, 0.2),
    "check": Cost(0.6, 1.1),
    "plan": Cost(0.6, 0.8),
    "induce": Cost(3, 1.3, 0, 2.2),
    "embed": Cost(30, 100),
    "encode": Cost(10, 0, 0, 15),
    "align": Cost(20, 0, 0, 10),
    "train-lm": Cost(0.9, 0.8, 1.5),
    "bundle": Cost(1, 0, 2.2, 0.6),
    "select": Cost(2, 0, 8, 1.5),
    "translate": Cost(1.5, 0, 1.5, 0.2),
    "evaluate": Cost(1.1),
    "train-reranker": Cost(30),
    "report": Cost(3, 0, 6, 1),
}
OTHER = Cost(0.3)
PHRASE_START = Cost(2, 6, 12, 4)
PHRASE_ROUND = Cost(2, 48, 0, 0.5)  # by the tokens of its sample
NETWORK_ROUND = Cost(16, 1000)
ENCODER_PASSES = Cost(30, 150_000)  # all of an encoder's passes, if its minutes allow them
CPU_MINUTES, GPU_MINUTES = 60, 240  # an encoder's time, unless a budget says otherwise
# How often a recipe with a test set calls each command, apart from the trainers.
PHRASE_CALLS = {
    **{"tidy": 2, "tokenize": 4, "sift": 2, "train-truecaser": 2, "bpe": 4, "hold-out": 4},
    **{"check": 1, "plan": 1, "induce": 1, "train-lm": 2, "bundle": 3, "select": 1},
    **{"translate": 8, "evaluate": 10, "report": 1},
}
NETWORK_STAGES = Cost(160, 80)  # the teacher's pairs, re-ranking, and scoring two more models


def phrase_costs(size: Size, samples: Sequence[int]) -> list[float]:
    """Give the seconds of train-phrase's start, and then those of each round."""
    rounds = (PHRASE_ROUND.of(Size(min(tokens, size.tokens), size.words)) for tokens in samples)
    return [PHRASE_START.of(size), *rounds]


def other_stages(size: Size) -> float:
    """Give the seconds of a recipe for the phrase system, apart from train-phrase."""
    return sum(calls * COMMANDS[command].of(size) for command, calls in PHRASE_CALLS.items())


def with_cores(cores: int | None = None) -> float:
    """Give the share of its one-core time that a recipe takes on several cores."""
    return 1 - _PARALLEL_SHARE + _PARALLEL_SHARE / min(cores or thread_count(), 4)
