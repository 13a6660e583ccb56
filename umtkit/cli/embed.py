"""`umt embed`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of
from umtkit.config import listed, with_overrides
from umtkit.embeddings.skipgram import SkipGramSettings, train_vectors

HELP = {
    key: f"{meaning}.  [default: {value}]" for key, value, meaning in listed(SkipGramSettings())
}


@click.command("embed")
@click.argument("tokens", type=options.PATH)
@click.option("--dim", type=click.IntRange(2, 10_000), help=HELP["dim"])
@click.option("--window", type=options.POSITIVE, help=HELP["window"])
@click.option("--negatives", type=options.POSITIVE, help=HELP["negatives"])
@click.option("--min-count", type=options.POSITIVE, help=HELP["min_count"])
@click.option("--epochs", type=options.POSITIVE, help=HELP["epochs"])
@click.option("--subwords", is_flag=True, help=HELP["subwords"])
@settings_of("embeddings.skipgram:SkipGramSettings")
@encoding_of("TOKENS", "tokens")
@options.seed
@click.option("--threads", type=options.POSITIVE, default=1, help="More are not reproducible.")
@options.file_output
def command(
    tokens: Path, overrides: tuple[str, ...], seed: int, threads: int, output: Path, **given: Any
) -> None:
    """Train skip-gram word vectors.

    Example: umt embed fr.tok -o fr.vec
    """
    from umtkit.embeddings.vectors import write_vectors

    settings = SkipGramSettings(**{name: value for name, value in given.items() if value})
    write_vectors(output, train_vectors(tokens, with_overrides(settings, overrides), seed, threads))
