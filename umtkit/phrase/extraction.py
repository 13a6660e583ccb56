"""Extracting phrase pairs from word-aligned sentences, and scoring them (Koehn et al. 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed
from umtkit.phrase.table import LONGEST_PHRASE, NO_WORD, PhraseTable, best_rows
from umtkit.phrase.word_alignment import WordAlignment
from umtkit.runtime.compiled import kernel
from umtkit.statistical.kneser_ney import pruning_floor


@dataclass(frozen=True)
class TableSettings(Settings):
    discount: float = setting(0.85, "Absolute discount on a phrase pair's count", high=0.99)
    synthetic_weight: float = setting(0.2, "Count of a pair whose target is machine output", 0.01)
    parallel_weight: float = setting(3.0, "Count of a real pair, beside synthetic ones", low=0.01)
    omission_weight: float = setting(0.0, "Count of one that loses a word that is needed", high=1)
    lexicon_count: float = setting(2.0, "The lexicon's pseudo-counts for each use of a word")
    lexicon_cap: int = setting(20, "Uses of a word that give pseudo-counts, at most")
    lexicon_floor: float = setting(0.003, "Least agreement of a pair with the lexicon", low=1e-9)
    lexical_floor: float = setting(1e-5, "Least lexical probability of a word", 1e-30, 1)
    translations: int = setting(20, "That the table keeps for a source phrase", low=1)
    max_pairs: int = setting(2_000_000, "Past this, the rarest longer phrases go", low=1)


class _Phrases(NamedTuple):
    """The phrases of a text, numbered. A word's own id is its number."""

    at: np.ndarray  # [length - 1, position]
    words: np.ndarray  # [phrases, LONGEST_PHRASE]


