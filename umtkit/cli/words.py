"""The commands that find word vectors and a first lexicon."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.options import encoding_of, settings_of
from umtkit.config import listed, with_overrides
from umtkit.embeddings.skipgram import SkipGramSettings, train_vectors
from umtkit.errors import SettingError
from umtkit.files import read_tokens, write_json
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
def embed_command(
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
def align_command(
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
    from umtkit.alignment.folder import REPORT
    from umtkit.alignment.methods import align_vectors, checked_method
    from umtkit.embeddings.origin import ENCODERS, read_origins
    from umtkit.embeddings.vectors import read_vector_pair
    from umtkit.lexicon.dictionary import dictionary_pairs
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
def induce_command(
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
    from umtkit.data.corpus import Corpus
    from umtkit.data.splits import with_missing
    from umtkit.phrase.terms import known_pairs, read_dictionary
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


@click.command("map-vectors")
@click.argument("vectors", type=options.PATH)
@options.path_option("--alignment", required=True, folder=True, help="Folder from 'umt align'.")
@click.option("--side", type=click.Choice(["src", "tgt"]), required=True, help="Their language.")
@click.option("--max-words", type=options.POSITIVE, help="Rows to read.  [default: all]")
@encoding_of("VECTORS", "vectors")
@options.threads
@options.text_output
def map_vectors_command(
    vectors: Path, alignment: Path, side: str, max_words: int | None, output: Path
) -> None:
    """Move more vectors into an alignment's shared space.

    They must come from the same model as the ones that were aligned.

    Example: umt map-vectors rare-words.vec --alignment aligned --side src -o mapped.vec
    """
    from umtkit.alignment.folder import Transform
    from umtkit.data.texts import SIDES
    from umtkit.embeddings.vectors import read_vectors, write_vectors

    transform = Transform.load(alignment)
    write_vectors(output, transform.apply(SIDES.index(side), read_vectors(vectors, max_words)))


@click.command("verdict")
@click.argument("folder", type=options.PATH)
@options.keep_going
@options.text_output
def verdict_command(folder: Path, keep_going: bool, output: Path) -> None:
    """Repeat the verdict of align, induce, train-phrase or select.

    If it is "failed", nothing is written, and the exit status is 3.

    Example: umt verdict induced
    """
    from umtkit.lexicon.verdict import Verdict

    verdict = Verdict.read(folder)
    verdict.announce(folder, keep_going)
    write_json(output, verdict.record())
