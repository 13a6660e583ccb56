"""What the architectures share: their settings, dropout, tensor helpers and word embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from umtkit.config import Settings, choice, setting
from umtkit.data.corpus import Sentence
from umtkit.errors import SettingError
from umtkit.text.vocabulary import Vocabulary

IMPOSSIBLE = -1e9  # a finite minus infinity, which keeps NaN out of the gradients
JOINT = ("softmax", "shared", "tied")  # the output, decoders and embeddings of a joint vocabulary

# A decoder sees one context for each source sentence, and has one state for each of that
# sentence's hypotheses. So a context's tensors have a row per sentence, a state's per hypothesis.
Context = tuple[Tensor, ...]
State = tuple[Tensor, ...]
Recurrent = Callable[..., tuple[Tensor, Any]]  # is called as an LSTM or a GRU is
Recorder = Callable[[Tensor], None]  # is given attention weights [sentences, time, source length]


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """The architecture, size and vocabulary of a network."""

    architecture: str = choice("Kind of network", "residual-lstm", "lstm", "gru", "transformer")
    output: str = choice("Scores all words, or a lexicon's candidates", "softmax", "lexicon")
    dim: int = setting(192, "Width of the embeddings", low=8)
    encoder_layers: int = setting(1, "Layers of the encoder", low=1)
    decoder_layers: int = setting(1, "Layers of the decoder", low=1)
    hidden: int = setting(0, "Width of an lstm's or a gru's states; 0 is as wide as dim")
    input_feeding: bool = setting(False, "An lstm or a gru reads its last attention")
    decoders: str = choice("Between the languages", "shared", "separate")
    embeddings: str = choice(
        "One table reads, writes and scores words, or the decoder learns its own", "tied", "frozen"
    )
    vocabulary: str = choice("If joint, a tag names the language to write", "separate", "joint")
    tag_decoder: bool = setting(True, "The decoder is told that language too")
    init_range: float = setting(0.0, "Weights start uniform within this; 0 leaves it to each layer")
    heads: int = setting(4, "Attention heads of a Transformer", low=1)
    dropout: float = setting(0.2, "Dropout rate", high=0.9)
    min_count: int = setting(2, "Uses that a word needs to be in a softmax")
    max_words: int = setting(50_000, "Size of a vocabulary, at most", low=1)
    frequent_words: int = setting(1000, "Words that a lexicon output can always write", low=1)
    candidates: int = setting(6, "Words that it adds for each source word", low=1)
    max_length: int = setting(50, "Tokens; a longer line is translated in pieces", low=4)

    @property
    def is_classic(self) -> bool:
        """Whether the network is a plain stack of LSTM or GRU layers, as in the 2018 papers."""
        return self.architecture in ("lstm", "gru")

    @property
    def state_width(self) -> int:
        """The width of the encoder's and decoder's states: `hidden` if it is set, else `dim`."""
        return self.hidden or self.dim

    @property
    def output_width(self) -> int:
        """The width of the decoder's output, which is that of the vectors that score words."""
        return self.dim if self.embeddings == "tied" else self.state_width

    def check(self) -> None:
        """Raise a SettingError if the settings do not fit together."""
        parts = 2 * self.heads if self.architecture == "transformer" else 2
        if self.state_width % parts:
            raise SettingError(f"network.dim, or hidden if it is set, must divide by {parts}")
        if not self.is_classic and (self.input_feeding or self.state_width != self.dim):
            raise SettingError("network.hidden and input_feeding need architecture=lstm or gru")
        plain = (self.decoders, self.embeddings, self.state_width) == ("shared", "tied", self.dim)
        if self.vocabulary == "joint" and (self.output, self.decoders, self.embeddings) != JOINT:
            raise SettingError(
                "a joint vocabulary needs network.output={}, decoders={} and embeddings={}".format(
                    *JOINT
                )
            )
        if self.output == "lexicon" and (self.init_range or not plain):
            raise SettingError(
                "network.decoders, embeddings, hidden and init_range need output=softmax"
            )


