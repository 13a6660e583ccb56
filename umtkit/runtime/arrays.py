"""Named arrays on disk, as safetensors: loading them never runs code."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from umtkit.errors import InputError
from umtkit.runtime.staging import staged_file


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with staged_file(path) as staged:
        staged.write_bytes(save({name: np.asarray(a, order="C") for name, a in arrays.items()}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"is missing or damaged ({error}); copy it again", path) from error
