"""Named arrays on disk, as safetensors: loading them never runs code."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from umtkit.errors import InputError
from umtkit.runtime.staging import staged_file
from umtkit.threads import parallel_map

_DEFLATED = "deflated"  # an array of JSON, with the type and shape of each that is compressed


def write_arrays(
    path: Path, arrays: Mapping[str, np.ndarray], metadata: dict[str, str] | None = None
) -> None:
    """Write named arrays to a safetensors file, which appears whole or not at all.

    It makes no copy in memory, since an encoder's checkpoint has a gigabyte.
    """
    with staged_file(path) as staged:
        staged.touch()
        mode = staged.stat().st_mode  # the library would let only the owner read the file
        try:
            save_file({n: np.asarray(a, order="C") for n, a in arrays.items()}, staged, metadata)
        except SafetensorError as error:
            if not (number := re.search(r"os error (\d+)", str(error))):
                raise
            raise OSError(int(number[1]), os.strerror(int(number[1])), str(path)) from error
        staged.chmod(mode)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Load a file's named arrays. Those that were `deflated` come back as they were."""
    try:
        arrays = load_file(path)
        kinds = json.loads(arrays.pop(_DEFLATED).tobytes()) if _DEFLATED in arrays else {}
        inflated = parallel_map(lambda name: _inflated(arrays[name], *kinds[name]), kinds)
        return arrays | dict(zip(kinds, inflated, strict=True))
    except (SafetensorError, OSError, zlib.error) as error:
        raise InputError(f"is missing or damaged ({error}); copy it again", path) from error


def deflated(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Compress arrays without loss, for `write_arrays`."""

    def deflate(values: np.ndarray) -> np.ndarray:
        # Each value's first byte, then each one's second: bytes that vary little compress well so.
        planes = _narrowed(values).reshape(-1, 1).view(np.uint8).T
        deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
        return np.frombuffer(deflater.compress(planes.tobytes()) + deflater.flush(), np.uint8)

    kinds = {name: (values.dtype.str, values.shape) for name, values in arrays.items()}
    packed = dict(zip(arrays, parallel_map(deflate, arrays.values()), strict=True))
    return packed | {_DEFLATED: as_array([json.dumps(kinds)])}


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Give the same values in the narrowest type. Whole numbers must not be negative."""
    if values.dtype.kind != "f":
        return values.astype(np.min_scalar_type(values.max(initial=0)), order="C")
    with np.errstate(over="ignore"):
        half = values.astype(np.float16, order="C")
    return half if np.array_equal(half, values) else np.ascontiguousarray(values)


def _inflated(packed: np.ndarray, kind: str, shape: list[int]) -> np.ndarray:
    planes, wide, size = (
        np.frombuffer(zlib.decompress(packed.data), np.uint8),
        np.dtype(kind),
        np.prod(shape, dtype=int),
    )
    if not size:
        return np.zeros(shape, wide)
    narrow = f"{'f' if wide.kind == 'f' else 'u'}{len(planes) // size}"
    return np.stack(list(planes.reshape(-1, size)), axis=1).view(narrow).reshape(shape).astype(wide)


def quantized(values: np.ndarray, bits: int = 6) -> np.ndarray:
    """Round floats to `bits` bits after the first, so that they deflate to about a byte each.

    `bits` may be up to 10.
    """
    dropped = 23 - bits
    rounded = (values.astype(np.float32).view(np.uint32) + (1 << dropped - 1)) >> dropped << dropped
    return rounded.view(np.float32).astype(np.float16).astype(np.float32)


def as_array(words: Iterable[str]) -> np.ndarray:
    """Pack words into an array of UTF-8 bytes, one a line, so that safetensors can store them."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def as_words(array: np.ndarray) -> list[str]:
    """Unpack the words that `as_array` packed."""
    return array.tobytes().decode().split("\n")
