"""`umt embed`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.embeddings.skipgram import SkipGramSettings, train_vectors

DEFAULTS = SkipGramSettings()


@click.command("embed")
@click.argument("tokens", type=options.PATH)
@click.option("--dim", type=click.IntRange(2, 10_000), default=DEFAULTS.dim, help="Dimensions.")
@click.option("--window", type=options.POSITIVE, default=DEFAULTS.window, help="Words each side.")
@click.option("--negatives", type=options.POSITIVE, default=DEFAULTS.negatives, help="Noise words.")
@click.option("--min-count", type=options.POSITIVE, default=DEFAULTS.min_count, help="Of a word.")
@click.option("--epochs", type=options.POSITIVE, help="[default: 5; up to 30 on a small corpus]")
@click.option("--subwords", is_flag=True, help="Add character n-grams, as fastText does.")
@encoding_of("TOKENS", "tokens")
@options.seed
@click.option("--threads", type=options.POSITIVE, default=1, help="More are not reproducible.")
@options.file_output
def command(tokens: Path, seed: int, threads: int, output: Path, **given: Any) -> None:
    """Train skip-gram word vectors.

    Example: umt embed fr.tok -o fr.vec
    """
    from umtkit.embeddings.vectors import write_vectors

    settings = SkipGramSettings(**{name: value for name, value in given.items() if value})
    write_vectors(output, train_vectors(tokens, settings, seed, threads))
