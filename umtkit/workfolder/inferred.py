"""Records for the outputs that only the journal knows, as in a work folder of release 0.1."""

import shlex
from collections.abc import Container, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from umtkit.runtime.journal import JOURNAL, all_entries
from umtkit.workfolder.contents import Contents
from umtkit.workfolder.record import Record

_UNKNOWN = ""  # as a digest, it differs from any content
_SLACK_SECONDS = 2  # the journal's times are rounded


def inferred_records(contents: Contents, known: Container[str]) -> Iterator[Record]:
    """The journal has no digests, so order and dates must say what has changed since."""
    entries = all_entries(contents.work / JOURNAL)
    done = {e["output"]: (n, e) for n, e in enumerate(entries) if e["state"] == "done"}
    replaced = _replaced_files(contents.work, [entry for _, entry in done.values()])
    for output, (number, entry) in done.items():
        path = contents.work / output
        if output in known or not path.exists():
            continue
        inputs: dict[str, str] = {}
        for given in _inputs(entry, contents.work):
            for name, digest in contents.of([given]).items():
                made = [done[p][0] for p in map(str, [name, *Path(name).parents]) if p in done]
                later = made[0] > number if made else _changed_after(contents, name, path)
                inputs[name] = _UNKNOWN if later else digest
        files = {} if output in replaced else contents.of([path])
        yield Record(output, inputs, files, time=_end(entry))


def _replaced_files(work: Path, entries: list[dict[str, Any]]) -> set[str]:
    """Those not dated as their command is. If that is many, a copy has only lost its dates."""
    files = {entry["output"]: entry for entry in entries if (work / entry["output"]).is_file()}
    misdated = {name for name, entry in files.items() if not _falls_within(work / name, entry)}
    return misdated if 4 * len(misdated) <= len(files) else set()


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
