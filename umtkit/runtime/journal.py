"""A record of the commands that were run: what each made, with which versions, at what cost."""

import json
import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from umtkit.errors import InputError
from umtkit.runtime.authorship import provenance

JOURNAL = "journal.jsonl"  # in a work folder
_KEYS = {"output", "name", "started", "state", "umtkit", "command"}
_LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "torch",
    "gensim",
    "sacremoses",
    "sentencepiece",
    "sacrebleu",
)


@contextmanager
def journaled(journal: Path, name: str, output: Path) -> Iterator[None]:
    """Record a block in the journal, with its time, its memory and how it ended.

    One line is added when the block starts and one when it ends, so that a running stage shows.
    """
    output, folder = output.absolute(), journal.absolute().parent
    entry: dict[str, Any] = {
        "output": str(output.relative_to(folder) if output.is_relative_to(folder) else output),
        "name": name,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        **provenance(),
    }
    _append(journal, entry | {"state": "started"})
    started, state = time.monotonic(), "stopped"
    try:
        yield
        state = "done"
    finally:
        cost = {"seconds": round(time.monotonic() - started, 1), "gigabytes": _peak_gigabytes()}
        _append(journal, entry | cost | {"state": state, "libraries": _versions()})


def _append(journal: Path, entry: dict[str, Any]) -> None:
    journal.parent.mkdir(parents=True, exist_ok=True)
    if os.environ.get("RANK", "0") == "0":  # of torchrun
        with journal.open("ab", buffering=0) as stream:  # one write, as jobs run side by side
            stream.write(f"{json.dumps(entry)}\n".encode())


def _peak_gigabytes() -> float:
    """Give the peak memory of the largest process, mapped files included.

    It is not measured on Windows.
    """
    try:
        import resource
    except ImportError:
        return 0.0
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return round(peak * (1 if sys.platform == "darwin" else 1024) / 1e9, 2)


def _versions() -> dict[str, str]:
    loaded = {
        name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules
    }
    return {"python": platform.python_version(), **loaded}


def read_journal(path: Path) -> list[dict[str, Any]]:
    """Give the last entry of each output, in the order of their starts."""
    entries = {entry["output"]: entry for entry in all_entries(path)}
    return sorted(entries.values(), key=lambda entry: entry["started"])


def all_entries(path: Path) -> Iterator[dict[str, Any]]:
    """Give a journal's entries as they were written, and skip any damaged line."""
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        with suppress(ValueError, RecursionError):  # a job was killed as it wrote
            entry = json.loads(line)
            if isinstance(entry, dict) and entry.keys() >= _KEYS:
                yield entry


def check_journal(path: Path) -> None:
    """Refuse to use as a journal a file that holds something else."""
    if path.is_file() and path.stat().st_size and not any(all_entries(path)):
        raise InputError("is not a journal of umtkit's; move it away, or name another place", path)
