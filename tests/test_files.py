import bz2
import gzip
import lzma
import os
import threading

import pytest

from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.runtime.staging import staged_folder

CLEAN = "un été\n\ndeux\n".encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", CLEAN),
        ("crlf", CLEAN.replace(b"\n", b"\r\n")),
        ("cr", CLEAN.replace(b"\n", b"\r")),
        ("bom", b"\xef\xbb\xbf" + CLEAN),
        ("unended", CLEAN[:-1]),
        ("a.gz", gzip.compress(CLEAN)),
        ("a.xz", lzma.compress(CLEAN)),
        ("a.bz2", bz2.compress(CLEAN)),
        ("gzip-without-suffix", gzip.compress(CLEAN)),
    ],
)
def test_ordinary_ways_of_saving_read_alike(write, name, content):
    assert list(read_lines(write(name, content))) == ["un été", "", "deux"]


def test_only_lf_ends_a_line(write):
    assert list(read_lines(write("a", "a\rb\u2028c\x85d\ne\n"))) == ["a\rb\u2028c\x85d", "e"]


def test_a_named_pipe_loses_nothing(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[CLEAN], daemon=True)
    writer.start()
    assert list(read_lines(tmp_path / "pipe")) == ["un été", "", "deux"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", b"", "a: is empty"),
        ("a", b" \n\n", "a: is empty"),
        ("a", b"fine\ncaf\xe9\n", "a, line 2: byte 0xe9 is not UTF-8"),
        ("a", "un\n".encode("utf-16"), "a, line 1: byte 0xff is not UTF-8"),
        ("a", "un\n".encode("utf-16-le"), "a, line 1: holds NUL bytes"),
        pytest.param("a", b"a\n" + b"b" * 10_000_001, "line 2: is longer than", id="long"),
        ("a.gz", gzip.compress(CLEAN * 50)[:-12], "cannot be read"),
        ("a.xz", lzma.compress(CLEAN * 50)[:-12], "cannot be read"),
    ],
)
def test_bad_files_are_named_with_their_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(write(name, content)))


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(write, tmp_path):
    def failing():
        yield "new"
        raise InputError("stop")

    path = write("out", "old\n")
    with pytest.raises(InputError):
        write_lines(path, failing())
    assert path.read_text() == "old\n"
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_can_be_rewritten_from_itself_and_compressed(write):
    path = write("a.gz", gzip.compress(CLEAN))
    write_lines(path, map(str.upper, read_lines(path)))
    assert gzip.decompress(path.read_bytes()).decode() == "UN ÉTÉ\n\nDEUX\n"


def test_a_folder_of_other_files_is_never_written_over(write, tmp_path):
    write("src.vec", "mine")
    with pytest.raises(InputError, match="other files"), staged_folder(tmp_path, "report.json"):
        pass
    assert (tmp_path / "src.vec").read_text() == "mine"


def test_an_earlier_output_is_replaced_but_notes_in_it_stay(tmp_path):
    for text in ("first", "second"):
        with staged_folder(tmp_path / "out", "done") as staged:
            (staged / "done").write_text(text)
        (tmp_path / "out" / f"note-{text}").touch()
    assert (tmp_path / "out/done").read_text() == "second"
    assert (tmp_path / "out/note-first").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
