"""The settings with which a phrase system is estimated, and which its model folder keeps."""

from dataclasses import dataclass

from umtkit.alignment.induction.reinduction import InductionSettings
from umtkit.config import Settings, group, setting
from umtkit.phrase.concord import ConcordSettings
from umtkit.phrase.decoder import SearchSettings
from umtkit.phrase.extraction import TableSettings
from umtkit.phrase.guesses import GuessSettings
from umtkit.phrase.length import LengthSettings
from umtkit.phrase.omissions import OmissionSettings
from umtkit.phrase.reordering import ReorderingSettings
from umtkit.phrase.terms import TermSettings
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_alignment import AlignerSettings
from umtkit.phrase.word_order import OrderSettings
from umtkit.phrase.word_table import WordTableSettings


@dataclass(frozen=True)
class EstimationSettings(Settings):
    """Each component's settings stand beside it. These are in the order of a round."""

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


DEFAULTS = EstimationSettings()
