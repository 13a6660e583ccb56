"""From back-translated text to a phrase system: links, a lexicon, phrase tables and weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Packed, Sentence, join
from umtkit.data.texts import Texts
from umtkit.decoding.phrase import WORD_BY_WORD_WEIGHTS, PhraseSystem
from umtkit.decoding.systems import DEFAULT_BEAM
from umtkit.errors import MethodFailed
from umtkit.statistical.concord import ConcordFinder
from umtkit.statistical.decoder import Weights
from umtkit.statistical.extraction import TableSettings, extract_table
from umtkit.statistical.induction import Inducer, InductionSettings, Lexicons, conditional
from umtkit.statistical.known_pairs import linked_words, packed_pairs, pair_counts
from umtkit.statistical.language import Language
from umtkit.statistical.linked_contexts import Translated
from umtkit.statistical.links import Links, link_words
from umtkit.statistical.phrases import PhraseTable
from umtkit.statistical.stiffness import even_stiffness, word_stiffness
from umtkit.statistical.word_table import word_table
from umtkit.threads import parallel_map
from umtkit.training.length import SHORTFALL, fit_word_bonus, length_ratio

Pairs = tuple[Sequence[Sentence], Sequence[Sentence]]  # real sentences, and their translations


@dataclass(frozen=True)
class EstimationSettings:
    length_ratio: float = 0.0  # tokens of --tgt for each of --src; 0 takes it from the texts
    table: TableSettings = field(default_factory=TableSettings)
    induction: InductionSettings = field(default_factory=InductionSettings)


class PhraseEstimator:
    def __init__(
        self,
        texts: Texts,
        languages: Sequence[Language],
        dictionary: np.ndarray,
        settings: EstimationSettings,
    ) -> None:
        """`dictionary` has word ids, [pairs, 2]."""
        self._texts, self._languages, self._settings = texts, languages, settings
        self._dictionary = dictionary
        self._words = [language.vocabulary for language in languages]
        self._parallel = packed_pairs(texts.parallel, self._words)
        classes = [language.classes for language in languages]
        listed = pair_counts(dictionary, self._words)
        self._inducer = Inducer(texts.corpora, classes, listed, settings.induction)
        self._concords = ConcordFinder(texts.corpora)

    def _counts(self, src: int) -> tuple[np.ndarray, ...]:
        return self._words[src].counts, self._words[1 - src].counts

    def word_by_word(self, lexicons: Lexicons) -> PhraseSystem:
        probs = self._inducer.improved(lexicons)
        stiffness = [even_stiffness(len(words)) for words in self._words]
        tables = [word_table(probs[src], self._counts(src)) for src in (0, 1)]
        return self._fitted(tables, stiffness, WORD_BY_WORD_WEIGHTS, probs)

    def estimate(self, pairs: Sequence[Pairs], weights: Weights) -> PhraseSystem:
        """`pairs` has real text of each language, translated by any system."""
        src_real, tgt_made = packed_pairs(pairs[0], self._words)
        src_made, tgt_real = packed_pairs(pairs[1][::-1], self._words)
        if not (src_real.size and tgt_real.size):
            raise MethodFailed("no translation has a word of the other language; check the lexicon")
        src_paired, tgt_paired = self._parallel
        sides = join([src_real, src_made, src_paired]), join([tgt_made, tgt_real, tgt_paired])
        links = link_words(*sides)
        src_cut, tgt_cut = len(src_real.ids), len(tgt_made.ids)
        tgt_links = links.tgt[tgt_cut:][: len(tgt_real.ids)] - src_cut
        translated = [
            Translated(src_real, tgt_made, links.src[:src_cut]),
            Translated(tgt_real, src_made, tgt_links),
        ]
        probs = self._inducer.induce(translated)
        if src_paired.size:
            counts = self._link_counts(sides, links, first=src_cut + len(src_made.ids))
            prior = self._settings.induction.link_prior
            probs = [conditional(counts[src] + prior * probs[src]) for src in (0, 1)]
        table, sizes = self._settings.table, [src_real.size, tgt_real.size, src_paired.size]
        made, real = table.synthetic_weight, table.parallel_weight
        worth = np.repeat([made, 1, real], sizes), np.repeat([1, made, real], sizes)
        attested = np.repeat([False, True, True], sizes), np.repeat([True, False, True], sizes)
        return self._extracted(sides, links, worth, attested, probs, weights)

    def estimate_supervised(self, weights: Weights) -> PhraseSystem:
        """From the parallel text alone."""
        sides, links = self._parallel, link_words(*self._parallel)
        probs = list(map(conditional, self._link_counts(sides, links, first=0)))
        worth, attested = ([np.ones(sides[0].size, kind)] * 2 for kind in (float, bool))
        return self._extracted(sides, links, worth, attested, probs, weights)

    def _link_counts(
        self, sides: tuple[Packed, Packed], links: Links, first: int
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        counts = pair_counts(linked_words(*sides, links, first), self._words)
        return counts, counts.T.tocsr()

    def _extracted(
        self,
        sides: tuple[Packed, Packed],
        links: Links,
        worth: Sequence[np.ndarray],
        attested: Sequence[np.ndarray],
        probs: Lexicons,
        weights: Weights,
    ) -> PhraseSystem:
        """By direction: how much each sentence pair counts, and whether its target is real."""

        def extract(src: int) -> PhraseTable:
            tgt, counts, settings = 1 - src, self._counts(src), self._settings.table
            linked = sides[src], sides[tgt], Links(links[src], links[tgt])
            return extract_table(*linked, worth[src], attested[src], probs[src], counts, settings)

        classes = (language.classes for language in self._languages)
        stiffness = list(map(word_stiffness, sides, links, classes))
        return self._fitted(parallel_map(extract, (0, 1)), stiffness, weights, probs)

    def _fitted(
        self,
        tables: Sequence[PhraseTable],
        stiffness: Sequence[np.ndarray],
        weights: Weights,
        probs: Lexicons,
    ) -> PhraseSystem:
        """The system whose translations are as long as the two corpora suggest."""
        texts = self._texts
        ratio = self._settings.length_ratio or length_ratio(texts)

        settings = asdict(self._settings)
        estimation = {field.name: settings[field.name] for field in fields(EstimationSettings)}
        learned = tables, stiffness, [weights] * 2, probs
        concord = self._concords.find(probs)
        system = PhraseSystem(self._languages, *learned, estimation, self._dictionary, concord)

        def fit(src: int) -> Weights:
            text = texts.held_out[src]
            decoder = system.translator(src, DEFAULT_BEAM).decoder_for(text)

            def output_tokens(bonus: float) -> int:
                return len(decoder.with_word_bonus(bonus).decode(DEFAULT_BEAM).text.ids)

            wanted = SHORTFALL * sum(map(len, text)) * (1 / ratio if src else ratio)
            bonus = fit_word_bonus(output_tokens, wanted, weights.word_bonus, reach=2.0)
            return replace(weights, word_bonus=bonus)

        return replace(system, weights=parallel_map(fit, (0, 1)))
