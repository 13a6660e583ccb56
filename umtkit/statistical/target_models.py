"""The target language models of the phrase decoder: n-grams of words, and of word classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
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

_ENDING = 3  # letters, which tell the class of a new word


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
    """A target vocabulary with its word classes, and an n-gram model over each of the two."""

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
        """Add word classes and an n-gram model of them to a word model, and quantise both.

        `order` is that of the model over the classes.
        """
        class_of, over_classes = class_model(corpus, classes, order, max_ngrams, sweeps, tokens)
        return cls(corpus.vocabulary, word_model.quantized(), class_of, over_classes.quantized())

    @classmethod
    def without_classes(cls, vocabulary: Vocabulary, word_model: NgramModel) -> "TargetModels":
        """Wrap a word model that has no classes, for use with a class weight of 0."""
        return cls(vocabulary, word_model, np.zeros(len(vocabulary), np.int32), word_model)

    @cached_property
    def _ids(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's id in the two models, and last those of an unknown word."""
        words = np.array([*self.word_model.encode(self.vocabulary.words), UNK], np.int32)
        # An unknown word behaves as most of the rare words do.
        unknown = np.bincount(self.classes[len(self.classes) // 2 :]).argmax()
        return words, (np.append(self.classes, unknown) + SPECIALS).astype(np.int32)

    @cached_property
    def _class_by_ending(self) -> dict[str, int]:
        """For each ending, the class that most words with that ending have."""
        endings = (word[-_ENDING:] for word in self.vocabulary.words)
        counts = Counter(zip(endings, (self.classes + SPECIALS).tolist(), strict=True))
        return dict(pair for pair, _ in reversed(counts.most_common()))

    def with_words(self, words: Iterable[str]) -> "TargetModels":
        """Give a copy that has these words too, with classes guessed from their endings.

        Those that the vocabulary lacks come last in it, as if they were seen once.
        """
        own = self.vocabulary
        new = [word for word in dict.fromkeys(words) if word not in own.index]
        vocabulary = Vocabulary(own.words + new, np.append(own.counts, np.ones(len(new), np.int64)))
        classes = np.append(self.classes, np.array(self._guessed(new), int) - SPECIALS)
        return replace(self, vocabulary=vocabulary, classes=classes.astype(self.classes.dtype))

    def _guessed(self, words: Sequence[str]) -> list[int]:
        return [self._class_by_ending.get(word[-_ENDING:], self._ids[1][-1]) for word in words]

    def scorer(
        self, word_weight: float, class_weight: float, new_words: Sequence[str] = ()
    ) -> TargetScorer:
        """Give both models and their weights in the form that the compiled decoder reads.

        The `new_words`, which the vocabulary lacks, have the ids after the unknown word's.
        """
        parallel_map(attrgetter("lookup"), {self.word_model, self.class_model})  # built in parallel
        (words, classes), unknown = self._ids, self._ids[1][-1]
        if new_words:
            guessed = self._guessed(new_words)
            words = np.append(words, [*self.word_model.encode(new_words), UNK]).astype(np.int32)
            classes = np.append(classes, [*guessed, unknown]).astype(np.int32)
        by_word, by_class = self.word_model.lookup, self.class_model.lookup
        return TargetScorer(by_word, words, word_weight, by_class, classes, class_weight)

    def save(self, folder: Path, side: str) -> None:
        """Write the vocabulary, the classes and both models, in files named after `side`."""
        self.vocabulary.write(folder / f"{side}.vocab")
        self.word_model.save(folder / f"{side}.words.safetensors")
        write_arrays(folder / f"{side}.class-of.safetensors", {"classes": self.classes})
        self.class_model.save(folder / f"{side}.classes.safetensors")

    @classmethod
    def load(cls, folder: Path, side: str) -> "TargetModels":
        """Read the files that `save` wrote for one side of a model folder."""
        vocabulary = Vocabulary.read(folder / f"{side}.vocab")
        classes = read_arrays(folder / f"{side}.class-of.safetensors")["classes"]
        if len(classes) != len(vocabulary):
            raise InputError("a vocabulary does not fit its classes; copy it again", folder)
        word_model = NgramModel.load(folder / f"{side}.words.safetensors")
        over_classes = NgramModel.load(folder / f"{side}.classes.safetensors")
        return cls(vocabulary, word_model, classes, over_classes)
