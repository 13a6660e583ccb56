"""A rotation that is trained until a discriminator cannot tell the languages apart.

After Conneau et al. 2018.
"""

import numpy as np
import torch
from torch import Tensor

from umtkit.alignment.mapping.adversarial_settings import AdversarialSettings
from umtkit.alignment.mapping.discriminator import Discriminator
from umtkit.alignment.retrieval.csls import match_vectors, unit_length
from umtkit.runtime.devices import pick_device
from umtkit.runtime.progress import log, progress


def mean_cosine(x: np.ndarray, y: np.ndarray, device: str = "cpu") -> float:
    """The paper's criterion: how close words are to their CSLS translations."""
    x = unit_length(x)
    best = match_vectors(x, y, 1, device=device)[0].ids[:, 0]
    return float(np.einsum("ij,ij->i", x, y[best]).mean())


class Game:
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
    """The matrix of the epoch with the best criterion."""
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
