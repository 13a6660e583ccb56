"""`umt bpe`."""

from functools import partial
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.files import STANDARD_STREAM, read_lines, read_tokens, write_lines, write_tokens
from umtkit.progress import progress
from umtkit.text.segmenters import METHODS, learn_segmenter, limited, read_segmenter, segmented_line

model_option = options.path_option("--model", required=True, help="From 'umt bpe learn'.")


@click.group("bpe")
def command() -> None:
    """Cut words into subwords or compound parts."""


@command.command()
@click.argument("texts", type=options.PATH, nargs=-1, metavar="[FILE]...")
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0])
@click.option(
    "--size", type=options.POSITIVE, default=8000, help="Merges, or SentencePiece's pieces."
)
@options.file_output
def learn(texts: tuple[Path, ...], method: str, size: int, output: Path) -> None:
    """Learn a model from tokens. Several files give a joint one.

    Example: umt bpe learn en.tok fr.tok --size 10000 -o joint.codes
    """
    sentences = (tokens for path in texts or [STANDARD_STREAM] for tokens in read_tokens(path))
    learn_segmenter(progress(sentences, "lines"), method, size).write(output)


@command.command()
@options.text_input
@model_option
@options.path_option("--vocabulary", help="Use only subwords that these tokens need often.")
@click.option("--min-count", type=options.POSITIVE, default=50, help="How often, for --vocabulary.")
@options.threads
@options.text_output
def apply(text: Path, model: Path, vocabulary: Path | None, min_count: int, output: Path) -> None:
    """Segment tokens.

    Example: umt bpe apply --model joint.codes --vocabulary en.tok en.tok -o en.bpe
    """
    from umtkit.processes import map_lines

    segmenter = read_segmenter(model)
    if vocabulary:
        segmenter = limited(segmenter, vocabulary, min_count)
    lines = progress(read_lines(text), "lines")
    write_lines(output, map_lines(partial(segmented_line, segmenter), lines))


@command.command()
@options.text_input
@options.path_option("--model", help="From 'umt bpe learn'; only compounds need it.")
@options.text_output
def undo(text: Path, model: Path | None, output: Path) -> None:
    """Join segmented text into tokens again.

    Example: umt bpe undo --model joint.codes en.bpe
    """
    from umtkit.text.subwords import undo_by_markers

    join = read_segmenter(model).undo if model else undo_by_markers
    write_tokens(output, map(join, read_tokens(text)))
