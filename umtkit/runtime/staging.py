"""Writing files and folders whole or not at all, and never over an input or a user's file."""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from umtkit.errors import InputError
from umtkit.runtime.authorship import (
    FILES,
    Listing,
    digest_of,
    names_in,
    outputs_in,
    own_record,
    provenance,
    sign,
    visible_files,
    written_in,
)
from umtkit.runtime.locks import SCRATCH, lock_name, locked, remove, scratch_for

STANDARD_STREAM = Path("-")
RUN = "run.json"  # in the folder of a resumable stage
SELECTED = "selected.json"  # the marker's name in that folder, until the stage is finished
MOVING = ".umt-moving.json"  # stands in for the marker while a folder's files are exchanged


def is_stream(path: Path) -> bool:
    """Say whether a path is a stream, such as a pipe or a terminal, and not a plain file.

    A stream can be read only once, and may keep its reader waiting.
    """
    return path == STANDARD_STREAM or (path.exists() and not path.is_file())


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise InputError("is a folder; name a file to write", path)
    if is_stream(path):  # a device or a pipe cannot be replaced
        yield path
        return
    path = path.resolve()
    with scratch_for(path) as staged:
        yield staged
        staged.replace(path)


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse to write over a folder that is not an earlier output of the same kind."""
    _replaceable(folder, marker)
    check_partial(folder, marker)


def _replaceable(folder: Path, marker: str) -> Listing:
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file; name a folder to write", folder)
    if not (folder.exists() and any(folder.iterdir())):
        return {}
    ours = written_in(folder, MOVING) or written_in(folder, marker)
    if not ours:
        raise InputError("already holds other files; name a new or empty folder", folder)
    for name, digest in ours.items():
        if digest and (folder / name).is_file() and digest_of(folder / name) != digest:
            remedy = "move it away, or name another folder"
            raise InputError(f"has changed since umtkit wrote it; {remedy}", folder / name)
    return ours


def partial_name(path: Path) -> Path:
    """Give the path `PATH.partial`, where an output folder is put together."""
    path = path.resolve()
    return path.with_name(f"{path.name}.partial")


def check_partial(folder: Path, marker: str) -> None:
    """Refuse to go on if `FOLDER.partial` exists and is not what an earlier job left.

    A job that was killed also left its lock.
    """
    staged = partial_name(folder)
    if not (staged.exists() or staged.is_symlink()):
        return
    if staged.is_dir() and not staged.is_symlink():
        finished = (staged / marker).exists() and not (staged / SELECTED).exists()
        if (
            lock_name(folder.resolve()).exists()
            or (own_record(staged / RUN) and not finished)
            or all(entry.name.startswith(SCRATCH) for entry in staged.iterdir())
        ):
            return
    remedy = "move it away, or name another output"
    raise InputError(f"is in the way, as {folder} is put together there; {remedy}", staged)


@contextmanager
def staged_folder(folder: Path, marker: str, *, resumable: bool = False) -> Iterator[Path]:
    """Yield `FOLDER.partial` to fill. If the block succeeds its files move to `folder`.

    `marker` is the file that makes the folder look complete, so it moves last. A resumable
    stage finds what an interrupted run left.
    """
    check_replaceable(folder, marker)
    folder, staged = folder.resolve(), partial_name(folder)
    with locked(folder):
        if not resumable:
            remove(staged)
        staged.mkdir(exist_ok=True)
        for torn in list(staged.rglob(f"*{SCRATCH}*")):  # of a job that was killed
            remove(torn)
        try:
            yield staged
            sign(staged, marker)
        except BaseException:
            if not resumable:
                remove(staged)
            raise
        if folder.exists():
            _exchange(staged, folder, marker)
        else:
            staged.rename(folder)


def _exchange(staged: Path, folder: Path, marker: str) -> None:
    """Put the new files in place of the earlier output's. What the user added stays."""
    old, new = _replaceable(folder, marker), names_in(staged)
    if Path(marker).suffix not in (".json", ".txt"):  # it holds no list, and vouches for any name
        old |= dict.fromkeys(new)
    for path in (folder / name for name in new if name not in old):
        if path.exists() or path.is_symlink():
            remedy = f"move it away; the new output is in {staged}"
            raise InputError(f"was not written by umtkit; {remedy}", path)
    moving = {FILES: dict.fromkeys([*old, *new])} | provenance()

    def finish() -> None:
        """Move the files. It may be called again, wherever it was broken off."""
        if (staged / marker).exists():
            (folder / MOVING).write_text(json.dumps(moving))
            (folder / marker).unlink(missing_ok=True)
        for name in old.keys() - {MOVING, *new}:
            (folder / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # it holds more
                    (folder / parent).rmdir()
        for name in sorted(new, key=lambda name: name == marker):
            if (staged / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).unlink(missing_ok=True)  # other folders may link to it
                shutil.move(staged / name, folder / name)
        (folder / MOVING).unlink(missing_ok=True)
        remove(staged)

    interruption = None
    while True:
        try:
            finish()
            break
        except (KeyboardInterrupt, SystemExit) as error:  # half old and half new would be no use
            interruption = error
    if interruption:
        raise interruption


# Keeping outputs apart from inputs, however their paths are spelled.

Identity = tuple[int, int] | Path


def _identity(path: Path, descriptor: int) -> Identity | None:
    """Give what tells a plain file from all others, or None for anything else.

    Only a plain file has content to lose. `-` is the stream with this descriptor.
    """
    try:
        found = os.fstat(descriptor) if str(path) == "-" else path.stat()
    except OSError:
        return None
    if not stat.S_ISREG(found.st_mode):
        return None
    # A work folder's models share arrays by hard links. Replacing one leaves the others whole.
    return path.resolve() if path.suffix == ".safetensors" else (found.st_dev, found.st_ino)


def files_of(path: Path) -> Iterator[Path]:
    """Give the files that an input path stands for.

    A file stands for itself. A folder stands for what umtkit wrote there, or else for all its
    visible files.
    """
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
    """Refuse an output that would overwrite one of the inputs, under any name or link."""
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
