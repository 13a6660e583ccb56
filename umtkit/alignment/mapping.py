"""What the methods of `umt align` share: self-learning, seed pairs, and their task.

The adversarial aligner's settings are here too.
"""

import math
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

import numpy as np

from umtkit.config import Settings, setting
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import MethodFailed
from umtkit.lexicon.csls import match_vectors, mutual_pairs, normalized, pairs_both_ways
from umtkit.lexicon.linear import paired, procrustes
from umtkit.lexicon.search import Matches
from umtkit.runtime.progress import progress

# Self-learning: word pairs give a rotation, and its best matches are the next pairs.

NEGLECTED = 0.05  # the chance of a match so far down the list that it is not worth retrieving
SMALLEST_GAIN = 1e-6
NO_PAIRS = np.empty((0, 2), int)


def drawn(matches: Matches, keep: float, rng: np.random.Generator) -> Matches:
    """Draw each word's best match, once every score is dropped with probability `1 - keep`.

    The rank of the first survivor is geometric, so no random number is needed for each score.
    """
    words, k = matches.ids.shape
    ranks = (rng.geometric(keep, (words, 1)) - 1) % k
    return Matches(*(np.take_along_axis(part, ranks, 1) for part in matches))


@dataclass(eq=False)
class SelfLearner:
    """A learner that fits a rotation to its word pairs, and takes the best matches as new pairs."""

    x: np.ndarray
    y: np.ndarray
    pairs: np.ndarray
    device: str = "cpu"
    fixed: np.ndarray = field(default_factory=lambda: NO_PAIRS)  # pairs that every step trains on
    margin: float = 0.0  # how far the last step's best matches stood out: their mean CSLS score
    closeness: float = 0.0  # the mean cosine of those matches

    def training_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the source and the target vectors of the fixed and the present pairs."""
        return paired(self.x, self.y, np.vstack([self.fixed, self.pairs]))

    def _matches(self, words: int, k: int) -> tuple[Matches, Matches]:
        x, y = self.x[:words] @ procrustes(*self.training_rows()), self.y[:words]
        matches = match_vectors(x, y, k, device=self.device)
        self.margin = float(np.mean([way.scores[:, 0].mean() for way in matches]))
        self.closeness = float(
            np.einsum("ij,ij->i", *paired(x, y, pairs_both_ways(*matches))).mean()
        )
        return matches

    def explore(self, words: int, keep: float, rng: np.random.Generator) -> None:
        """Take a stochastic step, whose noise leads out of false optima (Artetxe et al. 2018)."""
        k = 1 if keep >= 1 else math.ceil(math.log(NEGLECTED) / math.log(1 - keep))
        self.pairs = pairs_both_ways(*(drawn(way, keep, rng) for way in self._matches(words, k)))

    def refine(self, words: int) -> None:
        """Take a step that trusts mutual best matches only (Conneau et al. 2018)."""
        self.pairs = mutual_pairs(*self._matches(words, 1))

    def converge(self, words: int, keep: float, patience: int, rng: np.random.Generator) -> int:
        """Explore with ever less noise until nothing is gained, and give the number of steps.

        `keep` doubles, up to 1, after `patience` steps with no gain.
        """
        best, last_gain = -math.inf, 0
        for step in progress(count(1), "self-learning, steps"):
            self.explore(words, keep, rng)
            if self.closeness > best + SMALLEST_GAIN:
                best, last_gain = self.closeness, step
            elif step - last_gain >= patience:
                if keep >= 1:
                    break
                keep, last_gain = min(1.0, 2 * keep), step
        return step


# Seeds: the first word pairs, from which a mapping is learned.
# They are [n, 2] row numbers in the two vocabularies.


def _shared(src: dict[str, int], tgt: dict[str, int]) -> np.ndarray:
    return np.array([(row, tgt[key]) for key, row in src.items() if key in tgt], int).reshape(-1, 2)


def identical_strings(src: Vectors, tgt: Vectors) -> np.ndarray:
    """Pair the words that are spelled the same in both vocabularies."""
    return _shared(src.index, tgt.index)


def shared_numerals(src: Vectors, tgt: Vectors) -> np.ndarray:
    """Pair the whole numbers that both vocabularies have, in the digits of any script."""

    def numerals(vectors: Vectors) -> dict[str, int]:
        rows: dict[str, int] = {}
        for word in filter(str.isdecimal, vectors.words):
            digits = "".join(str(unicodedata.decimal(digit)) for digit in word)
            rows.setdefault(digits, vectors.index[word])
        return rows

    return _shared(numerals(src), numerals(tgt))


def similar_structure(x: np.ndarray, y: np.ndarray, words: int, device: str = "cpu") -> np.ndarray:
    """Pair words whose similarities within their own language are spread alike.

    Very few of these pairs are right, but more than by chance. After Artetxe et al. 2018.
    """
    words = min(words, len(x), len(y))

    def profiles(matrix: np.ndarray) -> np.ndarray:
        u, spreads, _ = np.linalg.svd(matrix[:words], full_matrices=False)
        return normalized(np.sort((u * spreads) @ u.T, axis=1))

    return pairs_both_ways(*match_vectors(profiles(x), profiles(y), 1, device=device))


# What a method of `umt align` is given.

SHARED = {"identical": identical_strings, "numerals": shared_numerals}


@dataclass(frozen=True, eq=False)
class Task:
    """The two sets of vectors to align, with all else that a method is given."""

    src: Vectors  # normalised
    tgt: Vectors
    dictionary: np.ndarray | None
    seed: int
    device: str
    report: dict[str, Any] = field(default_factory=dict)  # a method adds what it found out

    @property
    def spaces(self) -> tuple[np.ndarray, np.ndarray]:
        """The matrices of the source and the target vectors."""
        return self.src.matrix, self.tgt.matrix

    def shared(self, kind: str) -> np.ndarray:
        """Give the `identical` or the `numerals` seed pairs, and fail if there are none.

        This is for a method that has nothing else to start from.
        """
        pairs = SHARED[kind](self.src, self.tgt)
        if not len(pairs):
            what = "string" if kind == "identical" else "numeral"
            raise MethodFailed(f"the vocabularies share no {what} as a seed; use --method auto")
        return pairs


# The adversarial aligner's settings, kept here so that reading them does not load PyTorch.


@dataclass(frozen=True)
class AdversarialSettings(Settings):
    """The settings of the discriminator and of its game with the rotation.

    The defaults are sized for a CPU. The preset `conneau` has the paper's settings.
    """

    layers: int = setting(2, "Hidden layers of the discriminator", low=1)
    hidden: int = setting(256, "Their width", low=1)
    input_dropout: float = setting(0.1, "Dropout on its input", high=0.9)
    smoothing: float = setting(0.1, "Label smoothing", high=0.5)
    words: int = setting(0, "Frequent words that it sees; 0 follows the dimension")
    length: float = setting(5.0, "Of the vectors that it sees; about fastText's", low=1e-3)
    batch: int = setting(32, "Words of each language in a batch", low=1)
    discriminator_steps: int = setting(1, "For each step of the rotation", low=1)
    epochs: int = setting(10, "Epochs; the best by mean cosine is kept", low=1)
    epoch_steps: int = setting(3000, "Steps of the rotation in an epoch", low=1)
    learning_rate: float = setting(0.0, "Of both players; 0 follows the dimension")
    decay: float = setting(0.98, "Of the rotation's rate, after each epoch", high=1)
    shrink: float = setting(1.0, "Of that rate, from the second drop of the criterion on", high=1)
    beta: float = setting(0.05, "Pull towards an orthogonal matrix", high=0.5)
    criterion_words: int = setting(10_000, "Frequent words that the criterion looks at", low=2)

    def for_dimension(self, dimension: int) -> Self:
        """Choose `learning_rate` and `words` to suit the dimension, where they were left at 0.

        The rate is so high that its noise shakes the rotation out of false optima, yet it is
        stable. The words are too many for the discriminator to learn by heart.
        """
        rate = self.learning_rate or min(0.6, 4.25 / dimension**0.5)
        return replace(self, learning_rate=rate, words=self.words or max(1500, 20 * dimension))
