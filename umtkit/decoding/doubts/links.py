"""For each token of a translation: the source token that it comes from, and how likely it is."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from umtkit.alignment.files.lexicon import probabilities
from umtkit.data.corpus import Sentence
from umtkit.decoding.systems import System

if TYPE_CHECKING:
    from umtkit.decoding.neural import NeuralTranslator

LEAST_PROB = 1e-3
_DISTANCE_COST = 2.0  # of a link across a whole sentence, in log-probability
_STRETCH = 100  # tokens that are compared with each other, at most


class Links(NamedTuple):
    """Each array has an entry for each output token."""

    sources: np.ndarray  # a place in the source, or -1
    forward: np.ndarray  # the probability of the token, given that one
    backward: np.ndarray  # and the reverse


Linker = Callable[[Sentence, Sentence], Links]


def linker(system: System, src: int) -> Linker:
    """By the system's lexicons or, if it has none, by its network's attention."""
    sides = src, 1 - src
    if lexicons := system.lexicons:
        ways = [probabilities(lexicons[side]).items() for side in sides]
        probs = [{word: dict(candidates) for word, candidates in way} for way in ways]
        return partial(_in_stretches, partial(_by_lexicons, probs), _STRETCH)
    networks = [cast("NeuralTranslator", system.translator(side, 1)) for side in sides]
    return partial(_in_stretches, partial(_by_attention, networks), networks[0].max_length)


def _in_stretches(link: Linker, limit: int, source: Sentence, output: Sentence) -> Links:
    """A very long sentence is taken to keep its order."""
    count = min(len(source), len(output), -(-max(len(source), len(output)) // limit))
    found = []
    for own, other in zip(
        *(np.array_split(np.arange(len(side)), count) for side in (source, output)), strict=True
    ):
        links = link([source[n] for n in own], [output[n] for n in other])
        found.append(links._replace(sources=np.where(links.sources < 0, -1, own[links.sources])))
    return Links(*map(np.concatenate, zip(*found, strict=True)))


def _by_lexicons(
    probs: Sequence[dict[str, dict[str, float]]], source: Sentence, output: Sentence
) -> Links:
    def table(way: int, words: Sentence, others: Sentence) -> np.ndarray:
        rows = (probs[way].get(word, {}) for word in words)
        return np.array([[row.get(other, 0.0) for other in others] for row in rows])

    forward, backward = table(0, source, output).T, table(1, output, source)
    same = np.array([[word == other for other in source] for word in output])
    places = [(np.arange(len(side)) + 0.5) / len(side) for side in (output, source)]
    strengths = forward + backward + same
    best = (strengths * np.exp(-_DISTANCE_COST * abs(np.subtract.outer(*places)))).argmax(axis=1)
    cells = np.arange(len(output)), best
    return Links(np.where(strengths[cells] > LEAST_PROB, best, -1), forward[cells], backward[cells])


def _by_attention(
    networks: Sequence["NeuralTranslator"], source: Sentence, output: Sentence
) -> Links:
    best = networks[0].attention(source, output).argmax(axis=1)
    best = np.array(
        [source.index(w) if w in source else n for w, n in zip(output, best, strict=True)]
    )
    backward = networks[1].token_probs(output, source)[best]
    return Links(best, networks[0].token_probs(source, output), backward)
