"""`umt scores`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.evaluation.table import collect_scores, score_table, with_means
from umtkit.files import write_json, write_lines
from umtkit.runtime.staging import STANDARD_STREAM


@click.command("scores")
@click.argument(
    "files", type=options.PATH, nargs=-1, required=True, metavar="STAGE/DIRECTION.json..."
)
@click.option("--mean", is_flag=True, help="Take all the runs for seeds of one system.")
@options.path_option("--card", help="DIR/card.json of the stage 'final': adds that record.")
@options.output_option(help="Also write them to one JSON file.")
def command(files: tuple[Path, ...], mean: bool, card: Path | None, output: Path | None) -> None:
    """Print the scores of several stages or runs as a table.

    Runs in folders such as seed1 and seed2 also get their mean and standard deviation.

    Example: umt scores test/word/fr-en.json test/phrase/fr-en.json -o scores.json
    """
    scores = with_means(collect_scores(files), mean)
    if card:
        from umtkit.report.model_card import Described, with_record

        scores = with_record(scores, Described.read(card.parent).card)
    write_lines(STANDARD_STREAM, score_table(scores))
    if output:
        write_json(output, scores)
