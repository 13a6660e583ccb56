"""The adversarial aligner's settings, which can be read without loading PyTorch."""

from dataclasses import dataclass, replace
from typing import Self

from umtkit.config import setting


@dataclass(frozen=True)
class AdversarialSettings:
    """Sized for a CPU. The preset `conneau` has the paper's settings."""

    layers: int = setting(2, low=1)
    hidden: int = setting(256, low=1)
    input_dropout: float = setting(0.1, high=0.9)
    smoothing: float = setting(0.1, high=0.5)
    words: int = 0  # the most frequent ones, which the discriminator sees; 0 follows the dimension
    length: float = setting(5.0, low=1e-3)  # of the vectors it sees; fastText's are about so long
    batch: int = setting(32, low=1)  # words of each language
    discriminator_steps: int = setting(1, low=1)  # for each step of the rotation
    epochs: int = setting(10, low=1)
    epoch_steps: int = setting(3000, low=1)
    learning_rate: float = 0.0  # 0 follows the dimension
    decay: float = setting(0.98, high=1)  # of the rotation's rate, after each epoch
    shrink: float = setting(1.0, high=1)  # of that rate, when the criterion has dropped
    beta: float = setting(0.05, high=0.5)  # the pull towards an orthogonal matrix
    criterion_words: int = setting(10_000, low=2)

    def for_dimension(self, dimension: int) -> Self:
        """A rate so high that its noise shakes the rotation out of false optima, yet is stable;
        and too many words for the discriminator to learn by heart.
        """
        rate = self.learning_rate or min(0.6, 4.25 / dimension**0.5)
        return replace(self, learning_rate=rate, words=self.words or max(1500, 20 * dimension))
