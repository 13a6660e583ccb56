"""One language's word ids and embeddings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.text.vocabulary import Vocabulary

PAD, BOS, EOS, UNK = range(4)
FIRST_WORD = 4  # so that a vocabulary's UNKNOWN, -1, becomes UNK
AFFIX_LETTERS = (4, 2)  # of a prefix and of a suffix
MIN_COUNT_FOR_OWN_VECTOR = 3


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([[*row, *[PAD] * (width - len(row))] for row in rows])).to(
        device
    )


def plain_factors(vocabulary: Vocabulary) -> np.ndarray:
    return np.arange(FIRST_WORD + len(vocabulary))[:, None]


def shared_factors(vocabulary: Vocabulary, classes: np.ndarray) -> np.ndarray:
    """Rows for each word itself, its class, its prefix and its suffix: [words, 4].

    A rare word has no row of its own, and learns from the words that it shares the others with.
    """
    prefix, suffix = AFFIX_LETTERS
    words = vocabulary.words
    columns = [np.repeat(np.arange(FIRST_WORD)[:, None], 4, axis=1)]
    rows, size = [], FIRST_WORD
    for keys in (words, classes, [w[:prefix] for w in words], [w[-suffix:] for w in words]):
        kinds = np.unique(np.array(keys), return_inverse=True)[1]
        frequent = np.bincount(kinds, vocabulary.counts) >= MIN_COUNT_FOR_OWN_VECTOR
        rows.append(np.where(frequent, size + np.cumsum(frequent) - 1, UNK)[kinds])
        size += int(frequent.sum())
    return np.vstack([*columns, np.stack(rows, axis=1)])


class WordTable(nn.Module):
    """A word's vector is the sum of the rows that `factors` [ids, n] lists for it."""

    factors: Tensor

    def __init__(self, vocabulary: Vocabulary, factors: np.ndarray, dim: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer("factors", torch.from_numpy(factors).long())
        scale = (dim * factors.shape[1]) ** -0.5
        self.rows = nn.Parameter(scale * torch.randn(int(factors.max()) + 1, dim))

    @property
    def size(self) -> int:
        return len(self.factors)

    def like(self, dim: int) -> "WordTable":
        """A new table for the same words."""
        return WordTable(self.vocabulary, self.factors.numpy().copy(), dim)

    def ids(self, sentence: Sentence) -> list[int]:
        return [*(FIRST_WORD + word for word in self.vocabulary.encode(sentence)), EOS]

    def forward(self, ids: Tensor) -> Tensor:
        """Vectors of about unit length. An id beyond the vocabulary is an unknown word."""
        factors = self.factors[ids.where(ids < self.size, UNK)]
        vectors = nn.functional.embedding_bag(factors.flatten(0, -2), self.rows, mode="sum")
        return vectors.view(*ids.shape, -1)
