"""The state of a PyTorch module or optimiser, as a safetensors file."""

from collections import defaultdict
from pathlib import Path

import torch
from torch import nn
from torch.optim import Optimizer

from umtkit.runtime.arrays import read_arrays, write_arrays

Part = nn.Module | Optimizer


def save_parts(parts: dict[str, Part], folder: Path) -> None:
    for name, part in parts.items():
        tensors = part.state_dict()
        if isinstance(part, Optimizer):
            tensors = {
                f"{parameter}.{moment}": value
                for parameter, moments in tensors["state"].items()
                for moment, value in moments.items()
            }
        arrays = {key: value.cpu().numpy() for key, value in tensors.items()}
        write_arrays(folder / f"{name}.safetensors", arrays)


def load_parts(parts: dict[str, Part], folder: Path) -> None:
    for name, part in parts.items():
        arrays = read_arrays(folder / f"{name}.safetensors")
        tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
        if isinstance(part, Optimizer):
            moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
            for key, value in tensors.items():
                parameter, moment = key.split(".")
                moments[int(parameter)][moment] = value
            part.load_state_dict(part.state_dict() | {"state": moments})
        else:
            part.load_state_dict(tensors)
