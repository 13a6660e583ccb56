"""Batches counted in tokens, so that a long sentence does not exhaust memory."""

import random
from collections.abc import Sequence


def token_batches(
    lengths: Sequence[int], tokens: int, rng: random.Random | None = None, sentences: int = 0
) -> list[list[int]]:
    """Group positions of like length, each group within `tokens` when padded.

    A group has at most `sentences` members, unless that is 0.
    With `rng`, the members and the order of the groups are random.
    """
    order = list(range(len(lengths)))
    if rng:
        rng.shuffle(order)
    batches: list[list[int]] = []
    for position in sorted(order, key=lengths.__getitem__):
        size = len(batches[-1]) if batches else 0
        if size in (0, sentences) or (size + 1) * lengths[position] > tokens:
            batches.append([])
        batches[-1].append(position)
    if rng:
        rng.shuffle(batches)
    return batches
