"""`umt select`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from umtkit.cli import options

if TYPE_CHECKING:
    from umtkit.data.texts import Texts
    from umtkit.decoding.model import Model


@click.command("select")
@click.argument("models", type=options.PATH, nargs=-1, required=True, metavar="DIR...")
@options.texts
@options.path_option("--verdict", help="From 'umt verdict', to stand for the model's own.")
@options.path_option("--answers", help="WORK/answers.tsv: teach the best model those.")
@options.neural_run
def command(
    models: tuple[Path, ...],
    texts: "Texts",
    verdict: Path | None,
    answers: Path | None,
    seed: int,
    device: str,
    output: Path,
) -> None:
    """Keep the best model, judged without parallel text.

    Example: umt select phrase neural --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    -o model
    """
    from umtkit.evaluation.selection import select_model
    from umtkit.speaker.teaching import taught

    def improve(model: "Model") -> "Model":
        return taught(model, answers.parent, device) if answers else model

    select_model(models, texts, output, device, verdict, improve)
