"""Reading lines, and writing files and folders that appear whole or not at all."""

import json
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from umtkit.errors import InputError
from umtkit.threads import Item

STANDARD_STREAM = Path("-")
_UNFINISHED = ".partial-"


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, plain or compressed."""
    try:
        piped = path == STANDARD_STREAM
        with nullcontext(sys.stdin.buffer) if piped else xopen(path, "rb", threads=0) as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}); check the path and the file", path) from error


def read_lines(path: Path, *, allow_empty: bool = False) -> Iterator[str]:
    """Stream the lines of a UTF-8 file, plain or compressed, without their ends.

    Only LF ends a line: a stray CR or U+2028 must not shift a parallel file.
    """
    with opened(path) as stream:
        yield from decoded(stream, path, allow_empty=allow_empty)


def decoded(lines: Iterable[bytes], path: Path, *, allow_empty: bool = False) -> Iterator[str]:
    blank = True
    for number, raw in enumerate(lines, 1):
        line = _decode(raw, path, number)
        blank = blank and not line.strip()
        yield line
    if blank and not allow_empty:
        raise InputError("is empty; check the step that made it", path)


def _decode(raw: bytes, path: Path, number: int) -> str:
    try:
        line = raw.decode("utf-8-sig" if number == 1 else "utf-8").rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte {raw[error.start]:#04x} is not UTF-8; save the file as UTF-8 text", path, number
        ) from error
    if number == 1 and "\r" in line and not raw.endswith(b"\n"):
        raise InputError("lines end in CR alone; save the file with LF or CRLF line ends", path)
    return line


def read_tokens(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in read_lines(path))


def rereader(read: Callable[[Path], Iterable[Item]], path: Path) -> Callable[[], Iterable[Item]]:
    """For several passes. A pipe can be read only once, so its content is kept in memory."""
    if path != STANDARD_STREAM and path.is_file():
        return lambda: read(path)
    kept = list(read(path))
    return lambda: kept


def read_json(path: Path) -> Any:
    try:
        return json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"is not JSON ({error.msg}); make it again", path, error.lineno) from error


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


@contextmanager
def _output_stream(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with staged_file(path) as staged, xopen(staged, "wb", threads=0) as stream:
            yield stream


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write UTF-8 lines, compressed if the name asks for it."""
    with _output_stream(path) as stream:
        for line in lines:
            stream.write(f"{line}\n".encode())


def write_tokens(path: Path, sentences: Iterable[Iterable[str]]) -> None:
    write_lines(path, map(" ".join, sentences))


def write_json(path: Path, content: Any) -> None:
    write_lines(path, [json.dumps(content, indent=2, ensure_ascii=False)])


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
