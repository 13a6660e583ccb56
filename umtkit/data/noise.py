"""The noise that keeps a denoising model from learning to copy."""

import random
from dataclasses import dataclass

from umtkit.config import Settings, setting
from umtkit.data.corpus import Sentence


@dataclass(frozen=True)
class Noise(Settings):
    """Word dropout and local shuffling (Lample et al. 2018), and swaps (Artetxe et al. 2018)."""

    drop: float = setting(0.1, "Chance that a word is dropped", high=1)
    shuffle: int = setting(3, "Places that shuffling moves a word, at most")
    shuffled_share: float = setting(1.0, "Share of the sentences that are shuffled", high=1)
    swaps: float = setting(0.0, "Swaps of neighbours, for each word", high=100)

    def apply(self, sentence: Sentence, rng: random.Random) -> Sentence:
        kept = [token for token in sentence if rng.random() >= self.drop] or sentence[:1]
        for _ in range(int(self.swaps * len(kept)) if len(kept) > 1 else 0):
            left = rng.randrange(len(kept) - 1)
            kept[left], kept[left + 1] = kept[left + 1], kept[left]
        if rng.random() >= self.shuffled_share:
            return kept
        places = [place + rng.random() * (self.shuffle + 1) for place in range(len(kept))]
        return [token for _, token in sorted(zip(places, kept, strict=True))]


NO_NOISE = Noise(drop=0.0, shuffle=0, shuffled_share=0.0)
