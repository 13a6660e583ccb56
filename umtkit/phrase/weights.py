"""The weights of the phrase decoder's features."""

from dataclasses import dataclass, fields, replace
from typing import Any

from umtkit.config import AUTO, Settings, setting

_LEAST_TRUST = 0.25


@dataclass(frozen=True)
class Weights(Settings):
    """Of the decoder's log-linear model."""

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
    """Weights of which those that are not given follow the two texts."""

    language_model: float = _auto("language_model", "falls as more words are cognates")
    class_model: float = _auto("class_model", "falls as more words are cognates")
    distortion: float = _auto("distortion", "falls as the two word orders differ")
    distortion_limit: int = _auto("distortion_limit", "rises as they differ")


def for_relatives(usual: Weights, cognates: float) -> Weights:
    """Where this share of the words are cognates, the source knows the right form better than a
    language model of little text does.
    """
    trust = max(_LEAST_TRUST, min(1, 2 * (1 - cognates)))
    words, classes = (round(trust * own, 3) for own in (usual.language_model, usual.class_model))
    return replace(usual, language_model=words, class_model=classes)


def completed(given: Weights, automatic: Weights) -> Weights:
    return replace(automatic, **{name: own for name, own in vars(given).items() if own is not AUTO})
