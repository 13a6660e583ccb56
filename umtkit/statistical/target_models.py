"""The target language models of the phrase decoder: n-grams of words, and of word classes."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Corpus
from umtkit.errors import InputError
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.statistical.classes import SWEEPS, class_model
from umtkit.statistical.kneser_ney import MAX_NGRAMS
from umtkit.statistical.ngrams import SPECIALS, UNK, Lookup, NgramModel
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map


class TargetScorer(NamedTuple):
    """Language models over words and their classes, and each target word's id in them."""

    words: Lookup
    word_ids: np.ndarray
    word_weight: float
    classes: Lookup
    class_ids: np.ndarray
    class_weight: float


@dataclass(frozen=True, eq=False)
class TargetModels:
    vocabulary: Vocabulary
    word_model: NgramModel
    classes: np.ndarray
    class_model: NgramModel

    @classmethod
    def learn(
        cls,
        corpus: Corpus,
        word_model: NgramModel,
        classes: int,
        order: int,
        max_ngrams: int = MAX_NGRAMS,
        sweeps: int = SWEEPS,
        tokens: int = 0,
    ) -> "TargetModels":
        """`order` is that of the model over the classes."""
        class_of, over_classes = class_model(corpus, classes, order, max_ngrams, sweeps, tokens)
        return cls(corpus.vocabulary, word_model.quantized(), class_of, over_classes.quantized())

    @classmethod
    def without_classes(cls, vocabulary: Vocabulary, word_model: NgramModel) -> "TargetModels":
        """For use with a class weight of 0."""
        return cls(vocabulary, word_model, np.zeros(len(vocabulary), np.int32), word_model)

    @cached_property
    def _ids(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's id in the two models, and last those of an unknown word."""
        words = np.array([*self.word_model.encode(self.vocabulary.words), UNK], np.int32)
        # An unknown word behaves as most of the rare words do.
        unknown = np.bincount(self.classes[len(self.classes) // 2 :]).argmax()
        return words, (np.append(self.classes, unknown) + SPECIALS).astype(np.int32)

    def scorer(self, word_weight: float, class_weight: float) -> TargetScorer:
        parallel_map(attrgetter("lookup"), {self.word_model, self.class_model})  # built at once
        words, classes = self.word_model.lookup, self.class_model.lookup
        return TargetScorer(words, self._ids[0], word_weight, classes, self._ids[1], class_weight)

    def save(self, folder: Path, side: str) -> None:
        self.vocabulary.write(folder / f"{side}.vocab")
        self.word_model.save(folder / f"{side}.words.safetensors")
        write_arrays(folder / f"{side}.class-of.safetensors", {"classes": self.classes})
        self.class_model.save(folder / f"{side}.classes.safetensors")

    @classmethod
    def load(cls, folder: Path, side: str) -> "TargetModels":
        vocabulary = Vocabulary.read(folder / f"{side}.vocab")
        classes = read_arrays(folder / f"{side}.class-of.safetensors")["classes"]
        if len(classes) != len(vocabulary):
            raise InputError("a vocabulary does not fit its classes; copy it again", folder)
        word_model = NgramModel.load(folder / f"{side}.words.safetensors")
        over_classes = NgramModel.load(folder / f"{side}.classes.safetensors")
        return cls(vocabulary, word_model, classes, over_classes)
