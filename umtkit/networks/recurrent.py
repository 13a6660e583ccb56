"""Recurrent networks: those of the 2018 papers, and an LSTM with residual paths.

A GRU for training in bfloat16 on a CPU comes first.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from umtkit.networks.layers import (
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
from umtkit.runtime.compiled import inner_kernel, kernel

# A GRU for training in bfloat16 on a CPU, where PyTorch has no kernel for one.
# PyTorch's own GRU converts each weight, and adds to that weight's gradient, at every step.

_HALF, _ONE, _SATURATED = np.float32(0.5), np.float32(1), np.float32(4.97)
_ODD = np.array([135135, 17325, 378, 1], np.float32)
_EVEN = np.array([135135, 62370, 3150, 28], np.float32)
_Uses = list[tuple[Tensor, Tensor]]  # of a weight: each step's input, and its output's gradient


def pays_stepwise(x: Tensor) -> bool:
    """Say whether `StepwiseGru` is the faster way for `x`: in training on a CPU with autocast."""
    return x.is_cpu and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()


class _Gathering(torch.autograd.Function):
    """The autograd node that computes a weight's gradient from all of its uses at once.

    Every step depends on its output, so its backward pass comes after all of theirs.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, uses: _Uses) -> Tensor:
        ctx.uses = uses
        return weight.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        inputs, gradients = map(torch.cat, zip(*ctx.uses, strict=True))
        ctx.uses.clear()
        return gradients.T @ inputs, None


class _Use(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gathering: Tensor, weight: Tensor, uses: _Uses) -> Tensor:
        ctx.x, ctx.weight, ctx.uses = x.detach().bfloat16(), weight, uses
        return (ctx.x @ weight.T).float()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        narrow = gradient.bfloat16()
        ctx.uses.append((ctx.x, narrow))
        return narrow @ ctx.weight, gradient.new_zeros(()), None, None


class Product:
    """A multiplication by one weight, in bfloat16, for all steps of one pass.

    The weight's gradient is a single matrix product, at the end.
    """

    def __init__(self, weight: Tensor) -> None:
        self._weight, self._uses = weight.detach().bfloat16(), _Uses()
        self._gathering = _Gathering.apply(weight, self._uses)

    def __call__(self, x: Tensor) -> Tensor:
        """Multiply one step's input [rows, inputs] by the weight, giving [rows, outputs]."""
        return _Use.apply(x, self._gathering, self._weight, self._uses)


@inner_kernel
def _tanh(x: np.float32) -> np.float32:
    """Approximate tanh by Lambert's continued fraction, which vectorises and errs by under 1e-4."""
    x = min(max(x, -_SATURATED), _SATURATED)
    s = x * x
    odd = _ODD[0] + s * (_ODD[1] + s * (_ODD[2] + s * _ODD[3]))
    return x * odd / (_EVEN[0] + s * (_EVEN[1] + s * (_EVEN[2] + s * _EVEN[3])))


