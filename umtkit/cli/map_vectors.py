"""`umt map-vectors`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


@click.command("map-vectors")
@click.argument("vectors", type=options.PATH)
@options.path_option("--alignment", required=True, folder=True, help="Folder from 'umt align'.")
@click.option("--side", type=click.Choice(["src", "tgt"]), required=True, help="Their language.")
@click.option("--max-words", type=options.POSITIVE, help="Rows to read.  [default: all]")
@encoding_of("VECTORS", "vectors")
@options.threads
@options.text_output
def command(vectors: Path, alignment: Path, side: str, max_words: int | None, output: Path) -> None:
    """Move more vectors into an alignment's shared space.

    They must come from the same model as the ones that were aligned.

    Example: umt map-vectors rare-words.vec --alignment aligned --side src -o mapped.vec
    """
    from umtkit.alignment.mapping.transform import Transform
    from umtkit.data.parallel import SIDES
    from umtkit.embeddings.vectors import read_vectors, write_vectors

    transform = Transform.load(alignment)
    write_vectors(output, transform.apply(SIDES.index(side), read_vectors(vectors, max_words)))
