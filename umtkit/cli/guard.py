"""The guards around every command that has an output: the checks, the journal and the ledger."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import click

from umtkit.errors import InputError
from umtkit.ledger import Ledger
from umtkit.runtime.journal import JOURNAL, check_journal, journaled
from umtkit.runtime.progress import WORK_VARIABLE
from umtkit.runtime.staging import STANDARD_STREAM, check_apart
from umtkit.speaker.answers import check_no_answers


def guarded(command: click.Command) -> click.Command:
    """Make a command and its subcommands check their outputs first, and record their runs."""
    for subcommand in getattr(command, "commands", {}).values():
        guarded(subcommand)
    if (run := command.callback) and any(option.name == "output" for option in command.params):

        @wraps(run)
        def with_guards(**values: Any) -> None:
            with ExitStack() as stack:
                _guard(stack, click.get_current_context(), values)
                run(**values)

        command.callback = with_guards
    return command


def _paths(values: Iterable[Any]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, Path):
            yield value
        elif isinstance(value, tuple):
            yield from _paths(value)


def _guard(stack: ExitStack, context: click.Context, values: dict[str, Any]) -> None:
    outputs = list(_paths(value for name, value in values.items() if name.endswith("output")))
    inputs = list(_paths(value for name, value in values.items() if not name.endswith("output")))
    if (values.get("preset") or "").endswith(".toml"):
        inputs.append(Path(values["preset"]))
    if work := values.get("work"):  # all of a work folder is input, except its HTML report
        inputs.remove(work)
        for output in outputs:
            if output.suffix != ".html":
                check_apart([work / JOURNAL, *(work / own for own in Ledger(work).records)], output)
    journal = context.meta.get("journal")
    written = [*outputs, *([journal] if journal else [])]
    for output in written:
        check_apart(inputs, output)
    files = [output for output in outputs if output != STANDARD_STREAM]
    for output in files:
        check_no_answers(output)
    places = [path.resolve() for path in written if path.is_file() or not path.exists()]
    if len(set(places)) < len(places):
        raise InputError("is named for two outputs; name another", max(places, key=places.count))
    if journal:
        check_journal(journal)
    folder, is_first = os.environ.get(WORK_VARIABLE), os.environ.get("RANK", "0") == "0"
    if folder and is_first and sys.argv[-2:-1] == ["-o"]:
        stack.enter_context(Ledger(Path(folder)).recording(sys.argv[1:]))
    if journal and values["output"] in files:
        name = context.command_path.partition(" ")[2]
        stack.enter_context(journaled(journal, name, values["output"]))
