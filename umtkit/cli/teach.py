"""`umt teach`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.settings import settings_of


@click.command("teach")
@click.argument("work", type=options.PATH)
@click.argument("table", type=options.PATH, required=False)
@encoding_of("TABLE", "table")
@settings_of("speaker.teaching:TeachingSettings")
@click.option("--force", is_flag=True, help="Keep the new model even if it is clearly worse.")
@options.keep_going
@options.threads
@options.device
def command(
    work: Path,
    table: Path | None,
    overrides: tuple[str, ...],
    force: bool,
    keep_going: bool,
    device: str,
) -> None:
    """Learn from a speaker's answers, and replace WORK/model.

    TABLE is from 'umt ask', or from the page of 'umt serve'. An answer may be blank, or several
    that are parted by semicolons. Rows may be added, also with whole sentences. All answers so
    far are kept in WORK/answers.tsv, which you may edit.

    The exit status is 3 if the new model is clearly worse, and the old one then stays. It is 3 too
    if the new one's verdict is still "failed".

    Example: umt teach work questions.csv
    """
    from umtkit.config import with_overrides
    from umtkit.speaker.teaching import TeachingSettings, teach

    verdict = teach(work, table, with_overrides(TeachingSettings(), overrides), device, force)
    verdict.announce(work / "model", keep_going)
