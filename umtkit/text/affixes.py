"""Learning stems, endings and prefixes from a vocabulary, by EM over word types.

A word's probability is `p(stem) p(affix)`. A stem is either shared with other words, or new and
spelled by a model of letters. A word is left out of its own stem's count, or it would best explain
itself.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from umtkit.text.scripts import is_spelled_word
from umtkit.text.segmenter_settings import AffixSettings

_ITERATIONS = 8
_NEW_STEM = 0.5  # the prior chance that no other word has a word's stem
_FEWEST_WORDS = 5  # an ending is tried as an affix only if this many words have it


class Layer(NamedTuple):
    """A cut of every word into a stem and at most one affix, always at the same end."""

    is_prefix: bool
    stems: dict[str, str]  # each word's stem
    gain: float  # in nats a word, over spelling each word whole


def _initial_scores(words: list[str]) -> np.ndarray:
    """Score every beginning of every word as if it were a whole word, by a letter trigram model.

    For each place in the words joined by spaces, the result has the log-probability of a word that
    would end before that place.
    """
    _, letters = np.unique(list(" ".join(words) + " "), return_inverse=True)
    size, space = letters.max() + 1, letters[-1]
    last = np.roll(letters, 1)
    next_to_last = np.where(last == space, space, np.roll(letters, 2))
    both = np.stack([letters, np.full(len(letters), space)])
    probs = (np.bincount(letters) / len(letters))[both]
    for history in (last, next_to_last * size + last):
        _, contexts, uses = np.unique(history, return_inverse=True, return_counts=True)
        known, counts = np.unique(contexts * size + letters, return_counts=True)
        keys = contexts * size + both
        places = np.searchsorted(known, keys).clip(max=len(known) - 1)
        kinds = np.bincount(known // size)[contexts]  # Witten and Bell's smoothing
        probs = (counts[places] * (known[places] == keys) + kinds * probs) / (
            uses[contexts] + kinds
        )
    written, ended = np.log(probs)
    before = np.cumsum(written) - written
    starts = np.maximum.accumulate(np.where(last == space, np.arange(len(last)), 0))
    return before - before[starts] + ended


def _endings(words: list[str], settings: AffixSettings) -> tuple[list[str], float]:
    """Find each word's stem by EM, and give the stems with their gain in nats a word."""
    cuts = [
        (number, word[:end], word[end:])
        for number, word in enumerate(words)
        for end in range(
            len(word),
            max(min(len(word), settings.shortest_stem), len(word) - settings.longest) - 1,
            -1,
        )
    ]
    tried = Counter(ending for _, _, ending in cuts)
    cuts = [cut for cut in cuts if not cut[2] or tried[cut[2]] >= _FEWEST_WORDS]
    stem_ids: dict[str, int] = {}
    ending_ids = {"": 0}
    owners = np.array([number for number, _, _ in cuts])
    stems = np.array([stem_ids.setdefault(stem, len(stem_ids)) for _, stem, _ in cuts])
    endings = np.array([ending_ids.setdefault(ending, len(ending_ids)) for _, _, ending in cuts])
    starts = np.cumsum([0, *(len(word) + 1 for word in words)])
    as_new = np.exp(_initial_scores(words)[starts[owners] + [len(stem) for _, stem, _ in cuts]])

    posteriors = 1 / np.bincount(owners)[owners]
    for iteration in range(_ITERATIONS):
        counts = np.bincount(endings, posteriors)
        if iteration >= _ITERATIONS // 2:
            counts[1 + np.argsort(-counts[1:])[settings.most :]] = 0
        counts[0] += 1
        shared = (np.bincount(stems, posteriors)[stems] - posteriors).clip(0) / len(words)
        joint = counts[endings] / len(words) * ((1 - _NEW_STEM) * shared + _NEW_STEM * as_new)
        totals = np.bincount(owners, joint)
        posteriors = joint / totals[owners]
    ranked = np.lexsort([-posteriors, owners])
    best = ranked[np.searchsorted(owners[ranked], np.arange(len(words)))]
    gain = np.log(totals / (_NEW_STEM * as_new[endings == 0])).mean()
    return [cuts[cut][1] for cut in best], float(gain)


def _layer(words: list[str], is_prefix: bool, settings: AffixSettings) -> Layer:
    step = -1 if is_prefix else 1
    stems, gain = _endings([word[::step] for word in words], settings)
    return Layer(is_prefix, {w: s[::step] for w, s in zip(words, stems, strict=True)}, gain)


def learn_layers(vocabulary: Sequence[str], settings: AffixSettings) -> list[Layer]:
    """Peel affixes off a vocabulary's words, a layer at a time, from the outside in.

    Each layer is at the end of the words where it explains most. Learning stops when a layer no
    longer explains enough.
    """
    words = list(filter(is_spelled_word, vocabulary[: settings.max_words]))
    layers: list[Layer] = []
    while words and len(layers) < settings.layers:
        best = max((_layer(words, end, settings) for end in (False, True)), key=lambda n: n.gain)
        if best.gain < settings.least_gain:
            break
        layers.append(best)
        words = list(dict.fromkeys(best.stems.values()))
    return layers


def stems_of(vocabulary: Sequence[str], settings: AffixSettings, letters: int) -> list[str]:
    """Give each word's stem, as learned from the vocabulary itself.

    A stem is then cut to so many `letters`, which catches the endings that were missed.
    """
    stems = list(vocabulary)
    for layer in learn_layers(vocabulary, settings):
        stems = [layer.stems.get(stem, stem) for stem in stems]
    return [stem[:letters] if is_spelled_word(stem) else stem for stem in stems]


def numbered(stems: Sequence[str]) -> np.ndarray:
    """Give each stem an id that equal stems share, in order of first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stems], np.int32)