@kernel
def _gates(
    read: np.ndarray, recalled: np.ndarray, biases: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute a GRU's next state, and what the backward pass needs of this step.

    That is [rows, 4, width]: both gates, the proposal, and the proposal's recalled part.
    """
    rows, width = state.shape
    after, kept = np.empty_like(state), np.empty((rows, 4, width), np.float32)
    for row in range(rows):
        for gate in range(2):
            for n in range(width):
                total = read[row, gate, n] + recalled[row, gate, n]
                total += biases[0, gate, n] + biases[1, gate, n]
                kept[row, gate, n] = _HALF + _HALF * _tanh(_HALF * total)
        for n in range(width):
            kept[row, 3, n] = recalled[row, 2, n] + biases[1, 2, n]
        for n in range(width):
            total = read[row, 2, n] + biases[0, 2, n] + kept[row, 0, n] * kept[row, 3, n]
            kept[row, 2, n] = _tanh(total)
        for n in range(width):
            after[row, n] = kept[row, 2, n] + kept[row, 1, n] * (state[row, n] - kept[row, 2, n])
    return after, kept


@kernel
def _gate_gradients(
    gradient: np.ndarray, kept: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the gradients of what was read and recalled [2, rows, 3, width], and of the state."""
    rows, width = state.shape
    both = np.empty((2, rows, 3, width), np.float32)
    for row in range(rows):
        reset, update, proposal, recalled = kept[row, 0], kept[row, 1], kept[row, 2], kept[row, 3]
        own, before, read = gradient[row], state[row], both[0, row]
        for n in range(width):
            read[2, n] = own[n] * (_ONE - update[n]) * (_ONE - proposal[n] * proposal[n])
        for n in range(width):
            read[0, n] = read[2, n] * recalled[n] * reset[n] * (_ONE - reset[n])
        for n in range(width):
            read[1, n] = own[n] * (before[n] - proposal[n]) * update[n] * (_ONE - update[n])
        for gate in range(3):
            for n in range(width):
                both[1, row, gate, n] = read[gate, n] * (reset[n] if gate == 2 else _ONE)
    return both, gradient * kept[:, 1]


class _Gates(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, read: Tensor, recalled: Tensor, biases: Tensor, state: Tensor) -> Tensor:
        parts = (x.detach().numpy().reshape(len(x), 3, -1) for x in (read, recalled, biases))
        ctx.state = state.detach().contiguous().numpy()
        after, ctx.kept = _gates(next(parts), next(parts), next(parts), ctx.state)
        return torch.from_numpy(after)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        both, state = _gate_gradients(gradient.contiguous().numpy(), ctx.kept, ctx.state)
        flat = torch.from_numpy(both).flatten(2)
        return flat[0], flat[1], flat.sum(1), torch.from_numpy(state)


class StepwiseGru:
    """A stand-in for a GRU layer during one pass, in which it may be called for each step."""

    def __init__(self, layer: nn.GRU) -> None:
        reading, recalling, *biases = layer.parameters()
        self._read, self._recall = Product(reading), Product(recalling)
        self._biases, self._width = torch.stack([*biases]), layer.hidden_size

    def __call__(self, x: Tensor, first: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Read [rows, time, inputs], and give all states and the last, as `nn.GRU` does."""
        state = torch.zeros(len(x), self._width) if first is None else first[0].float()
        states = []
        for read in self._read(x.transpose(0, 1).flatten(0, 1)).split(len(x)):
            state = _Gates.apply(read, self._recall(state), self._biases, state)
            states.append(state)
        return torch.stack(states, dim=1), state[None]


# The recurrent network of the 2018 papers: a stack of LSTM or GRU layers, with attention on top.
# The attention is Luong et al.'s (2015) "general" one.

# These boost PyTorch's initial weights, with which a word's signal is faint at the output.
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
    stepwise = pays_stepwise(x)
    return [StepwiseGru(own) if stepwise and isinstance(own, nn.GRU) else own for own in layers]


class ClassicEncoder(nn.Module):
    """A stack of bidirectional LSTM or GRU layers that reads the source."""

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        width = settings.state_width
        inputs = [settings.dim] + [width] * (settings.encoder_layers - 1)
        self.rightward, self.leftward = (_stack(settings, inputs, width // 2) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """Encode embeddings [sentences, length, dim] as states [sentences, length, width]."""
        for depth, layers in enumerate(zip(self.rightward, self.leftward, strict=True)):
            x = read_both_ways(_for_a_pass(layers, x), self.dropout(x) if depth else x, mask)
        return x


class ClassicDecoder(nn.Module):
    """A stack of LSTM or GRU layers with attention on top, and optional input feeding.

    Its state is the last output, and then each layer's state: two tensors for an LSTM, else one.
    """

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
        """Pass the attention weights to `record`, until the returned hook is removed."""
        return watch_output(self.attention, record)

    def start(self, memory: Tensor, mask: Tensor) -> tuple[Context, State]:
        """Give the context, and a first state from the encoder's last state in each direction."""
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
        """Decode [hypotheses, time, dim] to [hypotheses, time, output width], from `state` on."""
        layers = _for_a_pass(self.layers, y)
        if not self._feeds:
            return self._run(layers, self.mix, y, context, state)
        mix = Product(self.mix.weight) if pays_stepwise(y) else self.mix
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


# The residual LSTM, which learns soonest: each layer has a residual path and, in the decoder,
# a layer norm and attention.


class ResidualEncoder(nn.Module):
    """A stack of bidirectional LSTM layers with residual paths, and a layer norm on top."""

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
        """Encode embeddings [sentences, length, dim] as states of the same shape."""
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
    """A stack of LSTM layers with residual paths, each of which attends to the source.

    Attention is not fed back, so training runs each layer over a whole sentence at once.
    """

    def __init__(self, settings: NetworkSettings, dropout: Dropout) -> None:
        super().__init__()
        dim, layers = settings.dim, settings.decoder_layers
        self.layers = nn.ModuleList(_DecoderLayer(dim, dropout) for _ in range(layers))
        self.bridge = nn.Linear(dim, 2 * layers * dim)
        self.norm = nn.LayerNorm(dim)

    def watch(self, record: Recorder) -> RemovableHandle:
        """Pass the last layer's attention weights to `record`, until the hook is removed."""
        return watch_output(self.layers[-1].get_submodule("attention"), record)

    def start(self, memory: Tensor, mask: Tensor) -> tuple[Context, State]:
        """Give the context, and a first state made from the mean of the encoder's states."""
        mean = (memory * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        state = self.bridge(mean).tanh().chunk(2 * len(self.layers), dim=1)
        return (memory, padding_bias(mask, memory)), tuple(part.contiguous() for part in state)

    def forward(self, y: Tensor, context: Context, state: State) -> tuple[Tensor, State]:
        """Decode [hypotheses, time, dim] to outputs of the same shape, going on from `state`."""
        after: State = ()
        for number, layer in enumerate(self.layers):
            y, layer_state = layer(y, context, state[2 * number : 2 * number + 2])
            after += layer_state
        return self.norm(y), after
