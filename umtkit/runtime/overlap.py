"""Refusing an output that would take the place of an input, however either is spelled."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from umtkit.errors import InputError
from umtkit.runtime.authorship import outputs_in
from umtkit.runtime.digests import visible_files
from umtkit.runtime.staging import partial_name

Identity = tuple[int, int] | Path


def _identity(path: Path, descriptor: int) -> Identity | None:
    """Only a plain file has content to lose. `-` is the stream with this descriptor."""
    try:
        found = os.fstat(descriptor) if str(path) == "-" else path.stat()
    except OSError:
        return None
    if not stat.S_ISREG(found.st_mode):
        return None
    # A work folder's models share arrays by hard links. Replacing one leaves the others whole.
    return path.resolve() if path.suffix == ".safetensors" else (found.st_dev, found.st_ino)


def files_of(path: Path) -> Iterator[Path]:
    """A file itself. Of a folder, what umtkit wrote there, or else all that it holds."""
    if str(path) == "-" or not path.is_dir():
        yield path
    elif names := outputs_in(path):
        yield from (path / name for name in names)
    else:
        yield from visible_files(path)


def _replaced_by(output: Path) -> Iterator[Path]:
    if str(output) == "-":
        yield output
        return
    yield from (output / name for name in outputs_in(output) or ()) if output.is_dir() else [output]
    if not output.is_file():
        yield from partial_name(output).rglob("*")


def check_apart(inputs: Iterable[Path | None], output: Path) -> None:
    replaced = {_identity(path, 1) for path in _replaced_by(output)} - {None}
    for given in filter(None, inputs) if replaced else ():
        for path in files_of(given):
            if _identity(path, 0) in replaced:
                name = "standard output" if str(output) == "-" else output
                what = "standard input" if str(path) == "-" else f"the input {path}"
                raise InputError(f"would overwrite {what}; name another output", name)


def check_outside(inputs: Iterable[Path], output: Path) -> None:
    """Refuse to write into a folder of texts, where the next run would read it as one more."""
    for folder in filter(Path.is_dir, inputs) if str(output) != "-" else ():
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"lies within the input folder {folder}; name a place outside", output)
