"""What back-translation and dual learning share: a round's text, and the real pairs beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from umtkit.config import setting
from umtkit.data.corpus import Sentence
from umtkit.data.texts import LONGEST_SENTENCE, Texts
from umtkit.errors import SettingError
from umtkit.models.networks import DIRECTIONS
from umtkit.training.network_learner import LearnerSettings
from umtkit.training.objectives import cross_entropy
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import Update


@dataclass(frozen=True)
class MonolingualSettings(LearnerSettings):
    round_tokens: int = setting(500_000, "Tokens of each language in a round", low=100)
    longest_sentence: int = setting(LONGEST_SENTENCE, "Tokens; longer ones are left out", low=1)
    parallel: float = setting(1.0, "Weight of the real pairs' loss")
    parallel_passes: int = setting(3, "Passes over the real pairs in an epoch, at most", low=1)


def round_text(
    texts: Texts, settings: MonolingualSettings, rng: np.random.Generator
) -> list[list[Sentence]]:
    samples = (c.sentences(c.sample(settings.round_tokens, rng)) for c in texts.corpora)
    real = [[s for s in sample if len(s) <= settings.longest_sentence] for sample in samples]
    if not all(real):
        raise SettingError("every sentence of a text is too long; raise longest_sentence")
    return real


def parallel_updates(
    texts: Texts, side: int, most: int, settings: MonolingualSettings, rng: np.random.Generator
) -> Iterator[Update]:
    """An epoch's update that teaches one language from up to `most` real pairs, if any."""
    if settings.parallel and texts.parallel.size:
        chosen = texts.parallel.drawn(
            min(most, settings.parallel_passes * texts.parallel.size), rng
        )
        pairs = NoisyPairs(chosen[1 - side], chosen[side], DIRECTIONS[1 - side])
        name = f"parallel loss {texts.languages[1 - side]}-{texts.languages[side]}"
        yield Update(name, pairs, cross_entropy, settings.parallel)
