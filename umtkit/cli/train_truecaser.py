"""`umt train-truecaser`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("train-truecaser")
@options.text_input
@options.threads
@options.file_output
def command(text: Path, output: Path) -> None:
    """Learn each word's usual case from cased tokens.

    Example: umt tokenize --lang de train.de | umt train-truecaser -o de.truecaser
    """
    from umtkit.files import read_lines
    from umtkit.runtime.progress import progress
    from umtkit.text.casing import Truecaser

    Truecaser.learn(progress(read_lines(text), "lines")).write(output)
