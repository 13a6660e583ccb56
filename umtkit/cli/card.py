"""`umt card`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("card")
@click.argument("model", type=options.PATH, metavar="DIR")
@options.path_option("--scores", multiple=True, help="DIRECTION.json from 'umt evaluate'.")
@options.path_option("--copying", multiple=True, help="The same for the untranslated source.")
@options.text_output
def command(model: Path, scores: tuple[Path, ...], copying: tuple[Path, ...], output: Path) -> None:
    """Say what a model was trained on, and how good it is.

    Example: umt card model --scores test/final/fr-en.json
    """
    from umtkit.files import write_lines
    from umtkit.report.model_card import model_card

    write_lines(output, model_card(model, scores, copying))
