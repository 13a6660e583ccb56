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
from umtkit.runtime.digests import digest_of
from umtkit.runtime.locks import remove
from umtkit.runtime.overlap import check_apart
from umtkit.runtime.progress import log
from umtkit.runtime.staging import RUN, SELECTED, partial_name, staged_folder
from umtkit.version import __version__

_CHECKPOINTS = "checkpoints"


class Checkpoints(NamedTuple):
    """Numbered folders. Each appears whole, and only then takes the place of the others."""

    folder: Path

    def latest(self) -> Path | None:
        saved = [path for path in self.folder.glob("*") if path.name.isdecimal()]
        return max(saved, key=lambda path: int(path.name), default=None)

    def add(self, number: int, write: Callable[[Path], None]) -> None:
        newest = self.folder / str(number)
        if not newest.exists():
            with staged_folder(newest, MANIFEST) as staged:
                write(staged)
        for older in set(self.folder.iterdir()) - {newest}:
            remove(older)


def after_rounds(folder: Path) -> Checkpoints:
    return Checkpoints(folder / _CHECKPOINTS)


def within_round(folder: Path, number: int) -> Checkpoints:
    return Checkpoints(folder / _CHECKPOINTS / f"within-{number}")


class Run(NamedTuple):
    description: dict[str, Any]  # all that decides the result: only the same run is resumed
    inputs: Sequence[Path | None]


def describe_run(text_digest: str, settings: Any, seed: int, inputs: Sequence[Path | None]) -> Run:
    digest = hashlib.sha256(text_digest.encode())
    for path in inputs:
        files = [] if path is None else sorted(path.glob("*")) if path.is_dir() else [path]
        digest.update(b"/")
        for file in filter(Path.is_file, files):
            digest.update(bytes.fromhex(digest_of(file)))
    described = {"umtkit": __version__, "seed": seed, "inputs": digest.hexdigest()}
    values = json.loads(json.dumps(asdict(settings)), parse_constant=lambda _: "auto")
    return Run(described | {"settings": values}, inputs)


# Those of release 0.1.0's phrase system that are others now. A large text had other weights.
_FORMER_DEFAULTS = {
    "rounds": [5],
    "early_tokens": [0],
    "beam": [5],
    "table": {"omission_weight": [0.05]},
    "induction": {"smoothing": [1.5]},
    "weights": {
        "lexical": [0.2, 0.1],
        "lexicon": [0.05, 0.02],
        "language_model": [0.4],
        "class_model": [0.2],
        "phrase_bonus": [0.0, -0.2],
        "distortion": [0.27, 0.4],
        "distortion_limit": [5],
    },
}


def _migrated(record: dict[str, Any], run: Run) -> dict[str, Any]:
    """A phrase run of format 1 goes on, with today's value for any setting that it left alone."""

    def merged(then: dict[str, Any], now: dict[str, Any], former: dict[str, Any]) -> dict[str, Any]:
        return {
            key: merged(then[key], value, former.get(key, {}))
            if isinstance(then.get(key), dict)
            else value
            if then.get(key) in former.get(key, ())
            else then.get(key, value)
            for key, value in now.items()
        }

    then, now = record.get("settings", {}), run.description["settings"]
    if "table" in then and "table" in now and "concord" not in then["weights"]:
        return record | {"settings": merged(then, now, _FORMER_DEFAULTS)}
    return record


@contextmanager
def run_folder(output: Path, run: Run) -> Iterator[Path]:
    """The folder in which a run works, holding what the same run left when it was stopped."""
    check_apart(run.inputs, output)
    if not ranks.is_first():
        ranks.wait_for_all()
        yield partial_name(output)
        return
    with staged_folder(output, MANIFEST, resumable=True) as folder:
        record = folder / RUN
        if not record.exists() or _migrated(read_json(record), run) != run.description:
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
