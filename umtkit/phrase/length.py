"""Setting a system's word bonus without parallel text."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from umtkit.data.corpus import lengths_of
from umtkit.data.texts import Texts

BISECTIONS = 7
TOLERANCE = 1.25
ENOUGH_PAIRS = 100  # to count the ratio in them
SHORTFALL = 0.99  # the last words that a bonus buys are mostly wrong, so aim a little short


def length_ratio(texts: Texts) -> float:
    """How many tokens of the second language it takes to translate one of the first.

    Mean sentence lengths tell this well, unless the texts are of different kinds. So the ratio
    is kept near a rougher one: the less a token says, the more of them a language needs.
    """
    corpora, parallel = texts.corpora, texts.parallel
    if parallel.size >= ENOUGH_PAIRS:
        return float(lengths_of(parallel.tgt).sum() / lengths_of(parallel.src).sum())
    # Cutting long lines shortens the wordier language more.
    lengths = texts.line_lengths or [corpus.mean_length for corpus in corpora]
    src, tgt = (1 + entr(c.vocabulary.counts / len(c.packed.ids)).sum() for c in corpora)
    return float(np.clip(lengths[1] / lengths[0], src / tgt / TOLERANCE, src / tgt * TOLERANCE))


def fit_word_bonus(
    output_tokens: Callable[[float], int], wanted: float, around: float, reach: float
) -> float:
    """The bonus, within `reach` of `around`, at which the output has the wanted length."""
    for _ in range(BISECTIONS):
        reach /= 2
        around += reach if output_tokens(around) < wanted else -reach
    return around
