"""`umt tidy`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("tidy")
@click.argument("texts", type=options.PATH, nargs=-1, default=["-"], metavar="[FILE|DIR]...")
@click.option("--field", help="Of JSON lines, the field that has the text, such as text or a.b.")
@click.option("--lang", help="Of TMX, XLIFF and PO, the language to take.")
@click.option("--keep-lines", is_flag=True, help="Each line is a sentence: join none.")
@encoding_of("all the texts", "texts")
@options.text_output
def command(
    texts: tuple[Path, ...], field: str | None, lang: str | None, keep_lines: bool, output: Path
) -> None:
    """Gather raw text, join wrapped lines, and leave out boilerplate.

    It takes the text out of any document that 'umt translate' reads, and off the ids that lines
    start with. It is for monolingual text, as lines do not stay in step with another file's.

    Example: umt tidy book.txt articles/ -o raw.fr
    """
    from umtkit.data.tidying import tidy
    from umtkit.files import write_lines
    from umtkit.runtime.overlap import check_outside

    check_outside(texts, output)
    write_lines(output, tidy(texts, not keep_lines, field, lang))
