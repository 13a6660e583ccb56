"""Choosing the device that PyTorch computes on, and the number types that are fast there."""

import os

import torch
from llvmlite.binding import get_host_cpu_features

from umtkit.errors import SettingError


def pick_device(name: str) -> torch.device:
    """Give the device of this name, if it works here. `auto` takes a GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        if name == "cuda" and "LOCAL_RANK" in os.environ:  # torchrun starts a rank for each GPU
            name = f"cuda:{os.environ['LOCAL_RANK']}"
            torch.cuda.set_device(name)
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
        raise SettingError(f"PyTorch cannot use the device '{name}' here; try cpu") from error


def has_bfloat16(device: torch.device) -> bool:
    """Say whether a device has instructions for bfloat16.

    Emulated, a narrow type is the slowest.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


def narrow_type(device: torch.device) -> torch.dtype:
    """Give bfloat16 where the device has instructions for it, and float32 elsewhere."""
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def has_int8() -> bool:
    """Say whether PyTorch has a fast product of int8 matrices on this processor."""
    return get_host_cpu_features().get("avx2", False) and torch.backends.mkldnn.is_available()


def fastest_type(device: torch.device) -> torch.dtype:
    """Give the fastest type for the matrix products of a network that is not being trained."""
    if device.type == "cuda":
        return narrow_type(device)
    features = get_host_cpu_features() if device.type == "cpu" else {}
    if features.get("amx-bf16"):
        return torch.bfloat16
    return torch.int8 if features and has_int8() else torch.float32
