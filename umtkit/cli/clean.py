"""`umt clean`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("clean")
@click.argument("texts", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@options.path_option("--parallel-to", "other", help="The corpus's other side, to keep in step.")
@click.option("--max-words", type=options.POSITIVE, default=100, help="In a line that is kept.")
@click.option(
    "--sample", type=options.POSITIVE, help="Keep this many random lines.  [default: all]"
)
@encoding_of("all the texts", "texts other")
@options.seed
@options.threads
@options.text_output
def command(
    texts: tuple[Path, ...],
    other: Path | None,
    max_words: int,
    sample: int | None,
    seed: int,
    output: Path,
) -> None:
    """Drop repeated, garbled, overlong and wordless lines.

    Example: umt clean news.2012.fr.gz news.2013.fr.gz --sample 1000000 -o news.fr
    """
    from umtkit.data.cleaning import clean, clean_side
    from umtkit.files import write_lines

    if not other:
        write_lines(output, clean(texts, max_words, sample, seed))
    elif len(texts) == 1:
        write_lines(output, clean_side(texts[0], other, max_words, sample, seed))
    else:
        raise click.UsageError("--parallel-to is the other side of one FILE")
