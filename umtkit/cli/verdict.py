"""`umt verdict`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("verdict")
@click.argument("folder", type=options.PATH)
@options.keep_going
@options.text_output
def command(folder: Path, keep_going: bool, output: Path) -> None:
    """Repeat the verdict of align, induce, train-phrase or select.

    If it is "failed", nothing is written, and the exit status is 3.

    Example: umt verdict induced
    """
    from umtkit.alignment.verdict.verdict import Verdict
    from umtkit.files import write_json

    verdict = Verdict.read(folder)
    verdict.announce(folder, keep_going)
    write_json(output, verdict.record())
