"""`umt teach`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of


@click.command("teach")
@click.argument("work", type=options.PATH)
@click.argument("table", type=options.PATH)
@encoding_of("TABLE", "table")
@settings_of("speaker.teaching:TeachingSettings")
@options.threads
@options.device
def command(work: Path, table: Path, overrides: tuple[str, ...], device: str) -> None:
    """Learn from a speaker's answers, and replace WORK/model.

    TABLE is from 'umt ask', or from the page of 'umt serve'. An answer may be blank, or several
    that are parted by semicolons. Rows may be added, also with whole sentences. All answers so
    far are kept in WORK/answers.tsv.

    Example: umt teach work questions.csv
    """
    from umtkit.config import with_overrides
    from umtkit.speaker.teaching import TeachingSettings, teach

    teach(work, table, with_overrides(TeachingSettings(), overrides), device)
