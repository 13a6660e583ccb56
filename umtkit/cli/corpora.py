"""The commands that fetch, gather and check raw text."""

from itertools import chain
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.options import encoding_of


@click.command("tidy")
@click.argument("texts", type=options.PATH, nargs=-1, default=["-"], metavar="[FILE|DIR]...")
@click.option("--field", help="Of JSON lines, the field that has the text, such as text or a.b.")
@click.option("--lang", help="Of TMX, XLIFF and PO, the language to take.")
@click.option("--keep-lines", is_flag=True, help="Each line is a sentence: join none.")
@encoding_of("all the texts", "texts")
@options.text_output
def tidy_command(
    texts: tuple[Path, ...], field: str | None, lang: str | None, keep_lines: bool, output: Path
) -> None:
    """Gather raw text, join wrapped lines, and leave out boilerplate.

    It takes the text out of any document that 'umt translate' reads, and off the ids that lines
    start with. It is for monolingual text, as lines do not stay in step with another file's.

    Example: umt tidy book.txt articles/ -o raw.fr
    """
    from umtkit.data.tidying import tidy
    from umtkit.files import write_lines
    from umtkit.runtime.staging import check_outside

    check_outside(texts, output)
    write_lines(output, tidy(texts, not keep_lines, field, lang))


@click.command("download")
@click.argument("url")
@click.option("--sha256", help="Checksum that the file must have.")
@options.path_option("--archive", help="A tar file that was fetched. URL then names a file in it.")
@options.file_output
def download_command(url: str, sha256: str | None, archive: Path | None, output: Path) -> None:
    """Fetch a file and check it. Run again, it resumes.

    Example: umt download https://example.org/train.en.gz --sha256 d79c... -o train.en.gz
    """
    from umtkit.data.download import download, extract

    if archive:
        extract(archive, url, sha256, output)
    else:
        download(url, sha256, output)


@click.command("synthesize")
@click.option(
    "--lines", type=click.IntRange(1, 100_000), default=4000, help="Of each training text."
)
@click.option("--test-lines", type=click.IntRange(1, 100_000), default=200, help="Of the test set.")
@options.seed
@options.folder_output
def synthesize_command(lines: int, test_lines: int, seed: int, output: Path) -> None:
    """Make synthetic text in two invented languages.

    Writes unrelated train.xa and train.xb, parallel test.xa and test.xb, and dictionary.tsv.

    Example: umt synthesize -o data
    """
    from umtkit.data.synthetic import write_synthetic

    write_synthetic(output, lines, test_lines, seed)


@click.command("pairs")
@click.argument("files", type=options.PATH, nargs=-1, metavar="[FILE|DIR]...")
@options.path_option("--src-parallel", help="One side: lines, lines with ids, or USFM.")
@options.path_option("--tgt-parallel", help="The other side.")
@options.languages
@click.option("--side", metavar="LANG", help="Write only this language.  [default: two columns]")
@options.path_option("--src", help="Any text in the first language, to turn a table round by.")
@options.path_option("--tgt", help="Any text in the second language.")
@encoding_of("all the pairs", "files src_parallel tgt_parallel")
@options.text_output
def pairs_command(
    files: tuple[Path, ...],
    src_parallel: Path | None,
    tgt_parallel: Path | None,
    src_lang: str,
    tgt_lang: str,
    side: str | None,
    src: Path | None,
    tgt: Path | None,
    output: Path,
) -> None:
    """Gather sentence pairs from TMX, XLIFF, PO, tables or two Bibles.

    Two sides that have ids, as Bibles do, are matched by those, and others line for line.

    Example: umt pairs memory.tmx --src-lang en --tgt-lang sw --side sw -o pairs.sw
    """
    from umtkit.alignment.pairs import pairs_in, pairs_of
    from umtkit.files import write_lines

    labels, sides = [src_lang, tgt_lang], options.both("-parallel", src_parallel, tgt_parallel)
    if not (files or sides):
        raise click.UsageError("give files of pairs, or --src-parallel and --tgt-parallel")
    if side not in (None, *labels):
        raise click.UsageError(f"--side is {src_lang} or {tgt_lang}")
    tables = pairs_in(files, labels, options.both("", src, tgt))
    pairs = chain(pairs_of(sides, labels) if sides else (), tables)
    cells = ([text.replace("\t", " ") for text in pair] for pair in pairs)
    write_lines(output, (own[labels.index(side)] if side else "\t".join(own) for own in cells))


