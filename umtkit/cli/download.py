"""`umt download`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("download")
@click.argument("url")
@click.option("--sha256", help="Checksum that the file must have.")
@options.path_option("--archive", help="A tar file that was fetched. URL then names a file in it.")
@options.file_output
def command(url: str, sha256: str | None, archive: Path | None, output: Path) -> None:
    """Fetch a file and check it. Run again, it resumes.

    Example: umt download https://example.org/train.en.gz --sha256 d79c... -o train.en.gz
    """
    from umtkit.data.download import download, extract

    if archive:
        extract(archive, url, sha256, output)
    else:
        download(url, sha256, output)
