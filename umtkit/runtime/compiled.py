"""Compiling hot loops with numba, in the same way everywhere."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from scipy import sparse

Function = TypeVar("Function", bound=Callable[..., Any])
SparseRows = tuple[np.ndarray, np.ndarray, np.ndarray]


def sparse_rows(matrix: sparse.csr_array) -> SparseRows:
    """Give a matrix as a kernel takes it: values, their columns, and where each row starts."""
    return matrix.data, matrix.indices, matrix.indptr


def _compiled(function: Function, **options: Any) -> Function:
    compile_ = partial(numba.njit, error_model="numpy", **options)
    try:
        return cast(Function, compile_(cache=True)(function))
    except RuntimeError:  # no folder can be written, as in many containers: compile on each run
        return cast(Function, compile_()(function))


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first use, and cache the result on disk.

    It runs without the GIL, so `parallel_map` uses all cores.

    numba's cache notices a change to the kernel's own file only: after editing a kernel that
    another file calls, delete the `__pycache__` folders.
    """
    # Sums may be reordered, which lets them vectorise; infinities keep their meaning.
    return _compiled(function, nogil=True, fastmath={"reassoc", "nsz"})


def inner_kernel(function: Function) -> Function:
    """Compile a small function to be inlined in the innermost loop of another kernel.

    It cannot allocate. In return numba counts no references to its arrays. Those counts are atomic,
    and cost more than the work itself when threads share a table.
    """
    # No public option does this, so setup.cfg admits only releases that are known to have `_nrt`.
    return _compiled(function, forceinline=True, _nrt=False)
