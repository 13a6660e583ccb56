"""The distortion cost of jumping over each word, from how often its alignment crosses others."""

from dataclasses import dataclass

import numpy as np

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed


@dataclass(frozen=True)
class ReorderingSettings(Settings):
    prior: float = setting(20.0, "Links that its class is worth to a word, and all to a class", 0.1)
    slope: float = setting(0.75, "Cost added for each e-fold that a word crosses less often")
    cheapest: float = setting(0.125, "Least distortion cost of a word; the mean is about 1")
    unknown: float = setting(1.75, "Cost of an unknown word: mostly a name, which keeps its place")


def uniform_distortion_costs(words: int) -> np.ndarray:
    """For a system that has seen no alignment."""
    return np.ones(words + 1, np.float32)


def distortion_costs(
    text: Packed, alignment: np.ndarray, classes: np.ndarray, settings: ReorderingSettings
) -> np.ndarray:
    """A factor on the distortion weight for each word, and last for an unknown one."""
    words, places = text.ids[alignment >= 0], alignment[alignment >= 0]
    # Places rise from sentence to sentence, so links cross only within one.
    crossed = np.maximum.accumulate(places) > places
    crossed |= np.minimum.accumulate(places[::-1])[::-1] < places
    mean = (crossed.sum() + 1) / (len(crossed) + 2)

    def share(groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
        crossings, seen = (np.bincount(groups, tally, len(prior)) for tally in (crossed, None))
        return (crossings + settings.prior * prior) / (seen + settings.prior)

    shares = share(words, share(classes[words], np.full(classes.max() + 1, mean))[classes])
    costs = np.maximum(settings.cheapest, 1 - settings.slope * np.log(shares / mean))
    return np.append(costs, settings.unknown).astype(np.float32)
