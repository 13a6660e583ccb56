"""Where training pairs come from, and the noise that is added to their inputs.

Denoising, back-translation and supervised training differ only in their source of pairs.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from umtkit.config import Settings, setting
from umtkit.data.corpus import Sentence, lengths_of
from umtkit.decoding.systems import Translator
from umtkit.networks.seq2seq import Direction

# The noise that keeps a denoising model from learning to copy.


@dataclass(frozen=True)
class Noise(Settings):
    """The ways in which an input sentence is corrupted, and how strongly.

    These are word dropout and local shuffling (Lample et al. 2018), and swaps (Artetxe et al.
    2018).
    """

    drop: float = setting(0.1, "Chance that a word is dropped", high=1)
    shuffle: int = setting(3, "Places that shuffling moves a word, at most")
    shuffled_share: float = setting(1.0, "Share of the sentences that are shuffled", high=1)
    swaps: float = setting(0.0, "Swaps of neighbours, for each word", high=100)

    def apply(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """Drop, swap and shuffle a sentence's tokens, keeping at least one."""
        kept = [token for token in sentence if rng.random() >= self.drop] or sentence[:1]
        for _ in range(int(self.swaps * len(kept)) if len(kept) > 1 else 0):
            left = rng.randrange(len(kept) - 1)
            kept[left], kept[left + 1] = kept[left + 1], kept[left]
        if rng.random() >= self.shuffled_share:
            return kept
        places = [place + rng.random() * (self.shuffle + 1) for place in range(len(kept))]
        return [token for _, token in sorted(zip(places, kept, strict=True))]


NO_NOISE = Noise(drop=0.0, shuffle=0, shuffled_share=0.0)


# Batches, and the sources that make them.


class Batch(NamedTuple):
    """Sentence pairs of one direction that a network takes at once."""

    inputs: list[Sentence]
    targets: list[Sentence]
    direction: Direction


MASK = " "  # no token has a space, so a network reads this as an unknown word
Grouping = Callable[[Sequence[int]], list[list[int]]]  # from lengths to each batch's positions


class PairSource(Protocol):
    """A supply of training pairs, which a trainer passes over in batches."""

    def batches(self, grouped: Grouping, rng: random.Random) -> list[Callable[[], Batch]]:
        """Plan one pass over the pairs, as a function for each batch that makes it in its turn.

        Those functions must draw nothing from `rng`, since another rank, or a resumed run, skips
        them.
        """
        ...


@dataclass(frozen=True)
class NoisyPairs:
    """Pairs whose input is noised anew on each pass.

    To denoise, give one text as both inputs and targets.
    """

    inputs: Sequence[Sentence]
    targets: Sequence[Sentence]
    direction: Direction
    noise: Noise = NO_NOISE
    lengths: Sequence[int] = ()  # each pair's room in a batch, if its tokens do not tell that

    def batches(self, grouped: Grouping, rng: random.Random) -> list[Callable[[], Batch]]:
        """Noise the inputs, and group the pairs into batches by length."""
        inputs = self.inputs  # real pairs may be very many, so they stay in their mapped files
        if self.noise != NO_NOISE:
            inputs = [self.noise.apply(sentence, rng) for sentence in inputs]
        lengths = (
            self.lengths or (np.maximum(lengths_of(inputs), lengths_of(self.targets)) + 1).tolist()
        )

        def batch(chosen: list[int]) -> Batch:
            targets = [self.targets[n] for n in chosen]
            return Batch([inputs[n] for n in chosen], targets, self.direction)

        return [partial(batch, chosen) for chosen in grouped(lengths)]


@dataclass(frozen=True)
class MaskedPairs:
    """Pairs of a sentence with one span masked and that span, as in MASS (Song et al. 2019)."""

    sentences: Sequence[Sentence]
    language: int
    share: float  # of the tokens

    def batches(self, grouped: Grouping, rng: random.Random) -> list[Callable[[], Batch]]:
        """Mask a random span of each sentence, and group the pairs into batches by length."""
        inputs, spans = [], []
        for sentence in self.sentences:
            length = max(1, round(self.share * len(sentence)))
            start = rng.randint(0, len(sentence) - length)
            inputs.append([*sentence[:start], *[MASK] * length, *sentence[start + length :]])
            spans.append(sentence[start : start + length])
        return NoisyPairs(inputs, spans, (self.language, self.language)).batches(grouped, rng)


@dataclass(frozen=True)
class LivePairs:
    """Targets whose inputs are translated batch by batch, by a model that learns meanwhile."""

    translator: Translator
    targets: Sequence[Sentence]
    direction: Direction
    noise: Noise

    def batches(self, grouped: Grouping, rng: random.Random) -> list[Callable[[], Batch]]:
        """Group the targets into batches, each of which is back-translated when its turn comes."""

        def batch(chosen: list[int], seed: float) -> Batch:
            targets, own = [self.targets[n] for n in chosen], random.Random(seed)
            inputs = [self.noise.apply(made, own) for made in self.translator.translate(targets)]
            return Batch(inputs, targets, self.direction)

        lengths = [len(target) + 1 for target in self.targets]
        return [partial(batch, chosen, rng.random()) for chosen in grouped(lengths)]
