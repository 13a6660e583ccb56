"""Scoring sentences with a language model, whether n-gram or neural."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from umtkit.data.corpus import Sentence
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem, NeuralTranslator
from umtkit.errors import InputError
from umtkit.networks.networks import Networks
from umtkit.statistical.arpa import read_arpa

ITSELF = (0, 0)


class LanguageModel(Protocol):
    """Anything that says how likely sentences are in one language."""

    def score(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Give each sentence's log-probability, its end included."""
        ...


class NeuralLanguageModel:
    """A network of one language, which scores a sentence as the translation of an empty source."""

    def __init__(self, networks: Networks) -> None:
        self._scorer = NeuralTranslator(networks.serving(ITSELF), ITSELF, beam=1)
        self._known = networks.vocabularies[0].index

    def score(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Give each sentence's log-probability, with a penalty for each unknown word."""
        # One symbol stands for all rare words. If each had its whole probability, text in another
        # language would look fluent.
        unknown = np.array([sum(word not in self._known for word in s) for s in sentences])
        scores = self._scorer.score([[]] * len(sentences), sentences)
        return scores - unknown * math.log(len(self._known))


def read_language_model(path: Path, device: str = "auto") -> LanguageModel:
    """Load an n-gram model from an ARPA file, or a neural language model from its folder."""
    if not path.is_dir():
        return read_arpa(path)
    model = Model.load(path, device)
    if len(model.languages) > 1 or not isinstance(model.system, NeuralSystem):
        raise InputError("is a translation model; give a language model from 'umt train-lm'", path)
    return NeuralLanguageModel(model.system.networks)
