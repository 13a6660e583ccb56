"""Whether what a server sent is the file. Many send an error page and call it a success."""

import re
import zipfile
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import opened
from umtkit.runtime.digests import digest_of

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
    """What came in place of the file, if anything did."""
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
