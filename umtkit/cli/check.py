"""`umt check`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of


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
def command(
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
