"""Growing words from letters, by joining neighbours that seldom occur apart.

Neighbours are scored by NPMI, their normalised pointwise mutual information. Joining by frequency,
as subword models do, would glue articles to their nouns, and no word of the other language would
match those.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from umtkit.text.scripts import has_ideographs
from umtkit.text.segmenter_settings import MergeSettings

MOST_LETTERS = 10_000_000  # learning reads no further than this
_BREAK = 0


def _joined(ids: np.ndarray, units: list[str], floor: float) -> np.ndarray:
    """Join each pair that is above `floor` and tighter than the pairs it overlaps."""
    keys, pair, together = np.unique(
        ids[:-1] << 32 | ids[1:], return_inverse=True, return_counts=True
    )
    first, second = keys >> 32, keys & 0xFFFFFFFF
    counts = np.bincount(ids).astype(float)
    total = counts[1:].sum()
    scores = np.log(together * total / counts[first] / counts[second]) / np.log(
        total / together + 1e-9
    )
    scores[(first == _BREAK) | (second == _BREAK) | (together < 2)] = -1
    tightness = np.pad(scores[pair], 1, constant_values=-1)
    own = tightness[1:-1]
    places = np.flatnonzero((own > floor) & (own > tightness[:-2]) & (own >= tightness[2:]))
    chosen, numbers = np.unique(pair[places], return_inverse=True)
    ids[places] = len(units) + numbers
    units += [units[first[n]] + units[second[n]] for n in chosen]
    return np.delete(ids, places + 1)


def merged_words(runs: Iterable[list[str]], settings: MergeSettings) -> Counter[str]:
    """Find and count the words in runs of letters, by merging at a falling NPMI threshold."""
    numbers, letters = defaultdict(count(1).__next__, {"": _BREAK}), array("q")
    for run in runs:
        letters.extend(map(numbers.__getitem__, [*run, ""]))
        if len(letters) > MOST_LETTERS:
            break
    ids, units = np.array(letters, np.int64), list(numbers)
    ideographic = np.array([bool(has_ideographs(unit)) for unit in units])[ids].sum()
    most_units = ideographic + (np.count_nonzero(ids) - ideographic) / settings.syllable
    for floor in np.arange(settings.tightest, 0, -settings.step) if letters else ():
        if floor < settings.loosest - settings.step / 2 and np.count_nonzero(ids) <= most_units:
            break
        ids = _joined(ids, units, floor)
    words: Counter[str] = Counter()
    for unit, times in zip(units[1:], np.bincount(ids)[1:].tolist(), strict=False):
        words[unit] += times
    return +words
