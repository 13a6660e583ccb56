"""How dear it is to reorder around each word, from how often its links cross others."""

import numpy as np

from umtkit.data.corpus import Packed

PRIOR_LINKS = 20  # that a word's class is worth to it, and the whole text to a class
SLOPE = 0.75  # for each e-fold that a word crosses less often than the mean
LOOSEST = 0.125
UNKNOWN = 1.75  # mostly a name or a number, which keeps its place


def uniform_distortion_costs(words: int) -> np.ndarray:
    """For a system that has seen no alignment."""
    return np.ones(words + 1, np.float32)


def distortion_costs(text: Packed, alignment: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A factor on the distortion weight for each word, and last for an unknown one."""
    words, places = text.ids[alignment >= 0], alignment[alignment >= 0]
    # Places rise from sentence to sentence, so links cross only within one.
    crossed = np.maximum.accumulate(places) > places
    crossed |= np.minimum.accumulate(places[::-1])[::-1] < places
    mean = (crossed.sum() + 1) / (len(crossed) + 2)

    def share(groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
        crossings, seen = (np.bincount(groups, tally, len(prior)) for tally in (crossed, None))
        return (crossings + PRIOR_LINKS * prior) / (seen + PRIOR_LINKS)

    shares = share(words, share(classes[words], np.full(classes.max() + 1, mean))[classes])
    costs = np.maximum(LOOSEST, 1 - SLOPE * np.log(shares / mean))
    return np.append(costs, UNKNOWN).astype(np.float32)
