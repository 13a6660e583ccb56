"""Choosing the device that PyTorch computes on."""

import torch

from umtkit.errors import SettingError


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"PyTorch cannot use the device '{name}' here; try cpu") from error
