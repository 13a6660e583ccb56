"""A pre-norm Transformer, whose decoder's state is its cache of keys and values."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.hooks import RemovableHandle

from umtkit.networks.layers import (
    IMPOSSIBLE,
    Context,
    Dropout,
    NetworkSettings,
    Recorder,
    State,
    by_sentence,
    full_precision,
)

FEED_FORWARD_WIDTH = 2  # times the dimension


def with_positions(x: Tensor, first: int = 0) -> Tensor:
    """Add sinusoidal position encodings to [rows, length, dim], counting from place `first`."""
    _, length, dim = x.shape
    places = torch.arange(first, first + length, device=x.device, dtype=x.dtype)
    rates = 1000 ** -torch.linspace(0, 1, dim // 2, device=x.device, dtype=x.dtype)
    angles = places[:, None] * rates
    return x + torch.cat([angles.sin(), angles.cos()], dim=1)


def _weights(query: Tensor, keys: Tensor, visible: Tensor) -> Tensor:
    scores = query @ keys.mT / keys.shape[3] ** 0.5
    return scores.masked_fill(~visible, IMPOSSIBLE).softmax(3)


class _Attention(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        # cuDNN's attention compiles anew for each shape, and nearly every batch has another. The
        # switch is global, so it stays off: setting it around each call would race between threads.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.heads = settings.heads
        self.query = nn.Linear(settings.dim, settings.dim)
        self.key_value = nn.Linear(settings.dim, 2 * settings.dim)
        self.output = nn.Linear(settings.dim, settings.dim)

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def remember(self, x: Tensor) -> Tensor:
        """Give the keys and values of `x` side by side: [rows, heads, length, 2 * dim / heads]."""
        return self._split(self.key_value(x))

    def weights(self, x: Tensor, remembered: Tensor, visible: Tensor) -> Tensor:
        """Give the attention weights, averaged over the heads, as fused attention does not."""
        query, keys = self._split(self.query(x)), remembered.chunk(2, dim=3)[0]
        return _weights(query, keys, visible).mean(1)

    def forward(self, x: Tensor, remembered: Tensor, visible: Tensor) -> Tensor:
        query = self._split(by_sentence(self.query(x), len(remembered)))
        if x.is_cpu:  # on a CPU the fused kernel is slower for inputs as short as sentences
            kind = self.query.weight.dtype
            keys, values = remembered.to(kind).chunk(2, dim=3)
            with full_precision():
                attended = _weights(query.to(kind), keys, visible) @ values
        else:
            keys, values = remembered.chunk(2, dim=3)
            attended = scaled_dot_product_attention(query, keys, values, visible)
        return self.output(attended.transpose(1, 2).reshape(x.shape))


def _feed_forward(dim: int) -> nn.Module:
    wide = FEED_FORWARD_WIDTH * dim
    return nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, wide), nn.ReLU(), nn.Linear(wide, dim))


class _EncoderLayer(nn.Module):
    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.norm = nn.LayerNorm(settings.dim)
        self.attention = _Attention(settings)
        self.feed_forward = _feed_forward(settings.dim)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        normed = self.norm(x)
        x = x + self.dropout(self.attention(normed, self.attention.remember(normed), visible))
        return x + self.dropout(self.feed_forward(x))


class TransformerEncoder(nn.Module):
    """A stack of self-attention and feed-forward layers that reads the source."""

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        layers = range(settings.encoder_layers)
        self.layers = nn.ModuleList(_EncoderLayer(settings, dropout) for _ in layers)
        self.norm = nn.LayerNorm(settings.dim)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """Encode embeddings [sentences, length, dim] as states of the same shape."""
        x = with_positions(x)
        for layer in self.layers:
            x = layer(x, mask[:, None, None])
        return self.norm(x)


class _DecoderLayer(nn.Module):
    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.own_norm, self.source_norm = nn.LayerNorm(settings.dim), nn.LayerNorm(settings.dim)
        self.own, self.source = _Attention(settings), _Attention(settings)
        self.feed_forward = _feed_forward(settings.dim)

    def forward(
        self, y: Tensor, cache: Tensor, source: Tensor, visible: Tensor
    ) -> tuple[Tensor, Tensor]:
        normed = self.own_norm(y)
        cache = torch.cat([cache, self.own.remember(normed)], dim=2)
        new, seen = y.shape[1], cache.shape[2]
        earlier = torch.ones(new, seen, dtype=torch.bool, device=y.device).tril(seen - new)
        y = y + self.dropout(self.own(normed, cache, earlier))
        y = y + self.dropout(self.source(self.source_norm(y), source, visible))
        return y + self.dropout(self.feed_forward(y)), cache


class TransformerDecoder(nn.Module):
    """A stack of layers that attend to the words written so far and to the source."""

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self._layers = [_DecoderLayer(settings, dropout) for _ in range(settings.decoder_layers)]
        self.layers = nn.ModuleList(self._layers)
        self.norm = nn.LayerNorm(settings.dim)

    def watch(self, record: Recorder) -> RemovableHandle:
        """Pass the last layer's attention to the source to `record`, until the hook is removed."""
        source = self._layers[-1].source
        return source.register_forward_pre_hook(lambda _, inputs: record(source.weights(*inputs)))

    def start(self, memory: Tensor, mask: Tensor) -> tuple[Context, State]:
        """Give each layer's keys and values of the source as context, and empty caches as state."""
        sources = tuple(layer.source.remember(memory).contiguous() for layer in self._layers)
        return (mask[:, None, None], *sources), tuple(source[:, :, :0] for source in sources)

    def forward(self, y: Tensor, context: Context, state: State) -> tuple[Tensor, State]:
        """Decode [hypotheses, time, dim] to outputs of the same shape, going on from `state`."""
        visible, *sources = context
        y = with_positions(y, first=state[0].shape[2])
        caches = []
        for layer, cache, source in zip(self.layers, state, sources, strict=True):
            y, cache = layer(y, cache, source, visible)
            caches.append(cache)
        return self.norm(y), tuple(caches)
