"""How many rounds the phrase system gets, and how much text each one translates.

Rounds go on while they pay. A large text's lexicon is from count vectors, so its early rounds,
which mend frequent words and word order, need only a sample. The last ones take all the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from umtkit.config import Settings, setting

EARLY_TOKENS = 400_000  # of an early round, within a time budget and for estimates of time
USUAL_ROUNDS = 4  # until the criterion stalls, for estimates of time


@dataclass(frozen=True)
class Schedule(Settings):
    """The number of the phrase system's rounds, and the size of their samples."""

    rounds: int = setting(10, "Rounds of back-translation, at most", low=1)
    patience: int = setting(1, "Rounds with no gain that end the early ones; 0 never does")
    least_gain: float = setting(0.03, "Share by which the criterion must rise")
    round_tokens: int = setting(1_500_000, "Of each language in a round; 0 uses real pairs alone")
    early_tokens: int = setting(0, "The most for an early round; 0 takes as many as the others")
    full_rounds: int = setting(
        3, "At most so many follow the early ones, if those left text out", 1
    )

    def samples(self, tokens: int, scores: Sequence[float] = ()) -> list[int]:
        """Give each round's sample size for a text of `tokens`, given the criteria so far."""
        if not self.round_tokens:
            return [0]
        full = min(tokens, self.round_tokens)
        early = min(full, self.early_tokens or full)
        last = min(self.full_rounds, -(-self.rounds // 3)) if early < full else 0
        first = self._paying(scores, self.rounds - last, self.patience)
        return [early] * first + [full] * self._paying(scores[first:], last, min(1, self.patience))

    def expected(self, tokens: int, scores: Sequence[float] = ()) -> list[int]:
        """Give the sample sizes to expect if the criterion stalls when it usually does."""
        samples = self.samples(tokens, scores)
        early = samples.count(samples[0])
        has_stalled = len(samples) < self.rounds
        likely = early if has_stalled or not self.patience else max(USUAL_ROUNDS, len(scores) + 1)
        return samples[: min(early, likely)] + samples[early:]

    def _paying(self, scores: Sequence[float], most: int, patience: int) -> int:
        """Count the rounds until `patience` in a row have gained too little, up to `most`."""
        for rounds in range(patience + 1, min(most, len(scores) + 1)) if patience else ():
            before = rounds - patience
            if max(scores[before:rounds]) <= (1 + self.least_gain) * max(scores[:before]):
                return rounds
        return most
