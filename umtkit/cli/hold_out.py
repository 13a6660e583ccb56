"""`umt hold-out`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("hold-out")
@options.text_input
@click.option("--part", type=click.Choice(["train", "held-out"]), required=True)
@options.path_option("--add", help="More lines to train on, such as a side of parallel text.")
@options.seed
@options.text_output
def command(text: Path, part: str, add: Path | None, seed: int, output: Path) -> None:
    """Set a few lines aside, to choose models by.

    Example: umt hold-out en.tok --part held-out -o held-out.en
    """
    from umtkit.data.splits import hold_out, with_missing
    from umtkit.files import read_lines, rereader, write_lines

    training, held_out = hold_out(rereader(read_lines, text), seed, text)
    more = list(read_lines(add)) if add else []
    write_lines(output, with_missing(training, more) if part == "train" else held_out)
