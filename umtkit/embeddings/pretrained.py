"""Word vectors from a pretrained multilingual encoder, in one space for all its languages.

A word's vector is the mean of its subwords' states over a few uses. Standardising each language
takes away what only says which language it is (Libovický et al. 2020).
"""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from umtkit.config import AUTO, Settings, choice, setting
from umtkit.data.corpus import Corpus
from umtkit.embeddings.origin import write_origin
from umtkit.embeddings.passages import Passage, passages_of
from umtkit.embeddings.vectors import Vectors, write_vectors
from umtkit.runtime import stopping
from umtkit.runtime.progress import log, progress
from umtkit.runtime.staging import staged_file

if TYPE_CHECKING:
    from umtkit.embeddings.encoder import Encoder

SUBWORDS_AT_ONCE = 1024
SECONDS_BETWEEN_SAVES = 120


@dataclass(frozen=True)
class EncodingSettings(Settings):
    """The settings for making word vectors from an encoder's states in context."""

    layer: int = setting(AUTO, "Of the encoder; 0 is its embedding table, and auto is 5 of 12")
    max_words: int = setting(50_000, "Frequent words that get a vector", low=1)
    uses: int = setting(2, "Uses of a word that are encoded at least, if it has them", 1, 1000)
    reach: int = setting(6, "Tokens to each side of such a use", 0, 20)
    standard_words: int = setting(4000, "Frequent words that give the mean and the spread", low=2)
    precision: str = choice("Of the encoder's products", "auto", "int8", "bfloat16", "float32")


