"""Fetching a file whole. A download that breaks off goes on from where it was."""

import hashlib
import shutil
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from umtkit.errors import InputError
from umtkit.files import opened
from umtkit.staging import locked, partial_name, remove

TIMEOUT_SECONDS = 60
_BLOCK = 1 << 20


def download(url: str, sha256: str | None, path: Path) -> None:
    """The file must have the length that the server states, and must decompress to its end."""
    if path.exists() and not path.is_file():
        raise InputError("is not a plain file; name a file to write", path)
    folder = partial_name(path)
    with locked(path.resolve()):
        copy = folder / path.name
        try:
            _fetch(url, copy)
        except (OSError, HTTPException, ValueError) as error:
            remedy = "run this again to go on, or give the recipe a folder of the files as DATA="
            raise InputError(f"cannot be fetched ({error}); {remedy}", url) from error
        try:
            _check(url, sha256, copy)
        except InputError:
            remove(folder)
            raise
        copy.replace(path.resolve())
        remove(folder)


def _fetch(url: str, copy: Path) -> None:
    # With If-Range, a server sends the whole file again if it has changed meanwhile.
    record, headers = copy.with_name(f"{copy.name}.version"), {}
    if copy.exists() and record.exists():
        source, _, version = record.read_text().partition("\n")
        if source == url and version:
            headers = {"Range": f"bytes={copy.stat().st_size}-", "If-Range": version}
    try:
        response = urlopen(Request(url, headers=headers), timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if not (headers and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            raise
        response = urlopen(url, timeout=TIMEOUT_SECONDS)
    copy.parent.mkdir(exist_ok=True)
    resumed = response.status == HTTPStatus.PARTIAL_CONTENT
    with response, copy.open("ab" if resumed else "wb") as stream:
        if not resumed:
            version = response.headers["ETag"] or response.headers["Last-Modified"] or ""
            record.write_text(f"{url}\n{version}")
        start = stream.tell()
        shutil.copyfileobj(response, stream)
        # A connection that closes early reads as the end of the file.
        if (missing := int(response.headers["Content-Length"] or 0) - (stream.tell() - start)) > 0:
            raise HTTPException(f"it broke off {missing} bytes before its end")


def _check(url: str, sha256: str | None, copy: Path) -> None:
    if sha256:
        with copy.open("rb") as stream:
            found = hashlib.file_digest(stream, "sha256").hexdigest()
        if found != sha256.lower():
            raise InputError(f"has the SHA-256 {found}, not {sha256}; try again", url)
    try:
        with opened(copy) as content:
            while content.read(_BLOCK):
                pass
    except InputError as error:
        raise InputError(f"is damaged ({error.__cause__}); try again", url) from error
