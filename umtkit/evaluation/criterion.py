"""Ranking models with no parallel text.

A round trip alone would favour a model that copies, or that swaps words one for one. So the
translation in the middle must also read as the other language, and differ from its source.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from umtkit.data.corpus import Corpus, Sentence
from umtkit.decoding.translator import Translator
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.statistical.kneser_ney import estimate
from umtkit.threads import parallel_map

ORDER = 3
MOST_TOKENS = 2_000_000  # that fluency is learned from


def copy_rate(sources: Sequence[Sentence], outputs: Sequence[Sentence]) -> float:
    """The share of the output's words, punctuation and numbers aside, that their source has."""
    copied = [
        token in known
        for known, output in zip(map(set, sources), outputs, strict=True)
        for token in output
        if any(map(str.isalpha, token))
    ]
    return fmean(copied) if copied else 0.0


class Criterion:
    def __init__(self, corpora: Sequence[Corpus], held_out: Sequence[Sequence[Sentence]]) -> None:
        """`held_out` is text of each language that no model was trained on."""
        self._held_out = held_out
        self._models = parallel_map(
            lambda c: estimate(c.at_most(MOST_TOKENS), c.vocabulary.words, ORDER), corpora
        )
        self._real_entropies = [self._models[n].cross_entropy(held_out[n]) for n in (0, 1)]

    def __call__(self, translators: Sequence[Translator]) -> dict[str, float]:
        """Figures for a translator each way, as means of both. Higher `criterion` is better."""

        def one_way(src: int) -> dict[str, float]:
            sources, tgt = self._held_out[src], 1 - src
            there = translators[src].translate(sources)
            round_trip = tokenized_bleu(translators[tgt].translate(there), sources)
            # The ratio of perplexities. To be more predictable than real text earns nothing.
            excess = self._models[tgt].cross_entropy(there) - self._real_entropies[tgt]
            fluency = math.exp(-max(0, excess))
            copied = copy_rate(sources, there)
            return {
                "criterion": round_trip * fluency * (1 - copied),
                "round_trip_bleu": round_trip,
                "fluency": fluency,
                "copy_rate": copied,
            }

        both = [one_way(0), one_way(1)]
        return {name: round(fmean(way[name] for way in both), 4) for name in both[0]}
