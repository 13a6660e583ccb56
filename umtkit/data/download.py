"""Fetching a file whole, checking that it is the one asked for, and taking files out of archives.

A download that breaks off goes on from where it was.
"""

import re
import shutil
import tarfile
import time
import zipfile
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, InvalidURL
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from umtkit.errors import InputError
from umtkit.files import opened
from umtkit.runtime.authorship import digest_of
from umtkit.runtime.locks import locked
from umtkit.runtime.progress import log
from umtkit.runtime.staging import partial_name, staged_file

# Checking what a server sent, as many send an error page and call it a success.

_BLOCK = 1 << 20
_HEAD = 4096
# After any declaration and comments: a web page's first tag, or a storage service's <Error>.
_PAGE = re.compile(
    rb"(?:\s|\xef\xbb\xbf|<\?.*?\?>|<!--.*?-->)*+"
    rb"<(!doctype\s+html|html|head|body|title|meta|script|h1|center|error)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
# Names from which `opened` does not tell the compression.
_SIGNATURES = {".tgz": b"\x1f\x8b", ".tbz": b"BZh", ".tbz2": b"BZh", ".txz": b"\xfd7zXZ"}


def check_download(url: str, sha256: str | None, copy: Path) -> None:
    """Refuse a copy that is empty, an error page, damaged, or not of the given SHA-256."""
    found = digest_of(copy) if sha256 else ""
    if not (sha256 and found == sha256.lower()) and (sent := _stand_in(copy)):
        remedy = "check the address in a browser, as the file may have moved or need a login"
        raise InputError(f"is damaged (the server sent {sent}); {remedy}", url)
    if sha256 and found != sha256.lower():
        raise InputError(f"has the SHA-256 {found}, not {sha256}; try again", url)
    try:
        with opened(copy) as content:
            while content.read(_BLOCK):
                pass
    except InputError as error:
        raise InputError(f"is damaged ({error.__cause__}); try again", url) from error


def _stand_in(copy: Path) -> str | None:
    """Describe what came in place of the file, if anything did."""
    with copy.open("rb") as stream:
        head, suffix = stream.read(_HEAD), copy.suffix.lower()
    if len(head) < _HEAD and not head.strip():
        return "nothing"
    if _PAGE.match(head) and suffix not in _PAGE_SUFFIXES:
        return "a web page"
    if not head.startswith(_SIGNATURES.get(suffix, b"")):
        return f"no {suffix} archive"
    if suffix == ".zip" and not zipfile.is_zipfile(copy):
        return "no whole .zip archive"
    return None


# Fetching and extracting.

TIMEOUT_SECONDS = 60
WAITS = (1, 2, 4, 8)  # seconds before each further try
LONGEST_WAIT = 120  # seconds; a server that asks for a longer wait gets this one
_BUSY = {408, 425, 429, 500, 502, 503, 504, *range(520, 525)}  # the last are Cloudflare's
_FORBIDDEN = {401, 403, 407, 451}


def download(url: str, sha256: str | None, path: Path) -> None:
    """Fetch a URL to `path`, resuming any earlier try, and keep the file only if it is sound.

    The file must have the length that the server states, and must decompress to its end.
    """
    if path.exists() and not path.is_file():
        raise InputError("is not a plain file; name a file to write", path)
    copy = partial_name(path) / path.name
    record = copy.with_name(f"{copy.name}.version")
    with locked(path.resolve()):
        try:
            _fetch(url, copy, record)
        except (OSError, HTTPException, ValueError) as error:
            remedy = f"{_remedy(error)}, or give the recipe a folder of the files as DATA="
            raise InputError(f"cannot be fetched ({error}); {remedy}", url) from error
        try:
            check_download(url, sha256, copy)
            copy.replace(path.resolve())
        except InputError:
            _discard(copy, record)
            raise
        _discard(copy, record)


def extract(archive: Path, name: str, sha256: str | None, path: Path) -> None:
    """Copy one file out of a tar archive, and check it as a download is checked."""
    try:
        with tarfile.open(archive, "r|*") as members, staged_file(path) as staged:
            found = (own for own in members if own.isfile() and Path(own.name) == Path(name))
            if not (content := next(map(members.extractfile, found), None)):
                raise InputError(f"holds no file {name}; check the name with 'tar -t'", archive)
            with staged.open("wb") as stream:
                shutil.copyfileobj(content, stream)
            check_download(f"{archive}: {name}", sha256, staged)
    except tarfile.TarError as error:
        raise InputError(f"is no whole tar archive ({error}); fetch it again", archive) from error


def _discard(copy: Path, record: Path) -> None:
    copy.unlink(missing_ok=True)
    record.unlink(missing_ok=True)
    with suppress(OSError):  # the folder holds files of someone else's
        copy.parent.rmdir()


def _remedy(error: Exception) -> str:
    if isinstance(error, HTTPError):
        if error.code in _BUSY:
            return "the server is busy or down, so run this again later"
        if error.code in _FORBIDDEN:
            return "it needs a login or a permission, so fetch it in a browser"
        return "check the address, as the file may have moved"
    if isinstance(error, ValueError | InvalidURL):
        return "check the address"
    if isinstance(error, URLError):
        return "check the address and the network"
    return "run this again to go on"


def _answer(request: Request) -> HTTPResponse:
    """Send a request, and ask again if the server is busy or hangs up with no answer."""
    waits = iter(WAITS)
    while True:
        wait = next(waits, None)
        try:
            return urlopen(request, timeout=TIMEOUT_SECONDS)
        except ConnectionError as error:
            if wait is None:
                raise
            cause = str(error)
        except HTTPError as error:
            error.close()
            if wait is None or error.code not in _BUSY:
                raise
            cause, asked = str(error), error.headers.get("Retry-After", "")
            wait = min(int(asked), LONGEST_WAIT) if asked.isdecimal() else wait
        log.info("%s: %s; trying again in %d s", request.full_url, cause, wait)
        time.sleep(wait)


def _fetch(url: str, copy: Path, record: Path) -> None:
    # With If-Range, a server sends the whole file again if it has changed meanwhile.
    headers = {}
    if copy.exists() and record.exists():
        source, _, version = record.read_text().partition("\n")
        if source == url and version:
            headers = {"Range": f"bytes={copy.stat().st_size}-", "If-Range": version}
    try:
        response = _answer(Request(url, headers=headers))
    except HTTPError as error:
        if not (headers and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            raise
        response = _answer(Request(url))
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
