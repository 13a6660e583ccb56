"""From back-translated text to a phrase system: links, a lexicon, phrase tables and weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Packed, Sentence, join, pack
from umtkit.data.texts import Texts
from umtkit.decoding.phrase import PhraseSystem
from umtkit.decoding.systems import DEFAULT_BEAM
from umtkit.errors import MethodFailed
from umtkit.statistical.decoder import PhraseDecoder, Weights
from umtkit.statistical.extraction import TableSettings, extract_table
from umtkit.statistical.induction import Inducer, InductionSettings, Translated
from umtkit.statistical.language import Language
from umtkit.statistical.links import Links, link_words
from umtkit.statistical.phrases import PhraseTable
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
        self, texts: Texts, languages: Sequence[Language], settings: EstimationSettings
    ) -> None:
        self._texts, self._languages, self._settings = texts, languages, settings
        self._words = [language.vocabulary for language in languages]
        classes = [language.classes for language in languages]
        self._inducer = Inducer(self._words, classes, settings.induction)

    def estimate(self, pairs: Sequence[Pairs], weights: Weights) -> PhraseSystem:
        """`pairs` has real text of each language, translated by any system."""
        src_real, tgt_made = self._packed(pairs[0], 0)
        tgt_real, src_made = self._packed(pairs[1], 1)
        sides = join([src_real, src_made]), join([tgt_made, tgt_real])
        links = link_words(*sides)
        src_cut, tgt_cut = len(src_real.ids), len(tgt_made.ids)
        src_translated = Translated(src_real, tgt_made, links.src[:src_cut])
        tgt_translated = Translated(tgt_real, src_made, links.tgt[tgt_cut:] - src_cut)
        probs = self._inducer.induce([src_translated, tgt_translated])
        real_side = np.repeat([0, 1], [src_real.size, tgt_real.size])

        def extract(src: int) -> PhraseTable:
            tgt, counts, settings = 1 - src, self._words[src].counts, self._settings.table
            linked = sides[src], sides[tgt], Links(links[src], links[tgt])
            return extract_table(*linked, real_side == tgt, probs[src], counts, settings)

        return self.fitted(parallel_map(extract, (0, 1)), weights, probs)

    def _packed(self, pairs: Pairs, src: int) -> tuple[Packed, Packed]:
        """Less the words that a language lacks, such as copied ones, and pairs left empty."""
        sides = [
            [[word for word in words.encode(sentence) if word >= 0] for sentence in sentences]
            for sentences, words in zip(
                pairs, (self._words[src], self._words[1 - src]), strict=True
            )
        ]
        usable = [pair for pair in zip(*sides, strict=True) if all(pair)]
        if not usable:
            raise MethodFailed("no translation has a word of the other language; check the lexicon")
        return pack([real for real, _ in usable]), pack([made for _, made in usable])

    def fitted(
        self, tables: Sequence[PhraseTable], weights: Weights, probs: Sequence[sparse.csr_array]
    ) -> PhraseSystem:
        """The system whose translations are as long as the two corpora suggest."""
        ratio = self._settings.length_ratio or length_ratio(self._texts.corpora)

        def fit(src: int) -> Weights:
            text, copies = (
                pack([self._words[side].encode(line) for line in self._texts.held_out[src]])
                for side in (src, 1 - src)
            )
            decoder = PhraseDecoder(tables[src], self._languages[1 - src], weights)

            def output_tokens(bonus: float) -> int:
                trial = decoder.with_word_bonus(bonus)
                return len(trial.decode(text, copies.ids, DEFAULT_BEAM).text.ids)

            wanted = SHORTFALL * len(text.ids) * (1 / ratio if src else ratio)
            bonus = fit_word_bonus(output_tokens, wanted, weights.word_bonus, reach=2.0)
            return replace(weights, word_bonus=bonus)

        settings = asdict(self._settings)
        estimation = {field.name: settings[field.name] for field in fields(EstimationSettings)}
        return PhraseSystem(self._languages, tables, parallel_map(fit, (0, 1)), probs, estimation)
