"""The weights of the phrase decoder's features, and how to set them without parallel text."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from umtkit.config import AUTO, Settings, setting
from umtkit.data.corpus import lengths_of
from umtkit.data.texts import Texts

_LEAST_TRUST = 0.25


@dataclass(frozen=True)
class Weights(Settings):
    """The weights of the decoder's log-linear model, and its distortion limit."""

    phrase: float = setting(0.2, "Weight of the phrase translation probabilities, each way")
    lexical: float = setting(0.2, "Weight of the lexical scores, each way")
    lexicon: float = setting(0.25, "Weight of a pair's agreement with the induced lexicon")
    language_model: float = setting(0.4, "Weight of the n-gram model of words")
    class_model: float = setting(0.2, "Weight of the n-gram model of word classes")
    phrase_bonus: float = setting(0.0, "Bonus for each phrase", low=-10)
    word_bonus: float = setting(1.0, "Bonus for each word; training tunes it from here", low=-10)
    concord: float = setting(6.0, "Cost of a concord's mark too many or too few")
    distortion: float = setting(0.27, "Weight of the distortion costs")
    order: float = setting(1.0, "Weight of how often two words' classes change places")
    distortion_limit: int = setting(5, "Places that the decoder may jump", high=20)


def _auto(name: str, rule: str) -> Any:
    own = next(field.metadata for field in fields(Weights) if field.name == name)
    return setting(AUTO, f"{own['meaning']}; auto {rule}", *own["range"])


@dataclass(frozen=True)
class TrainingWeights(Weights):
    """Weights for training, where those left at `auto` are set from the two texts."""

    language_model: float = _auto("language_model", "falls as more words are cognates")
    class_model: float = _auto("class_model", "falls as more words are cognates")
    distortion: float = _auto("distortion", "falls as the two word orders differ")
    distortion_limit: int = _auto("distortion_limit", "rises as they differ")


def for_relatives(usual: Weights, cognates: float) -> Weights:
    """Lower the language models' weights for languages that share many cognates.

    `cognates` is the share of such words. Where it is high, the source knows the right form better
    than a language model of little text does.
    """
    trust = max(_LEAST_TRUST, min(1, 2 * (1 - cognates)))
    words, classes = (round(trust * own, 3) for own in (usual.language_model, usual.class_model))
    return replace(usual, language_model=words, class_model=classes)


def completed(given: Weights, automatic: Weights) -> Weights:
    """Give the `given` weights, with each that is `auto` taken from `automatic`."""
    return replace(automatic, **{name: own for name, own in vars(given).items() if own is not AUTO})


# Tuning the word bonus.


@dataclass(frozen=True)
class LengthSettings(Settings):
    """How the word bonus is tuned so that translations have the expected length."""

    tolerance: float = setting(1.25, "Factor within which word entropies bound the ratio", low=1)
    enough_pairs: int = setting(100, "Sentence pairs from which the ratio is counted in them", 1)
    reach: float = setting(2.0, "How far the word bonus may move from weights.word_bonus")
    bisections: int = setting(7, "Steps of the search for it", 1, 50)
    skipped: int = setting(3, "Of those, where it starts from the last round's bonus")
    beam: int = setting(5, "Beam of that search", 1, 1000)


def length_ratio(texts: Texts, settings: LengthSettings) -> float:
    """Estimate how many tokens of the second language translate one of the first.

    Mean sentence lengths tell this well, unless the texts are of different kinds. So the ratio is
    kept near a rougher one: the less a token says, the more of them a language needs.
    """
    corpora, parallel = texts.corpora, texts.parallel
    if parallel.size >= settings.enough_pairs:
        return float(lengths_of(parallel.tgt).sum() / lengths_of(parallel.src).sum())
    # Whole lines are measured if possible: cutting long ones shortens the wordier language more.
    lengths = texts.line_lengths or [corpus.mean_length for corpus in corpora]
    shares = (corpus.vocabulary.counts / len(corpus.packed.ids) for corpus in corpora)
    src, tgt = (1 - own @ np.log(own) for own in shares)
    rough, tolerance = src / tgt, settings.tolerance
    return float(np.clip(lengths[1] / lengths[0], rough / tolerance, rough * tolerance))


def fit_word_bonus(
    output_tokens: Callable[[float], float],
    wanted: float,
    around: float,
    reach: float,
    bisections: int,
) -> float:
    """Bisect for the bonus, within `reach` of `around`, that gives the wanted output length."""
    for _ in range(bisections):
        reach /= 2
        around += reach if output_tokens(around) < wanted else -reach
    return around
