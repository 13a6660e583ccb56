"""Locks, and the scratch files that they protect. The system frees the lock of a killed job."""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from umtkit.errors import InputError

SCRATCH = ".partial-"
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_SCRATCH_NAME = re.compile(r"\.partial-(\d{1,9})-@([0-9a-f]{8})-.+")
# Some shared disks keep each host's locks apart, so a free lock alone proves nothing there.
_SILENT_SECONDS = 24 * 3600


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def lock_name(path: Path) -> Path:
    """Give the path of the hidden lock file that guards `path`."""
    return path.with_name(f".{path.name}.lock")


@contextmanager
def holding(lock: Path, refusal: InputError, seconds: float = 0) -> Iterator[None]:
    """Hold a lock file within the block. Raise `refusal` if another job keeps it for `seconds`."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock, timeout=seconds).acquire()
    except Timeout as error:
        raise refusal from error
    with held:
        yield


@contextmanager
def locked(path: Path, seconds: float = 0) -> Iterator[None]:
    """Keep other jobs from writing `path`."""
    cause = "is being written by another job; wait for it, or name another output"
    with holding(lock_name(path), InputError(cause, path), seconds):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file
                lock_name(path).unlink()


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with its suffix, and remove it at the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sweep(path.parent)
    scratch = path.with_name(f"{SCRATCH}{os.getpid()}-@{_HOST}-{path.name[-50:]}")
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # a disk without locks can still be written
            stack.enter_context(locked(scratch, seconds=10))
        stack.callback(remove, scratch)
        yield scratch


def sweep(folder: Path) -> None:
    """Remove the scratch files of jobs that were killed."""
    names: list[str] = []
    with suppress(OSError):
        names = [name for name in os.listdir(folder) if SCRATCH in name]
    for name in {name[1:].removesuffix(".lock") if name[:2] == ".." else name for name in names}:
        if found := _SCRATCH_NAME.fullmatch(name):
            with suppress(InputError, OSError, NotImplementedError):
                if _may_be_dead(folder / name, int(found[1]), found[2]):
                    with locked(folder / name):
                        remove(folder / name)


def _may_be_dead(scratch: Path, pid: int, host: str) -> bool:
    if host == _HOST:
        return lock_name(scratch).exists() or not is_running(pid)
    last_sign = (scratch if scratch.exists() else lock_name(scratch)).stat().st_mtime
    return time.time() - last_sign > _SILENT_SECONDS


def is_running(pid: int) -> bool:
    """Say whether this host has a process of that number."""
    if os.name != "posix":  # there, os.kill would end it
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
