"""Word alignment by two HMMs that learn to agree (Liang et al. 2006)."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed, starts_of
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.threads import parallel_map, slices


@dataclass(frozen=True)
class AlignerSettings(Settings):
    model1_iterations: int = setting(2, "EM iterations of IBM model 1, which ignores position")
    hmm_iterations: int = setting(3, "EM iterations of the HMM", low=1)
    longest_jump: int = setting(7, "Places; longer jumps share one probability", 1, 100)
    jump_decay: float = setting(0.4, "At first, the odds of a jump one place longer", 0.01, 1)
    null_prob: float = setting(0.1, "Prior chance that a word has no counterpart", 0.001, 0.9)
    threshold: float = setting(0.25, "A link's least product of the two posteriors", high=1)


_SENTENCES_AT_ONCE = 1024


class WordAlignment(NamedTuple):
    """For each token of a side, the position of its counterpart in the other's ids, or -1."""

    src: np.ndarray
    tgt: np.ndarray


class _Aligner(NamedTuple):
    """Explains one side's words by the other's."""

    emissions: np.ndarray  # by word pair
    unaligned: np.ndarray  # by explained word
    jumps: np.ndarray
    null_prob: float


@kernel
def _number_pairs(src: Packed, tgt: Packed, cell_starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Number the word pairs that meet. Gives each cell's pair, and each pair's two words."""
    cells = np.empty(cell_starts[-1], np.int32)
    sentence_of = np.repeat(np.arange(len(src.starts) - 1), np.diff(src.starts))
    latest = np.full(tgt.ids.max() + 1, -1)
    src_words, tgt_words = np.empty_like(cells), np.empty_like(cells)
    pairs = first_of_word = 0
    for position in np.argsort(src.ids, kind="mergesort"):
        word, sentence = src.ids[position], sentence_of[position]
        if pairs and src_words[pairs - 1] != word:
            first_of_word = pairs
        others = tgt.ids[tgt.starts[sentence] : tgt.starts[sentence + 1]]
        cell = cell_starts[sentence] + (position - src.starts[sentence]) * len(others)
        for offset, other in enumerate(others):
            if latest[other] < first_of_word:
                latest[other], src_words[pairs], tgt_words[pairs] = pairs, word, other
                pairs += 1
            cells[cell + offset] = latest[other]
    return cells, src_words[:pairs].copy(), tgt_words[:pairs].copy()


@inner_kernel
def _jump(aligner: _Aligner, origin: int, destination: int) -> int:
    longest = len(aligner.jumps) // 2
    return min(max(destination - origin, -longest), longest) + longest


@kernel
def _posteriors(
    aligner: _Aligner, cells: np.ndarray, words: np.ndarray, flat: bool, jump_counts: np.ndarray
) -> np.ndarray:
    """Forward-backward: for each of `words`, the chance of each link in `cells` [words, places].

    An unaligned word leaves the position as it is. Row 0 of `moves` is before the sentence.
    """
    length, places = cells.shape
    aligned = np.empty((length, places))
    for step in range(length):
        for place in range(places):
            aligned[step, place] = (1 - aligner.null_prob) * aligner.emissions[cells[step, place]]
    alone = aligner.null_prob * aligner.unaligned[words]
    if flat:
        return aligned / (aligned.sum(axis=1) + places * alone).reshape(-1, 1)
    moves = np.empty((places + 1, places))
    for origin in range(places + 1):
        for place in range(places):
            moves[origin, place] = aligner.jumps[_jump(aligner, origin - 1, place)]
        moves[origin] /= moves[origin].sum()

    forward, arrivals = np.zeros((length + 1, places + 1)), np.zeros((length, places))
    forward[0, 0] = 1
    scales = np.empty(length)
    for step in range(length):
        before, arrived, after = forward[step], arrivals[step], forward[step + 1]
        for origin in range(places + 1):
            after[origin] = before[origin] * alone[step]
            for place in range(places):
                arrived[place] += before[origin] * moves[origin, place]
        for place in range(places):
            after[place + 1] += arrived[place] * aligned[step, place]
        scales[step] = 1 / after.sum()
        after *= scales[step]

    backward, onward, used = np.ones(places + 1), np.empty(places), np.zeros_like(moves)
    for step in range(length - 1, -1, -1):
        for place in range(places):
            onward[place] = aligned[step, place] * backward[place + 1] * scales[step]
            arrivals[step, place] *= onward[place]
        for origin in range(places + 1):
            total = backward[origin] * alone[step] * scales[step]
            for place in range(places):
                total += moves[origin, place] * onward[place]
                used[origin, place] += forward[step, origin] * onward[place]
            backward[origin] = total
    for origin in range(places + 1):
        for place in range(places):
            jump_counts[_jump(aligner, origin - 1, place)] += (
                used[origin, place] * moves[origin, place]
            )
    return arrivals


@kernel
def _expect(
    aligners: tuple[_Aligner, _Aligner],
    sides: tuple[Packed, Packed],
    cells: Packed,
    flat: bool,
    threshold: float,
    agreed: np.ndarray,
    unaligned: WordAlignment,
    alignment: WordAlignment,
    sentences: slice,
) -> np.ndarray:
    """Fill in `agreed` (by cell), `unaligned` and `alignment` (by token). Returns jump counts."""
    jump_counts = np.zeros((2, len(aligners[0].jumps)))
    src, tgt = sides
    for sentence in range(sentences.start, sentences.stop):
        src_start, tgt_start = src.starts[sentence], tgt.starts[sentence]
        src_words = src.ids[src_start : src.starts[sentence + 1]]
        tgt_words = tgt.ids[tgt_start : tgt.starts[sentence + 1]]
        own = slice(cells.starts[sentence], cells.starts[sentence + 1])
        grid = cells.ids[own].reshape(len(src_words), len(tgt_words))
        of_src = _posteriors(aligners[0], grid, src_words, flat, jump_counts[0])
        of_tgt = _posteriors(aligners[1], grid.T.copy(), tgt_words, flat, jump_counts[1])
        both = of_src * of_tgt.T
        agreed[own] = both.ravel()
        for side, start, other_start, chances, posteriors in (
            (0, src_start, tgt_start, both, of_src),
            (1, tgt_start, src_start, both.T.copy(), of_tgt),
        ):
            for offset in range(len(chances)):
                best = chances[offset].argmax()
                is_aligned = chances[offset, best] > threshold
                alignment[side][start + offset] = other_start + best if is_aligned else -1
                unaligned[side][start + offset] = max(0, 1 - posteriors[offset].sum())
    return jump_counts


@kernel
def _totals(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """As np.bincount, which would first copy both arrays to 64 bits."""
    totals = np.zeros(size)
    for entry in range(len(groups)):
        totals[groups[entry]] += values[entry]
    return totals


def align_words(src: Packed, tgt: Packed, settings: AlignerSettings) -> WordAlignment:
    """Align the words of sentence pairs, by EM on those pairs alone."""
    sides = src, tgt
    cell_starts = starts_of(src.lengths * tgt.lengths)
    pair_of_cell, *pair_words = _number_pairs(src, tgt, cell_starts)
    cells = Packed(pair_of_cell, cell_starts)
    agreed = np.empty(len(pair_of_cell), np.float32)
    unaligned = WordAlignment(*(np.ones(len(side.ids), np.float32) for side in sides))
    alignment = WordAlignment(*(np.empty(len(side.ids), np.int64) for side in sides))
    distances = np.abs(np.arange(-settings.longest_jump, settings.longest_jump + 1) - 1)
    jumps = np.stack([settings.jump_decay**distances] * 2)
    counts = np.bincount(pair_of_cell).astype(np.float64)

    def maximize(side: int) -> _Aligner:
        given = pair_words[1 - side]
        emissions = counts / (np.bincount(given, counts) + 0.01)[given] + 1e-9
        alone = np.bincount(sides[side].ids, unaligned[side]) + 1e-3
        return _Aligner(
            emissions.astype(np.float32), alone / alone.sum(), jumps[side], settings.null_prob
        )

    for iteration in range(settings.model1_iterations + settings.hmm_iterations):
        flat, aligners = iteration < settings.model1_iterations, (maximize(0), maximize(1))
        expect = partial(_expect, aligners, sides, cells, flat, settings.threshold)
        expect = partial(expect, agreed, unaligned, alignment)
        jump_counts = parallel_map(expect, slices(src.size, _SENTENCES_AT_ONCE))
        counts = _totals(pair_of_cell, agreed, len(counts))
        if not flat:
            jumps = np.sum(jump_counts, axis=0) + 1
    return alignment
