"""Turning a corpus, and perhaps a time budget, into the trainers' sizes and step counts."""

import json
import logging
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed
from umtkit.data.texts import Texts
from umtkit.files import write_lines
from umtkit.runtime.progress import NOTICE, log
from umtkit.statistical.kneser_ney import estimate
from umtkit.threads import parallel_map, thread_count
from umtkit.training.costs import (
    COMMANDS,
    NETWORK_ROUND,
    NETWORK_STAGES,
    Size,
    other_stages,
    phrase_costs,
    with_cores,
)
from umtkit.training.schedule import EARLY_TOKENS, Schedule

Plan = dict[str, dict[str, float | str]]  # settings, by command

NETWORK_ROUNDS, NETWORK_ROUND_TOKENS, GPU_ROUND_TOKENS = 4, 500_000, 1_500_000
# Limits within a budget. Below the fewest, the time is better spent on something else.
FEWEST_PHRASE_ROUNDS, ENOUGH_PHRASE_ROUNDS, FEWEST_ROUND_TOKENS = 3, 6, 100_000
FEWEST_NETWORK_ROUNDS, MOST_NETWORK_ROUNDS = 2, 12

# On more text than a round holds, a Transformer needs half the LSTM's rounds for the same score.
# Its pairs are still worse than the phrase system's own, so the teacher stays frozen.
LARGE_TEXT_NETWORK: dict[str, float | str] = {
    "teacher": "frozen",
    "network.architecture": "transformer",
    "network.encoder_layers": 2,
    "optimizer.learning_rate": 0.004,
    "optimizer.warmup_steps": 200,
}
# On a CPU a round takes long, and a network at 0.64 of the phrase system's criterion added nothing.
LARGE_TEXT_GIVE_UP = 0.7

# For an encoder that becomes the translator. Costs are XLM-R base's, scaled by its weights.
BASE_WEIGHTS = 85_000_000
AVX2_SLOWNESS, FLOAT32_SLOWNESS = 2, 4  # of encoding, relative to int8 with VNNI
TEACHER_SHARE, MARGIN = 0.4, 0.02  # of the budget: the most for the teacher, and what is left over
ENCODER_LOADS = 90  # seconds in which later stages load and copy it
FEWEST_SECONDS, FEWEST_BASE_SECONDS = 10, 300  # with less time, it stays behind its teacher
SCORED_SENTENCES = 2700  # translated after training: 1,000 test lines, and its own judging

# The speed probes, and what they take on one core of the reference machine.
PROBE_TOKENS, PROBE_WORDS, PROBE_SECONDS = 300_000, 20_000, 0.15
REFERENCE_SECONDS_PER_TOKEN = 2.08e-4
# Beyond this mean sentence length, the cost of a network's round grows with its square root.
REFERENCE_LENGTH = 15


class Slowness(NamedTuple):
    """How many times longer work takes here than on one core of the reference machine."""

    cpu: float
    network: float


def make_plan(
    texts: Texts,
    network: bool,
    minutes: float | None,
    device: str = "auto",
    encoder: str | None = None,
) -> Plan:
    """Choose each trainer's settings for these texts, within `minutes` if they are given.

    Without `minutes` nothing is timed, so the plan follows from the corpus and the device.
    """
    tokens = max(100, *(len(corpus.packed.ids) for corpus in texts.corpora))
    weights = _encoder_weights(encoder, network) if encoder else 0
    if minutes is None:
        own = _part("backtranslate", NETWORK_ROUNDS, min(tokens, NETWORK_ROUND_TOKENS))
        plan: Plan = {"train-phrase": {}}
        plan |= {} if not network else {"pretrained": {}} if encoder else own
    else:
        is_small = network and not encoder
        slowness = Slowness(
            _cpu_slowness(), _network_slowness(texts, device) if is_small else math.inf
        )
        size, length = Size.of(texts), max(corpus.mean_length for corpus in texts.corpora)
        encoding = slowness.cpu * _encoding_seconds(size, weights, device) if encoder else 0
        budget = 60 * minutes - encoding
        plan, seconds = budgeted_plan(size, tokens, budget, slowness, length)
        if encoder and network:
            found = _with_encoder(size, tokens, budget, slowness, weights)
            plan, seconds = found or (plan, seconds)
        level = logging.WARNING if seconds > budget else NOTICE
        log.log(level, "the whole run should take about %.1f minutes", (encoding + seconds) / 60)
    if "backtranslate" in plan and tokens > NETWORK_ROUND_TOKENS:
        plan["backtranslate"] |= LARGE_TEXT_NETWORK | _effort(tokens, device, minutes is not None)
    return plan


def _encoder_weights(name: str, translates: bool) -> float:
    """Give an encoder's size relative to XLM-R base's, or refuse one that cannot do its job."""
    from umtkit.embeddings.hub import layer_weights, load_config
    from umtkit.networks.masked_encoder import check_family

    return layer_weights(check_family(name) if translates else load_config(name)) / BASE_WEIGHTS


def _encoding_seconds(size: Size, weights: float, device: str) -> float:
    import torch

    from umtkit.embeddings.int8 import has_full_products
    from umtkit.runtime.devices import fastest_type, pick_device

    place, cost = pick_device(device), COMMANDS["encode"]
    kind = fastest_type(place)
    slowness = FLOAT32_SLOWNESS if kind == torch.float32 else 1
    if kind == torch.int8 and not has_full_products():
        slowness = AVX2_SLOWNESS
    share = weights * slowness if place.type == "cpu" else 0
    return 2 * (cost.fixed + share * (cost.of(size) - cost.fixed))


