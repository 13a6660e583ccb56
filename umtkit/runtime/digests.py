"""SHA-256 digests of files, and of the files in a folder."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from umtkit.threads import parallel_map

# What systems and editors leave in a folder, and do not show there.
_HIDDEN = re.compile(r"/(\.|~\$|__MACOSX/|(thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r)$)", re.I)


def digest_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digests_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    return dict(zip(names, parallel_map(digest_of, (folder / name for name in names)), strict=True))


def names_in(folder: Path) -> list[str]:
    """Its files, at any depth."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(path.relative_to(folder).as_posix() for path in files)


def visible_files(folder: Path) -> list[Path]:
    """The same, less what is hidden or lies in a hidden folder."""
    return [folder / name for name in names_in(folder) if not _HIDDEN.search(f"/{name}")]
