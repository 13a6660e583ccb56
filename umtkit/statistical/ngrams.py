"""A back-off n-gram model, laid out for quick look-up from compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed, Sentence, pack
from umtkit.errors import InputError
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.runtime.compiled import inner_kernel, kernel

UNK, BOS, EOS = range(3)
SPECIALS = 3
ROOT = 0
_SLOT = np.dtype([("key", np.int64), ("log_prob", np.float32), ("state", np.int32)])


class Lookup(NamedTuple):
    """A state is the node of the longest context that can still matter."""

    slots: np.ndarray  # a hash table from a node and a word to the n-gram's score and state
    backoffs: np.ndarray
    shorter: np.ndarray  # the node of each n-gram without its first word
    start: int


@inner_kernel
def _slot(slots: np.ndarray, key: int) -> int:
    """Where `key` is, or would be put."""
    mask = len(slots) - 1
    slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while slots[slot]["key"] != key and slots[slot]["key"] != -1:
        slot = (slot + 1) & mask
    return int(slot)


@inner_kernel
def _key(node: int, word: int) -> int:
    return int(np.int64(node) << 32 | np.int64(word))


@inner_kernel
def advance(model: Lookup, state: int, word: int) -> tuple[float, int]:
    """The natural log-probability of `word` in a state, and the state after it."""
    penalty = 0.0
    while True:
        slot = model.slots[_slot(model.slots, _key(state, word))]
        if slot["key"] != -1:
            return penalty + slot["log_prob"], slot["state"]
        if state == ROOT:
            word = UNK
        penalty += model.backoffs[state]
        state = model.shorter[state]


@kernel
def _fill(model: Lookup, parents: np.ndarray, words: np.ndarray, log_probs: np.ndarray) -> None:
    matters = model.backoffs != 0
    matters[parents] = True
    for node in range(1, len(parents)):  # shorter n-grams come first
        if parents[node] != ROOT:
            model.shorter[node] = advance(model, model.shorter[parents[node]], words[node])[1]
        key = _key(parents[node], words[node])
        slot = model.slots[_slot(model.slots, key)]
        slot["key"], slot["log_prob"] = key, log_probs[node]
        slot["state"] = node if matters[node] else model.shorter[node]


@kernel
def _sentence_scores(model: Lookup, text: Packed) -> np.ndarray:
    scores = np.zeros(len(text.starts) - 1)
    for sentence in range(len(scores)):
        state = model.start
        for word in text.ids[text.starts[sentence] : text.starts[sentence + 1]]:
            score, state = advance(model, state, word)
            scores[sentence] += score
        scores[sentence] += advance(model, state, EOS)[0]
    return scores


@dataclass(frozen=True, eq=False)
class NgramModel:
    """A tree of n-grams, shortest first. Node 0 is the empty one; scores are natural logs.

    Word ids 0 to 2 are `<unk>`, `<s>` and `</s>`, and `words` are numbered from 3.
    """

    words: list[str]
    parents: np.ndarray
    last_words: np.ndarray
    log_probs: np.ndarray
    backoffs: np.ndarray
    _built: list[Lookup] = field(default_factory=list, init=False)

    @property
    def lookup(self) -> Lookup:
        # Before Python 3.12, cached_property would let only one model build its table at a time.
        if not self._built:
            self._built.append(self._new_lookup())
        return self._built[0]

    def _new_lookup(self) -> Lookup:
        slots = np.full(2 << int(1.5 * len(self.parents)).bit_length(), -1, np.int64).view(_SLOT)
        lookup = Lookup(slots, self.backoffs, np.zeros(len(self.parents), np.int32), ROOT)
        _fill(lookup, self.parents, self.last_words, self.log_probs)
        return lookup._replace(start=advance(lookup, ROOT, BOS)[1])

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, SPECIALS)}

    def encode(self, tokens: Sequence[str]) -> list[int]:
        index = self._index
        return [index.get(token, UNK) for token in tokens]

    def by_frequency(self) -> list[str]:
        """The words, by how many n-grams they end. An ARPA file keeps no counts."""
        ends = np.bincount(self.last_words, minlength=SPECIALS + len(self.words))[SPECIALS:]
        return [self.words[word] for word in np.argsort(-ends, kind="stable")]

    def score(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Each sentence's log-probability, its end included."""
        return _sentence_scores(self.lookup, pack([self.encode(tokens) for tokens in sentences]))

    def cross_entropy(self, sentences: Sequence[Sentence]) -> float:
        """Nats a token."""
        return float(-self.score(sentences).sum() / sum(len(tokens) + 1 for tokens in sentences))

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        write_arrays(path, arrays | {"words": words})

    @classmethod
    def load(cls, path: Path) -> "NgramModel":
        arrays = read_arrays(path)
        model = cls(
            arrays["words"].tobytes().decode().split("\n"), *map(arrays.__getitem__, _ARRAYS)
        )
        # Compiled code checks no bounds, so the tree is checked here.
        nodes = np.arange(len(model.parents), dtype=np.int32)
        if not (
            all(arrays[name].shape == nodes.shape for name in _ARRAYS)
            and ((model.parents >= 0) & (model.parents < nodes))[1:].all()
            and model.parents[:2].tolist() == [ROOT, ROOT]
            and model.last_words[1] == UNK
        ):
            raise InputError("is a damaged language model; copy it again", path)
        return model


_ARRAYS = ("parents", "last_words", "log_probs", "backoffs")
