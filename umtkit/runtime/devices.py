"""Choosing the device that PyTorch computes on."""

import os

import torch

from umtkit.errors import SettingError


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        if name == "cuda" and "LOCAL_RANK" in os.environ:  # torchrun starts a rank for each GPU
            name = f"cuda:{os.environ['LOCAL_RANK']}"
            torch.cuda.set_device(name)
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
        raise SettingError(f"PyTorch cannot use the device '{name}' here; try cpu") from error
