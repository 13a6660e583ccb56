"""What training and search need of a network, whatever its architecture and output layer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.networks.layers import (
    BOS,
    PAD,
    Context,
    Dropout,
    NetworkSettings,
    State,
    WordTable,
    padded,
)
from umtkit.networks.recurrent import (
    ClassicDecoder,
    ClassicEncoder,
    ResidualDecoder,
    ResidualEncoder,
)
from umtkit.networks.transformer import TransformerDecoder, TransformerEncoder

Direction = tuple[int, int]  # the numbers of the input's language and of the output's
Decoder = ResidualDecoder | ClassicDecoder | TransformerDecoder

_ARCHITECTURES: dict[str, tuple[type[nn.Module], type[Decoder]]] = {
    "residual-lstm": (ResidualEncoder, ResidualDecoder),
    "lstm": (ClassicEncoder, ClassicDecoder),
    "gru": (ClassicEncoder, ClassicDecoder),
    "transformer": (TransformerEncoder, TransformerDecoder),
}


class Seq2Seq(nn.Module, ABC):
    """A network that scores a sentence's translations, which is all that a trainer needs."""

    dropout: Dropout

    @property
    def device(self) -> torch.device:
        """The device that holds the network's weights."""
        return next(self.parameters()).device

    @property
    def is_recurrent(self) -> bool:
        """Whether the network has LSTM or GRU layers."""
        return False

    @abstractmethod
    def score(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], direction: Direction
    ) -> Tensor:
        """Give the log-probabilities [targets, length] of each token and the end; 0 at padding."""


class EncoderDecoder(Seq2Seq):
    """An encoder, and one decoder or one for each language, between the languages' word tables."""

    def __init__(self, settings: NetworkSettings, tables: Sequence[WordTable]) -> None:
        super().__init__()
        settings.check()
        self.settings = settings
        self.tables = list(tables)
        self.words = nn.ModuleList(dict.fromkeys(tables))  # languages may share one
        self.dropout = Dropout(settings.dropout)
        encoder, decoder = _ARCHITECTURES[settings.architecture]
        self.encoder = encoder(settings, self.dropout)
        count = len(tables) if settings.decoders == "separate" else 1
        self._decoders = [decoder(settings, self.dropout) for _ in range(count)]
        self.decoders = nn.ModuleList(self._decoders)

    def decoder(self, language: int) -> Decoder:
        """Give the decoder that writes a language: its own, or the shared one."""
        return self._decoders[language % len(self._decoders)]

    @property
    def is_recurrent(self) -> bool:
        """Whether the network has LSTM or GRU layers, as all but a Transformer do."""
        return self.settings.architecture != "transformer"

    def embed(self, ids: Tensor, table: nn.Module) -> Tensor:
        """Give the vectors [..., dim] of ids, scaled by the square root of `dim`, with dropout."""
        return self.dropout(table(ids) * self.settings.dim**0.5)

    def source_ids(self, sources: Sequence[Sentence], language: int) -> Tensor:
        """Give the padded ids [sentences, length] of a batch, each sentence ending in EOS."""
        return padded([self.tables[language].ids(source) for source in sources], self.device)

    def encode(self, ids: Tensor, language: int) -> tuple[Tensor, Tensor]:
        """Encode ids as states [sentences, length, width], with a mask that is false at padding."""
        mask = ids != PAD
        return self.encoder(self.embed(ids, self.tables[language]), mask), mask

    def score(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], direction: Direction
    ) -> Tensor:
        """Give each token's log-probability by teacher forcing: [targets, length], 0 at padding."""
        context, state = self.start(sources, direction)
        rows = [self.target_ids(t, s, direction) for t, s in zip(targets, sources, strict=True)]
        ids = padded([[BOS, *row] for row in rows], self.device)
        logits, _ = self.advance(ids[:, :-1], context, state, direction)
        return self.log_probs_of(ids[:, 1:], logits, context, direction) * (ids[:, 1:] != PAD)

    @abstractmethod
    def start(self, sources: Sequence[Sentence], direction: Direction) -> tuple[Context, State]:
        """Encode a batch, ready for the decoder's first step."""

    @abstractmethod
    def advance(
        self, previous: Tensor, context: Context, state: State, direction: Direction
    ) -> tuple[Tensor, State]:
        """Give logits [hypotheses, time, columns] and a state after ids [hypotheses, time]."""

    @abstractmethod
    def log_probs_of(
        self, ids: Tensor, logits: Tensor, context: Context, direction: Direction
    ) -> Tensor:
        """Give the log-probabilities of `ids` [hypotheses, time] under `logits`."""

    @abstractmethod
    def choices(self, logits: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """Give one step's log-probabilities [sentences, beam, columns] and the columns' ids."""

    @abstractmethod
    def target_ids(self, target: Sentence, source: Sentence, direction: Direction) -> list[int]:
        """Give the ids of a translation of `source`, its end included."""

    @abstractmethod
    def target_words(self, ids: list[int], source: Sentence, direction: Direction) -> Sentence:
        """Give the words of a translation of `source`, copying unknown words from there."""
