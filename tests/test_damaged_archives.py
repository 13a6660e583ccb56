"""Whatever library decompresses a file, damage to it is named in one line."""

import random

import pytest
import xopen

from umtkit.embeddings.vectors import read_vectors
from umtkit.errors import InputError
from umtkit.files import read_lines, write_lines
from umtkit.statistical.arpa import read_arpa

LINES = [f"été{n} {n}.5 1" for n in random.Random(0).sample(range(99_999), 9000)]


@pytest.mark.parametrize(
    ("suffix", "absent"),
    [("gz", ""), ("gz", "igzip"), ("gz", "igzip gzip_ng"), ("bz2", ""), ("xz", ""), ("zst", "")],
)
def test_damage_anywhere(tmp_path, monkeypatch, suffix, absent):
    for library in absent.split():
        monkeypatch.setattr(xopen, library, None)
    path = tmp_path / f"a.{suffix}"
    write_lines(path, LINES)
    assert list(read_lines(path)) == LINES
    whole = path.read_bytes()
    # Zstandard's checksum is optional, so only damage to its structure is sure to show.
    places = [0, 8] if suffix == "zst" else [0, 12, 40, len(whole) // 2, len(whole) - 9]
    damaged = [whole[:place] + b"\xff" * 8 + whole[place + 8 :] for place in places]
    for content in [*damaged, whole[:5], whole[: len(whole) // 2], whole[:-1]]:
        path.write_bytes(content)
        for read in (lambda path: list(read_lines(path)), read_vectors):
            with pytest.raises(InputError, match=r"cannot be read \(.+\); copy or download it"):
                read(path)


def test_a_checksum_after_the_end_of_a_language_model_counts(tmp_path):
    path = tmp_path / "a.gz"
    write_lines(path, ["\\1-grams:", "-1 a", "\\end\\", *[""] * 100_000])
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    with pytest.raises(InputError, match="cannot be read"):
        read_arpa(path)
