"""`umt induce`."""

from dataclasses import replace
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of


@click.command("induce")
@options.token_files
@options.parallel_files
@options.dictionary
@options.dictionary_languages
@options.encoder_vectors
@settings_of("alignment.counts:CountSettings")
@options.keep_going
@options.threads
@options.alignment_output
def command(
    src: Path,
    tgt: Path,
    src_parallel: Path | None,
    tgt_parallel: Path | None,
    dictionary: Path | None,
    src_subwords: Path | None,
    tgt_subwords: Path | None,
    src_lang: str | None,
    tgt_lang: str | None,
    src_vectors: Path | None,
    tgt_vectors: Path | None,
    overrides: tuple[str, ...],
    keep_going: bool,
    output: Path,
) -> None:
    """Find a lexicon from co-occurrence counts.

    If the verdict is "failed", the folder is still written, and the exit status is 3.

    Example: umt induce --src en.tok --tgt fr.tok -o induced
    """
    from umtkit.alignment.counts import CountSettings, induce_lexicon
    from umtkit.alignment.folder import REPORT
    from umtkit.config import with_overrides
    from umtkit.data.corpus import Corpus
    from umtkit.data.splits import with_missing
    from umtkit.files import read_tokens
    from umtkit.phrase.known_pairs import known_pairs, read_dictionary
    from umtkit.runtime.staging import check_replaceable

    settings = with_overrides(CountSettings(), overrides)
    vectors = options.both("-vectors", src_vectors, tgt_vectors)
    check_replaceable(output, REPORT)
    parallel = options.read_parallel(src_parallel, tgt_parallel)
    first, second = map(Corpus.of, map(with_missing, map(read_tokens, (src, tgt)), parallel))
    words = [first.vocabulary, second.vocabulary]
    listed = read_dictionary(
        dictionary, words, (src_subwords, tgt_subwords), options.both("-lang", src_lang, tgt_lang)
    )
    alignment = induce_lexicon(
        first, second, settings, known_pairs(words, listed, parallel), vectors
    )
    given = {"dictionary": listed.use, "sentence_pairs": parallel.size}
    replace(alignment, report=alignment.report | given).write(output)
    alignment.verdict.announce(output, keep_going)
