"""Setting how many cores a stage uses, and sharing work out among them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# A scheduler's CPU affinity counts, where the system has one.
_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_count = max(1, _count // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))  # torchrun's ranks share them


def thread_count() -> int:
    """Give the number of cores that this process is to use."""
    return _count


def set_thread_count(count: int) -> None:
    """Limit the threads of this process, including those of OpenMP, OpenBLAS and MKL.

    Call this before NumPy or PyTorch is imported: they read their limits then.
    """
    global _count
    _count = count
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = str(count)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item in a pool of threads, and give the results in order.

    This pays where `function` releases the GIL, as compiled kernels do.
    """
    items = list(items)
    if _count == 1 or len(items) < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(_count)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


def slices(length: int, size: int, start: int = 0) -> list[slice]:
    """Cut the range from `start` to `length` into consecutive slices of at most `size`."""
    return [slice(first, min(first + size, length)) for first in range(start, length, size)]
