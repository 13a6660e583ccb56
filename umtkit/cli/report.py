"""`umt report`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("report")
@click.argument("work", type=options.PATH)
@options.threads
@options.text_output
def command(work: Path, output: Path) -> None:
    """Show a recipe's work folder, or a trainer's, as one HTML page.

    The recipe or the trainer may still be running.

    Example: umt report work/en-fr -o report.html
    """
    from umtkit.files import write_lines
    from umtkit.report.page import page_of

    write_lines(output, [page_of(work)])
