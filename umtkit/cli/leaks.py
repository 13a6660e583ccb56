"""`umt leaks`."""

from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("leaks")
@click.argument("training", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@options.path_option("--test", "tests", multiple=True, help="A side of a test set, as raw text.")
@encoding_of("the test sets", "tests")
@options.threads
@options.text_output
def command(training: tuple[Path, ...], tests: tuple[Path, ...], output: Path) -> None:
    """Write the lines of a test set that the training text has too.

    'umt tokenize --without' leaves those out.

    Example: umt leaks en.tok fr.tok --test test.en --test test.fr -o leaked.txt
    """
    from umtkit.data.leaks import leaked_lines
    from umtkit.files import write_lines
    from umtkit.runtime.progress import NOTICE, log

    found = leaked_lines(tests, training)
    for path, lines in found.items():
        if lines:
            log.log(NOTICE, "%s: %d of its lines are in the text, to be left out", path, len(lines))
    write_lines(output, chain(*found.values()))
