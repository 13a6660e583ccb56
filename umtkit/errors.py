"""Errors that users can act on, each of which the command prints as one line."""

import errno
import re
from os import PathLike


class UmtError(Exception):
    """The base of the errors that the command reports in one line, with an exit status."""

    exit_status = 1

    def __str__(self) -> str:
        """Give the message, with any very long word cut short.

        A message may quote a file, where a word can be as long as a line.
        """
        return re.sub(r"(\S{500})\S+", r"\1...", super().__str__())


class InputError(UmtError):
    """A file or value that cannot be used.

    The message gives the cause, then the remedy.
    """

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.cause, self.line = message, line
        name = "" if path is None else "standard input" if str(path) == "-" else str(path)
        place = ", ".join(filter(None, (name, f"line {line}" if line else "")))
        super().__init__(f"{place}: {message}" if place else message)


class SettingError(UmtError):
    """An unknown setting, or a value that it cannot take."""

    exit_status = 2


class MethodFailed(UmtError):
    """A method's failure to find anything useful in input that is well formed."""

    exit_status = 3


_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|can('t|not) allocate memory|bad_alloc", re.I
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Say whether an error, or one that caused it, comes from running out of memory.

    PyTorch and the system each say so in their own way.
    """
    if error is None:
        return False
    return (
        isinstance(error, MemoryError)
        or type(error).__name__ == "OutOfMemoryError"  # PyTorch's, which is slow to import
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (isinstance(error, RuntimeError | OSError) and bool(_NO_MEMORY.search(str(error))))
        or is_out_of_memory(error.__cause__)
    )
