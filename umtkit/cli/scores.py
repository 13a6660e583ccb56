"""`umt scores`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.evaluation.table import collect_scores, score_table
from umtkit.files import write_json, write_lines
from umtkit.runtime.staging import STANDARD_STREAM


@click.command("scores")
@click.argument(
    "files", type=options.PATH, nargs=-1, required=True, metavar="STAGE/DIRECTION.json..."
)
@options.output_option(help="Also write them to one JSON file.")
def command(files: tuple[Path, ...], output: Path | None) -> None:
    """Print the scores of several stages as a table.

    Example: umt scores test/word/fr-en.json test/phrase/fr-en.json -o scores.json
    """
    scores = collect_scores(files)
    write_lines(STANDARD_STREAM, score_table(scores))
    if output:
        write_json(output, scores)
