"""`umt tokenize`."""

from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options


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
def command(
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
    from umtkit.files import read_lines, write_lines
    from umtkit.runtime.processes import map_lines
    from umtkit.runtime.progress import log, progress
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
