"""Word alignment by two HMMs that learn to agree (Liang et al. 2006)."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed, starts_of
from umtkit.lexicon.contexts import positions_of
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.threads import parallel_map, slices

# The chance of each link in a sentence pair: by IBM model 1, and by an HMM (Vogel et al. 1996).


@inner_kernel
def model1_posteriors(grid: np.ndarray, runs: np.ndarray, alone: np.ndarray, places: int) -> None:
    """Turn the emissions in `grid` into each link's posterior under IBM model 1, in place."""
    for step in range(len(runs)):
        row, total = grid[step, runs[step, 0] : runs[step, 1]], places * alone[step]
        for place in range(len(row)):
            total += row[place]
        for place in range(len(row)):
            row[place] /= total


@inner_kernel
def hmm_posteriors(
    grid: np.ndarray,
    runs: np.ndarray,
    alone: np.ndarray,
    places: int,
    jumps: np.ndarray,
    scratch: np.ndarray,
    jump_counts: np.ndarray,
) -> None:
    """Turn the emissions in `grid` into each link's posterior under the HMM, in place.

    This is the forward-backward algorithm. `grid` [words, places] is used only within `runs`.
    Expected jumps are added to `jump_counts`, unless that is empty.

    A state is the last aligned place plus 1, and 0 before any. An unaligned word keeps it.
    """
    forward, arrivals = scratch[0], scratch[1]
    norms, backward, onward, scales = scratch[2, 0], scratch[2, 1], scratch[2, 2], scratch[2, 3]
    middle = len(jumps) // 2 + 1
    reachable = 0.0
    for place in range(places):
        reachable += jumps[middle + place]
    for state in range(places + 1):
        norms[state], backward[state] = 1 / reachable, 1
        reachable += np.float64(jumps[middle - state - 1]) - jumps[middle - state + places - 1]
    forward[0, 0], first, last = 1, 0, 1
    for step in range(len(runs)):
        low, high = runs[step, 0], runs[step, 1]
        before, after, arrived = forward[step], forward[step + 1], arrivals[step, low:high]
        for place in range(high - low):
            arrived[place] = 0
        for state in range(first, last):
            mass, moves = before[state] * norms[state], jumps[middle - state + low :]
            for place in range(high - low):
                arrived[place] += mass * moves[place]
        total = np.float32(1e-35)
        for state in range(low, high + 1):
            after[state] = before[state] * alone[step] if state < last else 0
            if state > low:
                after[state] += arrived[state - 1 - low] * grid[step, state - 1]
            total += after[state]
        scales[step], first, last = 1 / total, low, high + 1
        for state in range(first, last):
            after[state] *= scales[step]
    for step in range(len(runs) - 1, -1, -1):
        low, high = runs[step, 0], runs[step, 1]
        for place in range(low, high):
            onward[place - low] = grid[step, place] * backward[place + 1] * scales[step]
            grid[step, place] = arrivals[step, place] * onward[place - low]
        for state in range(runs[step - 1, 0] if step else 0, runs[step - 1, 1] + 1 if step else 1):
            total, moves = np.float32(0), jumps[middle - state + low :]
            for place in range(high - low):
                total += moves[place] * onward[place]
            stays = backward[state] * alone[step] * scales[step] if state >= low else 0
            backward[state] = stays + total * norms[state]
            for place in range(high - low if len(jump_counts) else 0):
                used = forward[step, state] * norms[state] * moves[place] * onward[place]
                jump_counts[middle - state + low + place] += used


# Training the two directions together by EM, so that they agree.


@dataclass(frozen=True)
class AlignerSettings(Settings):
    """The settings for aligning the words of sentence pairs by IBM model 1 and an HMM."""

    model1_iterations: int = setting(1, "EM iterations of IBM model 1, which ignores position")
    hmm_iterations: int = setting(2, "EM iterations of the HMM", low=1)
    band: int = setting(7, "Places from the diagonal within which a synthetic pair aligns", low=1)
    longest_jump: int = setting(7, "Places; longer jumps share one probability", 1, 100)
    jump_decay: float = setting(0.4, "At first, the odds of a jump one place longer", 0.01, 1)
    null_prob: float = setting(0.1, "Prior chance that a word has no counterpart", 0.001, 0.9)
    threshold: float = setting(0.25, "A link's least product of the two posteriors", high=1)


_SENTENCES_AT_ONCE = 1024
_JUMPS_FROM_EVERY = 7  # sentences: jumps are of few kinds, so a sample has plenty of each