class Dropout(nn.Module):
    """Dropout with its own random generator, so that networks train side by side repeatably."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        """Zero a share `rate` of the values in training and scale up the rest, in any shape."""
        if not (self.training and self.rate):
            return x
        if not x.is_cpu:
            draws = torch.rand(x.shape, generator=self.generator, device=x.device)
            return x * draws.ge_(self.rate).div_(1 - self.rate)
        # Draw only one byte for each value, as random numbers are slow to make on a CPU.
        draws = torch.empty(-(-x.numel() // 8), dtype=torch.int64)
        draws = draws.random_(-(2**63), None, generator=self.generator).view(torch.uint8)
        dropped = round(256 * self.rate)
        kept = (draws[: x.numel()].view(x.shape) >= dropped).view(torch.uint8).to(x.dtype)
        return x * kept * (256 / (256 - dropped))


def full_precision() -> torch.autocast:
    """Give a context that turns the CPU's autocast off, for attention.

    On a CPU, many small products are slower in bfloat16.
    """
    return torch.autocast("cpu", enabled=False)


def watch_output(module: nn.Module, record: Recorder) -> RemovableHandle:
    """Pass each output of a module to `record`, until the returned hook is removed."""
    return module.register_forward_hook(lambda _module, _inputs, output: record(output))


def by_sentence(x: Tensor, sentences: int) -> Tensor:
    """Reshape [hypotheses, time, n] to [sentences, queries, n], so no context need be copied."""
    return x.reshape(sentences, -1, x.shape[-1])


def read_both_ways(layers: Sequence[Recurrent], x: Tensor, mask: Tensor) -> Tensor:
    """Run one recurrent layer rightward and one leftward: [sentences, length, both widths]."""
    # Reversing within each sentence keeps padding out, and is faster than packed sequences.
    places = torch.arange(x.shape[1], device=x.device)
    reverse = (mask.sum(1, keepdim=True) - 1 - places).where(mask, places)
    rows = torch.arange(len(x), device=x.device)[:, None] * x.shape[1]

    def flip(y: Tensor) -> Tensor:
        return y.flatten(0, 1).index_select(0, (rows + reverse).flatten()).view_as(y)

    rightward, leftward = layers
    return torch.cat([rightward(x)[0], flip(leftward(flip(x))[0])], dim=2)


def padding_bias(mask: Tensor, like: Tensor) -> Tensor:
    """Give a bias [sentences, 1, length] that hides the padding when added to attention scores."""
    return (~mask)[:, None].to(like.dtype) * IMPOSSIBLE


# Word ids and embeddings.

PAD, BOS, EOS, UNK = range(4)
FIRST_WORD = 4  # so that a vocabulary's UNKNOWN, -1, becomes UNK
AFFIX_LETTERS = (4, 2)  # of a prefix and of a suffix
MIN_COUNT_FOR_OWN_VECTOR = 3


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    """Stack rows of ids into a tensor [rows, longest row], filled up with PAD."""
    width = max(map(len, rows))
    return torch.from_numpy(np.array([[*row, *[PAD] * (width - len(row))] for row in rows])).to(
        device
    )


def plain_factors(vocabulary: Vocabulary) -> np.ndarray:
    """Give each id one embedding row of its own: [ids, 1]."""
    return np.arange(FIRST_WORD + len(vocabulary))[:, None]


def shared_factors(vocabulary: Vocabulary, classes: np.ndarray) -> np.ndarray:
    """Give each id embedding rows for the word, its class, its prefix and its suffix: [ids, 4].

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
    """The ids and embeddings of one vocabulary's words.

    A word's vector is the sum of the rows that `factors` [ids, n] lists for it.
    """

    factors: Tensor

    def __init__(self, vocabulary: Vocabulary, factors: np.ndarray, dim: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer("factors", torch.from_numpy(factors).long())
        scale = (dim * factors.shape[1]) ** -0.5
        self.rows = nn.Parameter(scale * torch.randn(int(factors.max()) + 1, dim))

    @property
    def size(self) -> int:
        """The number of ids, the special symbols included."""
        return len(self.factors)

    def like(self, dim: int) -> "WordTable":
        """Make a table for the same words, with new random vectors of width `dim`."""
        return WordTable(self.vocabulary, self.factors.numpy().copy(), dim)

    def ids(self, sentence: Sentence) -> list[int]:
        """Give a sentence's ids, with UNK for an unknown word and EOS at the end."""
        return [*(FIRST_WORD + word for word in self.vocabulary.encode(sentence)), EOS]

    def forward(self, ids: Tensor) -> Tensor:
        """Embed ids [..., length] as vectors [..., length, dim] of about unit length.

        An id beyond the vocabulary is an unknown word.
        """
        factors = self.factors[ids.where(ids < self.size, UNK)]
        vectors = nn.functional.embedding_bag(factors.flatten(0, -2), self.rows, mode="sum")
        return vectors.view(*ids.shape, -1)
