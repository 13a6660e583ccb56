"""The phrase decoder's beam search (Koehn et al. 2003), compiled.

Hypotheses lie in stacks, by the number of source words that they cover. Coverage is the first
uncovered position and a bit mask from there on, so a sentence may have any length. Each stack is
filled by cube pruning (Huang and Chiang 2007): the continuations that look best out of context
are tried first, and only so many are scored by the language models.
"""

from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed
from umtkit.phrase.constraints import AFTER, BEFORE, MAY, MUST, NEEDS, REACH
from umtkit.phrase.table import LONGEST_PHRASE, NO_WORD
from umtkit.phrase.word_order import WordOrder
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.statistical.ngrams import EOS, ROOT, advance
from umtkit.statistical.target_models import TargetScorer

COPY = -1  # stands for a table row where the source word is copied
FINISHED = -1  # stands for a hypothesis' end once all words are covered

_HYPOTHESIS = np.dtype(
    [
        ("score", np.float32),
        ("future_score", np.float32),  # the score, less the future cost of the uncovered words
        ("gap", np.int32),  # the first uncovered position
        ("covered", np.int32),  # a bit mask of the positions from the gap on
        ("start", np.int32),  # of the last source phrase
        ("size", np.int32),
        ("end", np.int32),
        ("word_state", np.int32),
        ("class_state", np.int32),
        ("surplus", np.int16),  # concord marks written, less those that it may have so far
        ("deficit", np.int16),  # concord marks that it must have, less those written
        ("parent", np.int32),  # the slot of the hypothesis that it extends, `size` stacks back
        ("row", np.int32),
        ("end_row", np.int32),  # where the options for the last source phrase end
        ("text", np.int64),  # a hash of the output, when distinct outputs are wanted
    ]
)


class Options(NamedTuple):
    """A weighted phrase table, with each source phrase's rows sorted by estimate, best first."""

    sources: np.ndarray
    targets: np.ndarray
    scores: np.ndarray
    estimates: np.ndarray  # with the language models' scores out of context
    marks: np.ndarray  # how many concord marks each target phrase has


class Search(NamedTuple):
    """The limits and costs of a beam search, in a form that compiled code can read."""

    beam: int
    outputs: int
    pop_limit: int
    distortion_limit: int
    threshold: float
    context_gain: float
    copy_score: float
    concord: float  # the cost of a mark too many or too few
    jump_costs: np.ndarray  # of passing over each source word; the last is for an unknown one
    order: WordOrder  # with its weight applied


@inner_kernel
def _continue(
    scorer: TargetScorer, word: int, word_state: int, class_state: int
) -> tuple[float, int, int]:
    word_score, word_state = advance(scorer.words, word_state, scorer.word_ids[word])
    if scorer.class_weight == 0:
        return scorer.word_weight * word_score, word_state, class_state
    class_score, class_state = advance(scorer.classes, class_state, scorer.class_ids[word])
    score = scorer.word_weight * word_score + scorer.class_weight * class_score
    return score, word_state, class_state


@kernel
def scores_out_of_context(scorer: TargetScorer, phrases: np.ndarray) -> np.ndarray:
    """Score each target phrase by the weighted language models, with no words before it."""
    scores = np.zeros(len(phrases), np.float32)
    for row in range(len(phrases)):
        word_state = class_state = 0
        for word in phrases[row]:
            if word != NO_WORD:
                score, word_state, class_state = _continue(scorer, word, word_state, class_state)
                scores[row] += score
    return scores


