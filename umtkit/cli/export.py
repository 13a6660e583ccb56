"""`umt export`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("export")
@options.path_option("--model", "folder", required=True, folder=True, help="Model folder.")
@click.option("--from", "source", required=True, help="Language of the input.")
@click.option("--to", "target", required=True, help="Language to write.")
@click.option("--moses", is_flag=True, help="Write a phrase table in Moses' text format.")
@options.output_option(required=True, help="Folder to write; with --moses, a file.")
def command(folder: Path, source: str, target: str, moses: bool, output: Path) -> None:
    """Write a Transformer for CTranslate2, or a phrase table for Moses.

    Example: umt export --model model --from fr --to en --moses -o fr-en.phrases.gz
    """
    from umtkit.decoding.model import Model

    model = Model.load(folder, "cpu")
    if moses:
        model.write_phrase_table(source, target, output)
    else:
        from umtkit.decoding.export import export_ctranslate2

        export_ctranslate2(model, source, target, output)
