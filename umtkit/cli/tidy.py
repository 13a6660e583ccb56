"""`umt tidy`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("tidy")
@options.text_input
@click.option("--keep-lines", is_flag=True, help="Each line is a sentence: join none.")
@options.text_output
def command(text: Path, keep_lines: bool, output: Path) -> None:
    """Join hard-wrapped lines, and leave out boilerplate.

    It is for monolingual text, as lines do not stay in step with another file's.

    Example: umt tidy book.txt -o raw.fr
    """
    from umtkit.data.tidying import tidy
    from umtkit.files import write_lines

    write_lines(output, tidy(text, unwrap=not keep_lines))
