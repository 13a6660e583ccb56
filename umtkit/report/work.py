"""Reading what a recipe's work folder holds so far, without what an earlier model left there."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from umtkit.alignment.folder import LEXICONS
from umtkit.decoding.card import NO_CARD, Card
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.evaluation.table import Scores, collect_scores
from umtkit.files import read_json
from umtkit.ledger import RESULTS, Ledger
from umtkit.lexicon.verdict import REPORT
from umtkit.report.model_card import Described
from umtkit.runtime.journal import JOURNAL, read_journal
from umtkit.runtime.staging import RUN
from umtkit.training.curves import METRICS, STEPS, entries_in

_MARKS = (JOURNAL, "scores.json", "model", "text", "trained", "induced", "aligned")
_OF_A_TRAINER = (RUN, METRICS, STEPS)
_LEXICON_FOLDERS = ("trained/phrase", "aligned", "induced")  # the best first


@dataclass(frozen=True)
class Work:
    """A recipe's work folder or a trainer's output, as the report reads it."""

    folder: Path

    def __post_init__(self) -> None:
        if not (self.is_a_trainers or any((self.folder / name).exists() for name in _MARKS)):
            remedy = "give the WORK of a recipe, or the output of a trainer"
            raise InputError(f"is not a work folder; {remedy}", self.folder)

    @property
    def is_a_trainers(self) -> bool:
        """Whether the folder is one trainer's output, and not a whole recipe's."""
        return any((self.folder / name).is_file() for name in _OF_A_TRAINER)

    @cached_property
    def card(self) -> Card | None:
        """The chosen model's card or, while there is none, one with the latest stage's verdict."""
        for name in ("" if self.is_a_trainers else "model", "trained/phrase"):
            if self.has(Path(name, MANIFEST).as_posix()):
                return Described.read(self.folder / name).card
        folder = self.first_with(REPORT, ("induced",))
        return NO_CARD.with_verdict_in(folder).with_inputs_of(folder) if folder else None

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.folder)

    @cached_property
    def _left_over(self) -> set[str]:
        """The outputs from other texts or settings, or of a system that is no longer chosen."""
        records, superseded = self._ledger.records, self._ledger.superseded()
        results = {name for name in RESULTS if self._is_made(name) and name not in superseded}
        if "model" not in results:
            return superseded
        used = self._ledger.lineage(results)
        for name in sorted(records, key=lambda name: records[name].time):
            if name.startswith(("verdicts/", "test/")) and self._ledger.sources(name) <= used:
                used.add(name)
        earlier = {name for name in records if records[name].time < records["model"].time}
        return superseded | (earlier - used)

    def _is_made(self, name: str) -> bool:
        return name in self._ledger.records and (self.folder / name).exists()

    def has(self, name: str) -> bool:
        """Say whether a file is there, and belongs to the current model."""
        output = self._ledger.maker(name.replace(".partial/", "/"))
        if ".partial/" in name and output:  # a trainer's, which may have been given up long ago
            return self._is_recent(self.folder / name)
        return (self.folder / name).is_file() and output not in self._left_over

    def _is_recent(self, path: Path) -> bool:
        if not self.has(f"model/{MANIFEST}") or "model" not in self._ledger.records:
            return True
        return path.stat().st_mtime > self._ledger.records["model"].time

    def _found(self, pattern: str) -> list[Path]:
        """Give the current model's files that match a pattern, oldest first."""
        paths = self.folder.glob(pattern)
        current = (path for path in paths if self.has(path.relative_to(self.folder).as_posix()))
        return sorted(current, key=lambda path: (path.stat().st_mtime_ns, path))

    def record(self, name: str) -> dict[str, Any]:
        """Read a JSON file of the folder, or give an empty record if it is missing or stale."""
        return read_json(self.folder / name) if self.has(name) else {}

    @cached_property
    def journal(self) -> list[dict[str, Any]]:
        """The entries of the commands that ran, without reports and outputs that are stale."""
        return [
            entry
            for entry in read_journal(self.folder / JOURNAL)
            if entry["name"] != "report"
            and (entry["state"] != "done" or entry["output"] not in self._left_over)
        ]

    @cached_property
    def languages(self) -> list[str]:
        """The labels of the two languages, or `src` and `tgt` while no file names them."""
        records = ["check.json", *(f"stages/{name}/{MANIFEST}" for name in self.stages)]
        known = (
            self.record(name).get("languages") for name in [*records, f"model/{MANIFEST}", MANIFEST]
        )
        return next(filter(None, known), ["src", "tgt"])[:2]

    @cached_property
    def scores(self) -> Scores:
        """The test scores by stage and direction.

        `scores.json` is read first, as it has the stages in order.
        """
        return collect_scores(
            self._found("scores.json") + self._found("test/*/[!.]*.json"), apart=False
        )

    @property
    def copying(self) -> Scores:
        """The baseline scores of merely copying the source, once there are others to compare."""
        return collect_scores(self._found("copying/[!.]*.json")) if self.scores else {}

    @cached_property
    def stages(self) -> dict[str, Path]:
        """The folder of each stage's model for raw text, first to last."""
        found = [path.parent for path in self._found(f"stages/*/{MANIFEST}")]
        folders = {path.name: path for path in found if path.suffix != ".partial"}
        return {name: folders[name] for name in [*self.scores, *folders] if name in folders}

    @cached_property
    def criteria(self) -> dict[str, float]:
        """The unsupervised criterion of each stage among which the model was chosen."""
        models = self.record("model/selection.json").get("models", {})
        return {Path(name).name: figures["criterion"] for name, figures in models.items()}

    @property
    def selected(self) -> str:
        """The name of the stage that was chosen as the model, or "" before the choice."""
        return Path(self.record("model/selection.json").get("selected", "")).name

    def logs(self, name: str) -> dict[str, list[dict[str, Any]]]:
        """Read the log of this name from each trainer, by the name of the trainer's folder.

        A trainer that is still at work has it in `NAME.partial`.
        """
        paths = self._found(name if self.is_a_trainers else f"trained/*/{name}")
        return {path.absolute().parent.name: list(entries_in(path)) for path in paths}

    def first_with(self, name: str, folders: tuple[str, ...]) -> Path | None:
        """Give the first of these folders that has a current file of this name, or None."""
        return next((self.folder / f for f in folders if self.has(f"{f}/{name}")), None)

    @property
    def lexicon_folder(self) -> Path | None:
        """The folder with the best lexicon so far, or None."""
        return self.first_with(LEXICONS[1], _LEXICON_FOLDERS)
