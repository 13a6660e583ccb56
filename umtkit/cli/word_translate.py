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
@options.path_option("--phrases", help="A phrase table in Moses' format; it needs --lm.")
@options.retrieval
@options.path_option("--lm", help="ARPA model: choose words in context, and reorder them.")
@options.beam
@options.threads
@options.text_output
def command(
    text: Path,
    lexicon: Path | None,
    vectors: tuple[Path, Path] | None,
    phrases: Path | None,
    retrieval: str,
    lm: Path | None,
    beam: int,
    output: Path,
) -> None:
    """Translate tokens word by word, or by a phrase table.

    Unknown words are copied.

    Example: umt word-translate --lexicon aligned/src-tgt.tsv en.tok
    """
    from umtkit.alignment.files.lexicon import read_lexicon
    from umtkit.alignment.folder import lexicon_from_vectors
    from umtkit.decoding.translator import Translator
    from umtkit.decoding.word import word_translator
    from umtkit.files import plain_tokens, read_lines, write_lines
    from umtkit.phrase.moses import read_moses
    from umtkit.phrase.system import PhraseTranslator
    from umtkit.runtime.streams import answered
    from umtkit.statistical.arpa import read_arpa

    if sum(map(bool, (lexicon, vectors, phrases))) != 1 or (phrases and not lm):
        raise click.UsageError("give one of --lexicon, --vectors, and --phrases with --lm")
    model = read_arpa(lm) if lm else None
    translator: Translator
    if phrases and model:
        translator = PhraseTranslator.by_table(
            *read_moses(phrases, model.by_frequency()), model, beam
        )
    elif vectors:
        translator = word_translator(lexicon_from_vectors(*vectors, retrieval), model, beam)
    elif lexicon:
        translator = word_translator(read_lexicon(lexicon), model, beam)
    outputs = answered(
        translator.translate, map(plain_tokens, read_lines(text, allow_empty=True)), text
    )
    write_lines(output, map(" ".join, outputs), promptly=True)
