"""`umt sift`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("sift")
@options.text_input
@options.path_option("--other", required=True, help="Tokens of the other language.")
@options.text_output
def command(text: Path, other: Path, output: Path) -> None:
    """Leave out lines of tokens that are in the other language.

    Example: umt sift sw.tok --other en.tok -o sifted.sw
    """
    from umtkit.data.sifting import sift
    from umtkit.files import write_lines

    write_lines(output, sift(text, other))