@inner_kernel
def _first_at_least(sources: np.ndarray, column: int, word: int, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if sources[middle, column] < word:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _find_options(sources: np.ndarray, sentence: np.ndarray) -> np.ndarray:
    """Give the range of table rows for each span of a sentence: [start, length - 1, 2]."""
    ranges = np.zeros((len(sentence), LONGEST_PHRASE, 2), np.int64)
    for start in range(len(sentence)):
        low, high = 0, len(sources)
        for column in range(min(LONGEST_PHRASE, len(sentence) - start)):
            word = sentence[start + column]
            if word < 0 or low == high:
                break
            low = _first_at_least(sources, column, word, low, high)
            high = end = _first_at_least(sources, column, word + 1, low, high)
            if column + 1 < LONGEST_PHRASE:  # longer phrases follow those that end here
                end = _first_at_least(sources, column + 1, 0, low, high)
            ranges[start, column, 0], ranges[start, column, 1] = low, end
        if ranges[start, 0, 0] == ranges[start, 0, 1]:
            ranges[start, 0, 0], ranges[start, 0, 1] = COPY, COPY + 1
    return ranges


@kernel
def rows_for(sources: np.ndarray, text: Packed) -> np.ndarray:
    """Give the table rows whose source phrase occurs in a text."""
    wanted = np.zeros(len(sources), np.bool_)
    for number in range(len(text.starts) - 1):
        sentence = text.ids[text.starts[number] : text.starts[number + 1]]
        for low, high in _find_options(sources, sentence).reshape(-1, 2):
            if COPY < low < high and not wanted[low]:
                wanted[low:high] = True
    return np.flatnonzero(wanted)


@kernel
def _future_costs(ranges: np.ndarray, estimates: np.ndarray, copy: float) -> np.ndarray:
    """Give the best estimate for each span [start, end), ignoring reordering."""
    length = len(ranges)
    spans = np.zeros((length + 1, length + 1), np.float32)
    for start in range(length - 1, -1, -1):
        spans[start, start + 1 :] = -np.inf
        for size in range(1, min(LONGEST_PHRASE, length - start) + 1):
            row = ranges[start, size - 1, 0]
            if row < ranges[start, size - 1, 1]:
                first = copy if row == COPY else estimates[row]
                for end in range(start + size, length + 1):
                    spans[start, end] = max(spans[start, end], first + spans[start + size, end])
    return spans


@inner_kernel
def _future_cost(spans: np.ndarray, gap: int, covered: int) -> float:
    total, start, position = 0.0, gap, gap
    while covered:
        if covered & 1:
            total += spans[start, position]
            start = position + 1
        covered >>= 1
        position += 1
    return total + spans[start, len(spans) - 1]


@inner_kernel
def _recombine_or_add(stack: np.ndarray, new: np.void, threshold: float) -> float:
    """Put `new` in a stack if it is good enough, and give the score that is now to beat.

    It replaces a worse hypothesis with the same state or, if none has that state, the worst.
    """
    place = 0
    for slot in range(len(stack)):
        old = stack[slot]
        if (
            old["word_state"] == new["word_state"]
            and old["class_state"] == new["class_state"]
            and old["covered"] == new["covered"]
            and old["gap"] == new["gap"]
            and old["end"] == new["end"]
            and old["deficit"] == new["deficit"]
            and old["text"] == new["text"]
        ):
            place = slot
            break
        if old["future_score"] < stack[place]["future_score"]:
            place = slot
    if new["future_score"] > stack[place]["future_score"]:
        stack[place] = new
    worst, best = np.inf, -np.inf
    for slot in range(len(stack)):
        worst, best = (
            min(worst, stack[slot]["future_score"]),
            max(best, stack[slot]["future_score"]),
        )
    return max(worst, best - threshold)


@inner_kernel
def _write(scorer: TargetScorer, new: np.void, word: int) -> None:
    gain, word_state, class_state = _continue(scorer, word, new["word_state"], new["class_state"])
    new["score"] += gain
    new["word_state"], new["class_state"] = word_state, class_state
    new["text"] = new["text"] * 1_000_003 + word + 1


@inner_kernel
def _sift_down(keys: np.ndarray, edges: np.ndarray, size: int, place: int) -> None:
    """Restore a heap, which has its highest key first, below `place`."""
    key, edge = keys[place], edges[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and keys[child + 1] > keys[child]:
            child += 1
        if keys[child] <= key:
            break
        keys[place], edges[place], place = keys[child], edges[child], child
    keys[place], edges[place] = key, edge


@inner_kernel
def _extend(
    options: Options, scorer: TargetScorer, search: Search, new: np.void, copy: int, floor: float
) -> None:
    """Write the option of `new`, a hypothesis that has just covered a span.

    The writing stops early if its score falls below `floor`.
    """
    row, ahead = new["row"], new["future_score"] - new["score"]
    new["score"] += search.copy_score if row == COPY else options.scores[row]
    if row != COPY:
        new["surplus"] += options.marks[row]
        new["deficit"] -= options.marks[row]
    ahead -= search.concord * (max(0, new["surplus"]) + max(0, new["deficit"]))
    for column in range(1 if row == COPY else LONGEST_PHRASE):
        word = copy if row == COPY else options.targets[row, column]
        if word == NO_WORD or new["score"] + ahead < floor:
            break
        _write(scorer, new, word)
    if new["end"] == FINISHED:
        new["score"] += scorer.word_weight * advance(scorer.words, new["word_state"], EOS)[0]
        new["score"] += scorer.class_weight * advance(scorer.classes, new["class_state"], EOS)[0]
    new["future_score"] = new["score"] + ahead
    new["text"] *= search.outputs > 1


@inner_kernel
def _fill_stack(
    options: Options,
    scorer: TargetScorer,
    search: Search,
    edges: np.ndarray,
    heap: tuple[np.ndarray, np.ndarray],
    scratch: np.ndarray,
    copies: np.ndarray,
    copy_estimate: float,
    stack: np.ndarray,
) -> float:
    """Fill a stack from its edges by cube pruning, and give the floor: the score to beat.

    An edge is a hypothesis that has covered a span, together with its next option.
    """
    keys, queued = heap
    size, floor, pops = len(edges), -1e30, 0
    for number in range(size):
        row, queued[number] = edges[number]["row"], number
        keys[number] = edges[number]["future_score"] + (
            copy_estimate if row == COPY else options.estimates[row]
        )
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(keys, queued, size, place)
    while size and pops < search.pop_limit and keys[0] + search.context_gain >= floor:
        edge, new = edges[queued[0]], scratch[0]
        scratch[0] = edge
        _extend(options, scorer, search, new, copies[edge["start"]], floor)
        # The heap's keys ignore concord, so a hypothesis that breaks it does not count as a pop.
        pops += not search.concord or (new["surplus"] <= 0 and new["deficit"] <= 0)
        if new["future_score"] > floor:
            floor = _recombine_or_add(stack, new, search.threshold)
        edge["row"] += 1
        if edge["row"] < edge["end_row"]:
            keys[0] = edge["future_score"] + options.estimates[edge["row"]]
        else:
            size -= 1
            keys[0], queued[0] = keys[size], queued[size]
        _sift_down(keys, queued, size, 0)
    return floor


@inner_kernel
def _cover(moved: np.void, start: int, end: int, spans: np.ndarray, places: np.ndarray) -> None:
    """Cover the span [start, end) in a hypothesis, and charge it for the jump there.

    A jump costs the difference between the `places` of its ends.
    """
    gap = moved["gap"]
    covered = moved["covered"] | ((1 << end - start) - 1) << start - gap
    while covered & 1:
        gap, covered = gap + 1, covered >> 1
    moved["score"] -= abs(places[start] - places[moved["end"]])
    moved["future_score"] = moved["score"] + _future_cost(spans, gap, covered)
    if covered:  # the jump back is yet to be paid for
        moved["future_score"] -= abs(places[end] - places[gap])
    moved["gap"], moved["covered"] = gap, covered
    moved["start"], moved["size"] = start, end - start
    moved["end"] = FINISHED if gap == len(spans) - 1 else end


@inner_kernel
def _may_cover(old: np.void, zones: np.ndarray, place: int, start: int, limit: int) -> bool:
    """Say whether a phrase from `start` may take in the word at `place`."""
    gap = old["gap"]
    if old["covered"] >> (place - gap) & 1:
        return False
    if place == start and zones[start, BEFORE] != (
        zones[old["end"] - 1, AFTER] if old["end"] else 0
    ):
        return False
    for earlier in range(max(gap, zones[place, NEEDS]), start):
        if not old["covered"] >> (earlier - gap) & 1:
            return False
    # After a jump, the way back to the gap must be within the limit too.
    return start == gap or zones[place, REACH] <= gap + limit


@inner_kernel
def _add_edges(
    stack: np.ndarray,
    slot: int,
    done: int,
    ranges: np.ndarray,
    zones: np.ndarray,
    spans: np.ndarray,
    places: np.ndarray,
    gains: np.ndarray,
    limit: int,
    edges: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Add an edge for each span that a hypothesis may cover next."""
    old, length = stack[slot], len(ranges)
    for start in range(old["gap"], min(length, old["gap"] + limit + 1)):
        surplus, deficit, score = old["surplus"], old["deficit"], old["score"]
        for end in range(start + 1, min(length, start + LONGEST_PHRASE) + 1):
            if not _may_cover(old, zones, end - 1, start, limit):
                break
            surplus, deficit = surplus - zones[end - 1, MAY], deficit + zones[end - 1, MUST]
            for passed in range(old["gap"], start):
                score += gains[end - 1, end - 1 - passed] * (
                    ~old["covered"] >> passed - old["gap"] & 1
                )
            rows, turn = ranges[start, end - start - 1], (done + end - start) % LONGEST_PHRASE
            if rows[0] < rows[1]:
                edges[turn, sizes[turn]] = old
                edge = edges[turn, sizes[turn]]
                sizes[turn] += 1
                edge["parent"], edge["row"], edge["end_row"] = slot, rows[0], rows[1]
                edge["surplus"], edge["deficit"], edge["score"] = surplus, deficit, score
                _cover(edge, start, end, spans, places)


@kernel
def _swap_gains(order: WordOrder, sentence: np.ndarray, reach: int) -> np.ndarray:
    """Give the gain of translating each word ahead of an earlier one: [position, distance]."""
    gains, classes = np.zeros((len(sentence), reach), np.float32), order.classes[sentence]
    for position in range(len(sentence)):
        for distance in range(1, min(reach, position + 1)):
            gains[position, distance] = order.swaps[
                min(distance, len(order.swaps) - 1), classes[position - distance], classes[position]
            ]
    return gains


@kernel
def _search(
    options: Options,
    scorer: TargetScorer,
    search: Search,
    sentence: np.ndarray,
    copies: np.ndarray,
    zones: np.ndarray,
) -> np.ndarray:
    """Search for one sentence's translations, and give the stacks [words covered, beam].

    `copies` has the target id that each word gets if it is copied.
    """
    length, limit = len(sentence), search.distortion_limit
    ranges = _find_options(options.sources, sentence)
    copy_estimate = search.copy_score + _continue(scorer, len(scorer.word_ids) - 1, ROOT, ROOT)[0]
    spans = _future_costs(ranges, options.estimates, copy_estimate)
    places = np.zeros(length + 1)
    for position, word in enumerate(sentence):
        places[position + 1] = places[position] + search.jump_costs[word]
    gains = _swap_gains(search.order, sentence, limit + LONGEST_PHRASE)
    stacks = np.zeros((length + 1, search.beam), _HYPOTHESIS)
    stacks["future_score"][:] = -np.inf
    first = stacks[0, 0]
    first["future_score"] = 0
    first["word_state"], first["class_state"] = scorer.words.start, scorer.classes.start
    # The edges into the next few stacks, in a ring buffer with a row for each stack.
    room = search.beam * (limit + 1) * LONGEST_PHRASE
    edges, sizes = np.empty((LONGEST_PHRASE, room), _HYPOTHESIS), np.zeros(LONGEST_PHRASE, np.int64)
    heap = np.empty(room, np.float32), np.empty(room, np.int32)
    scratch, floor = np.zeros(1, _HYPOTHESIS), 0.0
    for done in range(length):
        for slot in range(search.beam):
            if stacks[done, slot]["future_score"] >= floor:
                _add_edges(
                    stacks[done],
                    slot,
                    done,
                    ranges,
                    zones,
                    spans,
                    places,
                    gains,
                    limit,
                    edges,
                    sizes,
                )
        turn = (done + 1) % LONGEST_PHRASE
        own = edges[turn, : sizes[turn]]
        floor = _fill_stack(
            options, scorer, search, own, heap, scratch, copies, copy_estimate, stacks[done + 1]
        )
        sizes[turn] = 0
    return stacks


@kernel
def _trace(stacks: np.ndarray, slot: int, options: Options, ids: np.ndarray) -> int:
    """Write the output of a hypothesis of the last stack to `ids`, and return its length."""
    size, done = 0, len(stacks) - 1
    while done:
        step = stacks[done, slot]
        if step["row"] == COPY:
            ids[size] = -1 - step["start"]
            size += 1
        else:
            for word in options.targets[step["row"], ::-1]:
                ids[size] = word
                size += word != NO_WORD
        done, slot = done - step["size"], step["parent"]
    ids[:size] = ids[:size][::-1].copy()
    return size


@kernel
def decode(
    options: Options,
    scorer: TargetScorer,
    search: Search,
    text: Packed,
    copies: np.ndarray,
    zones: np.ndarray,
    sentences: slice,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the ids, lengths and scores of each sentence's best `search.outputs` translations.

    A copied word is `-1 - position` in its sentence. A missing output scores minus infinity.
    """
    tokens = text.starts[sentences.stop] - text.starts[sentences.start]
    ids = np.empty(tokens * LONGEST_PHRASE * search.outputs + 1, np.int32)
    lengths = np.zeros((sentences.stop - sentences.start) * search.outputs, np.int64)
    scores = np.full(len(lengths), -np.inf)
    size = 0
    for number in range(sentences.start, sentences.stop):
        own = slice(text.starts[number], text.starts[number + 1])
        stacks = _search(options, scorer, search, text.ids[own], copies[own], zones[own])
        future_scores = stacks["future_score"][-1]
        for rank, slot in enumerate(np.argsort(-future_scores)[: search.outputs]):
            if future_scores[slot] > -np.inf:
                output = (number - sentences.start) * search.outputs + rank
                scores[output] = future_scores[slot]
                lengths[output] = _trace(stacks, slot, options, ids[size:])
                size += lengths[output]
    return ids[:size].copy(), lengths, scores
