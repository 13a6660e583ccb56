"""`umt split`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("split")
@click.argument("text", type=options.PATH, metavar="FILE")
@options.path_option(
    "--parallel-to",
    "others",
    required=True,
    multiple=True,
    help="Each of the corpus's other sides.",
)
@click.option("--half", "which", type=click.Choice(["first", "second"]))
@click.option(
    "--part",
    "share",
    type=(options.POSITIVE, options.POSITIVE),
    metavar="K N",
    help="Part K of N, without lines that repeat on any side.",
)
@encoding_of("all the sides", "text others")
@options.seed
@options.text_output
def command(
    text: Path,
    others: tuple[Path, ...],
    which: str | None,
    share: tuple[int, int] | None,
    seed: int,
    output: Path,
) -> None:
    """Take a half, or another part, of one side of a parallel corpus.

    With one seed, the same part of two sides is parallel, and different parts are not.

    Example: umt split train.en --parallel-to train.fr --half first -o mono.en
    """
    from umtkit.data.splits import half, part
    from umtkit.files import write_lines

    if which and not share and len(others) == 1:
        write_lines(output, half(text, others[0], which == "second", seed))
    elif share and not which and share[0] <= share[1]:
        write_lines(output, part(text, others, *share, seed))
    else:
        raise click.UsageError("give --half and one other side, or --part K N with K at most N")
