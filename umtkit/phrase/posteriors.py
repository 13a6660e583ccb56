"""The chance of each link in a sentence pair: by IBM model 1, and by an HMM (Vogel et al. 1996)."""

import numpy as np

from umtkit.runtime.compiled import inner_kernel


@inner_kernel
def model1_posteriors(grid: np.ndarray, runs: np.ndarray, alone: np.ndarray, places: int) -> None:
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
    """Forward-backward. `grid` [words, places] has emissions within `runs`, and gets posteriors.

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
