"""`umt own`."""

import sys
from pathlib import Path

import click

from umtkit.cli import options


@click.command("own")
@click.argument("work", type=options.PATH)
@click.argument("make", nargs=-1, required=True, metavar="-- MAKE...")
@options.path_option("--input", "inputs", multiple=True, help="A file that must not be replaced.")
def command(work: Path, make: tuple[str, ...], inputs: tuple[Path, ...]) -> None:
    """Run make as the one owner of a work folder. Recipes call this.

    It refuses a folder that is in use, and a run that would replace a file of the user's.

    Example: umt own work -- make
    """
    from umtkit.workfolder.owner import run_as_owner

    sys.exit(run_as_owner(work, make, inputs))
