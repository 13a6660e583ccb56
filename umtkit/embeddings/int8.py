"""A network's linear layers in 8-bit integers, for processors with AVX2 or better.

A few of a Transformer's channels are far larger than the rest, and would leave those no precision.
So each channel's range is shared between input and weight, as in SmoothQuant (Xiao et al. 2023).
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.runtime.compiled import kernel

_LARGEST = 127


@kernel
def _quantize(
    rows: np.ndarray, factors: np.ndarray, largest: int, zero: int
) -> tuple[np.ndarray, np.ndarray]:
    """Quantise rows to 8 bits, after multiplying each column by its factor.

    Each row has a scale of its own, so it does not depend on the others.
    """
    small, scales = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
    scaled = np.empty(rows.shape[1], np.float32)
    bits = scaled.view(np.int32)  # a maximum over integers is vectorised, unlike one over floats
    for row in range(len(rows)):
        for column in range(len(scaled)):
            scaled[column] = rows[row, column] * factors[column]
        most = np.int32(1 << 23)
        for column in range(len(scaled)):
            most = max(most, np.int32(bits[column] & 0x7FFFFFFF))
        scales[row] = np.int32(most).view(np.float32) / np.float32(largest)
        factor = np.float32(1) / scales[row]
        for column in range(len(scaled)):
            small[row, column] = np.int32(np.rint(scaled[column] * factor)) + np.int32(zero)
    return small, scales


class _Packed:
    """Weights packed for the int8 product that PyTorch's own compiler calls.

    PyTorch has no public int8 product.
    """

    def __init__(self, weights: Tensor, scales: Tensor) -> None:
        self._weights = torch.ops.onednn.qlinear_prepack(weights, None)
        self._scales, self._zeros = scales, torch.zeros(len(scales), dtype=torch.long)

    def times(self, rows: Tensor, zero: int) -> Tensor:
        """Multiply unsigned `rows`, in which `zero` stands for 0, and give float32."""
        operands = rows, 1.0, zero, self._weights, self._scales, self._zeros
        return torch.ops.onednn.qlinear_pointwise(
            *operands, None, 1.0, 0, torch.float32, "none", [], ""
        )


@cache
def largest_input() -> int:
    """Find the largest quantised input that this processor multiplies without overflow.

    Without VNNI, two products are added in 16 bits, so inputs must leave one bit unused.
    """
    weights = torch.full((64, 64), _LARGEST, dtype=torch.int8)
    sums = _Packed(weights, torch.ones(64)).times(torch.full((8, 64), 255, dtype=torch.uint8), 128)
    return _LARGEST if (sums == 64 * _LARGEST**2).all() else _LARGEST // 2


def has_full_products() -> bool:
    """Say whether the processor has VNNI or the like, and so can use all 8 bits of an input.

    Such a processor is also far faster than one with AVX2 alone.
    """
    return largest_input() == _LARGEST


class Int8Linear(nn.Module):
    """A stand-in for a linear layer that multiplies in 8-bit integers.

    It takes the ranges of the channels from its first input.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight: Tensor | _Packed = linear.weight.detach()
        bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
        self._bias = bias.detach().float()

    def _calibrated(self, weight: Tensor, rows: Tensor) -> _Packed:
        ranges = rows.abs().amax(0).clamp(min=1e-3), weight.abs().amax(0).clamp(min=1e-3)
        shared = (ranges[0] / ranges[1]).sqrt()
        small, scales = _quantize(weight.contiguous().numpy(), shared.numpy(), _LARGEST, 0)
        self._factors = (1 / shared).numpy()
        return _Packed(torch.from_numpy(small.view(np.int8)), torch.from_numpy(scales))

    def forward(self, inputs: Tensor) -> Tensor:
        """Apply the layer to quantised inputs, quantising its weights at the first call."""
        rows, largest = inputs.flatten(0, -2).contiguous(), largest_input()
        if isinstance(self._weight, Tensor):
            self._weight = self._calibrated(self._weight.float(), rows)
        small, scales = _quantize(rows.numpy(), self._factors, largest, largest + 1)
        sums = self._weight.times(torch.from_numpy(small), largest + 1)
        torch.addcmul(self._bias, sums, torch.from_numpy(scales)[:, None], out=sums)
        return sums.unflatten(0, inputs.shape[:-1])


def compute_in(kind: torch.dtype, model: Any) -> None:
    """Convert a model of transformers, in place, to compute in the type `kind`.

    With int8, all but the products is float32. The table of pieces is left as it is: it is mapped
    from a file, so only the rows that are used take memory.
    """
    floats, table = torch.float32 if kind == torch.int8 else kind, model.get_input_embeddings()
    table.register_forward_hook(lambda _table, _ids, rows: rows.to(floats))
    for module in list(model.modules()):
        for name, child in module.named_children():
            if getattr(child, "weight", None) is table.weight:
                continue
            if isinstance(child, nn.Linear) and kind == torch.int8:
                setattr(module, name, Int8Linear(child))
            elif not any(True for _ in child.children()):
                child.to(floats)
