"""LSTM layers with residual paths, layer norms and attention after each: it learns soonest."""

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from umtkit.models.layers import (
    Context,
    Dropout,
    NetworkSettings,
    Recorder,
    State,
    by_sentence,
    padding_bias,
    read_both_ways,
    watch_output,
)


class ResidualEncoder(nn.Module):
    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.rightward, self.leftward = (
            nn.ModuleList(
                nn.LSTM(settings.dim, settings.dim // 2, batch_first=True)
                for _ in range(settings.encoder_layers)
            )
            for _ in range(2)
        )
        self.norm = nn.LayerNorm(settings.dim)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """[sentences, length, dim] to the same."""
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            read = read_both_ways((rightward, leftward), x, mask)
            x = x + 4 * self.dropout(read)  # LSTM outputs start far smaller than embeddings
        return self.norm(x)


class _DecoderLayer(nn.Module):
    def __init__(self, dim: int, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.lstm = nn.LSTM(dim, dim, batch_first=True)
        self.query = nn.Linear(dim, dim)
        self.attention = nn.Softmax(2)
        self.mix = nn.Linear(2 * dim, dim)
        self.norm = nn.LayerNorm(dim)

    def forward(self, y: Tensor, context: Context, state: State) -> tuple[Tensor, State]:
        memory, bias = context
        read, after = self.lstm(y, (state[0][None], state[1][None]))
        read = self.norm(read)
        query = by_sentence(self.query(read), len(memory))
        scores = torch.baddbmm(bias, query, memory.mT, alpha=y.shape[2] ** -0.5)
        attended = (self.attention(scores) @ memory).view_as(read)
        return y + self.dropout(self.mix(torch.cat([read, attended], 2))), (
            after[0][0],
            after[1][0],
        )


class ResidualDecoder(nn.Module):
    """Attention is not fed back, so training runs each layer over a whole sentence at once."""

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        dim, layers = settings.dim, settings.decoder_layers
        self.layers = nn.ModuleList(_DecoderLayer(dim, dropout) for _ in range(layers))
        self.bridge = nn.Linear(dim, 2 * layers * dim)
        self.norm = nn.LayerNorm(dim)

    def watch(self, record: Recorder) -> RemovableHandle:
        return watch_output(self.layers[-1].get_submodule("attention"), record)

    def start(self, memory: Tensor, mask: Tensor) -> tuple[Context, State]:
        mean = (memory * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        state = self.bridge(mean).tanh().chunk(2 * len(self.layers), dim=1)
        return (memory, padding_bias(mask, memory)), tuple(part.contiguous() for part in state)

    def forward(self, y: Tensor, context: Context, state: State) -> tuple[Tensor, State]:
        """[hypotheses, time, dim] to the same, going on from `state`."""
        after: State = ()
        for number, layer in enumerate(self.layers):
            y, layer_state = layer(y, context, state[2 * number : 2 * number + 2])
            after += layer_state
        return self.norm(y), after
