"""What a recipe's work folder holds so far, less what an earlier model left."""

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
from umtkit.runtime.journal import JOURNAL, read_journal
from umtkit.workfolder.ledger import Ledger

_MARKS = (JOURNAL, "scores.json", "model", "text", "trained", "induced", "aligned")
_LEXICON_FOLDERS = ("trained/phrase", "aligned", "induced")  # the best first


_RESULTS = ("model", "scores.json", "table.json", "check.json")


@dataclass(frozen=True)
class Work:
    folder: Path

    def __post_init__(self) -> None:
        if not any((self.folder / name).exists() for name in _MARKS):
            raise InputError("is not a work folder; give the WORK of a recipe", self.folder)

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.folder)

    @cached_property
    def _left_over(self) -> set[str]:
        """Outputs from other texts or settings, and those of a system that is no longer chosen."""
        records, superseded = self._ledger.records, self._ledger.superseded()
        results = {name for name in _RESULTS if self._is_made(name) and name not in superseded}
        if "model" not in results:
            return superseded
        used = self._ledger.lineage(results)
        used |= {
            n for n in records if n.startswith("verdicts/") and self._ledger.sources(n) <= used
        }
        earlier = {name for name in records if records[name].time < records["model"].time}
        return superseded | (earlier - used)

    def _is_made(self, name: str) -> bool:
        return name in self._ledger.records and (self.folder / name).exists()

    def has(self, name: str) -> bool:
        """Whether the file is there, and belongs to today's model."""
        output = self._ledger.maker(name.replace(".partial/", "/"))
        if ".partial/" in name and output:  # a trainer's, which may have been given up long ago
            return self._is_recent(self.folder / name)
        return (self.folder / name).is_file() and output not in self._left_over

    def _is_recent(self, path: Path) -> bool:
        if not self.has(f"model/{MANIFEST}") or "model" not in self._ledger.records:
            return True
        return path.stat().st_mtime > self._ledger.records["model"].time

    def _found(self, pattern: str) -> list[Path]:
        """Oldest first."""
        paths = self.folder.glob(pattern)
        current = (path for path in paths if self.has(path.relative_to(self.folder).as_posix()))
        return sorted(current, key=lambda path: (path.stat().st_mtime_ns, path))

    def record(self, name: str) -> dict[str, Any]:
        return read_json(self.folder / name) if self.has(name) else {}

    @cached_property
    def journal(self) -> list[dict[str, Any]]:
        return [
            entry
            for entry in read_journal(self.folder / JOURNAL)
            if entry["name"] != "report"
            and (entry["state"] != "done" or entry["output"] not in self._left_over)
        ]

    @cached_property
    def languages(self) -> list[str]:
        records = ["check.json", *(f"stages/{name}/{MANIFEST}" for name in self.stages)]
        known = (self.record(name).get("languages") for name in [*records, f"model/{MANIFEST}"])
        return next(filter(None, known), ["src", "tgt"])[:2]

    @cached_property
    def scores(self) -> Scores:
        """`scores.json` has the stages in order."""
        return collect_scores(self._found("scores.json") + self._found("test/*/[!.]*.json"))

    @cached_property
    def stages(self) -> dict[str, Path]:
        """The models for raw text, first to last."""
        found = [path.parent for path in self._found(f"stages/*/{MANIFEST}")]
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
        paths = self._found("trained/*/metrics.jsonl")
        return {path.parent.name: list(map(json.loads, read_lines(path))) for path in paths}

    def first_with(self, name: str, folders: tuple[str, ...]) -> Path | None:
        return next((self.folder / f for f in folders if self.has(f"{f}/{name}")), None)

    @property
    def lexicon_folder(self) -> Path | None:
        return self.first_with(LEXICONS[1], _LEXICON_FOLDERS)
