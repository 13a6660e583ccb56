"""The stages of one run: which are to be run, and what each has to wait for."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from umtkit.errors import SettingError
from umtkit.ledger import STATE, Ledger, inputs_of, owned
from umtkit.pipeline.variables import Variables
from umtkit.runtime.journal import JOURNAL, check_journal
from umtkit.runtime.locks import sweep
from umtkit.runtime.staging import check_apart, check_partial

_NEURAL_TRAINERS = ("backtranslate", "train", "train-dual")

Recipe = Callable[["Graph", Variables], None]


@dataclass(frozen=True, eq=False)
class Stage:
    """One call of umt, whose last word is its output."""

    words: list[str]
    waits: list["Stage"] = field(repr=False)  # the pending stages that must end first
    is_stale: bool  # as its inputs are now
    is_tentative: bool  # a pending stage decides whether it is needed, or what its command is
    is_pending: bool  # it is stale, or may become so in this run
    is_likely: bool  # that it will have to run

    @property
    def output(self) -> Path:
        """The file or folder that it writes."""
        return Path(self.words[-1])

    def command(self, umt: str, launcher: str) -> str:
        """Write the call for a shell. A neural trainer goes under the launcher."""
        before = [launcher] if launcher and self.words[0] in _NEURAL_TRAINERS else []
        return " ".join([*before, umt, shlex.join(self.words)])


class Graph:
    """The stages that a recipe adds, each after those that make its inputs.

    `begun` has the outputs that this run has started on, and says whether each is done. With
    `always`, every stage is stale. With `guessing`, an outcome that is unlikely to change is taken
    as it stands.
    """

    def __init__(
        self,
        recipe: Recipe,
        variables: Variables,
        ledger: Ledger,
        begun: Mapping[Path, bool] | None = None,
        always: bool = False,
        guessing: bool = False,
    ) -> None:
        self.stages: dict[str, Stage] = {}  # by the names of their outputs
        self._variables, self._ledger, self._begun = variables, ledger, begun or {}
        self._always, self._guessing = always, guessing
        self._gates: list[Stage] = []  # which all that follows waits for
        self._steady: set[Stage] = set()
        self._is_undecided = False
        recipe(self, variables)

    def add(self, command: str, alone: bool = False, steady: bool = False) -> None:
        """Add a stage, given as a shell would take it after `umt`.

        One that runs `alone` waits for all before it, and all after it wait for it. A `steady`
        one as a rule writes what it wrote the last time.
        """
        words = shlex.split(command)
        output = Path(words[-1])
        sources = [own for path in inputs_of(words) for own in self.makers(path) if own.is_pending]
        earlier = self.stages.values() if alone else [*sources, *self._gates]
        waits = [own for own in earlier if own.is_pending]
        if output in self._begun:
            is_stale = is_pending = not self._begun[output]
        else:
            is_stale = self._always or self._ledger.is_stale(words)
            is_pending = is_stale or bool(sources) or self._is_undecided
        changing = (own for own in sources if own.is_likely and own not in self._steady)
        is_likely = is_pending and (is_stale or any(changing))
        stage = Stage(words, waits, is_stale, self._is_undecided, is_pending, is_likely)
        self.stages[self._ledger.name(output)] = stage
        if alone:
            self._gates = [stage, *waits]
        if steady and output.exists():
            self._steady.add(stage)

    def outcome(self, path: str) -> Path | None:
        """Give the output of an earlier stage that decides what follows, or None until it has run.

        Until then, the recipe must add every stage that may be needed.
        """
        stage = self.stages[self._ledger.name(shlex.split(path)[0])]
        if not stage.is_pending or (self._guessing and not stage.is_likely):
            return stage.output
        self._gates.append(stage)
        self._is_undecided = True
        return None

    def makers(self, path: str) -> list[Stage]:
        """Find the stage that writes this file, or the folder that holds it, if there is one.

        The work folder itself is made by all of them.
        """
        name = Path(self._ledger.name(path))
        if name == Path():
            return list(self.stages.values())
        places = (place.as_posix() for place in (name, *name.parents))
        return [self.stages[place] for place in places if place in self.stages][:1]

    def pending(self) -> list[Stage]:
        """Give the stages that may have to run for the goals, in an order in which they can."""
        wanted = {stage for goal in self._variables.goals for stage in self.stages_for(goal)}
        for stage in reversed(self.stages.values()):
            if stage in wanted and stage.is_pending:
                wanted.update(stage.waits)
        return [stage for stage in self.stages.values() if stage in wanted and stage.is_pending]

    def stages_for(self, goal: str) -> Iterable[Stage]:
        """Give the stages that a goal of Make's stands for: a file, `download`, or else all."""
        if os.sep not in goal:
            return [s for s in self.stages.values() if goal != "download" or s.words[0] == goal]
        if not (self.makers(goal) or os.path.exists(goal)):
            raise SettingError(f"no stage of this system writes {goal}; 'make -n' lists them")
        return self.makers(goal)

    def check(self) -> None:
        """Refuse, before any work, a run that would replace a file of the user's."""
        check_journal(self._ledger.work / JOURNAL)
        for output in (stage.output for stage in self.pending() if stage.is_likely):
            self._ledger.check_ours(output)
            if not output.suffix:  # a folder
                check_partial(output, "model.json")
            check_apart(self._variables.files, output)


@contextmanager
def started(recipe: Recipe, variables: Variables, always: bool = False) -> Iterator[Graph]:
    """Own the work folder for a run, and give its stages once they are checked."""
    work = variables.folder
    if not (work / STATE).exists():  # a first run that is refused leaves no trace
        Graph(recipe, variables, Ledger(work)).check()
    with owned(work):
        ledger = Ledger(work)
        swapped = ledger.accept_swaps()
        Graph(recipe, variables, ledger, always=always, guessing=True).check()
        ledger.save(swapped)
        for folder in {(work / name).parent for name in ledger.records}:
            sweep(folder)
        yield Graph(recipe, variables, ledger, always=always)


def dry_run(recipe: Recipe, variables: Variables, always: bool = False) -> Graph:
    """Give the stages as a run would find them. It changes nothing, and needs no lock."""
    ledger = Ledger(variables.folder)
    ledger.accept_swaps()
    return Graph(recipe, variables, ledger, always=always, guessing=True)
