"""The weights of the phrase decoder's features."""

from dataclasses import dataclass, fields, replace
from typing import Any

from umtkit.config import AUTO, Settings, setting


@dataclass(frozen=True)
class Weights(Settings):
    """Of the decoder's log-linear model."""

    phrase: float = setting(0.2, "Weight of the phrase translation probabilities, each way")
    lexical: float = setting(0.2, "Weight of the lexical scores, each way")
    lexicon: float = setting(0.05, "Weight of a pair's agreement with the induced lexicon")
    language_model: float = setting(0.4, "Weight of the n-gram model of words")
    class_model: float = setting(0.2, "Weight of the n-gram model of word classes")
    phrase_bonus: float = setting(0.0, "Bonus for each phrase", low=-10)
    word_bonus: float = setting(1.0, "Bonus for each word; training tunes it from here", low=-10)
    concord: float = setting(6.0, "Cost of a concord's mark too many or too few")
    distortion: float = setting(0.27, "Weight of the distortion costs")
    distortion_limit: int = setting(5, "Places that the decoder may jump", high=20)


# Count vectors give a softer lexicon, so these trust it less, and reorder less.
LARGE_TEXT_WEIGHTS = Weights(lexical=0.1, lexicon=0.02, phrase_bonus=-0.2, distortion=0.4)


def _by_size(name: str) -> Any:
    own = next(field.metadata for field in fields(Weights) if field.name == name)
    small, large = (getattr(weights, name) for weights in (Weights(), LARGE_TEXT_WEIGHTS))
    meaning = f"{own['meaning']}; auto is {small}, and {large} on a large text"
    return setting(AUTO, meaning, *own["range"])


@dataclass(frozen=True)
class TrainingWeights(Weights):
    """Weights of which those that are not given follow the size of the text."""

    lexical: float = _by_size("lexical")
    lexicon: float = _by_size("lexicon")
    phrase_bonus: float = _by_size("phrase_bonus")
    distortion: float = _by_size("distortion")


def weights_for(given: Weights, is_large: bool) -> Weights:
    chosen = {name: value for name, value in vars(given).items() if value is not AUTO}
    return replace(LARGE_TEXT_WEIGHTS if is_large else Weights(), **chosen)
