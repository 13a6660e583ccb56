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


PAGE = b"\xef\xbb\xbf\n<!-- proxy -->\n<!DOCTYPE html>\n<html><body>Log in first</body></html>"


@pytest.mark.parametrize("name", ["x.tgz", "x.gz", "x.zip", "x.tar", "x.txt", "train.en"])
@pytest.mark.parametrize(
    ("served", "sent"),
    [(b"", "nothing"), (PAGE, "a web page"), (b'<?xml version="1.0"?><Error>', "a web page")],
)
def test_no_page_and_no_empty_body_is_kept(server, tmp_path, name, served, sent):
    server.files["a"] = served
    with pytest.raises(InputError, match=f"the server sent {sent}.*check the address"):
        download(f"{server.url}/a", None, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["x.tgz", "x.zip"])
def test_a_message_is_no_archive(server, tmp_path, name):
    server.files["a"] = b'{"error": "quota"}'
    with pytest.raises(InputError, match="archive"):
        download(f"{server.url}/a", None, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "served", "summed"),
    [("a.html", PAGE, False), ("a", PAGE, True), ("a", b"", True), ("a", b"<srcset>", False)],
)
def test_markup_that_was_asked_for_is_kept(server, tmp_path, name, served, summed):
    server.files["a"] = served
    sha256 = hashlib.sha256(served).hexdigest() if summed else None
    download(f"{server.url}/a", sha256, tmp_path / name)
    assert (tmp_path / name).read_bytes() == served


@pytest.fixture
def failing(server, monkeypatch):
    """The server first answers with each of `failures`: a status and Retry-After, or a hang-up."""

    class Failing(server.RequestHandlerClass):
        def do_GET(self):
            if not server.failures:
                return super().do_GET()
            if failure := server.failures.pop(0):
                self.send_response(failure[0])
                self.send_header("Retry-After", failure[1])
                self.end_headers()

    server.RequestHandlerClass, server.files["a"], server.waits = Failing, CONTENT, []
    monkeypatch.setattr("time.sleep", server.waits.append)
    return server


def test_a_busy_server_is_asked_again(failing, tmp_path):
    failing.failures = [(503, "soon"), (429, 30), None, (502, 9999)]
    download(f"{failing.url}/a", None, tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == CONTENT
    assert failing.waits == [1, 30, 4, 120]


@pytest.mark.parametrize(
    ("status", "retries", "advice"),
    [(503, 4, "again later"), (404, 0, "check the address"), (403, 0, "login")],
)
def test_the_advice_fits_the_status(failing, tmp_path, status, retries, advice):
    failing.failures = [(status, "")] * 9
    with pytest.raises(InputError, match=f"{status}.*{advice}") as raised:
        download(f"{failing.url}/a", None, tmp_path / "a")
    assert len(failing.waits) == retries
    assert ("again" in str(raised.value)) == bool(retries)


def test_other_files_in_a_folder_of_the_partial_name_stay(server, tmp_path):
    (tmp_path / "a.partial").mkdir()
    (tmp_path / "a.partial/notes").touch()
    server.files["a"] = CONTENT
    download(f"{server.url}/a", None, tmp_path / "a")
    assert [path.name for path in (tmp_path / "a.partial").iterdir()] == ["notes"]
