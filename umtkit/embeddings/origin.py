"""Which pretrained encoder a vector file is from. A small file beside it says so."""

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
    if vectors.is_file():
        write_json(_beside(vectors), {"encoder": origin, "sha256": digest_of(vectors)})


def read_origins(files: Iterable[Path]) -> list[Origin]:
    """Each once. Vectors from elsewhere, or that took the place of an encoder's, have none."""
    origins = []
    for vectors in files:
        record = read_json(_beside(vectors)) if _beside(vectors).is_file() else {}
        if record and record.get("sha256") == digest_of(vectors):
            origins += [] if record["encoder"] in origins else [record["encoder"]]
    return origins
