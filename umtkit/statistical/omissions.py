"""Which words a translation may leave out.

A language model likes a sentence better without its rare words and its "not", and rounds of
back-translation would learn that. So a word may go only where the texts show that the other
language has none for it.
"""

import numpy as np
from scipy import sparse

from umtkit.data.corpus import Packed
from umtkit.statistical.links import Links

WELL_KNOWN = 40  # uses
FREQUENT = 0.001  # of a text's tokens. Of a rarer word, too little is known
OFTEN_UNLINKED = 0.12  # of its uses
CARRIER_RATIO = 20  # an optional word stands for no word that is this many times rarer
SURE_PROB = 0.8
SURPLUS = 1.3  # times as frequent as its translation


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def without_counterpart(lexicon: sparse.csr_array, counts: tuple[np.ndarray, ...]) -> np.ndarray:
    """Before any links: whether each word lacks a sure translation that is about as frequent."""
    src, tgt = map(_shares, counts)
    is_sure = lexicon.max(axis=1).toarray().ravel() > SURE_PROB
    return ~is_sure | (src > SURPLUS * tgt[lexicon.argmax(axis=1)])


def _optional(text: Packed, own: np.ndarray, other: np.ndarray, counts: np.ndarray) -> np.ndarray:
    unlinked = own < 0
    unlinked[other[other >= 0]] = False
    alone, uses = (np.bincount(text.ids, tally, len(counts)) for tally in (unlinked, None))
    return (_shares(counts) >= FREQUENT) & (alone > OFTEN_UNLINKED * uses)


def lost_tokens(
    src: Packed, tgt: Packed, links: Links, counts: tuple[np.ndarray, ...], attested: np.ndarray
) -> np.ndarray:
    """Whether each source token needs a counterpart and has none, or only an article or the like.

    A word is optional if it is frequent, and often has no link. A well-known one may also go
    where a sentence's target is `attested`, as real text: no language model chose to drop it there.
    """
    optional = _optional(src, links.src, links.tgt, counts[0])
    tgt_optional = _optional(tgt, links.tgt, links.src, counts[1])
    src_shares, tgt_shares = map(_shares, counts)
    forward, backward = np.flatnonzero(links.src >= 0), np.flatnonzero(links.tgt >= 0)
    places = np.concatenate([forward, links.tgt[backward]])
    partners = tgt.ids[np.concatenate([links.src[forward], backward])]
    hollow = tgt_optional[partners]
    hollow &= tgt_shares[partners] > CARRIER_RATIO * src_shares[src.ids[places]]
    lost = ~optional[src.ids]
    lost &= ~(np.repeat(attested, src.lengths) & (counts[0][src.ids] >= WELL_KNOWN))
    lost[places[~hollow]] = False
    return lost
