"""Lack of memory, which PyTorch and the system each report in a way of their own."""

import errno
import re

_WORDS = re.compile(r"out of memory|not enough memory|can('t|not) allocate memory|bad_alloc", re.I)


def is_out_of_memory(error: BaseException | None) -> bool:
    """The error, or one that caused it."""
    if error is None:
        return False
    return (
        isinstance(error, MemoryError)
        or type(error).__name__ == "OutOfMemoryError"  # PyTorch's, which is slow to import
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (isinstance(error, RuntimeError | OSError) and bool(_WORDS.search(str(error))))
        or is_out_of_memory(error.__cause__)
    )
