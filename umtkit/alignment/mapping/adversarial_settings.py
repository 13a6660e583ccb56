"""The adversarial aligner's settings, which can be read without loading PyTorch."""

from dataclasses import dataclass, replace
from typing import Self

from umtkit.config import Settings, setting


@dataclass(frozen=True)
class AdversarialSettings(Settings):
    """Sized for a CPU. The preset `conneau` has the paper's settings."""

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
    shrink: float = setting(1.0, "Of that rate, when the criterion has dropped", high=1)
    beta: float = setting(0.05, "Pull towards an orthogonal matrix", high=0.5)
    criterion_words: int = setting(10_000, "Frequent words that the criterion looks at", low=2)

    def for_dimension(self, dimension: int) -> Self:
        """A rate so high that its noise shakes the rotation out of false optima, yet is stable;
        and too many words for the discriminator to learn by heart.
        """
        rate = self.learning_rate or min(0.6, 4.25 / dimension**0.5)
        return replace(self, learning_rate=rate, words=self.words or max(1500, 20 * dimension))
