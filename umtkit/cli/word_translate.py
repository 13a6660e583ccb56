"""`umt word-translate`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("word-translate")
@options.text_input
@options.path_option("--lexicon", help="Rows of word, translation and perhaps score.")
@click.option(
    "--vectors", type=options.PATH, nargs=2, metavar="FROM TO", help="Vectors in one space."
)
@options.retrieval
@options.path_option("--lm", help="ARPA model: choose words in context, and reorder them.")
@options.beam
@options.threads
@options.text_output
def command(
    text: Path,
    lexicon: Path | None,
    vectors: tuple[Path, Path] | None,
    retrieval: str,
    lm: Path | None,
    beam: int,
    output: Path,
) -> None:
    """Translate tokens word by word.

    Unknown words are copied.

    Example: umt word-translate --lexicon aligned/src-tgt.tsv en.tok
    """
    from umtkit.alignment.folder import lexicon_from_vectors
    from umtkit.alignment.lexicon import read_lexicon
    from umtkit.decoding.translator import in_chunks
    from umtkit.decoding.word import word_translator
    from umtkit.files import read_tokens, write_tokens
    from umtkit.statistical.arpa import read_arpa

    if lexicon and not vectors:
        entries = read_lexicon(lexicon)
    elif vectors and not lexicon:
        entries = lexicon_from_vectors(*vectors, retrieval)
    else:
        raise click.UsageError("give either --lexicon or --vectors")
    translator = word_translator(entries, read_arpa(lm) if lm else None, beam)
    write_tokens(output, in_chunks(translator.translate, read_tokens(text)))
