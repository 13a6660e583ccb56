"""Which words a translation may leave out.

A language model likes a sentence better without its rare words and its "not", and rounds of
back-translation would learn that. So a word may go only where the texts show that the other
language has none for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.alignment.words import WordAlignment
from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed


@dataclass(frozen=True)
class OmissionSettings(Settings):
    """The thresholds that decide which words a translation may leave out."""

    well_known: int = setting(40, "Uses from which a word may go where real text lacks it")
    frequent: float = setting(0.001, "Share of the tokens that an optional word has", high=1)
    often_unaligned: float = setting(0.12, "Share of its uses that have no counterpart", high=1)
    carrier_ratio: float = setting(20.0, "It stands for no word that is this many times rarer")
    sure_prob: float = setting(0.8, "At first, a word with so sure a translation stays", high=1)
    surplus: float = setting(1.3, "Unless it is this many times as frequent as that")


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def without_counterpart(
    lexicon: sparse.csr_array, counts: tuple[np.ndarray, ...], settings: OmissionSettings
) -> np.ndarray:
    """Say whether each source word lacks a sure translation that is about as frequent."""
    src, tgt = map(_shares, counts)
    is_sure = lexicon.max(axis=1).toarray().ravel() > settings.sure_prob
    return ~is_sure | (src > settings.surplus * tgt[lexicon.argmax(axis=1)])


def _optional(
    text: Packed,
    alignment: WordAlignment,
    counts: np.ndarray,
    counted: np.ndarray | slice,
    settings: OmissionSettings,
) -> np.ndarray:
    """Say whether each word is frequent, and often has no link among the `counted` tokens."""
    unaligned = alignment.src < 0
    unaligned[alignment.tgt[alignment.tgt >= 0]] = False
    tallies = unaligned[counted], None
    alone, uses = (np.bincount(text.ids[counted], tally, len(counts)) for tally in tallies)
    return (_shares(counts) >= settings.frequent) & (alone > settings.often_unaligned * uses)


def lost_tokens(
    src: Packed,
    tgt: Packed,
    alignment: WordAlignment,
    counts: tuple[np.ndarray, ...],
    attested: np.ndarray,
    settings: OmissionSettings,
) -> np.ndarray:
    """Say whether each source token needs a counterpart, and has none or only an article or such.

    Only a sentence whose target is `attested`, as real text, is evidence: no language model chose
    to drop a word there. A well-known word may go in such a sentence, and an optional one in any.
    """
    is_evidence = np.repeat(attested, src.lengths)
    optional = _optional(src, alignment, counts[0], is_evidence, settings)
    tgt_optional = _optional(
        tgt, WordAlignment(alignment.tgt, alignment.src), counts[1], slice(None), settings
    )
    src_shares, tgt_shares = map(_shares, counts)
    forward, backward = np.flatnonzero(alignment.src >= 0), np.flatnonzero(alignment.tgt >= 0)
    places = np.concatenate([forward, alignment.tgt[backward]])
    partners = tgt.ids[np.concatenate([alignment.src[forward], backward])]
    hollow = tgt_optional[partners]
    hollow &= tgt_shares[partners] > settings.carrier_ratio * src_shares[src.ids[places]]
    lost = ~(optional[src.ids] | (is_evidence & (counts[0][src.ids] >= settings.well_known)))
    lost[places[~hollow]] = False
    return lost
