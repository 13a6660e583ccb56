"""Ranking models with no parallel text.

A round trip alone would favour a model that copies, or that swaps words one for one. So the
translation in the middle must also read as the other language, and keep no foreign word. Its word
order is left to that test: a round trip restores the order best if it never changed it.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

from umtkit.data.corpus import Corpus, Sentence
from umtkit.decoding.translator import Translator
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.statistical.kneser_ney import estimate
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

ORDER = 3
MOST_TOKENS = 2_000_000  # that fluency is learned from
SHARED = 0.2  # of a word's frequency in its own text: the other has it too, if at least so often


def shared_words(src: Vocabulary, tgt: Vocabulary) -> set[str]:
    """Such as names, and much of what two close relatives say."""
    least = (SHARED * tgt.counts.sum() / src.counts.sum() * src.counts).tolist()
    return {
        word
        for word, needed in zip(src.words, least, strict=True)
        if word in tgt.index and tgt.counts[tgt.index[word]] >= needed
    }


def copy_rate(
    sources: Sequence[Sentence], outputs: Sequence[Sentence], shared: Collection[str] = ()
) -> float:
    """The share of the output's words, punctuation and numbers aside, that their source has.

    A `shared` word is no copy.
    """
    copied = [
        token in known and token not in shared
        for known, output in zip(map(set, sources), outputs, strict=True)
        for token in output
        if any(map(str.isalpha, token))
    ]
    return fmean(copied) if copied else 0.0


def in_order_of(source: Sentence, returned: Sentence) -> Sentence:
    """The words that came back in their old places, and the others in the places that are left."""
    left, places = Counter(returned), []
    for word in source:
        places.append(word if left[word] > 0 else None)
        left[word] -= 1
    others = left.elements()
    filled = (word or next(others, None) for word in places)
    return [*filter(None, filled), *others]


class Criterion:
    def __init__(self, corpora: Sequence[Corpus], held_out: Sequence[Sequence[Sentence]]) -> None:
        """`held_out` is text of each language that no model was trained on."""
        self._held_out = held_out
        self._models = parallel_map(
            lambda c: estimate(c.at_most(MOST_TOKENS), c.vocabulary.words, ORDER), corpora
        )
        words = [corpus.vocabulary for corpus in corpora]
        self._shared = [shared_words(*words), shared_words(*words[::-1])]
        self._real_entropies = [self._models[n].cross_entropy(held_out[n]) for n in (0, 1)]

    def __call__(self, translators: Sequence[Translator]) -> dict[str, float]:
        """Figures for a translator each way, as means of both. Higher `criterion` is better."""

        def one_way(src: int) -> dict[str, float]:
            sources, tgt = self._held_out[src], 1 - src
            there = translators[src].translate(sources)
            back = translators[tgt].translate(there)
            recovered = tokenized_bleu(list(map(in_order_of, sources, back)), sources)
            # The ratio of perplexities. To be more predictable than real text earns nothing.
            excess = self._models[tgt].cross_entropy(there) - self._real_entropies[tgt]
            fluency = math.exp(-max(0, excess))
            copied = copy_rate(sources, there, self._shared[src])
            return {
                "criterion": recovered * fluency * (1 - copied),
                "round_trip_bleu": tokenized_bleu(back, sources),
                "fluency": fluency,
                "copy_rate": copied,
            }

        both = [one_way(0), one_way(1)]
        return {name: round(fmean(way[name] for way in both), 4) for name in both[0]}
