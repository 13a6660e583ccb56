"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from umtkit.errors import InputError

_UNFINISHED = ".partial-"


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise InputError("is a folder; name a file to write", path)
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f"{_UNFINISHED}{os.getpid()}-{path.name}")
    try:
        yield staged
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse to write over a folder that is not an earlier output of the same kind."""
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file; name a folder to write", folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / marker).exists():
        raise InputError("already holds other files; name a new or empty folder", folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other jobs from writing `path`. The system frees the lock of a job that is killed."""
    from filelock import FileLock, Timeout

    lock = path.with_name(f".{path.name}.lock")
    try:
        held = FileLock(lock, blocking=False).acquire()
    except Timeout as error:
        remedy = "wait for it, or name another output"
        raise InputError(f"is being written by another job; {remedy}", path) from error
    with held:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def partial_name(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f"{path.name}.partial")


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
        for torn in list(staged.rglob(f"{_UNFINISHED}*")):  # of a job that was killed
            torn.unlink()
        try:
            yield staged
        except BaseException:
            if not resumable:
                remove(staged)
            raise
        _publish(staged, folder, marker)


def _publish(staged: Path, folder: Path, marker: str) -> None:
    if not folder.exists():
        staged.rename(folder)
        return
    (folder / marker).unlink(missing_ok=True)
    for entry in sorted(staged.iterdir(), key=lambda entry: entry.name == marker):
        remove(folder / entry.name)
        shutil.move(entry, folder / entry.name)
    staged.rmdir()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
