"""The commands for working with a speaker."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.options import encoding_of, settings_of


@click.command("ask")
@click.argument("work", type=options.PATH)
@click.option("--from", "language", required=True, help="Language of the words to ask about.")
@click.option("--count", type=click.IntRange(1, 20_000), default=300, help="Questions to ask.")
@settings_of("speaker.questions:QuestionSettings")
@options.threads
@options.device
@options.output_option(default="-", help="Table to write: .csv, or else with tabs.")
def ask_command(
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


@click.command("teach")
@click.argument("work", type=options.PATH)
@click.argument("table", type=options.PATH, required=False)
@encoding_of("TABLE", "table")
@settings_of("speaker.teaching:TeachingSettings")
@click.option("--force", is_flag=True, help="Keep the new model even if it is clearly worse.")
@options.keep_going
@options.threads
@options.device
def teach_command(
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


@click.command("serve")
@options.path_option("--model", required=True, folder=True, help="Model to translate with.")
@click.option("--host", default="127.0.0.1", help="Address to listen on. There is no login.")
@click.option("--port", type=click.IntRange(0, 65535), default=5000, help="0 takes a free one.")
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="Another site whose pages may call it, such as 'moz-extension://*'.",
)
@click.option("--beam", type=options.BEAM, help="Beam size; 1 is greedy.  [default: the model's]")
@options.threads
@options.device
def serve_command(
    model: Path, host: str, port: int, origins: tuple[str, ...], beam: int | None, device: str
) -> None:
    """Serve a page to translate and correct on, and LibreTranslate's API.

    It needs the extra umtkit[serve].

    Example: umt serve --model work/model
    """
    from importlib.util import find_spec

    from umtkit.errors import UmtError

    if not (find_spec("flask") and find_spec("waitress")):
        raise UmtError("serving needs Flask and Waitress; run: pip install 'umtkit[serve]'")
    from umtkit.serve.app import serve

    serve(model, host, port, beam, device, lambda url: click.echo(f"The page is at {url}"), origins)
