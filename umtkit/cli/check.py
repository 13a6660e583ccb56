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
    output: Path,
) -> None:
    """Warn of what would doom training, or spoil its scores.

    That is too little text, the same language on both sides, or test sentences in the text.

    Example: umt check --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr --test test.en
    """
    from umtkit.evaluation.preflight import warnings_about
    from umtkit.files import write_json
    from umtkit.runtime.progress import log

    warnings = warnings_about((src, tgt), tests, training)
    for warning in warnings:
        log.warning("umt: warning: %s", warning)
    write_json(output, {"languages": [src_lang, tgt_lang], "warnings": warnings})