def _number_phrases(text: Packed, size: int) -> _Phrases:
    """A phrase that runs over a sentence's end gets a number too, which nothing uses."""
    at = np.zeros((LONGEST_PHRASE, len(text.ids)), np.int64)
    at[0] = text.ids
    words = np.full((size, LONGEST_PHRASE), NO_WORD, np.int32)
    words[:, 0] = np.arange(size)
    for last in range(1, LONGEST_PHRASE):
        keys = at[last - 1, :-last] * size + text.ids[last:]
        keys, numbers = np.unique(keys, return_inverse=True)
        at[last, :-last] = len(words) + numbers
        longer = words[keys // size]
        longer[:, last] = keys % size
        words = np.vstack([words, longer])
    return _Phrases(at, words)


@kernel
def _consistent_spans(src: Packed, tgt: Packed, alignment: WordAlignment) -> np.ndarray:
    """Rows of source start and end, and target start and end, that no link leaves."""
    # The first and last position that each token is aligned with, in either direction.
    lows = (np.full(len(src.ids), len(tgt.ids)), np.full(len(tgt.ids), len(src.ids)))
    highs = (np.full(len(src.ids), -1), np.full(len(tgt.ids), -1))
    for side in range(2):
        for position, other in enumerate(alignment[side]):
            if other >= 0:
                for owner, token, partner in ((side, position, other), (1 - side, other, position)):
                    lows[owner][token] = min(lows[owner][token], partner)
                    highs[owner][token] = max(highs[owner][token], partner)
    spans = []
    for sentence in range(len(src.starts) - 1):
        tgt_start, tgt_end = tgt.starts[sentence], tgt.starts[sentence + 1]
        for start in range(src.starts[sentence], src.starts[sentence + 1]):
            low, high = len(tgt.ids), -1
            for end in range(start + 1, min(start + LONGEST_PHRASE, src.starts[sentence + 1]) + 1):
                low, high = min(low, lows[0][end - 1]), max(high, highs[0][end - 1])
                if not 0 <= high - low < LONGEST_PHRASE:
                    continue
                if lows[1][low : high + 1].min() < start or highs[1][low : high + 1].max() >= end:
                    continue
                # Unaligned words at the edges may join in.
                for first in range(low, max(tgt_start, high + 1 - LONGEST_PHRASE) - 1, -1):
                    if first < low and highs[1][first] >= 0:
                        break
                    for last in range(high, min(tgt_end, first + LONGEST_PHRASE)):
                        if last > high and highs[1][last] >= 0:
                            break
                        spans.append((start, end, first, last + 1))
    return np.array(spans).reshape(-1, 4)


def _token_scores(
    own: Packed, other: Packed, alignment: np.ndarray, weights: np.ndarray, floor: float
) -> np.ndarray:
    """log p(token | its counterpart), where having none counts as a word."""
    counterparts = np.where(alignment >= 0, other.ids[alignment] + 1, 0).astype(np.int64)
    pairs = np.unique(counterparts << 32 | own.ids, return_inverse=True)[1]
    probs = np.bincount(pairs, weights)[pairs] / np.bincount(counterparts, weights)[counterparts]
    return np.log(np.maximum(probs, floor))


def _span_sums(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    running = np.append(0, np.cumsum(values))
    return running[spans[:, 1]] - running[spans[:, 0]]


def extract_table(
    src: Packed,
    tgt: Packed,
    alignment: WordAlignment,
    sentence_weights: np.ndarray,
    lost: np.ndarray,
    lexicon: sparse.csr_array,
    src_counts: np.ndarray,
    settings: TableSettings,
) -> PhraseTable:
    """A table from the pairs and from `lexicon`, p(target word | source word).

    `lost` says whether each source token needs a counterpart and has none.
    """
    src_weights, tgt_weights = (np.repeat(sentence_weights, side.lengths) for side in (src, tgt))
    src_phrases = _number_phrases(src, lexicon.shape[0])
    tgt_phrases = _number_phrases(tgt, lexicon.shape[1])
    best = np.maximum(lexicon.max(axis=1).toarray().ravel(), 1e-9)

    def agreement(words: np.ndarray, probs: np.ndarray) -> np.ndarray:
        return np.log(probs / best[words] + settings.lexicon_floor)

    # Each occurrence of a pair: its phrases, weight, lexical scores and agreement.
    spans = _consistent_spans(src, tgt, alignment)
    omits = _span_sums(lost, spans) > 0
    worth = np.where(omits, settings.omission_weight, 1)
    (src_spans, tgt_spans), worth = np.hsplit(spans[worth > 0], 2), worth[worth > 0]
    partners = src.ids[alignment.tgt]
    agreements = np.where(alignment.tgt >= 0, agreement(partners, lexicon[partners, tgt.ids]), 0)
    found = [
        src_phrases.at[src_spans[:, 1] - src_spans[:, 0] - 1, src_spans[:, 0]],
        tgt_phrases.at[tgt_spans[:, 1] - tgt_spans[:, 0] - 1, tgt_spans[:, 0]],
        src_weights[src_spans[:, 0]] * worth,
        _span_sums(
            _token_scores(src, tgt, alignment.src, src_weights, settings.lexical_floor), src_spans
        ),
        _span_sums(
            _token_scores(tgt, src, alignment.tgt, tgt_weights, settings.lexical_floor), tgt_spans
        ),
        _span_sums(agreements, tgt_spans),
    ]
    # The lexicon's entries count as occurrences too.
    entries = lexicon.tocoo()
    capped = np.minimum(src_counts, settings.lexicon_cap)[entries.row]
    joint = src_counts[entries.row] * entries.data
    imagined = [
        entries.row,
        entries.col,
        settings.lexicon_count * capped * entries.data + 1e-9,
        np.log(joint / np.bincount(entries.col, joint)[entries.col]),
        np.log(entries.data),
        agreement(entries.row, entries.data),
    ]
    sources, targets, weights, *scores = map(np.concatenate, zip(found, imagined, strict=True))

    keys, pair = np.unique(sources << 32 | targets, return_inverse=True)
    sources, targets, counts = keys >> 32, keys & 0xFFFFFFFF, np.bincount(pair, weights)
    inverse_lexical, direct_lexical, agreed = (
        np.bincount(pair, weights * s) / counts for s in scores
    )
    kept = counts - settings.discount * np.minimum(counts, 1)
    inverse = np.log(kept / np.maximum(np.bincount(targets, counts), 1)[targets])
    direct = np.log(kept / np.maximum(np.bincount(sources, counts), 1)[sources])
    features = np.stack([inverse, inverse_lexical, direct, direct_lexical, agreed], axis=1)
    table = PhraseTable(
        src_phrases.words[sources], tgt_phrases.words[targets], features.astype(np.float32)
    )
    likely = best_rows(table.sources, direct + direct_lexical + agreed, settings.translations)
    seen = np.bincount(sources, counts)[sources[likely]]
    seen[sources[likely] < lexicon.shape[0]] = np.inf  # every word keeps its translations
    kept = (seen > pruning_floor(seen, settings.max_pairs)) | np.isinf(seen)
    return table.take(likely[kept]).sorted()