@click.command("clean")
@click.argument("texts", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@options.path_option("--parallel-to", "other", help="The corpus's other side, to keep in step.")
@click.option("--max-words", type=options.POSITIVE, default=100, help="In a line that is kept.")
@click.option(
    "--sample", type=options.POSITIVE, help="Keep this many random lines.  [default: all]"
)
@encoding_of("all the texts", "texts other")
@options.seed
@options.threads
@options.text_output
def clean_command(
    texts: tuple[Path, ...],
    other: Path | None,
    max_words: int,
    sample: int | None,
    seed: int,
    output: Path,
) -> None:
    """Drop repeated, garbled, overlong and wordless lines.

    Example: umt clean news.2012.fr.gz news.2013.fr.gz --sample 1000000 -o news.fr
    """
    from umtkit.data.cleaning import clean, clean_side
    from umtkit.files import write_lines

    if not other:
        write_lines(output, clean(texts, max_words, sample, seed))
    elif len(texts) == 1:
        write_lines(output, clean_side(texts[0], other, max_words, sample, seed))
    else:
        raise click.UsageError("--parallel-to is the other side of one FILE")


@click.command("split")
@click.argument("text", type=options.PATH, metavar="FILE")
@options.path_option(
    "--parallel-to",
    "others",
    required=True,
    multiple=True,
    help="Each of the corpus's other sides.",
)
@click.option("--half", "which", type=click.Choice(["first", "second"]))
@click.option(
    "--part",
    "share",
    type=(options.POSITIVE, options.POSITIVE),
    metavar="K N",
    help="Part K of N, without lines that repeat on any side.",
)
@encoding_of("all the sides", "text others")
@options.seed
@options.text_output
def split_command(
    text: Path,
    others: tuple[Path, ...],
    which: str | None,
    share: tuple[int, int] | None,
    seed: int,
    output: Path,
) -> None:
    """Take a half, or another part, of one side of a parallel corpus.

    With one seed, the same part of two sides is parallel, and different parts are not.

    Example: umt split train.en --parallel-to train.fr --half first -o mono.en
    """
    from umtkit.data.splits import half, part
    from umtkit.files import write_lines

    if which and not share and len(others) == 1:
        write_lines(output, half(text, others[0], which == "second", seed))
    elif share and not which and share[0] <= share[1]:
        write_lines(output, part(text, others, *share, seed))
    else:
        raise click.UsageError("give --half and one other side, or --part K N with K at most N")


@click.command("leaks")
@click.argument("training", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@options.path_option("--test", "tests", multiple=True, help="A side of a test set, as raw text.")
@encoding_of("the test sets", "tests")
@options.threads
@options.text_output
def leaks_command(training: tuple[Path, ...], tests: tuple[Path, ...], output: Path) -> None:
    """Write the lines of a test set that the training text has too.

    'umt tokenize --without' leaves those out.

    Example: umt leaks en.tok fr.tok --test test.en --test test.fr -o leaked.txt
    """
    from umtkit.data.leaks import leaked_lines
    from umtkit.files import write_lines
    from umtkit.runtime.progress import NOTICE, log

    found = leaked_lines(tests, training)
    for path, lines in found.items():
        if lines:
            log.log(NOTICE, "%s: %d of its lines are in the text, to be left out", path, len(lines))
    write_lines(output, chain(*found.values()))


@click.command("check")
@options.token_files
@options.languages
@options.path_option("--test", "tests", multiple=True, help="A side of a test set, as raw text.")
@options.path_option(
    "--training", multiple=True, help="Where to look for its sentences.  [default: --src and --tgt]"
)
@options.path_option(
    "--left-out", help="From 'umt leaks': test lines that were left out, to count."
)
@encoding_of("the test sets", "tests")
@options.threads
@options.text_output
def check_command(
    src: Path,
    tgt: Path,
    src_lang: str,
    tgt_lang: str,
    tests: tuple[Path, ...],
    training: tuple[Path, ...],
    left_out: Path | None,
    output: Path,
) -> None:
    """Warn of what would doom training, or spoil its scores.

    That is too little text, the same language on both sides, or test sentences in the text.

    Example: umt check --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr --test test.en
    """
    from umtkit.data.leaks import leaked_lines
    from umtkit.evaluation.preflight import about_leaks, warnings_about
    from umtkit.files import read_lines, write_json
    from umtkit.runtime.progress import log

    leaked = leaked_lines(tests, training or (src, tgt))
    warnings = [*warnings_about((src, tgt)), *about_leaks(leaked)]
    for warning in warnings:
        log.warning("umt: warning: %s", warning)
    counts = {
        "leaked": sum(map(len, leaked.values())),
        "left_out": len(list(read_lines(left_out, allow_empty=True))) if left_out else 0,
    }
    write_json(output, {"languages": [src_lang, tgt_lang], "warnings": warnings} | counts)