class WordAlignment(NamedTuple):
    """For each token of a side, the position of its counterpart in the other's ids, or -1."""

    src: np.ndarray
    tgt: np.ndarray


class _Aligner(NamedTuple):
    """The model of one direction, which explains one side's words by the other's."""

    given: np.ndarray  # by word of the other side, the reciprocal of its expected links
    unaligned: np.ndarray  # by explained word
    jumps: np.ndarray  # by distance, with 0 in the middle


class _Lattice(NamedTuple):
    """The links that are possible in each sentence pair.

    Each source token has a run of target tokens, and a cell for each of them.
    """

    sides: tuple[Packed, Packed]
    lows: np.ndarray  # by source token, the first of its run
    cells: Packed  # by source token, the number of each cell's pair of words


class _Expected(NamedTuple):
    """What an E step fills in."""

    agreed: np.ndarray  # by cell, the product of the two posteriors
    unaligned: WordAlignment  # by token, the chance that it has no counterpart
    alignment: WordAlignment


@kernel
def _runs(src: Packed, tgt: Packed, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give for each source token the first target token within its band, and how many there are."""
    lows, sizes = np.empty((2, len(src.ids)), np.int32)
    for sentence, band in enumerate(bands):
        first, length = src.starts[sentence], src.starts[sentence + 1] - src.starts[sentence]
        places = tgt.starts[sentence + 1] - tgt.starts[sentence]
        for step in range(length):
            low = max(0, step * places // length - band)
            high = min(places, ((step + 1) * places - 1) // length + band + 1)
            lows[first + step], sizes[first + step] = tgt.starts[sentence] + low, high - low
    return lows, sizes


@kernel
def _number_pairs(lattice: _Lattice, tokens: Packed) -> tuple[np.ndarray, np.ndarray]:
    """Number the word pairs that meet in the lattice, and give the two words of each.

    `tokens` lists the tokens of each source word.
    """
    (_, tgt), lows, (cells, starts) = lattice
    latest, pairs = np.full(tgt.ids.max() + 1, -1, np.int32), 0
    src_words, tgt_words = np.empty_like(cells), np.empty_like(cells)  # touched only as they fill
    for word in range(len(tokens.starts) - 1):
        first_of_word = pairs
        for token in tokens.ids[tokens.starts[word] : tokens.starts[word + 1]]:
            for cell in range(starts[token], starts[token + 1]):
                other = tgt.ids[lows[token] + cell - starts[token]]
                if latest[other] < first_of_word:
                    latest[other], src_words[pairs], tgt_words[pairs] = pairs, word, other
                    pairs += 1
                cells[cell] = latest[other]
    return src_words[:pairs], tgt_words[:pairs]


@inner_kernel
def _fill(
    lattice: _Lattice,
    aligners: tuple[_Aligner, _Aligner],
    counts: np.ndarray,
    sentence: int,
    grids: np.ndarray,
    runs: np.ndarray,
) -> None:
    """Fill in a sentence pair's emissions and runs, for explaining each side."""
    (src, tgt), lows, (cells, starts) = lattice
    first, tgt_first = src.starts[sentence], tgt.starts[sentence]
    for place in range(tgt.starts[sentence + 1] - tgt_first):
        runs[1, place, 1] = 0
    for step in range(src.starts[sentence + 1] - first):
        token = first + step
        low, own = lows[token] - tgt_first, cells[starts[token] : starts[token + 1]]
        runs[0, step, 0], runs[0, step, 1] = low, low + len(own)
        given = aligners[1].given[src.ids[token]]
        for place in range(low, low + len(own)):
            count = counts[own[place - low]]
            grids[0, step, place] = count * aligners[0].given[tgt.ids[tgt_first + place]] + 1e-9
            grids[1, place, step] = count * given + 1e-9
            if not runs[1, place, 1]:
                runs[1, place, 0] = step
            runs[1, place, 1] = step + 1


@inner_kernel
def _agree(
    lattice: _Lattice,
    sentence: int,
    grids: np.ndarray,
    runs: np.ndarray,
    threshold: float,
    into: _Expected,
) -> None:
    for side in range(2):
        own, other = lattice.sides[side].starts, lattice.sides[1 - side].starts
        for step in range(own[sentence + 1] - own[sentence]):
            token, low = own[sentence] + step, runs[side, step, 0]
            best, link, aligned = threshold, -1, 0.0
            for place in range(low, runs[side, step, 1]):
                both = grids[side, step, place] * grids[1 - side, place, step]
                aligned += grids[side, step, place]
                if both > best:
                    best, link = both, other[sentence] + place
                if not side:
                    into.agreed[lattice.cells.starts[token] + place - low] = both
            into.alignment[side][token], into.unaligned[side][token] = link, max(0, 1 - aligned)


@kernel
def _expect(
    lattice: _Lattice,
    aligners: tuple[_Aligner, _Aligner],
    counts: np.ndarray,
    by_position: bool,
    threshold: float,
    into: _Expected,
    sentences: slice,
) -> np.ndarray:
    """Run an E step on some sentences, and give each aligner's counts of jumps."""
    size = len(aligners[0].jumps) // 2
    grids, scratch = np.empty((2, size, size), np.float32), np.empty((3, size, size), np.float32)
    runs, alone = np.empty((2, size, 2), np.int64), np.empty(size, np.float32)
    jump_counts = np.zeros((2, len(aligners[0].jumps)))
    for sentence in range(sentences.start, sentences.stop):
        _fill(lattice, aligners, counts, sentence, grids, runs)
        for side, aligner in enumerate(aligners):
            (ids, starts), others = lattice.sides[side], lattice.sides[1 - side].starts
            length, places = (
                starts[sentence + 1] - starts[sentence],
                others[sentence + 1] - others[sentence],
            )
            for step in range(length):
                alone[step] = aligner.unaligned[ids[starts[sentence] + step]]
            if by_position:
                counted = jump_counts[side, : 0 if sentence % _JUMPS_FROM_EVERY else 2 * size + 1]
                hmm_posteriors(
                    grids[side], runs[side, :length], alone, places, aligner.jumps, scratch, counted
                )
            else:
                model1_posteriors(grids[side], runs[side, :length], alone, places)
        _agree(lattice, sentence, grids, runs, threshold, into)
    return jump_counts


@kernel
def _totals(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Sum the values by group, like np.bincount but without copying both arrays to 64 bits."""
    totals = np.zeros(size, np.float32)
    for entry in range(len(groups)):
        totals[np.uint32(groups[entry])] += values[entry]
    return totals


def align_words(
    src: Packed, tgt: Packed, settings: AlignerSettings, bands: np.ndarray | None = None
) -> WordAlignment:
    """Align the words of sentence pairs, by EM on those pairs alone.

    `bands` says for each pair how far from the diagonal a link may lie. Without it any may.
    """
    sides, words = (src, tgt), [int(side.ids.max()) + 1 for side in (src, tgt)]
    longest = int(max(side.lengths.max() for side in sides))
    lows, sizes = _runs(src, tgt, np.full(src.size, longest) if bands is None else bands)
    lattice = _Lattice(sides, lows, Packed(np.empty(sizes.sum(), np.int32), starts_of(sizes)))
    pair_words = _number_pairs(lattice, positions_of(src.ids, words[0]))
    expected = _Expected(
        np.ones(len(lattice.cells.ids), np.float32),
        WordAlignment(*(np.ones(len(side.ids), np.float32) for side in sides)),
        WordAlignment(*(np.empty(len(side.ids), np.int32) for side in sides)),
    )
    # Longer jumps share the probability of the longest.
    distances = np.arange(-longest - 4, longest + 5).clip(
        -settings.longest_jump, settings.longest_jump
    )
    jumps = [settings.jump_decay ** np.abs(distances - 1.0)] * 2

    def maximize(side: int, counts: np.ndarray) -> _Aligner:
        given = (1 - settings.null_prob) / (
            _totals(pair_words[1 - side], counts, words[1 - side]) + 0.01
        )
        alone = _totals(sides[side].ids, expected.unaligned[side], words[side]) + 1e-3
        return _Aligner(
            given, settings.null_prob * alone / alone.sum(), jumps[side].astype(np.float32)
        )

    for iteration in range(settings.model1_iterations + settings.hmm_iterations):
        counts = _totals(lattice.cells.ids, expected.agreed, len(pair_words[0]))
        first, second = parallel_map(partial(maximize, counts=counts), (0, 1))
        aligners = first, second
        by_position = iteration >= settings.model1_iterations
        expect = partial(
            _expect, lattice, aligners, counts, by_position, settings.threshold, expected
        )
        jump_counts = np.sum(parallel_map(expect, slices(src.size, _SENTENCES_AT_ONCE)), axis=0)
        if by_position:
            bins = distances - distances[0]
            jumps = [(np.bincount(bins, own) + 1)[bins] / (own.sum() + 1) for own in jump_counts]
    return expected.alignment
