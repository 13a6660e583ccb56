"""`umt stale`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("stale")
@click.argument("work", type=options.PATH)
def command(work: Path) -> None:
    """Say which files of a work folder have inputs that changed. Recipes call this.

    It prints stale:NAME for each, and tracked:PATH for each input of the user's that is known by
    its content. It prints untaught if the model is not of the answers that are there now.

    Example: umt stale work
    """
    from umtkit.speaker.answer_file import AnswerFile
    from umtkit.workfolder.ledger import Ledger

    ledger = Ledger(work)
    lines = [f"stale:{file}" for name in ledger.stale() for file in ledger.records[name].files]
    lines += [f"tracked:{path}" for path in ledger.given()]
    lines += ["untaught"] * AnswerFile(work).is_unlearned()
    for line in lines:
        if len(line.split()) == 1:  # make would take it apart
            click.echo(line)
