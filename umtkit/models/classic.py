"""The recurrent network of the 2018 papers: a stack of LSTM or GRU layers, with attention on top.

The attention is Luong et al.'s (2015) "general" one.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from umtkit.models import stepwise
from umtkit.models.layers import (
    Context,
    Dropout,
    NetworkSettings,
    Recorder,
    Recurrent,
    State,
    by_sentence,
    full_precision,
    padding_bias,
    read_both_ways,
    watch_output,
)

# With PyTorch's own first weights, a word's signal is faint by the time it reaches the output.
OPEN_GATE = 1.0
MIX_GAIN = 4.0


def _stack(settings: NetworkSettings, inputs: list[int], width: int) -> nn.ModuleList:
    if settings.architecture == "gru":
        return nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in inputs)
    layers = [nn.LSTM(size, width, batch_first=True) for size in inputs]
    for layer in layers:
        input_gate, _, _, output_gate = layer.get_parameter("bias_ih_l0").detach().chunk(4)
        input_gate += OPEN_GATE
        output_gate += OPEN_GATE
    return nn.ModuleList(layers)


def _for_a_pass(layers: Iterable[nn.Module], x: Tensor) -> list[Recurrent]:
    is_wanted = stepwise.is_wanted(x)
    return [
        stepwise.StepwiseGru(own) if is_wanted and isinstance(own, nn.GRU) else own
        for own in layers
    ]


class ClassicEncoder(nn.Module):
    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        width = settings.state_width
        inputs = [settings.dim] + [width] * (settings.encoder_layers - 1)
        self.rightward, self.leftward = (_stack(settings, inputs, width // 2) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """[sentences, length, dim] to [sentences, length, width]."""
        for depth, layers in enumerate(zip(self.rightward, self.leftward, strict=True)):
            x = read_both_ways(_for_a_pass(layers, x), self.dropout(x) if depth else x, mask)
        return x


class ClassicDecoder(nn.Module):
    """Its state is the last output, and then each layer's: two tensors for an LSTM, else one."""

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self._has_cells = settings.architecture == "lstm"
        self._feeds = settings.input_feeding
        width, output = settings.state_width, settings.output_width
        inputs = [settings.dim + output * self._feeds] + [width] * (settings.decoder_layers - 1)
        self.layers = _stack(settings, inputs, width)
        self.keys = nn.Linear(width, width, bias=False)
        self.attention = nn.Softmax(2)
        self.mix = nn.Linear(2 * width, output, bias=False)
        self.mix.weight.detach().mul_(MIX_GAIN)

    def watch(self, record: Recorder) -> RemovableHandle:
        return watch_output(self.attention, record)

    def start(self, memory: Tensor, mask: Tensor) -> tuple[Context, State]:
        memory = memory.to(self.keys.weight.dtype)
        rightward, leftward = memory.chunk(2, dim=2)
        rows = torch.arange(len(memory), device=memory.device)
        ends = torch.cat([rightward[rows, mask.sum(1) - 1], leftward[:, 0]], dim=1)
        first = (ends, torch.zeros_like(ends)) if self._has_cells else (ends,)
        output = memory.new_zeros(len(memory), self.mix.out_features)
        # The weights could absorb this scale, but without it attention saturates early.
        keys = self.keys(memory).to(memory.dtype) * memory.shape[2] ** -0.5
        context = memory, keys, padding_bias(mask, memory)
        return context, (output, *first * len(self.layers))

    def forward(self, y: Tensor, context: Context, state: State) -> tuple[Tensor, State]:
        """[hypotheses, time, dim] to [hypotheses, time, output width], going on from `state`."""
        layers = _for_a_pass(self.layers, y)
        if not self._feeds:
            return self._run(layers, self.mix, y, context, state)
        mix = stepwise.Product(self.mix.weight) if stepwise.is_wanted(y) else self.mix
        outputs = []
        for word in y.split(1, dim=1):
            fed = torch.cat([word, state[0][:, None]], 2)
            output, state = self._run(layers, mix, fed, context, state)
            outputs.append(output)
        return torch.cat(outputs, dim=1), state

    def _run(
        self,
        layers: list[Recurrent],
        mix: Callable[[Tensor], Tensor],
        y: Tensor,
        context: Context,
        state: State,
    ) -> tuple[Tensor, State]:
        before = (part[None] for part in state[1:])
        after: list[Tensor] = []
        for depth, layer in enumerate(layers):
            first = (next(before), next(before)) if self._has_cells else next(before)
            y, last = layer(self.dropout(y) if depth else y, first)
            after += last if self._has_cells else [last]
        memory, keys, bias = context
        with full_precision():
            scores = torch.baddbmm(bias, by_sentence(y, len(memory)).to(keys.dtype), keys.mT)
            attended = (self.attention(scores) @ memory).view(y.shape)
        mixed = mix(torch.cat([y, attended], dim=2).flatten(0, 1)).unflatten(0, y.shape[:2])
        output = self.dropout(mixed.tanh())
        return output, (output[:, -1], *(part[0] for part in after))
