"""A perceptron that tells which language a vector is from.

Its gradients are written out: a batch is so small that storing them, and autograd's
book-keeping, would cost more than the sums.
"""

from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu_, linear

SLOPE = 0.2  # of the leaky ReLU


class Discriminator:
    def __init__(self, sizes: list[int], generator: torch.Generator) -> None:
        """`sizes` are those of the input and the hidden layers."""

        def uniform(fan_in: int, *shape: int) -> Tensor:
            values = torch.empty(shape, device=generator.device)
            return values.uniform_(-(fan_in**-0.5), fan_in**-0.5, generator=generator)

        self.layers = [(uniform(n, m, n), uniform(n, m)) for n, m in pairwise([*sizes, 1])]

    def _forward(self, x: Tensor, labels: Tensor) -> tuple[list[Tensor], Tensor]:
        """Each layer's input, and the gradient of the mean cross-entropy at the logits."""
        inputs = [x]
        for weight, bias in self.layers[:-1]:
            inputs.append(leaky_relu_(linear(inputs[-1], weight, bias), SLOPE))
        return inputs, linear(inputs[-1], *self.layers[-1]).sigmoid_().sub_(labels).div_(len(x))

    def learn(self, x: Tensor, labels: Tensor, rate: float) -> None:
        """One step of gradient descent. `labels` [rows, 1] are probabilities."""
        inputs, gradient = self._forward(x, labels)
        for weight, bias in reversed(self.layers):
            above, below = gradient, inputs.pop()
            if inputs:
                gradient = _through_relu(above @ weight, below)
            weight.addmm_(above.T, below, alpha=-rate)
            bias.sub_(above.sum(0), alpha=rate)

    def input_gradient(self, x: Tensor, labels: Tensor) -> Tensor:
        inputs, gradient = self._forward(x, labels)
        for weight, _ in reversed(self.layers[1:]):
            gradient = _through_relu(gradient @ weight, inputs.pop())
        return gradient @ self.layers[0][0]


def _through_relu(gradient: Tensor, output: Tensor) -> Tensor:
    return torch.ops.aten.leaky_relu_backward(gradient, output, SLOPE, True)
