"""`umt bpe`."""

from functools import partial
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of
from umtkit.files import read_lines, write_lines
from umtkit.runtime.progress import progress

METHODS = ("subword-nmt", "sentencepiece", "compounds", "morphs", "unspaced", "auto")
model_option = options.path_option("--model", required=True, help="From 'umt bpe learn'.")


@click.group("bpe")
def command() -> None:
    """Cut words into subwords, compound parts or affixes.

    Example: umt bpe learn en.tok -o en.codes
    """


@command.command()
@click.argument("texts", type=options.PATH, nargs=-1, default=["-"], metavar="[FILE]...")
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0])
@click.option(
    "--size", type=options.POSITIVE, default=8000, help="Merges, or SentencePiece's pieces."
)
@options.path_option("--other", help="Tokens of the other language, for auto to compare with.")
@settings_of("text.segmenter_settings:DEFAULTS")
@encoding_of("all the texts", "texts")
@options.threads
@options.file_output
def learn(
    texts: tuple[Path, ...],
    method: str,
    size: int,
    other: Path | None,
    overrides: tuple[str, ...],
    output: Path,
) -> None:
    """Learn a model from tokens. Several files give a joint one.

    unspaced finds words in a script without spaces. morphs splits compounds, and cuts an affix off
    rare words. auto takes unspaced for such a script, morphs for a language with many more forms
    than --other, and else compounds.

    Example: umt bpe learn en.tok fr.tok --size 10000 -o joint.codes
    """
    from umtkit.text.segmenter_settings import DEFAULTS
    from umtkit.text.segmenters import learn_segmenter

    settings = options.settled(DEFAULTS, None, None, overrides)
    lines = (line for path in texts for line in read_lines(path))
    others = read_lines(other) if other else None
    learn_segmenter(progress(lines, "lines"), method, size, settings, others).write(output)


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
    from umtkit.runtime.processes import map_lines
    from umtkit.text.segmenters import limited, read_segmenter, segmented_line

    segmenter = read_segmenter(model)
    if vocabulary:
        segmenter = limited(segmenter, vocabulary, min_count)
    lines = progress(read_lines(text), "lines")
    write_lines(output, map_lines(partial(segmented_line, segmenter), lines))


@command.command()
@options.text_input
@options.path_option(
    "--model", help="From 'umt bpe learn'; compounds, morphs and unspaced need it."
)
@options.text_output
def undo(text: Path, model: Path | None, output: Path) -> None:
    """Join segmented text into tokens again.

    Example: umt bpe undo --model joint.codes en.bpe
    """
    from umtkit.text.notes import between_notes
    from umtkit.text.segmenters import read_segmenter
    from umtkit.text.subwords import undo_by_markers

    join = read_segmenter(model).undo if model else undo_by_markers
    write_lines(output, (between_notes(join, line) for line in read_lines(text)))