def _with_encoder(
    size: Size, tokens: int, seconds: float, slowness: Slowness, weights: float
) -> tuple[Plan, float] | None:
    """Give the encoder all the time that its teacher leaves, unless that is too little."""
    usual = slowness.cpu * (
        other_stages(size)
        + sum(phrase_costs(size, Schedule(early_tokens=EARLY_TOKENS).expected(tokens)))
    )
    plan: Plan = {"train-phrase": {}}
    if usual > TEACHER_SHARE * seconds:
        plan, usual = budgeted_plan(size, tokens, TEACHER_SHARE * seconds, slowness)
    left = (1 - MARGIN) * seconds - usual - slowness.cpu * weights * ENCODER_LOADS
    if left < max(FEWEST_SECONDS, weights * FEWEST_BASE_SECONDS):
        return None
    stage: dict[str, float | str] = {"minutes": round(left / 60, 1), "reserve": SCORED_SENTENCES}
    return plan | {"pretrained": stage}, (1 - MARGIN) * seconds


def _cpu_slowness() -> float:
    """Time a language model of random text, which sorts and looks up as the stages do."""
    ids = (np.random.default_rng(0).zipf(1.2, PROBE_TOKENS) % PROBE_WORDS).astype(np.int32)
    text, words = Packed(ids, np.arange(0, len(ids) + 1, 20)), list(map(str, range(PROBE_WORDS)))

    def timed(_: int) -> float:
        started = time.perf_counter()
        estimate(text, words, 4).lookup  # noqa: B018
        return time.perf_counter() - started

    # Time all cores at once: two that share their hardware slow each other down.
    seconds = median(fmean(parallel_map(timed, range(min(thread_count(), 4)))) for _ in range(7))
    return seconds / PROBE_SECONDS * with_cores()


def _network_slowness(texts: Texts, device: str) -> float:
    from umtkit.training.speed import seconds_per_token  # PyTorch is slow to load

    return seconds_per_token(texts, device) / REFERENCE_SECONDS_PER_TOKEN


def _effort(tokens: int, device: str, budgeted: bool) -> dict[str, float | str]:
    """Give the settings that decide how long the network of a large text is trained."""
    from umtkit.runtime.devices import pick_device

    if pick_device(device).type == "cpu":
        return {"give_up": LARGE_TEXT_GIVE_UP}
    longer = {"rounds": MOST_NETWORK_ROUNDS, "round_tokens": min(tokens, GPU_ROUND_TOKENS)}
    return {"give_up": 0, **({} if budgeted else longer)}


def _part(command: str, rounds: int, tokens: int) -> Plan:
    return {command: {"rounds": rounds, "round_tokens": tokens}}


def _schedules(tokens: int) -> Iterator[Schedule]:
    """Yield schedules with a fixed number of rounds, from the cheapest to the best."""
    usual = Schedule(patience=0, early_tokens=EARLY_TOKENS, full_rounds=1)
    for rounds in range(1, FEWEST_PHRASE_ROUNDS):
        yield replace(usual, rounds=rounds, round_tokens=FEWEST_ROUND_TOKENS)
    for sample in range(
        FEWEST_ROUND_TOKENS, min(tokens, usual.round_tokens), FEWEST_ROUND_TOKENS // 2
    ):
        yield replace(usual, rounds=FEWEST_PHRASE_ROUNDS, round_tokens=sample)
    for rounds in range(FEWEST_PHRASE_ROUNDS, usual.rounds + 1):
        full_rounds = 1 if rounds <= ENOUGH_PHRASE_ROUNDS else Schedule().full_rounds
        yield replace(usual, rounds=rounds, full_rounds=full_rounds)


def budgeted_plan(
    size: Size, tokens: int, seconds: float, slowness: Slowness, length: float = 0
) -> tuple[Plan, float]:
    """Give the best plan that fits in `seconds`, or else the cheapest, and the time it takes.

    `tokens` is the length of the larger text. The phrase system comes first, as its minutes gain
    the most. A network gets the rest.
    """
    costs = {
        schedule: slowness.cpu
        * (other_stages(size) + sum(phrase_costs(size, schedule.samples(tokens))))
        for schedule in _schedules(tokens)
    }
    enough = next(schedule for schedule in costs if schedule.rounds == ENOUGH_PHRASE_ROUNDS)
    sample = Size(min(tokens, NETWORK_ROUND_TOKENS), size.words)
    network_round = (
        slowness.network * NETWORK_ROUND.of(sample) * max(1, length / REFERENCE_LENGTH) ** 0.5
    )
    before_rounds = costs[enough] + slowness.cpu * NETWORK_STAGES.of(size)
    rounds = min(int((seconds - before_rounds) / network_round), MOST_NETWORK_ROUNDS)
    if rounds >= FEWEST_NETWORK_ROUNDS:
        plan = _phrase_part(enough) | _part("backtranslate", rounds, int(sample.tokens))
        return plan, before_rounds + rounds * network_round
    best = max(
        (s for s in costs if costs[s] <= seconds), key=costs.__getitem__, default=next(iter(costs))
    )
    return _phrase_part(best), costs[best]


def _phrase_part(schedule: Schedule) -> Plan:
    return {"train-phrase": asdict(schedule)}


def write_plan(path: Path, plan: Plan) -> None:
    """Write a plan as TOML, with a table of settings for each command."""

    def lines() -> Iterator[str]:
        for command, settings in plan.items():
            yield f"[{command}]"
            yield from (f"{name} = {json.dumps(value)}" for name, value in settings.items())

    write_lines(path, lines())
