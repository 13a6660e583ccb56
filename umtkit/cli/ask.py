"""`umt ask`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of


@click.command("ask")
@click.argument("work", type=options.PATH)
@click.option("--from", "language", required=True, help="Language of the words to ask about.")
@click.option("--count", type=click.IntRange(1, 20_000), default=300, help="Questions to ask.")
@settings_of("speaker.questions:QuestionSettings")
@options.threads
@options.device
@options.output_option(default="-", help="Table to write: .csv, or else with tabs.")
def command(
    work: Path, language: str, count: int, overrides: tuple[str, ...], device: str, output: Path
) -> None:
    """Write the questions for a speaker that would help most.

    WORK is the folder of a run. The table opens in a spreadsheet, and has the best questions
    first. Give it to 'umt teach' once its last column is filled in, wholly or in part.

    Example: umt ask work --from en --count 300 -o questions.csv
    """
    from umtkit.config import with_overrides
    from umtkit.speaker.questions import QuestionSettings, ask

    ask(work, language, count, output, with_overrides(QuestionSettings(), overrides), device)
