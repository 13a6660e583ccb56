"""The settings with which a phrase system is estimated, and which its model folder keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from umtkit.alignment.words import AlignerSettings
from umtkit.config import Settings, changed, choice, group, known, preset_values, setting, updated
from umtkit.lexicon.count_vectors import well_known
from umtkit.lexicon.reinduction import InductionSettings
from umtkit.phrase.concord import ConcordSettings
from umtkit.phrase.decoder import SearchSettings
from umtkit.phrase.extraction import TableSettings
from umtkit.phrase.guesses import GuessSettings
from umtkit.phrase.omissions import OmissionSettings
from umtkit.phrase.terms import TermSettings
from umtkit.phrase.weights import LengthSettings, Weights
from umtkit.phrase.word_order import OrderSettings, ReorderingSettings
from umtkit.phrase.word_table import WordTableSettings
from umtkit.text.vocabulary import Vocabulary

AMPLE_TOKENS = 700_000  # tokens that each text needs for the preset ample-text
LARGE_WORDS = 5000  # well-known words that each text needs for the preset large-text


@dataclass(frozen=True)
class EstimationSettings(Settings):
    """The settings of all parts of a phrase system, in the order in which a round uses them.

    Each group is defined beside the part that it controls.
    """

    text_size: str = choice(
        "Which preset SIZE-text has been applied", "auto", "small", "ample", "large"
    )
    length_ratio: float = setting(0.0, "Tokens of --tgt for each of --src; 0 estimates it")
    first_table: WordTableSettings = group(WordTableSettings())
    first_weights: Weights = group(
        Weights(
            phrase=0.1,
            lexical=0.1,
            lexicon=0.05,
            language_model=0.5,
            class_model=0.0,
            distortion_limit=3,
        )
    )
    search: SearchSettings = group(SearchSettings())
    guesses: GuessSettings = group(GuessSettings())
    word_alignment: AlignerSettings = group(AlignerSettings())
    induction: InductionSettings = group(InductionSettings())
    omissions: OmissionSettings = group(OmissionSettings())
    table: TableSettings = group(TableSettings())
    terms: TermSettings = group(TermSettings())
    reordering: ReorderingSettings = group(ReorderingSettings())
    word_order: OrderSettings = group(OrderSettings())
    concord: ConcordSettings = group(ConcordSettings())
    length: LengthSettings = group(LengthSettings())

    def for_words(self, words: Sequence[Vocabulary]) -> Self:
        """Apply the preset for the size of texts with these words, unless one has been applied.

        A setting that differs from its default keeps its value.
        """
        if self.text_size != "auto":
            return self
        size = "ample" if min(own.counts.sum() for own in words) >= AMPLE_TOKENS else "small"
        if min(self.induction.max_words, well_known(words, self.induction.vectors)) >= LARGE_WORDS:
            size = "large"
        defaults = type(self)()
        sized = updated(defaults, known(preset_values(f"{size}-text"), defaults))
        return updated(sized, changed(self, defaults))


DEFAULTS = EstimationSettings()
