"""A GRU for training in bfloat16 on a CPU, where PyTorch has no kernel for one.

Its own converts each weight, and adds to that weight's gradient, at every step.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.runtime.compiled import inner_kernel, kernel

_HALF, _ONE, _SATURATED = np.float32(0.5), np.float32(1), np.float32(4.97)
_ODD = np.array([135135, 17325, 378, 1], np.float32)
_EVEN = np.array([135135, 62370, 3150, 28], np.float32)
_Uses = list[tuple[Tensor, Tensor]]  # of a weight: each step's input, and its output's gradient


def is_wanted(x: Tensor) -> bool:
    return x.is_cpu and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()


class _Gathering(torch.autograd.Function):
    """Every step depends on its output, so its backward pass comes after all of theirs."""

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
    """A weight for all steps of one pass. Its gradient is a single product, at the end."""

    def __init__(self, weight: Tensor) -> None:
        self._weight, self._uses = weight.detach().bfloat16(), _Uses()
        self._gathering = _Gathering.apply(weight, self._uses)

    def __call__(self, x: Tensor) -> Tensor:
        return _Use.apply(x, self._gathering, self._weight, self._uses)


@inner_kernel
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, which vectorises and errs by under 1e-4."""
    x = min(max(x, -_SATURATED), _SATURATED)
    s = x * x
    odd = _ODD[0] + s * (_ODD[1] + s * (_ODD[2] + s * _ODD[3]))
    return x * odd / (_EVEN[0] + s * (_EVEN[1] + s * (_EVEN[2] + s * _EVEN[3])))


@kernel
def _gates(
    read: np.ndarray, recalled: np.ndarray, biases: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The next state, and [rows, 4, width]: both gates, the proposal, and its recalled part."""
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
    """Of what was read and recalled [2, rows, 3, width], and of the state."""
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
    """Stands in for a layer during one pass, in which it may be called for each step."""

    def __init__(self, layer: nn.GRU) -> None:
        reading, recalling, *biases = layer.parameters()
        self._read, self._recall = Product(reading), Product(recalling)
        self._biases, self._width = torch.stack([*biases]), layer.hidden_size

    def __call__(self, x: Tensor, first: Tensor | None = None) -> tuple[Tensor, Tensor]:
        state = torch.zeros(len(x), self._width) if first is None else first[0].float()
        states = []
        for read in self._read(x.transpose(0, 1).flatten(0, 1)).split(len(x)):
            state = _Gates.apply(read, self._recall(state), self._biases, state)
            states.append(state)
        return torch.stack(states, dim=1), state[None]
