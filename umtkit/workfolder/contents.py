"""The digests of a work folder's files and inputs. A large file is not read twice."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from umtkit.runtime.digests import digest_of
from umtkit.runtime.overlap import files_of

STATE = ".umt"  # in a work folder
_WORTH_KEEPING = 1 << 20  # bytes


class Contents:
    def __init__(self, work: Path) -> None:
        self.work = Path(os.path.abspath(work))
        self._file = self.work / STATE / "digests"
        self._unsaved: list[str] = []

    @cached_property
    def _known(self) -> dict[str, str]:
        lines = self._file.read_text(errors="replace").split("\n") if self._file.exists() else []
        return {line[65:]: line[:64] for line in lines}

    def name(self, path: Path) -> str:
        """Relative for a file in the folder, so that the folder can be moved."""
        path = Path(os.path.abspath(path))
        return (path.relative_to(self.work) if path.is_relative_to(self.work) else path).as_posix()

    def digest(self, name: str) -> str | None:
        """None for what is missing, or is no plain file."""
        path = self.work / name
        with suppress(FileNotFoundError):
            if path.is_file():
                found = path.stat()
                # No tool can set ctime, and every change to the file moves it.
                stamp = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
                if found.st_size < _WORTH_KEEPING:
                    return digest_of(path)
                if stamp not in self._known:
                    self._known[stamp] = digest_of(path)
                    self._unsaved.append(f"{self._known[stamp]} {stamp}\n")
                return self._known[stamp]
        return None

    def of(self, paths: Iterable[Path]) -> dict[str, str]:
        """By name, for files and for the files of folders."""
        names = (self.name(file) for path in paths for file in files_of(path))
        return {name: digest for name in names if (digest := self.digest(name))}

    def changed(self, digests: dict[str, str]) -> list[str]:
        """A missing file has not changed: make sees to that."""
        return [name for name, then in digests.items() if self.digest(name) not in (None, then)]

    def save(self) -> None:
        if self._unsaved:
            with self._file.open("ab", buffering=0) as stream:  # one write: jobs run side by side
                stream.write("".join(self._unsaved).encode())
            self._unsaved.clear()
