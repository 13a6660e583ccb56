"""The checksums of a model folder, by which a damaged or mixed one is known."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from umtkit.errors import InputError
from umtkit.files import read_json
from umtkit.runtime.authorship import CHECKSUMS, digests_of, names_in

GLOSSARIES = "glossaries"  # in the manifest, if a speaker has taught words that no text has
_OWN = "manifest_checksum"
# The beam is only a default, and may be edited.
_COVERED = ("kind", "languages", "settings", "preprocessing", CHECKSUMS)
_REMEDY = "copy the model again, or make it again"


def _own_checksum(manifest: Mapping[str, Any]) -> str:
    keys = (*_COVERED, GLOSSARIES) if GLOSSARIES in manifest else _COVERED
    covered = json.dumps([manifest[key] for key in keys], sort_keys=True)
    return hashlib.sha256(covered.encode()).hexdigest()


def with_checksums(manifest: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Give the manifest with a checksum of each of the model's files, and one of itself.

    `folder` holds the model's other files, and nothing else.
    """
    listed = {**manifest, CHECKSUMS: digests_of(folder, names_in(folder))}
    return listed | {_OWN: _own_checksum(listed)}


def identity_of(manifest: Mapping[str, Any]) -> list[Any]:
    """Give what two models have in common only if they translate alike."""
    return [manifest.get(_OWN), manifest.get("beam")]


def are_alike(*folders: Path) -> bool:
    """Say whether the models in these folders translate alike."""
    found = {tuple(identity_of(read_json(folder / "model.json"))) for folder in folders}
    return len(found) == 1 and None not in found.pop()


def verify(manifest: Mapping[str, Any], path: Path) -> None:
    """Refuse a model whose manifest or files do not match their checksums.

    `path` is the manifest's.
    """
    if manifest[_OWN] != _own_checksum(manifest):
        raise InputError(f"is damaged, or was edited; {_REMEDY}", path)
    folder, expected = path.parent, manifest[CHECKSUMS]
    for name in expected:
        if not (folder / name).is_file():
            raise InputError(f"is missing; {_REMEDY}", folder / name)
    for name, digest in digests_of(folder, expected).items():
        if digest != expected[name]:
            cause = f"is damaged, or is another model's: its checksum is not that in {path.name}"
            raise InputError(f"{cause}; {_REMEDY}", folder / name)
