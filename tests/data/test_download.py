import gzip
import hashlib
import random

import pytest

from umtkit.data.download import download
from umtkit.errors import InputError

CONTENT = random.Random(0).randbytes(2500)


@pytest.fixture
def broken_off(server, tmp_path):
    server.files["a"], server.breaks_after = CONTENT, 1000
    with pytest.raises(InputError, match="broke off 1500 bytes before its end"):
        download(f"{server.url}/a", None, tmp_path / "a")
    assert not (tmp_path / "a").exists()
    server.breaks_after = None


@pytest.mark.usefixtures("broken_off")
@pytest.mark.parametrize(
    ("resumes", "served", "start"),
    [(True, CONTENT, 1000), (False, CONTENT, 0), (True, CONTENT[::-1], 0)],
    ids=["resumed", "no ranges", "changed"],
)
def test_a_broken_download_goes_on_only_if_that_is_safe(server, tmp_path, resumes, served, start):
    server.resumes, server.files["a"] = resumes, served
    download(f"{server.url}/a", hashlib.sha256(served).hexdigest(), tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == served
    assert server.starts == [0, start]
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.usefixtures("broken_off")
def test_a_download_that_was_stopped_at_its_very_end(server, tmp_path):
    (tmp_path / "a.partial/a").write_bytes(CONTENT)
    download(f"{server.url}/a", None, tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("served", "sha256", "message"),
    [
        (None, None, "404"),
        (gzip.compress(CONTENT), "0" * 64, "SHA-256"),
        (gzip.compress(CONTENT)[:-9], None, "is damaged"),
        (b"<html>Log in first</html>", None, "is damaged"),
    ],
    ids=["absent", "checksum", "cut short", "a page"],
)
def test_a_wrong_file_leaves_nothing(server, tmp_path, served, sha256, message):
    server.files["a.gz"] = served
    with pytest.raises(InputError, match=message):
        download(f"{server.url}/a.gz", sha256, tmp_path / "a.gz")
    assert not list(tmp_path.iterdir())
