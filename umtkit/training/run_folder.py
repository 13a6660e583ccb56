"""The folder in which a trainer works: which run it belongs to, and its checkpoints."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from umtkit.decoding.model import MANIFEST
from umtkit.errors import UmtError
from umtkit.files import read_json, write_json
from umtkit.runtime import ranks
from umtkit.runtime.authorship import digest_of
from umtkit.runtime.locks import remove
from umtkit.runtime.progress import log
from umtkit.runtime.staging import RUN, SELECTED, check_apart, partial_name, staged_folder
from umtkit.version import __version__

_CHECKPOINTS = "checkpoints"


class Checkpoints(NamedTuple):
    """A folder of numbered checkpoints, of which only the newest is kept.

    Each appears whole, and only then takes the place of the others.
    """

    folder: Path

    def latest(self) -> Path | None:
        """Give the checkpoint with the highest number, or None if there is none."""
        saved = [path for path in self.folder.glob("*") if path.name.isdecimal()]
        return max(saved, key=lambda path: int(path.name), default=None)

    def add(self, number: int, write: Callable[[Path], None]) -> None:
        """Have `write` fill a checkpoint unless that number exists, and remove all the others."""
        newest = self.folder / str(number)
        if not newest.exists():
            with staged_folder(newest, MANIFEST) as staged:
                write(staged)
        for older in set(self.folder.iterdir()) - {newest}:
            remove(older)


def after_rounds(folder: Path) -> Checkpoints:
    """Give a run's checkpoints of finished rounds."""
    return Checkpoints(folder / _CHECKPOINTS)


def within_round(folder: Path, number: int) -> Checkpoints:
    """Give a run's checkpoints of the unfinished round `number`."""
    return Checkpoints(folder / _CHECKPOINTS / f"within-{number}")


class Run(NamedTuple):
    """What identifies a training run, and the paths that it reads."""

    description: dict[str, Any]  # all that decides the result: only the same run is resumed
    inputs: Sequence[Path | None]


def describe_run(text_digest: str, settings: Any, seed: int, inputs: Sequence[Path | None]) -> Run:
    """Identify a run by its settings, its seed, and a digest of its texts and input files."""
    digest = hashlib.sha256(text_digest.encode())
    for path in inputs:
        files = [] if path is None else sorted(path.glob("*")) if path.is_dir() else [path]
        digest.update(b"/")
        for file in filter(Path.is_file, files):
            digest.update(bytes.fromhex(digest_of(file)))
    described = {"umtkit": __version__, "seed": seed, "inputs": digest.hexdigest()}
    values = json.loads(json.dumps(asdict(settings)), parse_constant=lambda _: "auto")
    return Run(described | {"settings": values}, inputs)


def _is_same(then: dict[str, Any], now: dict[str, Any]) -> bool:
    """Say whether a stopped run is this one.

    A setting that only one release has does not count. Earlier releases' phrase systems had other
    defaults, so for those the seed and the inputs alone decide.
    """

    def agree(one: Any, other: Any) -> bool:
        if isinstance(one, dict) and isinstance(other, dict):
            return all(agree(one[key], other[key]) for key in one.keys() & other.keys())
        return bool(one == other)

    stored, settings = then.get("settings", {}), now["settings"]
    is_earlier = "table" in stored and "text_size" in settings and "text_size" not in stored
    is_alike = is_earlier or (bool(stored) and agree(stored, settings))
    return is_alike and all(then.get(key) == now[key] for key in ("seed", "inputs"))


@contextmanager
def run_folder(output: Path, run: Run) -> Iterator[Path]:
    """Open the folder in which a run works, and which becomes `output` if the run succeeds.

    It holds what the same run left when it was stopped.
    """
    check_apart(run.inputs, output)
    if not ranks.is_first():
        ranks.wait_for_all()
        yield partial_name(output)
        return
    with staged_folder(output, MANIFEST, resumable=True) as folder:
        record = folder / RUN
        if not record.exists() or not _is_same(read_json(record), run.description):
            if record.exists():
                log.info("the inputs or settings have changed, so training starts afresh")
            remove(folder)
            write_json(record, run.description)
        ranks.wait_for_all()
        try:
            yield folder
        except UmtError:
            if not (folder / _CHECKPOINTS).exists():
                remove(folder)
            raise
        remove(folder / _CHECKPOINTS)
        remove(folder / SELECTED)
