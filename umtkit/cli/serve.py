"""`umt serve`."""

from pathlib import Path

import click

from umtkit.cli import options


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
def command(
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
