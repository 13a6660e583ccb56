"""Records for the outputs that only the journal knows, as in a work folder of release 0.1."""

import shlex
from collections.abc import Container, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from umtkit.journal import JOURNAL, all_entries
from umtkit.workfolder.contents import Contents
from umtkit.workfolder.record import Record

_UNKNOWN = ""  # as a digest, it differs from any content
_SLACK_SECONDS = 60  # for the clock of a shared disk


def inferred_records(contents: Contents, known: Container[str]) -> Iterator[Record]:
    """The journal has no digests, so order and dates must say what has changed since."""
    journal = contents.work / JOURNAL
    entries = list(all_entries(journal))
    done = {e["output"]: (n, e) for n, e in enumerate(entries) if e["state"] == "done"}
    # A copy may have lost its dates.
    dated = bool(entries) and _falls_within(journal, entries[-1])
    for output, (number, entry) in done.items():
        path = contents.work / output
        if output in known or not path.exists():
            continue
        inputs: dict[str, str] = {}
        for given in _inputs(entry, contents.work):
            for name, digest in contents.of([given]).items():
                maker = next(
                    (done[p] for p in map(str, [name, *Path(name).parents]) if p in done), None
                )
                later = maker[0] > number if maker else _changed_after(contents, name, path)
                inputs[name] = _UNKNOWN if later else digest
        replaced = dated and path.is_file() and not _falls_within(path, entry)
        yield Record(output, inputs, {} if replaced else contents.of([path]), time=_end(entry))


def _inputs(entry: dict[str, Any], work: Path) -> Iterator[Path]:
    """The words of its command that are files. The folder may have had another name then."""
    words = [word.rpartition("=")[2] for word in shlex.split(entry["command"])]
    if words[-2:-1] == ["-o"] and entry["name"] != "report":
        then = words[-1].removesuffix(entry["output"])
        for word in words[2:-2]:
            if then and word.startswith(then):
                yield work / word.removeprefix(then)
            elif Path(word).is_file() or "/" in word:
                yield Path(word)


def _changed_after(contents: Contents, name: str, output: Path) -> bool:
    found = (contents.work / name).stat()
    # A copy of the work folder gives new ctimes to all that is in it.
    changed = found.st_ctime if Path(name).is_absolute() else found.st_mtime
    return changed > output.stat().st_ctime


def _end(entry: dict[str, Any]) -> float:
    return datetime.fromisoformat(entry["started"]).timestamp() + entry.get("seconds", 0)


def _falls_within(path: Path, entry: dict[str, Any]) -> bool:
    start = _end(entry) - entry.get("seconds", 0)
    return start - _SLACK_SECONDS < path.stat().st_mtime < _end(entry) + _SLACK_SECONDS
