"""The record, in a small file beside a vector file, of the pretrained encoder that made it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from umtkit.files import read_json, write_json
from umtkit.runtime.authorship import digest_of

ENCODERS = "encoders"  # their key in a report
Origin = dict[str, Any]  # the encoder's name, revision and layer


def _beside(vectors: Path) -> Path:
    return vectors.with_name(f"{vectors.name}.encoder.json")


def write_origin(vectors: Path, origin: Origin) -> None:
    """Record beside a vector file which encoder made it, with the file's digest."""
    if vectors.is_file():
        write_json(_beside(vectors), {"encoder": origin, "sha256": digest_of(vectors)})


def read_origins(files: Iterable[Path]) -> list[Origin]:
    """List the encoders that made these vector files, each once.

    Vectors from elsewhere have no origin, even if they took the place of an encoder's.
    """
    origins = []
    for vectors in files:
        record = read_json(_beside(vectors)) if _beside(vectors).is_file() else {}
        if record and record.get("sha256") == digest_of(vectors):
            origins += [] if record["encoder"] in origins else [record["encoder"]]
    return origins
