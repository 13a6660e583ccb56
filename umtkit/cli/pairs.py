"""`umt pairs`."""

from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("pairs")
@click.argument("files", type=options.PATH, nargs=-1, metavar="[FILE|DIR]...")
@options.path_option("--src-parallel", help="One side: lines, lines with ids, or USFM.")
@options.path_option("--tgt-parallel", help="The other side.")
@options.languages
@click.option("--side", metavar="LANG", help="Write only this language.  [default: two columns]")
@options.path_option("--src", help="Any text in the first language, to turn a table round by.")
@options.path_option("--tgt", help="Any text in the second language.")
@encoding_of("all the pairs", "files src_parallel tgt_parallel")
@options.text_output
def command(
    files: tuple[Path, ...],
    src_parallel: Path | None,
    tgt_parallel: Path | None,
    src_lang: str,
    tgt_lang: str,
    side: str | None,
    src: Path | None,
    tgt: Path | None,
    output: Path,
) -> None:
    """Gather sentence pairs from TMX, XLIFF, PO, tables or two Bibles.

    Two sides that have ids, as Bibles do, are matched by those, and others line for line.

    Example: umt pairs memory.tmx --src-lang en --tgt-lang sw --side sw -o pairs.sw
    """
    from umtkit.alignment.files.pairs import pairs_in, pairs_of
    from umtkit.files import write_lines

    labels, sides = [src_lang, tgt_lang], options.both("-parallel", src_parallel, tgt_parallel)
    if not (files or sides):
        raise click.UsageError("give files of pairs, or --src-parallel and --tgt-parallel")
    if side not in (None, *labels):
        raise click.UsageError(f"--side is {src_lang} or {tgt_lang}")
    tables = pairs_in(files, labels, options.both("", src, tgt))
    pairs = chain(pairs_of(sides, labels) if sides else (), tables)
    cells = ([text.replace("\t", " ") for text in pair] for pair in pairs)
    write_lines(output, (own[labels.index(side)] if side else "\t".join(own) for own in cells))
