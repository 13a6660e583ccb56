"""`umt align`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of

METHOD_NAMES = (
    *("auto", "identical", "numerals", "structure"),
    *("linear", "procrustes", "adversarial", "self-learning"),
)


@click.command("align")
@options.path_option("--src", required=True, help="Vectors of the first language.")
@options.path_option("--tgt", required=True, help="Vectors of the second language.")
@click.option("--method", type=click.Choice(METHOD_NAMES), default="auto", is_eager=True)
@options.path_option("--dictionary", help="Word pairs that are known, or a scored lexicon.")
@options.dictionary_languages
@encoding_of("the dictionary or, with none, of the vectors", "dictionary", "src tgt")
@click.option("--max-words", type=options.POSITIVE, default=200_000, help="Rows to read of each.")
@options.retrieval
@options.preset
@settings_of("alignment.methods:METHODS")
@options.keep_going
@options.seed
@options.threads
@click.option("--device", default="cpu", help="cpu, cuda, cuda:1 and so on.")
@options.alignment_output
def command(
    src: Path,
    tgt: Path,
    method: str,
    dictionary: Path | None,
    src_lang: str | None,
    tgt_lang: str | None,
    max_words: int,
    preset: str | None,
    overrides: tuple[str, ...],
    keep_going: bool,
    output: Path,
    **choices: Any,
) -> None:
    """Map two sets of word vectors into one space.

    auto tries the seeds identical, numerals and structure, and refines the best. linear and
    procrustes learn from the dictionary, or else from identical strings.

    If the verdict is "failed", the folder is still written, and the exit status is 3.

    Example: umt align --src en.vec --tgt fr.vec
    """
    from umtkit.alignment.files.dictionary import dictionary_pairs
    from umtkit.alignment.folder import REPORT
    from umtkit.alignment.methods import align_vectors, checked_method
    from umtkit.embeddings.origin import ENCODERS, read_origins
    from umtkit.embeddings.vectors import read_vector_pair
    from umtkit.runtime.staging import check_replaceable

    defaults = checked_method(method, dictionary is not None).defaults
    settings = options.settled(defaults, preset, None, overrides)
    check_replaceable(output, REPORT)
    vectors = read_vector_pair(src, tgt, max_words)
    indexes, labels = [own.index for own in vectors], options.both("-lang", src_lang, tgt_lang)
    pairs = dictionary_pairs(dictionary, indexes[0], indexes[1], labels) if dictionary else None
    alignment = align_vectors(*vectors, method, settings, dictionary=pairs, **choices)
    origins = {ENCODERS: found} if (found := read_origins([src, tgt])) else {}
    replace(alignment, report=alignment.report | origins).write(output)
    alignment.verdict.announce(output, keep_going)
