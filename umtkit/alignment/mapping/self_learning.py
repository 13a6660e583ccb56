"""Self-learning: word pairs give a rotation, and its best matches are the next pairs."""

import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from umtkit.alignment.mapping.linear import paired, procrustes
from umtkit.alignment.retrieval.csls import match_vectors, mutual_pairs, pairs_both_ways
from umtkit.alignment.retrieval.search import Matches
from umtkit.runtime.progress import progress

NEGLECTED = 0.05  # the chance of a match so far down the list that it is not worth retrieving
SMALLEST_GAIN = 1e-6
NO_PAIRS = np.empty((0, 2), int)


def drawn(matches: Matches, keep: float, rng: np.random.Generator) -> Matches:
    """Each word's best match, once every score is dropped with probability `1 - keep`.

    The rank of the first survivor is geometric, so no random number is needed for each score.
    """
    words, k = matches.ids.shape
    ranks = (rng.geometric(keep, (words, 1)) - 1) % k
    return Matches(*(np.take_along_axis(part, ranks, 1) for part in matches))


@dataclass(eq=False)
class SelfLearner:
    x: np.ndarray
    y: np.ndarray
    pairs: np.ndarray
    device: str = "cpu"
    fixed: np.ndarray = field(default_factory=lambda: NO_PAIRS)  # always counted
    margin: float = 0.0  # how far the last step's best matches stood out: their mean CSLS score
    closeness: float = 0.0  # and their mean cosine

    def training_rows(self) -> tuple[np.ndarray, np.ndarray]:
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
        """A stochastic step (Artetxe et al. 2018). Its noise leads out of false optima."""
        k = 1 if keep >= 1 else math.ceil(math.log(NEGLECTED) / math.log(1 - keep))
        self.pairs = pairs_both_ways(*(drawn(way, keep, rng) for way in self._matches(words, k)))

    def refine(self, words: int) -> None:
        """A step that trusts mutual best matches only (Conneau et al. 2018)."""
        self.pairs = mutual_pairs(*self._matches(words, 1))

    def converge(self, words: int, keep: float, patience: int, rng: np.random.Generator) -> int:
        """Explore, and double `keep` after `patience` steps with no gain. Returns the steps."""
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
