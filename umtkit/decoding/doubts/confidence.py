"""Estimating how likely a word is to stand in a human's translation of its line.

Each output token is first linked to the source token that it comes from. The confidence is then a
logistic regression on what the model itself knows (Blatz et al. 2004). The weights are the same for
all languages; `benchmarks/doubts.py` fits them.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from rapidfuzz.distance import Indel

from umtkit.data.corpus import Sentence
from umtkit.decoding.systems import System
from umtkit.lexicon.files import probabilities
from umtkit.text.scripts import romanized
from umtkit.text.segmenters import unmarked

if TYPE_CHECKING:
    from umtkit.decoding.neural import NeuralTranslator


# Linking each token of a translation to its source token, with a probability.

LEAST_PROB = 1e-3
_DISTANCE_COST = 2.0  # of a link across a whole sentence, in log-probability
_STRETCH = 100  # tokens that are compared with each other, at most


class Links(NamedTuple):
    """The word alignment of a translation, as arrays with an entry for each output token."""

    sources: np.ndarray  # a place in the source, or -1
    forward: np.ndarray  # the probability of the output token, given its source token
    backward: np.ndarray  # that of the source token, given the output token


Linker = Callable[[Sentence, Sentence], Links]


def linker(system: System, src: int) -> Linker:
    """Give a function that aligns a translation with its source in language number `src`.

    It goes by the system's lexicons or, if it has none, by its network's attention.
    """
    sides = src, 1 - src
    if lexicons := system.lexicons:
        ways = [probabilities(lexicons[side]).items() for side in sides]
        probs = [{word: dict(candidates) for word, candidates in way} for way in ways]
        return partial(_in_stretches, partial(_by_lexicons, probs), _STRETCH)
    networks = [cast("NeuralTranslator", system.translator(side, 1)) for side in sides]
    return partial(_in_stretches, partial(_by_attention, networks), networks[0].max_length)


def _in_stretches(link: Linker, limit: int, source: Sentence, output: Sentence) -> Links:
    """Link a sentence with its translation in stretches of about `limit` tokens.

    A very long sentence is taken to keep its order.
    """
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


# The features of a word, and the regression on them.

_UNJUDGED = 0.2  # stands in for the confirmed share of a model with no verdict


class Facts(NamedTuple):
    """What the model knows about one output token, from which features are made."""

    token: str
    source: str  # empty if it has none
    forward: float
    backward: float
    rank: int  # by frequency, in its language
    source_rank: int
    posterior: float  # the share of the alternatives that have it
    fit_before: float  # what the language model gains from the words before it
    fit_after: float  # and for the next word
    is_protected: bool

    @property
    def support(self) -> float:
        """The strength of the token's link: the geometric mean of its two probabilities."""
        return math.sqrt(self.forward * self.backward)


class Context(NamedTuple):
    """What all the words of a line share: facts about the model, and the line's length."""

    confirmed: float
    kinship: float  # the share of words that are cognates
    tokens: int


class Features(NamedTuple):
    """The regression's inputs for one word, or the weights of those inputs."""

    bias: float = 0.0
    confirmed: float = 0.0
    kinship: float = 0.0
    line_length: float = 0.0
    posterior: float = 0.0
    rank: float = 0.0
    parts: float = 0.0
    letters: float = 0.0
    # Only for a translated word:
    support: float = 0.0
    high_support: float = 0.0
    common_support: float = 0.0
    forward: float = 0.0
    source_rank: float = 0.0
    likeness: float = 0.0
    long_likeness: float = 0.0
    rare_support: float = 0.0
    fit_before: float = 0.0
    fit_after: float = 0.0
    # Only for a copied word:
    copied: float = 0.0
    protected: float = 0.0
    copy_support: float = 0.0


WEIGHTS = Features(
    bias=-2.290,
    confirmed=4.133,
    kinship=-0.462,
    line_length=-0.027,
    posterior=1.635,
    rank=-0.223,
    parts=-0.512,
    letters=0.140,
    support=-0.057,
    high_support=1.000,
    common_support=-0.765,
    forward=-0.072,
    source_rank=-0.107,
    likeness=-1.425,
    long_likeness=1.398,
    rare_support=0.904,
    fit_before=0.666,
    fit_after=0.495,
    copied=1.046,
    protected=1.372,
    copy_support=0.930,
)
PRETRAINED_WEIGHTS = Features(
    bias=0.367,
    confirmed=0.073,
    line_length=-0.265,
    posterior=1.636,
    rank=-0.264,
    parts=-0.206,
    letters=0.036,
    support=-0.446,
    high_support=0.328,
    common_support=0.091,
    forward=0.254,
    source_rank=-0.002,
    likeness=-0.163,
    long_likeness=0.724,
    rare_support=0.258,
    fit_before=0.187,
    fit_after=0.187,
    copied=-0.154,
    protected=2.166,
    copy_support=0.729,
)


def features_of(parts: Sequence[Facts], is_copied: bool, context: Context) -> Features:
    """Give a word's features from the facts of its tokens. It is as sure as its weakest part."""
    weakest = min(parts, key=lambda part: part.support)
    letters = "".join(unmarked(part.token) for part in parts)
    shared = Features(
        bias=1,
        confirmed=min(context.confirmed or _UNJUDGED, 0.5),
        kinship=context.kinship**2,
        line_length=math.log(min(context.tokens, 60)),
        posterior=min(part.posterior for part in parts),
        rank=math.log(2 + max(part.rank for part in parts)),
        parts=len(parts) > 1,
        letters=math.log(min(len(letters), 20)),
    )
    if is_copied:
        is_protected = all(part.is_protected for part in parts)
        return shared._replace(copied=1, protected=is_protected, copy_support=weakest.support)
    sources = "".join(unmarked(source) for source in dict.fromkeys(p.source for p in parts))
    likeness = Indel.normalized_similarity(romanized(letters), romanized(sources)) ** 2
    source_rank = math.log(2 + weakest.source_rank)
    return shared._replace(
        support=weakest.support,
        high_support=weakest.support**4,
        common_support=weakest.support * shared.rank,
        fit_before=math.tanh(parts[0].fit_before / 4),
        fit_after=math.tanh(parts[-1].fit_after / 4),
        forward=math.log(max(weakest.forward, LEAST_PROB)),
        source_rank=source_rank,
        likeness=likeness,
        long_likeness=likeness * shared.letters,
        rare_support=weakest.support * source_rank,
    )


def weights_for(kind: str) -> Features:
    """Give the regression's weights for a kind of model.

    An encoder's probabilities are not a lexicon's, so it has weights of its own.
    """
    return PRETRAINED_WEIGHTS if kind == "pretrained" else WEIGHTS


def confidence_of(features: Features, weights: Features = WEIGHTS) -> float:
    """Give the probability that a word with these features is right."""
    return 1 / (1 + math.exp(-np.dot(weights, features)))
