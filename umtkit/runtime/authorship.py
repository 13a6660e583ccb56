"""Telling the files that umtkit wrote from the user's, by digests of their content.

An output folder has a marker, such as `model.json`, which lists the other files with digests.
"""

import hashlib
import json
import re
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from umtkit.threads import parallel_map
from umtkit.version import __version__

# Listing a folder's files, and taking their SHA-256 digests.

# What systems and editors leave in a folder, and do not show there.
_HIDDEN = re.compile(r"/(\.|~\$|__MACOSX/|(thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r)$)", re.I)


def digest_of(path: Path) -> str:
    """Give the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digests_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Give the SHA-256 of each named file of a folder, computed in parallel."""
    names = list(names)
    return dict(zip(names, parallel_map(digest_of, (folder / name for name in names)), strict=True))


def names_in(folder: Path) -> list[str]:
    """List a folder's files at any depth, as sorted relative paths."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(path.relative_to(folder).as_posix() for path in files)


def visible_files(folder: Path) -> list[Path]:
    """List a folder's files at any depth, less what is hidden or lies in a hidden folder."""
    return [folder / name for name in names_in(folder) if not _HIDDEN.search(f"/{name}")]


# Markers, which list the files that umtkit wrote in a folder.

CHECKSUMS, FILES = "checksums", "files"  # in a marker: what loading a model reads, and the rest
Listing = dict[str, str | None]  # each file's digest, or None if any content may be replaced

_LARGEST_MARKER = 1 << 24
_MARKERS = ("report.json", "model.json", "config.json", "SYNTHETIC.txt")


def provenance() -> dict[str, str]:
    """Give umtkit's version and the command line, so that an output can be made again."""
    command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
    return {"umtkit": __version__, "command": command}


def _start_of(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_LARGEST_MARKER)
    return ""


def own_record(path: Path) -> dict[str, Any] | None:
    """Give the content of a JSON file if it has umtkit's version in it, and otherwise None."""
    with suppress(ValueError, RecursionError):
        record = json.loads(_start_of(path))
        if isinstance(record, dict) and isinstance(record.get("umtkit"), str):
            return record
    return None


def sign(folder: Path, marker: str) -> None:
    """List the folder's other files in its marker, with their digests."""
    path = folder / marker
    if record := own_record(path):
        covered = {marker, *record.get(CHECKSUMS, ())}
        record[FILES] = digests_of(folder, (n for n in names_in(folder) if n not in covered))
        path.write_bytes(f"{json.dumps(record, indent=2, ensure_ascii=False)}\n".encode())
    elif path.suffix == ".txt" and path.exists():
        digests = digests_of(folder, (name for name in names_in(folder) if name != marker))
        with path.open("a", encoding="utf-8") as stream:
            stream.writelines(f"{digest}  {name}\n" for name, digest in digests.items())


def written_in(folder: Path, marker: str) -> Listing | None:
    """Give the files that umtkit put in a folder, or None if it did not write the marker."""
    listed = _listed(folder / marker)
    if listed is None:
        return None
    # A list comes from a file, and must not lead out of the folder.
    inside = {n: d for n, d in listed.items() if not (Path(n).anchor or ".." in Path(n).parts)}
    return inside | {marker: None}


def _listed(marker: Path) -> Listing | None:
    if marker.suffix == ".txt":
        found = re.findall(r"(?m)^([0-9a-f]{64})  (.+)$", _start_of(marker))
        return {name: digest for digest, name in found} or None
    if marker.suffix != ".json":
        return {} if marker.is_file() else None
    record = own_record(marker) or {}
    if "command" in record and record.keys() & {CHECKSUMS, FILES}:
        with suppress(TypeError):  # a model whose checksum fails is damaged, and nothing to keep
            return dict.fromkeys(record.get(CHECKSUMS, ())) | record.get(FILES, {})
    return None


def outputs_in(folder: Path) -> list[str] | None:
    """List the files that umtkit put in a folder of any kind, or give None if it is not its own."""
    listings = (written_in(folder, marker) for marker in _MARKERS)
    return sorted({name for listing in listings for name in listing or ()}) or None
