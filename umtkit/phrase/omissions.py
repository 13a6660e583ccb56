"""Which words a translation may leave out.

A language model likes a sentence better without its rare words and its "not", and rounds of
back-translation would learn that. So a word may go only where the texts show that the other
language has none for it.
"""

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Packed
from umtkit.phrase.word_alignment import WordAlignment

WELL_KNOWN = 40  # uses
FREQUENT = 0.001  # of a text's tokens. Of a rarer word, too little is known
OFTEN_UNALIGNED = 0.12  # of its uses
CARRIER_RATIO = 20  # an optional word stands for no word that is this many times rarer
SURE_PROB = 0.8
SURPLUS = 1.3  # times as frequent as its translation


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def without_counterpart(lexicon: sparse.csr_array, counts: tuple[np.ndarray, ...]) -> np.ndarray:
    """Whether each word lacks a sure translation that is about as frequent."""
    src, tgt = map(_shares, counts)
    is_sure = lexicon.max(axis=1).toarray().ravel() > SURE_PROB
    return ~is_sure | (src > SURPLUS * tgt[lexicon.argmax(axis=1)])


def _optional(
    text: Packed, alignment: WordAlignment, counts: np.ndarray, counted: np.ndarray | slice
) -> np.ndarray:
    """Whether each word is frequent, and often has no link among the tokens that are `counted`."""
    unaligned = alignment.src < 0
    unaligned[alignment.tgt[alignment.tgt >= 0]] = False
    tallies = unaligned[counted], None
    alone, uses = (np.bincount(text.ids[counted], tally, len(counts)) for tally in tallies)
    return (_shares(counts) >= FREQUENT) & (alone > OFTEN_UNALIGNED * uses)


def lost_tokens(
    src: Packed,
    tgt: Packed,
    alignment: WordAlignment,
    counts: tuple[np.ndarray, ...],
    attested: np.ndarray,
) -> np.ndarray:
    """Whether each source token needs a counterpart and has none, or only an article or the like.

    Only a sentence whose target is `attested`, as real text, is evidence: no language model chose
    to drop a word there. A well-known word may go in such a sentence, and an optional one in any.
    """
    is_evidence = np.repeat(attested, src.lengths)
    optional = _optional(src, alignment, counts[0], is_evidence)
    tgt_optional = _optional(
        tgt, WordAlignment(alignment.tgt, alignment.src), counts[1], slice(None)
    )
    src_shares, tgt_shares = map(_shares, counts)
    forward, backward = np.flatnonzero(alignment.src >= 0), np.flatnonzero(alignment.tgt >= 0)
    places = np.concatenate([forward, alignment.tgt[backward]])
    partners = tgt.ids[np.concatenate([alignment.src[forward], backward])]
    hollow = tgt_optional[partners]
    hollow &= tgt_shares[partners] > CARRIER_RATIO * src_shares[src.ids[places]]
    lost = ~(optional[src.ids] | (is_evidence & (counts[0][src.ids] >= WELL_KNOWN)))
    lost[places[~hollow]] = False
    return lost
