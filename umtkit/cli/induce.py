"""`umt induce`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("induce")
@options.token_files
@options.overrides
@options.keep_going
@options.threads
@options.alignment_output
def command(
    src: Path, tgt: Path, overrides: tuple[str, ...], keep_going: bool, output: Path
) -> None:
    """Find a lexicon from co-occurrence counts.

    If the verdict is "failed", the folder is still written, and the exit status is 3.

    Example: umt induce --src en.tok --tgt fr.tok -o induced
    """
    from umtkit.alignment.counts import CountSettings, induce_lexicon
    from umtkit.alignment.folder import REPORT
    from umtkit.config import with_overrides
    from umtkit.data.corpus import Corpus
    from umtkit.files import check_replaceable

    settings = with_overrides(CountSettings(), overrides)
    check_replaceable(output, REPORT)
    alignment = induce_lexicon(Corpus.read(src), Corpus.read(tgt), settings)
    alignment.write(output)
    alignment.verdict.announce(output, keep_going)
