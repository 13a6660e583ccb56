"""Errors that users can act on. The command prints each as one line."""

import re
from os import PathLike


class UmtError(Exception):
    exit_status = 1

    def __str__(self) -> str:
        """A message may quote a file, where a word can be as long as a line."""
        return re.sub(r"(\S{500})\S+", r"\1...", super().__str__())


class InputError(UmtError):
    """A file or value that cannot be used. The message gives the cause, then the remedy."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        if path is not None:
            name = "standard input" if str(path) == "-" else str(path)
            message = f"{name}, line {line}: {message}" if line else f"{name}: {message}"
        super().__init__(message)


class SettingError(UmtError):
    """An unknown setting, or a value that it cannot take."""

    exit_status = 2


class MethodFailed(UmtError):
    """The input is well formed, but the method found nothing useful in it."""

    exit_status = 3
