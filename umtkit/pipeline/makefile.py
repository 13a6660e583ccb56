"""The pipeline as plain rules for Make, which `recipes/rules.mk` reads."""

import os
import re
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from umtkit.errors import SettingError
from umtkit.ledger import Ledger
from umtkit.pipeline import corpora
from umtkit.pipeline.graph import Graph, Recipe, Stage, dry_run, started
from umtkit.pipeline.stages import custom
from umtkit.pipeline.variables import (
    OF_CORPORA,
    TEXTS,
    VARIABLES,
    Variables,
    name_in_make,
)
from umtkit.pipeline.zero_shot import zero_shot
from umtkit.runtime.locks import is_running

RECIPES: dict[str, Recipe] = {
    "custom": custom,
    "demo": corpora.demo,
    "multi30k": corpora.multi30k,
    "europarl": corpora.europarl,
    "wmt14": corpora.wmt14,
    "zero-shot": zero_shot,
}
_PLAIN_PATH = re.compile(r"[\w./+@-]+")
_LINE_END = "\x1f"  # stands in for a line end, which Make's $(shell) would turn into a space


def _variables(given: Mapping[str, str]) -> Variables:
    if not _PLAIN_PATH.fullmatch(work := given.get("WORK", "")):
        cause = "is empty, or holds a space or a shell character, which a rule cannot name"
        raise SettingError(f"WORK {cause}; use a plainer name, a link, or umt run")
    values: dict[str, str | list[str]] = {}
    for key, variable in (VARIABLES | OF_CORPORA).items():
        value = given.get(name_in_make(key), "").strip()
        is_list = variable.kind == TEXTS and not os.path.exists(value)
        values[key] = value.split() if is_list else value
    # With make -C, a path may start where make was run.
    places = Path(), Path(given.get("PWD", ""))
    goals = given.get("MAKECMDGOALS", "").split() or ["all"]
    return Variables(Path(work), values, name_in_make, places, goals)


def _rules(graph: Graph, variables: Variables, umt: str, asks: bool) -> Iterator[str]:
    """Write a rule for each pending stage. All are phony, since dates decide nothing.

    Whether some stages are stale shows only once those before them have run. If `asks`, the rule
    of such a stage gets its command at that time.
    """

    def targets(stages: list[Stage]) -> str:
        return " ".join(str(stage.output) for stage in stages)

    stages = [stage for stage in graph.pending() if asks or stage.is_likely]
    files = {goal for goal in variables.goals if os.sep in goal}
    for goal in sorted({"all", "download", *files} - set(targets(stages).split())):
        yield f".PHONY: {goal}"
        yield f"{goal}: {targets([own for own in graph.stages_for(goal) if own in stages])}"
    for stage in stages:
        yield f".PHONY: {stage.output}"
        yield f"{stage.output}: {targets([own for own in stage.waits if own in stages])}"
        if asks and (stage.is_tentative or (stage.waits and stage.output.exists())):
            yield "\t$(call command_of,$@)"
        else:
            yield "\t" + stage.command(umt, variables.launcher).replace("$", "$$")


def print_rules(name: str, given: Mapping[str, str]) -> None:
    """Print a recipe's rules for a make whose variables are `given`, or one `rule`'s command.

    Unless that make only looks, a process stays behind to own the work folder until it ends.
    """
    if name not in RECIPES:
        raise SettingError(f"there is no recipe '{name}'; choose from {', '.join(RECIPES)}")
    recipe, variables, umt = RECIPES[name], _variables(given), given.get("UMT", "umt")
    flags = "".join(re.findall(r"(?<!\S)-(?![IO])(\w+)", given.get("MFLAGS", "")))
    always = "B" in flags
    if target := given.get("rule"):
        graph = Graph(recipe, variables, ledger := Ledger(variables.folder))
        stage = graph.stages.get(ledger.name(target))
        if stage and (stage.is_stale or always):
            print(stage.command(umt, variables.launcher))
    elif "make_pid" not in given or {"n", "q"} & set(flags):
        rules = _rules(dry_run(recipe, variables, always), variables, umt, asks=False)
        print(*rules, sep=_LINE_END if "make_pid" in given else "\n")
    elif not os.fork():
        with started(recipe, variables, always) as graph:
            print(*_rules(graph, variables, umt, asks=True), sep=_LINE_END, flush=True)
            for stream in (sys.stdout, sys.stderr):  # make reads until they close
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            while is_running(int(given["make_pid"])):
                time.sleep(0.05)
