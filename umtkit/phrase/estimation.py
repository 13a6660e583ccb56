"""From back-translated text to a phrase system: its lexicon, phrase tables and weights."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.words import WordAlignment, align_words
from umtkit.data.corpus import Packed, Sentence, join
from umtkit.data.texts import LONGEST_IN_A_PAIR, Texts
from umtkit.errors import MethodFailed
from umtkit.lexicon.aligned_contexts import Translated
from umtkit.lexicon.contexts import pair_counts
from umtkit.lexicon.reinduction import Inducer, Lexicons, conditional
from umtkit.lexicon.spelling import NO_COGNATES, Cognates
from umtkit.phrase.concord import ConcordFinder
from umtkit.phrase.extraction import extract_table, index_phrases
from umtkit.phrase.omissions import lost_tokens
from umtkit.phrase.settings import EstimationSettings
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.table import PhraseTable
from umtkit.phrase.terms import Term, aligned_words, listed_pairs, packed_pairs, with_terms
from umtkit.phrase.weights import (
    Weights,
    completed,
    fit_word_bonus,
    for_relatives,
    length_ratio,
)
from umtkit.phrase.word_order import (
    Swaps,
    distortion_costs,
    find_swaps,
    freed,
    uniform_distortion_costs,
)
from umtkit.phrase.word_table import word_table
from umtkit.statistical.target_models import TargetModels
from umtkit.threads import parallel_map

Pairs = tuple[Sequence[Sentence], Sequence[Sentence]]  # real sentences, and their translations


class Earlier(NamedTuple):
    """What the next system takes over from the last, whose tables are dropped to free memory."""

    weights: Sequence[Weights]
    lexicons: Lexicons  # their pairs are scored again
    cognates: Cognates
    has_phrases: bool  # if so, the next word bonus is sought near this system's

    @classmethod
    def of(cls, system: PhraseSystem, has_phrases: bool = True) -> "Earlier":
        """Take from a system what the next round needs."""
        return cls(system.weights, system.word_probs, system.cognates, has_phrases)


class PhraseEstimator:
    """The maker of each round's phrase system for one pair of texts."""

    def __init__(
        self,
        texts: Texts,
        models: Sequence[TargetModels],
        dictionary: np.ndarray,
        settings: EstimationSettings,
        vectors: Sequence[Path] = (),
        terms: Sequence[Term] = (),
    ) -> None:
        """Prepare what all rounds share: the real pairs, the lexicon inducer and concord finder.

        `dictionary` has word ids, [pairs, 2]. `vectors` are files of a pretrained encoder.
        """
        self.texts, self._models, self._dictionary, self._terms = texts, models, dictionary, terms
        self._words = [own.vocabulary for own in models]
        self._settings = settings = settings.for_words(self._words)
        self._parallel = packed_pairs(texts.parallel, self._words)
        if terms:
            sides = [[term.side(n) for term in terms] * settings.terms.repeats for n in (0, 1)]
            src, tgt = map(join, zip(self._parallel, packed_pairs(sides, self._words), strict=True))
            self._parallel = src, tgt
        classes = [own.classes for own in models]
        listed = listed_pairs(dictionary, terms, self._words)
        self.inducer = Inducer(texts.corpora, classes, listed, settings.induction, vectors)
        self._concords = ConcordFinder(texts.corpora, settings.concord)

    def _counts(self, src: int) -> tuple[np.ndarray, ...]:
        return self._words[src].counts, self._words[1 - src].counts

    def word_by_word(self, lexicons: Lexicons) -> PhraseSystem:
        """Build the first system, which translates single words, from a lexicon each way."""
        probs = self.inducer.improved(lexicons)
        costs = [uniform_distortion_costs(len(words)) for words in self._words]
        settings = self._settings.first_table, self._settings.omissions
        tables = [word_table(probs[src], *settings, self._counts(src)) for src in (0, 1)]
        weights, cognates = self._settings.first_weights, self.inducer.cognates(probs)
        return self._fitted(self._system(tables, costs, weights, probs, cognates))

    def estimate(self, pairs: Sequence[Pairs], weights: Weights, earlier: Earlier) -> PhraseSystem:
        """Estimate the next system from back-translated text, and from any real pairs.

        `pairs` has real text of each language, translated by any system.
        """
        src_real, tgt_made = packed_pairs(pairs[0], self._words)
        src_made, tgt_real = packed_pairs(pairs[1][::-1], self._words)
        if not (src_real.size and tgt_real.size):
            raise MethodFailed("no translation has a word of the other language; check the lexicon")
        src_paired, tgt_paired = self._parallel
        sides = join([src_real, src_made, src_paired]), join([tgt_made, tgt_real, tgt_paired])
        # A decoder reorders little, so its pairs get a narrow band. A person may reorder at will.
        band = max(self._settings.word_alignment.band, earlier.weights[0].distortion_limit + 2)
        bands = np.repeat(
            [band, LONGEST_IN_A_PAIR], [src_real.size + tgt_real.size, src_paired.size]
        )
        alignment = align_words(*sides, self._settings.word_alignment, bands)
        src_cut, tgt_cut = len(src_real.ids), len(tgt_made.ids)
        tgt_positions = alignment.tgt[tgt_cut:][: len(tgt_real.ids)] - src_cut
        translated = [
            Translated(src_real, tgt_made, alignment.src[:src_cut]),
            Translated(tgt_real, src_made, tgt_positions),
        ]
        probs = self.inducer.induce(translated, earlier.lexicons, earlier.cognates)
        if src_paired.size:
            counts = self._aligned_counts(sides, alignment, first=src_cut + len(src_made.ids))
            prior, least = self._settings.induction.link_prior, self._settings.induction.min_prob
            probs = [conditional(counts[src] + prior * probs[src], least) for src in (0, 1)]
        table, sizes = self._settings.table, [src_real.size, tgt_real.size, src_paired.size]
        made, real = table.synthetic_weight, table.parallel_weight
        worth = np.repeat([made, 1, real], sizes), np.repeat([1, made, real], sizes)
        attested = np.repeat([False, True, True], sizes), np.repeat([True, False, True], sizes)
        cognates = self.inducer.cognates(
            probs, earlier.cognates if earlier.has_phrases else NO_COGNATES
        )
        system = self._extracted(sides, alignment, worth, attested, probs, cognates, weights)
        return self._fitted(system, earlier.weights if earlier.has_phrases else None)

    def estimate_supervised(self, weights: Weights) -> PhraseSystem:
        """Estimate a system from the parallel text alone."""
        sides, alignment = (
            self._parallel,
            align_words(*self._parallel, self._settings.word_alignment),
        )
        counts = self._aligned_counts(sides, alignment, first=0)
        probs = [conditional(way, self._settings.induction.min_prob) for way in counts]
        worth, attested = ([np.ones(sides[0].size, kind)] * 2 for kind in (float, bool))
        cognates = self.inducer.cognates(probs)
        return self._fitted(
            self._extracted(sides, alignment, worth, attested, probs, cognates, weights)
        )

    def _aligned_counts(
        self, sides: tuple[Packed, Packed], alignment: WordAlignment, first: int
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        counts = pair_counts(aligned_words(*sides, alignment, first), self._words)
        return counts, counts.T.tocsr()

    def _extracted(
        self,
        sides: tuple[Packed, Packed],
        alignment: WordAlignment,
        worth: Sequence[np.ndarray],
        attested: Sequence[np.ndarray],
        probs: Lexicons,
        cognates: Cognates,
        weights: Weights,
    ) -> PhraseSystem:
        """Build a system from the phrases of word-aligned sentence pairs.

        For each direction, `worth` says how much each sentence pair counts, and `attested` whether
        its target is real text.
        """

        indexes = parallel_map(lambda n: index_phrases(sides[n], len(self._words[n])), (0, 1))

        def extract(src: int) -> PhraseTable:
            tgt, counts, settings = 1 - src, self._counts(src), self._settings
            aligned = sides[src], sides[tgt], WordAlignment(alignment[src], alignment[tgt])
            lost = lost_tokens(*aligned, counts, attested[src], settings.omissions)
            return extract_table(
                indexes[src],
                indexes[tgt],
                aligned[2],
                worth[src],
                lost,
                probs[src],
                counts[0],
                settings.table,
            )

        classes = (own.classes for own in self._models)
        costs = list(
            map(distortion_costs, sides, alignment, classes, repeat(self._settings.reordering))
        )
        return self._system(parallel_map(extract, (0, 1)), costs, weights, probs, cognates)

    def _swaps(self, probs: Lexicons) -> list[Swaps]:
        def one_way(src: int) -> Swaps:
            own, other = self.texts.corpora[src], self.texts.corpora[1 - src]
            classes = self._models[src].classes
            return find_swaps(own, other, classes, probs[1 - src], self._settings.word_order)

        return parallel_map(one_way, (0, 1))

    def _system(
        self,
        tables: Sequence[PhraseTable],
        costs: Sequence[np.ndarray],
        weights: Weights,
        probs: Lexicons,
        cognates: Cognates,
    ) -> PhraseSystem:
        swaps, settings = self._swaps(probs), self._settings
        automatic = freed(
            for_relatives(Weights(), cognates.share),
            fmean(way.mean for way in swaps),
            settings.word_order,
        )
        return PhraseSystem(
            self._models,
            [
                with_terms(tables[src], self._terms, self._words, src, settings.terms)
                for src in (0, 1)
            ],
            costs,
            [completed(weights, automatic)] * 2,
            probs,
            settings,
            self._dictionary,
            self._concords.find(probs),
            cognates,
            [way.shares for way in swaps],
            self._terms,
        )

    def _fitted(self, system: PhraseSystem, last: Sequence[Weights] | None = None) -> PhraseSystem:
        """Tune each word bonus, so that translations are as long as the two corpora suggest."""
        texts, length = self.texts, self._settings.length
        ratio = self._settings.length_ratio or length_ratio(texts, length)
        skipped = min(length.skipped, length.bisections - 1) if last else 0
        reach = length.reach / 2**skipped

        def start(weights: Weights, earlier: Weights) -> Weights:
            """Start from the earlier bonus, clipped to keep the search in reach of the set one."""
            low, high = (weights.word_bonus + sign * (length.reach - reach) for sign in (-1, 1))
            return replace(weights, word_bonus=min(max(earlier.word_bonus, low), high))

        system = replace(system, weights=list(map(start, system.weights, last or system.weights)))

        def fit(src: int) -> Weights:
            text, weights = texts.held_out[src], system.weights[src]
            decoder = system.translator(src, length.beam).decoder_for(text)

            def output_tokens(bonus: float) -> float:
                return len(decoder.with_word_bonus(bonus).decode(length.beam).text.ids)

            wanted = sum(map(len, text)) * (1 / ratio if src else ratio)
            steps = length.bisections - skipped
            return replace(
                weights,
                word_bonus=fit_word_bonus(output_tokens, wanted, weights.word_bonus, reach, steps),
            )

        return replace(system, weights=parallel_map(fit, (0, 1)))
