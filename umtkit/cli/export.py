"""`umt export`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("export")
@options.path_option("--model", "folder", required=True, folder=True, help="A Transformer.")
@click.option("--from", "source", required=True, help="Language of the input.")
@click.option("--to", "target", required=True, help="Language to write.")
@options.folder_output
def command(folder: Path, source: str, target: str, output: Path) -> None:
    """Write one direction of a Transformer as a CTranslate2 model.

    Example: umt export --model model --from fr --to en -o fr-en.ct2
    """
    from umtkit.decoding.export import export_ctranslate2
    from umtkit.decoding.model import Model

    export_ctranslate2(Model.load(folder, "cpu"), source, target, output)
