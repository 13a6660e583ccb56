"""`umt download`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("download")
@click.argument("url")
@click.option("--sha256", help="Checksum that the file must have.")
@options.file_output
def command(url: str, sha256: str | None, output: Path) -> None:
    """Fetch a file and check it. Run again, it resumes.

    Example: umt download https://example.org/train.en.gz --sha256 d79c... -o train.en.gz
    """
    from umtkit.data.download import download

    download(url, sha256, output)
