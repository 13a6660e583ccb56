"""The option `--encoding`."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from umtkit.files import encoded


def _checked(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        remedy = "give one such as cp1252, utf-16 or gb18030"
        raise click.BadParameter(
            f"{name!r} is unknown; {remedy}", param_hint="--encoding"
        ) from error
    return name


def _paths(names: str, values: dict[str, Any]) -> list[Path]:
    given = (values[name] for name in names.split() if values[name])
    return [path for value in given for path in (value if isinstance(value, tuple) else [value])]


def encoding_of(what: str, *groups: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A name alone is for the first group of parameters that is given; `what` says so in words.

    It is never for all files, since those that umt wrote are UTF-8 and would be misread.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--encoding",
            "encodings",
            multiple=True,
            metavar="[FILE=]NAME",
            help=f"Of {what}, or of the file named.  [default: UTF-8]",
        )
        @wraps(command)
        def with_encodings(encodings: tuple[str, ...], **values: Any) -> None:
            usual = next(filter(None, (_paths(names, values) for names in groups)), [])
            files: dict[Path, str] = {}
            for file, _, name in sorted(given.rpartition("=") for given in encodings):
                files |= dict.fromkeys([Path(file)] if file else usual, _checked(name))
            with encoded(files):
                command(**values)

        return with_encodings

    return decorate
