"""A back-off n-gram model, laid out for quick look-up from compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umtkit.data.corpus import Packed, Sentence, pack
from umtkit.errors import InputError
from umtkit.runtime.arrays import as_array, as_words, deflated, quantized, read_arrays, write_arrays
from umtkit.runtime.compiled import inner_kernel, kernel

UNK, BOS, EOS = range(3)
SPECIALS = 3
ROOT = 0
_SLOT = np.dtype([("key", np.int64), ("log_prob", np.float32), ("state", np.int32)])
# `followers` has a bit for each word that goes on from the node, so most searches that would fail
# need not wait for memory. `shorter` is the node without its first word.
_NODE = np.dtype([("followers", np.int64), ("backoff", np.float32), ("shorter", np.int32)])


class Lookup(NamedTuple):
    """A model's tables, in the form that `advance` reads from compiled code.

    A state is the node of the longest context that can still matter.
    """

    slots: np.ndarray  # a hash table from a node and a word to the n-gram's score and state
    nodes: np.ndarray
    words: int  # each has its own slot, before those of the hash table
    start: int


@inner_kernel
def _slot(model: Lookup, node: int, word: int) -> int:
    """Find the slot where the n-gram is, or would be put."""
    if node == ROOT:
        return word
    key, slots = _key(node, word), model.slots
    mixed = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    slot = model.words + int(np.int64(mixed * np.uint64(len(slots) - model.words) >> np.uint64(32)))
    while slots[slot]["key"] != key and slots[slot]["key"] != -1:
        slot = slot + 1 if slot + 1 < len(slots) else model.words
    return int(slot)


@inner_kernel
def _key(node: int, word: int) -> int:
    return int(np.int64(node) << 32 | np.int64(word))


@inner_kernel
def advance(model: Lookup, state: int, word: int) -> tuple[float, int]:
    """Give the natural log-probability of `word` in a state, and the state after it."""
    penalty = 0.0
    while state != ROOT:
        node = model.nodes[state]
        if node["followers"] >> (word & 63) & 1:
            slot = model.slots[_slot(model, state, word)]
            if slot["key"] != -1:
                return penalty + slot["log_prob"], slot["state"]
        penalty += node["backoff"]
        state = node["shorter"]
    slot = model.slots[word if word < model.words and model.slots[word]["key"] != -1 else UNK]
    return penalty + slot["log_prob"], slot["state"]


@kernel
def _fill(model: Lookup, parents: np.ndarray, words: np.ndarray, log_probs: np.ndarray) -> None:
    nodes = model.nodes
    for node in range(1, len(parents)):
        nodes[parents[node]]["followers"] |= 1 << (words[node] & 63)
    for node in range(1, len(parents)):  # shorter n-grams come first
        own, parent = nodes[node], parents[node]
        if parent != ROOT:
            own["shorter"] = advance(model, nodes[parent]["shorter"], words[node])[1]
        slot = model.slots[_slot(model, parent, words[node])]
        slot["key"], slot["log_prob"] = _key(parent, words[node]), log_probs[node]
        slot["state"] = node if own["followers"] or own["backoff"] else own["shorter"]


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


@kernel
def _context_gains(model: Lookup, words: np.ndarray) -> np.ndarray:
    gains, state = np.empty(len(words)), model.start
    for place, word in enumerate(words):
        score, state = advance(model, state, word)
        gains[place] = score - advance(model, ROOT, word)[0]
    return gains


@dataclass(frozen=True, eq=False)
class NgramModel:
    """A back-off language model, stored as a tree of n-grams with the shortest first.

    Node 0 is the empty n-gram, and scores are natural logs. Word ids 0 to 2 are `<unk>`, `<s>` and
    `</s>`, and `words` are numbered from 3.
    """

    words: list[str]
    parents: np.ndarray
    last_words: np.ndarray
    log_probs: np.ndarray
    backoffs: np.ndarray
    _built: list[Lookup] = field(default_factory=list, init=False)

    @property
    def lookup(self) -> Lookup:
        """The tables for scoring from compiled code, which are built on first use."""
        # Before Python 3.12, cached_property would let only one model build its table at a time.
        if not self._built:
            self._built.append(self._new_lookup())
        return self._built[0]

    def _new_lookup(self) -> Lookup:
        words = SPECIALS + len(self.words)
        slots = np.full(2 * (words + int(1.7 * len(self.parents))), -1, np.int64).view(_SLOT)
        lookup = Lookup(slots, np.zeros(len(self.parents), _NODE), words, ROOT)
        lookup.nodes["backoff"] = self.backoffs
        _fill(lookup, self.parents, self.last_words, self.log_probs)
        return lookup._replace(start=advance(lookup, ROOT, BOS)[1])

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, SPECIALS)}

    def encode(self, tokens: Sequence[str]) -> list[int]:
        """Give the model's id of each token, or that of `<unk>` if it has none."""
        index = self._index
        return [index.get(token, UNK) for token in tokens]

    def by_frequency(self) -> list[str]:
        """Rank the words by how many n-grams they end, since an ARPA file keeps no counts."""
        ends = np.bincount(self.last_words, minlength=SPECIALS + len(self.words))[SPECIALS:]
        return [self.words[word] for word in np.argsort(-ends, kind="stable")]

    def score(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Give each sentence's log-probability, its end included."""
        return _sentence_scores(self.lookup, pack([self.encode(tokens) for tokens in sentences]))

    def context_gains(self, tokens: Sentence) -> np.ndarray:
        """Give how much the context raises the log-probability of each token, and of the end."""
        return _context_gains(self.lookup, np.array([*self.encode(tokens), EOS], np.int32))

    def cross_entropy(self, sentences: Sequence[Sentence]) -> float:
        """Give the mean surprisal in nats per token, counting each sentence's end as one."""
        return float(-self.score(sentences).sum() / sum(len(tokens) + 1 for tokens in sentences))

    def quantized(self) -> "NgramModel":
        """Give a copy with scores rounded to two digits, which is all that a translation needs."""
        return replace(self, log_probs=quantized(self.log_probs), backoffs=quantized(self.backoffs))

    @cached_property
    def _stored(self) -> dict[str, np.ndarray]:
        """The arrays that `save` writes, cached because each round of training saves them.

        The parents are in order, so each node's number of children is stored in their place.
        """
        arrays = {name: getattr(self, name) for name in _ARRAYS if name != "parents"}
        return deflated(
            arrays | {"children": np.bincount(self.parents), "words": as_array(self.words)}
        )

    def save(self, path: Path) -> None:
        """Write the model as compressed arrays in one file."""
        write_arrays(path, self._stored)

    @classmethod
    def load(cls, path: Path) -> "NgramModel":
        """Read a model that `save` wrote, and refuse one whose tree is damaged."""
        arrays = read_arrays(path)
        if (children := arrays.get("children")) is not None:  # format 1 has the parents
            arrays["parents"] = np.repeat(np.arange(len(children), dtype=np.int32), children)
        model = cls(as_words(arrays["words"]), *map(arrays.__getitem__, _ARRAYS))
        # Compiled code checks no bounds, so the tree is checked here.
        nodes = np.arange(len(model.parents), dtype=np.int32)
        if not (
            all(arrays[name].shape == nodes.shape for name in _ARRAYS)
            and ((model.parents >= 0) & (model.parents < nodes))[1:].all()
            and model.parents[:2].tolist() == [ROOT, ROOT]
            and model.last_words[1] == UNK
            and 0 <= model.last_words.min() <= model.last_words.max() < SPECIALS + len(model.words)
        ):
            raise InputError("is a damaged language model; copy it again", path)
        return model


_ARRAYS = ("parents", "last_words", "log_probs", "backoffs")
