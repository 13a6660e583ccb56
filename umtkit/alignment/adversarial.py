"""A rotation that is trained until a discriminator cannot tell the languages apart.

After Conneau et al. 2018.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu_, linear

from umtkit.alignment.mapping import AdversarialSettings
from umtkit.lexicon.csls import match_vectors, unit_length
from umtkit.runtime.devices import pick_device
from umtkit.runtime.progress import log, progress

# The discriminator.

SLOPE = 0.2  # of the leaky ReLU


class Discriminator:
    """A perceptron that tells which language a vector is from.

    Its gradients are written out by hand: a batch is so small that storing them, and autograd's
    book-keeping, would cost more than the sums.
    """

    def __init__(self, sizes: list[int], generator: torch.Generator) -> None:
        """Draw random weights, given the `sizes` of the input and the hidden layers."""

        def uniform(fan_in: int, *shape: int) -> Tensor:
            values = torch.empty(shape, device=generator.device)
            return values.uniform_(-(fan_in**-0.5), fan_in**-0.5, generator=generator)

        self.layers = [(uniform(n, m, n), uniform(n, m)) for n, m in pairwise([*sizes, 1])]

    def _forward(self, x: Tensor, labels: Tensor) -> tuple[list[Tensor], Tensor]:
        """Give each layer's input, and the gradient of the mean cross-entropy at the logits."""
        inputs = [x]
        for weight, bias in self.layers[:-1]:
            inputs.append(leaky_relu_(linear(inputs[-1], weight, bias), SLOPE))
        return inputs, linear(inputs[-1], *self.layers[-1]).sigmoid_().sub_(labels).div_(len(x))

    def learn(self, x: Tensor, labels: Tensor, rate: float) -> None:
        """Take one step of gradient descent towards `labels` [rows, 1], which are probabilities."""
        inputs, gradient = self._forward(x, labels)
        for weight, bias in reversed(self.layers):
            above, below = gradient, inputs.pop()
            if inputs:
                gradient = _through_relu(above @ weight, below)
            weight.addmm_(above.T, below, alpha=-rate)
            bias.sub_(above.sum(0), alpha=rate)

    def input_gradient(self, x: Tensor, labels: Tensor) -> Tensor:
        """Give the gradient of the loss with respect to `x`, and leave the weights alone."""
        inputs, gradient = self._forward(x, labels)
        for weight, _ in reversed(self.layers[1:]):
            gradient = _through_relu(gradient @ weight, inputs.pop())
        return gradient @ self.layers[0][0]


def _through_relu(gradient: Tensor, output: Tensor) -> Tensor:
    return torch.ops.aten.leaky_relu_backward(gradient, output, SLOPE, True)


# The game between the rotation and the discriminator.


def mean_cosine(x: np.ndarray, y: np.ndarray, device: str = "cpu") -> float:
    """Measure how close words are to their CSLS translations, which is the paper's criterion."""
    x = unit_length(x)
    best = match_vectors(x, y, 1, device=device)[0].ids[:, 0]
    return float(np.einsum("ij,ij->i", x, y[best]).mean())


class Game:
    """The two players of adversarial training: a rotation, and the discriminator it must fool."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, settings: AdversarialSettings, seed: int, device: str
    ) -> None:
        picked = pick_device(device)
        self._settings = settings
        self._generator = torch.Generator(picked).manual_seed(seed)
        self._spaces = [
            torch.from_numpy(settings.length * space[: settings.words]).to(picked)
            for space in (x, y)
        ]
        sizes = [x.shape[1], *[settings.hidden] * settings.layers]
        self._discriminator = Discriminator(sizes, self._generator)
        self.rotation = torch.eye(x.shape[1], device=picked)
        labels = torch.tensor([[1 - settings.smoothing], [settings.smoothing]], device=picked)
        self._labels = labels.repeat_interleave(settings.batch, dim=0)

    def _sample(self, side: int, batches: int) -> Tensor:
        space, shape = self._spaces[side], (batches, self._settings.batch)
        rows = torch.randint(len(space), shape, generator=self._generator, device=space.device)
        return space[rows]

    def step(self, rate: float) -> None:
        """Train the discriminator, then move the rotation so as to fool it.

        The rotation is then pulled back towards an orthogonal matrix, as hard as `beta` says.
        """
        settings, rotation = self._settings, self.rotation
        steps = settings.discriminator_steps
        batches = torch.cat([self._sample(0, steps) @ rotation, self._sample(1, steps)], dim=1)
        draws = torch.rand(batches.shape, generator=self._generator, device=batches.device)
        batches *= draws.ge_(settings.input_dropout).div_(1 - settings.input_dropout)
        for batch in batches:
            self._discriminator.learn(batch, self._labels, settings.learning_rate)
        # The paper's loss is a mean over both languages, of which only the source half moves.
        x = self._sample(0, 1)[0]
        gradient = self._discriminator.input_gradient(x @ rotation, self._labels[settings.batch :])
        rotation.addmm_(x.T, gradient, alpha=-rate / 2)
        self.rotation = rotation.addmm(
            rotation @ rotation.T, rotation, beta=1 + settings.beta, alpha=-settings.beta
        )


def adversarial_rotation(
    x: np.ndarray, y: np.ndarray, settings: AdversarialSettings, seed: int, device: str = "cpu"
) -> np.ndarray:
    """Train a rotation of `x` onto `y`, and give that of the epoch with the best mean cosine."""
    settings = settings.for_dimension(x.shape[1])
    game, rate = Game(x, y, settings, seed, device), settings.learning_rate
    frequent = slice(settings.criterion_words)
    best, best_rotation, drops = -np.inf, np.eye(x.shape[1], dtype=np.float32), 0
    for epoch in range(1, settings.epochs + 1):
        for _ in progress(range(settings.epoch_steps), f"epoch {epoch} of {settings.epochs}"):
            game.step(rate)
        rotation = game.rotation.cpu().numpy().copy()
        if not np.isfinite(rotation).all():
            log.warning("training diverged in epoch %d; lower learning_rate", epoch)
            break
        criterion = mean_cosine(x[frequent] @ rotation, y[frequent], device)
        log.info("epoch %d of %d: mean cosine %.4f", epoch, settings.epochs, criterion)
        rate *= settings.decay
        if criterion > best:
            best, best_rotation = criterion, rotation
        else:
            drops += 1
            rate *= settings.shrink if drops > 1 else 1
    return best_rotation
