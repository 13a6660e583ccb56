"""`umt samples`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("samples")
@click.argument("files", type=options.PATH, nargs=-1, required=True, metavar="STAGE/FILE...")
@options.path_option("--source", required=True, help="The text that was translated.")
@options.path_option("--ref", help="Its references.")
@click.option("--lines", type=options.POSITIVE, default=3, help="How many, from the top.")
@encoding_of("the source and the references", "source ref")
@options.text_output
def command(
    files: tuple[Path, ...], source: Path, ref: Path | None, lines: int, output: Path
) -> None:
    """Print the same sentences as each stage translated them.

    Example: umt samples --source test.fr test/word/fr-en.txt test/phrase/fr-en.txt
    """
    from umtkit.evaluation.table import sample_table
    from umtkit.files import write_lines

    write_lines(output, sample_table(source, files, ref, lines))
