"""Turning a corpus, and perhaps a time budget, into the trainers' sizes and step counts."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from umtkit.data.texts import Texts
from umtkit.files import write_lines
from umtkit.runtime.progress import log

Plan = dict[str, dict[str, float | str]]  # settings, by command

PHRASE_ROUNDS, PHRASE_ROUND_TOKENS = 5, 1_500_000
NETWORK_ROUNDS, NETWORK_ROUND_TOKENS = 4, 500_000
# Within a budget. With fewer than these, the time is better spent on something else.
FEWEST_PHRASE_ROUNDS, MOST_PHRASE_ROUNDS, FEWEST_ROUND_TOKENS = 3, 8, 100_000
FEWEST_NETWORK_ROUNDS, MOST_NETWORK_ROUNDS = 2, 12


# On more text than a round holds, a Transformer needs half the LSTM's rounds for the same score.
# Its pairs are still worse than the phrase system's own, so that one does not learn from them.
LARGE_TEXT_NETWORK: dict[str, float | str] = {
    "teacher": "frozen",
    "network.architecture": "transformer",
    "network.encoder_layers": 2,
    "optimizer.learning_rate": 0.004,
    "optimizer.warmup_steps": 200,
}
# On a CPU, one at 0.64 of the phrase system's criterion added nothing, and a round takes long.
LARGE_TEXT_GIVE_UP = 0.7


class Cost(NamedTuple):
    """Seconds on the reference machine, by the tokens of the larger text."""

    fixed: float
    per_token: float

    def of(self, tokens: int) -> float:
        return self.fixed + self.per_token * tokens


# From the Multi30k recipe on 2 cores, where `speeds` gives the first.
REFERENCE_SPEED = 1.04e-4
OTHER_STAGES = Cost(55, 1e-4)  # text, the first lexicon, selection and scoring
PHRASE_ROUND = Cost(2, 5.5e-5)
# Beyond this sentence length a phrase round costs more in proportion, and a network's by the root.
REFERENCE_LENGTH = 15
NETWORK_STAGES = Cost(80, 4e-5)  # the teacher's pairs, re-ranking, and scoring two more models
NETWORK_ROUND = Cost(8, 5e-4)


class Slowness(NamedTuple):
    """How many times longer than on the reference machine work takes here."""

    cpu: float
    network: float


def make_plan(texts: Texts, network: bool, minutes: float | None, device: str = "auto") -> Plan:
    """Without `minutes` nothing is timed, so the plan follows from the corpus and the device."""
    tokens = max(100, *(len(corpus.packed.ids) for corpus in texts.corpora))
    if minutes is None:
        plan = default_plan(tokens, network)
    else:
        from umtkit.training.speed import speeds

        slowness = Slowness(*(seconds / REFERENCE_SPEED for seconds in speeds(texts, device)))
        length = max(corpus.mean_length for corpus in texts.corpora)
        plan = budgeted_plan(tokens, network, 60 * minutes, slowness, length)
    if "backtranslate" in plan and tokens > NETWORK_ROUND_TOKENS:
        plan["backtranslate"] |= LARGE_TEXT_NETWORK | _effort(tokens, device, minutes is not None)
    return plan


def _effort(tokens: int, device: str, budgeted: bool) -> dict[str, float | str]:
    """How long the network of a large text goes on."""
    from umtkit.runtime.devices import pick_device

    if pick_device(device).type == "cpu":
        return {"give_up": LARGE_TEXT_GIVE_UP}
    longer = {"rounds": MOST_NETWORK_ROUNDS, "round_tokens": min(tokens, PHRASE_ROUND_TOKENS)}
    return {"give_up": 0, **({} if budgeted else longer)}


def _part(command: str, rounds: int, tokens: int) -> Plan:
    return {command: {"rounds": rounds, "round_tokens": tokens}}


def default_plan(tokens: int, network: bool) -> Plan:
    neural = _part("backtranslate", NETWORK_ROUNDS, min(tokens, NETWORK_ROUND_TOKENS))
    return _part("train-phrase", PHRASE_ROUNDS, min(tokens, PHRASE_ROUND_TOKENS)) | (
        neural if network else {}
    )


def budgeted_plan(
    tokens: int, network: bool, seconds: float, slowness: Slowness, length: float = 0
) -> Plan:
    """The phrase system comes first, as its minutes gain the most. A network gets the rest."""
    left = seconds / slowness.cpu - OTHER_STAGES.of(tokens)
    longer = max(1, length / REFERENCE_LENGTH)
    cost = Cost(PHRASE_ROUND.fixed, PHRASE_ROUND.per_token * longer)
    affordable = (left / FEWEST_PHRASE_ROUNDS - cost.fixed) / cost.per_token
    phrase_tokens = min(tokens, PHRASE_ROUND_TOKENS, max(FEWEST_ROUND_TOKENS, int(affordable)))
    phrase_round = cost.of(phrase_tokens)
    if left < phrase_round:
        log.warning(
            "the shortest run takes about %.0f s", seconds + slowness.cpu * (phrase_round - left)
        )

    network_tokens = min(tokens, NETWORK_ROUND_TOKENS)
    spare = slowness.cpu * (left - PHRASE_ROUNDS * phrase_round - NETWORK_STAGES.of(tokens))
    network_round = slowness.network * NETWORK_ROUND.of(network_tokens) * longer**0.5
    network_rounds = int(spare / network_round)
    if network and network_rounds >= FEWEST_NETWORK_ROUNDS:
        rounds = PHRASE_ROUNDS
        neural = _part("backtranslate", min(network_rounds, MOST_NETWORK_ROUNDS), network_tokens)
    else:
        rounds, neural = max(1, min(int(left / phrase_round), MOST_PHRASE_ROUNDS)), {}
    return _part("train-phrase", rounds, phrase_tokens) | neural


def write_plan(path: Path, plan: Plan) -> None:
    def lines() -> Iterator[str]:
        for command, settings in plan.items():
            yield f"[{command}]"
            yield from (f"{name} = {json.dumps(value)}" for name, value in settings.items())

    write_lines(path, lines())