class WordStates:
    """Sums of the encoder's states for each word, which grow batch by batch."""

    def __init__(
        self, corpus: Corpus, encoder: "Encoder", layers: Sequence[int], settings: EncodingSettings
    ) -> None:
        self._encoder, self._layers, self._settings = encoder, layers, settings
        self._words = corpus.vocabulary.words[: settings.max_words]
        self.passages = passages_of(corpus, len(self._words), settings.uses, settings.reach)
        self.subwords = encoder.subwords(self.passages)
        batches = list(_batches([len(ids) for ids, _ in self.subwords]))
        self._states(batches[len(batches) // 2])  # int8 takes its ranges from its first batch
        self.batches = [batches[n] for n in np.random.default_rng(0).permutation(len(batches))]
        self.recall = encoder.recall([ids for ids, _ in self.subwords])
        order, growth = list(chain(*self.batches)), 0.5 if self.recall.spares else 1
        counted = _counted_uses([self.passages[n].words for n in order], len(self._words), growth)
        self._is_counted = dict(zip(order, counted, strict=True))
        self.sums = np.zeros((len(layers), len(self._words), encoder.dimension), np.float32)

    def _states(self, batch: list[int]) -> list[np.ndarray]:
        return self._encoder.states([self.subwords[n][0] for n in batch], self._layers)

    def add(self, batch: list[int]) -> None:
        """Encode a batch of passages, and add each counted word's state to its sums."""
        ids, spans = zip(*(self.subwords[n] for n in batch), strict=True)
        shares = [
            _shares(self.passages[n], own, max(map(len, ids)))[self._is_counted[n]]
            for n, own in zip(batch, spans, strict=True)
        ]
        with self.recall.sparing(ids, np.stack([own.any(axis=0) for own in shares])):
            states = self._states(batch)
        words = np.concatenate(
            [np.array(self.passages[n].words)[self._is_counted[n]] for n in batch]
        )
        found, rows = np.unique(words, return_inverse=True)
        places = rows, np.arange(len(words))
        by_word = sparse.csr_array(
            (np.ones(len(words), np.float32), places), (len(found), len(words))
        )
        for sums, layer in zip(self.sums, states, strict=True):
            sums[found] += by_word @ np.vstack(list(map(np.matmul, shares, layer)))

    def vectors(self) -> list[Vectors]:
        """Turn the sums into standardised word vectors, a set for each layer.

        This overwrites the sums, to save memory. A word of which no letter was read gets no vector.
        """
        return list(map(self._standardised, self.sums))

    def _standardised(self, sums: np.ndarray) -> Vectors:
        norms = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        read = np.flatnonzero(norms)
        matrix = sums[: len(read)]
        for row, word in enumerate(read):
            matrix[row] = sums[word]
        matrix /= norms[read, None]
        frequent = matrix[: self._settings.standard_words]
        mean, spread = frequent.mean(axis=0), frequent.std(axis=0) + 1e-6
        matrix -= mean
        matrix /= spread
        return Vectors([self._words[word] for word in read], matrix)


def _counted_uses(passages: list[list[int]], vocabulary: int, growth: float) -> list[np.ndarray]:
    """Mark the uses that make up the vectors.

    A word's number of marked uses grows as its number of uses to the power `growth`.
    """
    seen, counted, marks = Counter[int](), Counter[int](), []
    for words in passages:
        marks.append(np.zeros(len(words), bool))
        for place, word in enumerate(words):
            if word < vocabulary and counted[word] < 2 + seen[word] ** growth:
                marks[-1][place] = True
                counted[word] += 1
            seen[word] += 1
    return marks


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Group passages of like lengths into batches, so that little is padding."""
    batch: list[int] = []
    for number in np.argsort(lengths, kind="stable").tolist():
        if batch and (len(batch) + 1) * lengths[number] > SUBWORDS_AT_ONCE:
            yield batch
            batch = []
        batch.append(number)
    yield batch


def _shares(passage: Passage, subwords: np.ndarray, width: int) -> np.ndarray:
    """Give each word's weights over the subwords, [words, width], by their letters in common."""
    words = np.array(passage.spans)[:, None]
    common = np.minimum(words[..., 1], subwords[:, 1]) - np.maximum(words[..., 0], subwords[:, 0])
    shares = np.zeros((len(words), width), np.float32)
    shares[:, : len(subwords)] = common.clip(0)
    return shares / shares.sum(axis=1, keepdims=True).clip(1)


def _encode(states: WordStates, checkpoint: Path, run: str) -> None:
    """Add all batches to the sums, going on from the checkpoint if it is of the same run."""
    saved = dict(np.load(checkpoint, allow_pickle=False)) if checkpoint.exists() else {}
    first, last_save = 0, time.monotonic()
    if saved.get("run") == run:
        first, states.sums = int(saved["batches"]), saved["sums"]
        states.recall.sums, states.recall.uses = saved["recalled"], saved["uses"]
        log.info("resuming after %d of %d batches", first, len(states.batches))
    for done, batch in enumerate(progress(states.batches[first:], "encoding"), first + 1):
        with stopping.deferred():
            states.add(batch)
            if stopping.requested() or time.monotonic() - last_save > SECONDS_BETWEEN_SAVES:
                # Unlike safetensors, this writes the sums without copying them.
                with staged_file(checkpoint) as staged, staged.open("wb") as stream:
                    recalled, uses = states.recall.sums, states.recall.uses
                    np.savez(
                        stream,
                        run=run,
                        batches=done,
                        sums=states.sums,
                        recalled=recalled,
                        uses=uses,
                    )
                last_save = time.monotonic()


def encode_words(
    tokens: Path, name: str, settings: EncodingSettings, output: Path, device: str = "auto"
) -> None:
    """Write vectors of a text's frequent words, made by the pretrained encoder `name`.

    `name` is a folder, or a model on the Hugging Face hub.
    """
    from umtkit.embeddings.encoder import Encoder  # PyTorch is slow to load

    corpus = Corpus.read(tokens)
    layer = None if settings.layer is AUTO else settings.layer
    encoder = Encoder(name, layer, device, settings.precision)
    states = WordStates(corpus, encoder, [encoder.layer], settings)
    origin = {"name": name, "revision": encoder.revision, "layer": encoder.layer}
    described = [
        origin,
        asdict(settings),
        states.passages,
        states.batches,
        states.recall.sums.shape,
    ]
    run = sha256(json.dumps(described).encode()).hexdigest()
    checkpoint = output.with_name(f".{output.name}.states.npz")
    _encode(states, checkpoint, run)
    write_vectors(output, states.vectors()[0])
    write_origin(output, origin)
    checkpoint.unlink(missing_ok=True)
