"""`umt card`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("card")
@click.argument("model", type=options.PATH, metavar="DIR")
@options.path_option("--scores", multiple=True, help="DIRECTION.json from 'umt evaluate'.")
@options.path_option("--copying", multiple=True, help="The same for the untranslated source.")
@options.path_option("--check", help="From 'umt check': the leaks that go with those scores.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON, as for DIR/card.json.")
@options.text_output
def command(
    model: Path,
    scores: tuple[Path, ...],
    copying: tuple[Path, ...],
    check: Path | None,
    as_json: bool,
    output: Path,
) -> None:
    """Say what a model was trained on, and how good it is.

    With no --scores or --check, it shows the scores in DIR/card.json.

    Example: umt card model --scores test/final/fr-en.json
    """
    from umtkit.files import write_json, write_lines
    from umtkit.report.model_card import Described

    described = Described.read(model)
    if scores or check:
        described = described.tested(scores, copying, check)
    if as_json:
        write_json(output, described.record())
    else:
        write_lines(output, described.lines())
