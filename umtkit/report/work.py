"""What a recipe's work folder holds so far."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from umtkit.alignment.folder import LEXICONS
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.evaluation.table import Scores, collect_scores
from umtkit.files import read_json, read_lines
from umtkit.journal import JOURNAL, read_journal

_MARKS = (JOURNAL, "scores.json", "model", "text", "trained", "induced", "aligned")
_LEXICON_FOLDERS = ("trained/phrase", "aligned", "induced")  # the best first


def _by_age(paths: Any) -> list[Path]:
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path))


@dataclass(frozen=True)
class Work:
    folder: Path

    def __post_init__(self) -> None:
        if not any((self.folder / name).exists() for name in _MARKS):
            raise InputError("is not a work folder; give the WORK of a recipe", self.folder)

    def record(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return read_json(path) if path.is_file() else {}

    @cached_property
    def journal(self) -> list[dict[str, Any]]:
        path = self.folder / JOURNAL
        entries = read_journal(path) if path.is_file() else []
        return [entry for entry in entries if entry["name"] != "report"]

    @cached_property
    def languages(self) -> list[str]:
        records = ["check.json", *(f"stages/{name}/{MANIFEST}" for name in self.stages)]
        known = (self.record(name).get("languages") for name in [*records, f"model/{MANIFEST}"])
        return next(filter(None, known), ["src", "tgt"])[:2]

    @cached_property
    def scores(self) -> Scores:
        """`scores.json` has the stages in order. A recipe that runs again leaves it stale."""
        table, parts = self.folder / "scores.json", _by_age(self.folder.glob("test/*/[!.]*.json"))
        if table.is_file() and not any(p.stat().st_mtime > table.stat().st_mtime for p in parts):
            return collect_scores([table])
        return collect_scores([table] * table.is_file() + parts)

    @cached_property
    def stages(self) -> dict[str, Path]:
        """The models for raw text, first to last."""
        found = [path.parent for path in _by_age(self.folder.glob(f"stages/*/{MANIFEST}"))]
        folders = {path.name: path for path in found if path.suffix != ".partial"}
        return {name: folders[name] for name in [*self.scores, *folders] if name in folders}

    @cached_property
    def criteria(self) -> dict[str, float]:
        models = self.record("model/selection.json").get("models", {})
        return {Path(name).name: figures["criterion"] for name, figures in models.items()}

    @property
    def selected(self) -> str:
        return Path(self.record("model/selection.json").get("selected", "")).name

    def rounds(self) -> dict[str, list[dict[str, Any]]]:
        """Each trainer's figures. One that is at work has them in `NAME.partial`."""
        paths = _by_age(self.folder.glob("trained/*/metrics.jsonl"))
        return {path.parent.name: list(map(json.loads, read_lines(path))) for path in paths}

    def first_with(self, name: str, folders: tuple[str, ...]) -> Path | None:
        return next((self.folder / f for f in folders if (self.folder / f / name).is_file()), None)

    @property
    def lexicon_folder(self) -> Path | None:
        return self.first_with(LEXICONS[1], _LEXICON_FOLDERS)
