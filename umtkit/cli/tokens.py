"""The commands that make tokens to train on."""

from functools import partial
from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.options import encoding_of, settings_of
from umtkit.files import read_lines, rereader, write_lines
from umtkit.runtime.progress import log, progress


@click.command("tokenize")
@options.text_input
@click.option("--lang", required=True, help="Any label; Moses' rules apply if it has some.")
@click.option("--lowercase", is_flag=True, help="Lower-case the tokens.")
@options.path_option("--truecaser", help="Truecase with this model from train-truecaser.")
@click.option("--sentences", is_flag=True, help="Cut paragraphs, and write a sentence a line.")
@click.option("--tokens", is_flag=True, help="The text is tokens already: change only its case.")
@click.option("--undo", is_flag=True, help="Go back from tokens made with these options.")
@click.option("--anonymize", is_flag=True, help="Put stand-ins for addresses and long numbers.")
@options.path_option("--without", "leaked", help="From 'umt leaks': leave those lines empty.")
@options.threads
@options.text_output
def tokenize_command(
    text: Path,
    lang: str,
    lowercase: bool,
    truecaser: Path | None,
    sentences: bool,
    tokens: bool,
    undo: bool,
    anonymize: bool,
    leaked: Path | None,
    output: Path,
) -> None:
    """Normalise and tokenise raw text, or undo that.

    Example: umt tokenize --lang fr --lowercase train.fr -o fr.tok
    """
    from umtkit.data.leaks import without
    from umtkit.documents.formats import FORMATS, TEXT, format_of
    from umtkit.runtime.streams import map_lines
    from umtkit.text.preprocessing import Preprocessing
    from umtkit.text.private import anonymized
    from umtkit.text.sgml import read_text

    if sentences + tokens + undo > 1:
        raise click.UsageError("give only one of --sentences, --tokens and --undo")
    steps = Preprocessing.from_files(lang, lowercase, truecaser, None)
    convert = steps.raw_line if undo else steps.sentence_lines if sentences else steps.token_line
    lines = read_text(text)
    first = next(lines)
    if (kind := format_of("", first)) != TEXT:
        said = f"looks like {FORMATS[kind].title}, and is tokenised as plain text"
        log.warning("umt: warning: %s %s; 'umt tidy' takes a document's text out", text, said)
    lines = progress(chain([first], lines), "lines")
    lines = without(lines, read_lines(leaked, allow_empty=True)) if leaked else lines
    lines = map(anonymized, lines) if anonymize else lines
    write_lines(output, map(steps.recased_line, lines) if tokens else map_lines(convert, lines))


METHODS = ("subword-nmt", "sentencepiece", "compounds", "morphs", "unspaced", "auto")
model_option = options.path_option("--model", required=True, help="From 'umt bpe learn'.")


@click.group("bpe")
def bpe_command() -> None:
    """Cut words into subwords, compound parts or affixes.

    Example: umt bpe learn en.tok -o en.codes
    """


@bpe_command.command()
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


@bpe_command.command()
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
    from umtkit.runtime.streams import map_lines
    from umtkit.text.segmenters import limited, read_segmenter, segmented_line

    segmenter = read_segmenter(model)
    if vocabulary:
        segmenter = limited(segmenter, vocabulary, min_count)
    lines = progress(read_lines(text), "lines")
    write_lines(output, map_lines(partial(segmented_line, segmenter), lines))


@bpe_command.command()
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


@click.command("train-truecaser")
@click.argument("texts", type=options.PATH, nargs=-1, default=["-"], metavar="[FILE]...")
@encoding_of("all the texts", "texts")
@options.threads
@options.file_output
def train_truecaser_command(texts: tuple[Path, ...], output: Path) -> None:
    """Learn each word's usual case from cased tokens.

    Example: umt tokenize --lang de train.de | umt train-truecaser -o de.truecaser
    """
    from umtkit.text.casing import Truecaser

    Truecaser.learn(progress(chain(*map(read_lines, texts)), "lines")).write(output)


@click.command("sift")
@options.text_input
@options.path_option("--other", required=True, help="Tokens of the other language.")
@options.text_output
def sift_command(text: Path, other: Path, output: Path) -> None:
    """Leave out lines of tokens that are in the other language.

    Example: umt sift sw.tok --other en.tok -o sifted.sw
    """
    from umtkit.data.sifting import sift

    write_lines(output, sift(text, other))


@click.command("hold-out")
@options.text_input
@click.option("--part", type=click.Choice(["train", "held-out"]), required=True)
@options.path_option("--add", help="More lines to train on, such as a side of parallel text.")
@options.seed
@options.text_output
def hold_out_command(text: Path, part: str, add: Path | None, seed: int, output: Path) -> None:
    """Set a few lines aside, to choose models by.

    Example: umt hold-out en.tok --part held-out -o held-out.en
    """
    from umtkit.data.splits import hold_out, with_missing

    training, held_out = hold_out(rereader(read_lines, text), seed, text)
    more = list(read_lines(add)) if add else []
    write_lines(output, with_missing(training, more) if part == "train" else held_out)
