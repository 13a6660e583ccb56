"""Ranking models with no parallel text.

A round trip alone would favour a model that copies, or that swaps words one for one. So the
translation in the middle must also read as the other language, and keep no foreign word. Its word
order is left to that test: a round trip restores the order best if it never changed it.

A pretrained encoder is ranked against a model of another kind by a contest instead.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from statistics import fmean

from sacrebleu import corpus_chrf

from umtkit.data.corpus import Corpus, Sentence
from umtkit.decoding.systems import Translator
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.statistical.kneser_ney import estimate
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

ORDER = 3
MOST_TOKENS = 2_000_000  # of each text, for the n-gram model that measures fluency
# A word is shared if its frequency in the other text is at least this share of that in its own.
SHARED = 0.2


def shared_words(src: Vocabulary, tgt: Vocabulary) -> set[str]:
    """Find the source words that the target text uses too, so that to keep them is no copying.

    Such are names, and much of what two close relatives say.
    """
    least = (SHARED * tgt.counts.sum() / src.counts.sum() * src.counts).tolist()
    return {
        word
        for word, needed in zip(src.words, least, strict=True)
        if word in tgt.index and tgt.counts[tgt.index[word]] >= needed
    }


def copy_rate(
    sources: Sequence[Sentence], outputs: Sequence[Sentence], shared: Collection[str] = ()
) -> float:
    """Give the share of the output's words, punctuation and numbers aside, that their source has.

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
    """Reorder a round trip's words like the source, so that its score ignores word order.

    The words that came back go to their old places, and the others to the places that are left.
    """
    left, places = Counter(returned), []
    for word in source:
        places.append(word if left[word] > 0 else None)
        left[word] -= 1
    others = left.elements()
    filled = (word or next(others, None) for word in places)
    return [*filter(None, filled), *others]


class Criterion:
    """The unsupervised score of a model: round-trip BLEU, discounted for disfluency and copying."""

    def __init__(self, corpora: Sequence[Corpus], held_out: Sequence[Sequence[Sentence]]) -> None:
        """Estimate the n-gram model of each language that measures fluency.

        `held_out` is text of each language that no model was trained on.
        """
        self._held_out = held_out
        self._models = parallel_map(
            lambda c: estimate(c.at_most(MOST_TOKENS), c.vocabulary.words, ORDER), corpora
        )
        words = [corpus.vocabulary for corpus in corpora]
        self._shared = [shared_words(*words), shared_words(*words[::-1])]
        self._real_entropies = [self._models[n].cross_entropy(held_out[n]) for n in (0, 1)]

    def __call__(self, translators: Sequence[Translator]) -> dict[str, float]:
        """Score a translator each way, and give the means of both. Higher `criterion` is better."""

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


# Ranking a pretrained encoder against a model of another kind.
#
# Round trips cannot do that. A phrase system brings back even the words that it got wrong, since
# one lexicon serves both ways. So both models translate the same input back: the encoder's
# translations, which read as real text does. The held-out sentences that those came from are true
# references.

Figures = dict[str, float]

HEAD_START = 1.5  # chrF that the encoder gains from reading its own output
# Shares of the rival's figures. Below either, the encoder's output is no test set: it has lost
# the meaning, or is not in the other language.
LEAST_CRITERION, LEAST_NATIVENESS = 0.3, 0.5


class Remembering:
    """A translator with a cache, so that a sentence that it has seen is not searched again."""

    def __init__(self, translator: Translator) -> None:
        self._translator, self._known = translator, dict[tuple[str, ...], Sentence]()

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give each sentence's translation, and search only for those that are not cached."""
        new = [own for own in sentences if tuple(own) not in self._known]
        self._known |= zip(map(tuple, new), self._translator.translate(new), strict=True)
        return [self._known[tuple(own)] for own in sentences]


def _nativeness(figures: Figures) -> float:
    return figures["fluency"] * (1 - figures["copy_rate"])


def contested(
    own: tuple[Sequence[Translator], Figures],
    rival: tuple[Sequence[Translator], Figures],
    held_out: Sequence[Sequence[Sentence]],
    writers: Sequence[Callable[[str], str]],
) -> Figures:
    """Give the encoder's figures, with a criterion on its rival's scale.

    Each model is a translator each way, and its figures. `writers` make raw text of tokens.
    """
    (translators, figures), (others, bar) = own, rival
    is_lost = figures["criterion"] < LEAST_CRITERION * bar["criterion"]
    if is_lost or _nativeness(figures) < LEAST_NATIVENESS * _nativeness(bar):
        return figures

    def chrf(ways_back: Sequence[Translator], src: int) -> float:
        back = ways_back[1 - src].translate(translators[src].translate(held_out[src]))
        lines = [[writers[src](" ".join(s)) for s in side] for side in (back, held_out[src])]
        return corpus_chrf(lines[0], [lines[1]]).score

    ours, theirs = (fmean(chrf(back, src) for src in (0, 1)) for back in (translators, others))
    if not (theirs and bar["criterion"]):
        return figures
    found = {"criterion": bar["criterion"] * (ours - HEAD_START) / theirs}
    found |= {"own_criterion": figures["criterion"], "chrf_back": ours, "rival_chrf_back": theirs}
    return figures | {name: round(value, 4) for name, value in found.items()}
