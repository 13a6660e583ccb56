"""`umt embed`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of
from umtkit.config import listed, with_overrides
from umtkit.embeddings.skipgram import SkipGramSettings, train_vectors
from umtkit.errors import SettingError
from umtkit.threads import set_thread_count, thread_count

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
@click.option(
    "--pretrained", metavar="NAME|DIR", is_eager=True, help="Take the vectors from this encoder."
)
@options.device
@settings_of(
    "embeddings.skipgram:SkipGramSettings", pretrained="embeddings.pretrained:EncodingSettings"
)
@encoding_of("TOKENS", "tokens")
@options.seed
@click.option(
    "--threads",
    type=options.POSITIVE,
    help="Skip-gram is reproducible on one alone.  [default: 1, or all for an encoder]",
)
@options.file_output
def command(
    tokens: Path,
    pretrained: str | None,
    device: str,
    overrides: tuple[str, ...],
    seed: int,
    threads: int | None,
    output: Path,
    **given: Any,
) -> None:
    """Train skip-gram word vectors, or take them from a pretrained encoder.

    --pretrained names a model on the Hugging Face hub, such as FacebookAI/xlm-roberta-base, or
    a folder. Its vectors of all languages lie in one space. A run that is stopped resumes.

    Example: umt embed fr.tok -o fr.vec
    """
    if pretrained:
        set_thread_count(threads or thread_count())
    from umtkit.embeddings.pretrained import EncodingSettings, encode_words
    from umtkit.embeddings.vectors import write_vectors

    chosen = {name: value for name, value in given.items() if value}
    if not pretrained:
        settings = with_overrides(SkipGramSettings(**chosen), overrides)
        write_vectors(output, train_vectors(tokens, settings, seed, threads or 1))
    elif chosen:
        names = ", ".join(f"--{name.replace('_', '-')}" for name in chosen)
        raise SettingError(f"--pretrained trains no skip-gram; leave out {names}")
    else:
        encoding = with_overrides(EncodingSettings(), overrides)
        encode_words(tokens, pretrained, encoding, output, device)
