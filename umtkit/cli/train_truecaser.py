"""`umt train-truecaser`."""

from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("train-truecaser")
@click.argument("texts", type=options.PATH, nargs=-1, default=["-"], metavar="[FILE]...")
@encoding_of("all the texts", "texts")
@options.threads
@options.file_output
def command(texts: tuple[Path, ...], output: Path) -> None:
    """Learn each word's usual case from cased tokens.

    Example: umt tokenize --lang de train.de | umt train-truecaser -o de.truecaser
    """
    from umtkit.files import read_lines
    from umtkit.runtime.progress import progress
    from umtkit.text.casing import Truecaser

    Truecaser.learn(progress(chain(*map(read_lines, texts)), "lines")).write(output)
