import gzip
import pickle
import struct
import sys
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.embeddings import formats
from umtkit.embeddings.formats import format_row, parse_rows
from umtkit.embeddings.skipgram import SkipGramSettings, train_vectors
from umtkit.embeddings.vectors import Vectors, read_vector_pair, read_vectors, write_vectors
from umtkit.errors import InputError, UmtError
from umtkit.files import encoded
from umtkit.lexicon.csls import normalized

ROWS = "# 1 2 3\n\u00a0 4 5 6\n10\u00a0000 -7 8e-1 9\n"


@pytest.mark.parametrize(
    "content",
    [
        "3 3\n" + ROWS,
        ROWS,
        "9 3\n" + ROWS,
        "\ufeff3 3\r\n" + ROWS.replace("\n", " \r\n"),
        "3 3\n\n" + ROWS.replace(" ", "\t") + "\n",
        ROWS + "# 9 9 9\nzero 0 0 0\n",
        gzip.compress(ROWS.encode()),
    ],
)
def test_vectors_as_users_bring_them(write, content):
    vectors = read_vectors(write("v", content))
    assert vectors.words == ["#", "\u00a0", "10\u00a0000"]
    np.testing.assert_allclose(vectors.matrix, [[1, 2, 3], [4, 5, 6], [-7, 0.8, 9]])


def test_a_word_with_spaces_and_a_word_limit(write):
    assert read_vectors(write("v", "a 1 2\n. . . 3 4\nbad"), max_words=2).words == ["a", ". . ."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1 2 3\n", "line 2: has 3 numbers, not 2"),
        ("2 3\na 1 2 3\nb 1\n", "line 3: has 1 numbers, not 3"),
        ("a 0.1 0.2\nb 1.5 2.5 3.5\n", "line 2: has 3 numbers, not 2"),
        ("a 0.1 0.2\nb 0.1 0.2 c 0.3 0.4\n", "line 2: has 5 numbers, not 2"),
        ("1 2\na -0.1234 0.2345 0.3456\n", "line 2: has 3 numbers, not 2"),
        ("a 1 2\nété 1 2\n".encode("cp1252"), "line 2: byte 0xe9 is not UTF-8"),
        ("a 1 2\nb\n", "line 2: has 0 numbers"),
        ("a 1 2\nb nan 2\n", "line 2: holds NaN"),
        ("a 1,5 2\n", "line 1: .*'1,5'"),
        ("0 300\n", "no vectors"),
        (b"PK\x03\x04rest", "zip archive; unpack"),
        (pickle.dumps({"a": [1, 2]}), "Python pickle"),
        (b"1 2\na " + np.float32([np.nan, 1]).tobytes(), "vector of 'a' holds NaN"),
        (b"1 999999\na \0", "has 999999 dimensions"),
        ("word\n", "expected a word and its numbers"),
    ],
)
def test_bad_vectors(write, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(write("v", content))


def test_different_dimensions(write):
    with pytest.raises(InputError, match="has 2 dimensions but .* has 3"):
        read_vector_pair(write("a", "a 1 2\n"), write("b", "b 1 2 3\n"))


def test_writing_and_reading_back(tmp_path):
    vectors = Vectors(["100%", "7"], np.random.default_rng(0).normal(size=(2, 5)))
    write_vectors(tmp_path / "v", vectors)
    assert read_vectors(tmp_path / "v").words == vectors.words
    np.testing.assert_allclose(read_vectors(tmp_path / "v").matrix, vectors.matrix, atol=1e-5)


@pytest.fixture
def gensim():
    return pytest.importorskip("gensim", reason="it has no wheel for this Python")


@pytest.mark.usefixtures("gensim")
def test_skip_gram_learns_topics_even_late_in_a_huge_line(write):
    rng = np.random.default_rng(0)
    words = [f"{topic}{n}" for topic in "ab" * 100 for n in rng.integers(20, size=30)]
    filler = [f"x{n}" for n in rng.integers(2000, size=15_000)]
    path = write("tokens", " ".join(filler + words))
    settings = SkipGramSettings(dim=16, epochs=15)
    vectors = train_vectors(path, settings)
    a, b = (vectors.matrix[[vectors.index[f"{topic}{n}"] for n in range(20)]] for topic in "ab")
    a, b = np.split(normalized(np.vstack([a, b])), 2)
    assert (a @ a.T).mean() > 0.5 > -0.5 > (a @ b.T).mean()
    np.testing.assert_array_equal(train_vectors(path, settings).matrix, vectors.matrix)


@pytest.mark.usefixtures("gensim")
def test_subwords_bring_like_spellings_together(write):
    path = write("tokens", "walking a\nwalkingly b\nzebra c c\n" * 2)
    vectors = train_vectors(path, SkipGramSettings(dim=50, epochs=1, subwords=True))
    assert vectors.words[0] == "c"
    walking, walkingly, zebra = (
        vectors.matrix[vectors.index[w]] for w in ("walking", "walkingly", "zebra")
    )
    assert np.corrcoef(walking, walkingly)[0, 1] > 0.4 > np.corrcoef(walking, zebra)[0, 1]


@pytest.fixture
def gensim_vectors(gensim):
    vectors = gensim.models.KeyedVectors(3)
    matrix = np.random.default_rng(0).normal(size=(4, 3))
    matrix[1, 0] = np.frombuffer(b"\n \n ", "<f4")[0]  # bytes that also end words and rows
    vectors.add_vectors(["the", "été", "10\u00a0000", "7"], matrix)
    return vectors


def test_word2vec_binary_with_and_without_row_ends(gensim_vectors, write, tmp_path):
    gensim_vectors.save_word2vec_format(tmp_path / "gensim.vec", binary=True)
    words, matrix = gensim_vectors.index_to_key, gensim_vectors.vectors
    rows = [f"{word} ".encode() + gensim_vectors[word].tobytes() + b"\n" for word in words]
    original = b"4 3\n" + b"".join(rows)
    for path in (
        tmp_path / "gensim.vec",
        write("c", original),
        write("z", gzip.compress(original)),
    ):
        assert read_vectors(path).words == words
        np.testing.assert_array_equal(read_vectors(path).matrix, matrix)
    cut = write("cut", original[:-9])
    assert read_vectors(cut, max_words=3).words == words[:3]
    with pytest.raises(InputError, match="ends too early"):
        read_vectors(cut)


def test_a_fasttext_model_gives_the_mean_of_word_and_ngrams(gensim, write, tmp_path, monkeypatch):
    sentences = [["the", "été", "слон", "the", "walking"]]
    model = gensim.models.FastText(
        sentences, vector_size=4, min_count=1, min_n=1, bucket=50, workers=1
    )
    gensim.models.fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    monkeypatch.setattr(formats, "_CHUNK", 160)
    monkeypatch.setattr(formats, "_BYTES_AT_ONCE", 160)
    for limit in (None, 2):
        vectors = read_vectors(tmp_path / "model.bin", limit)
        assert vectors.words == model.wv.index_to_key[:limit]
        np.testing.assert_allclose(vectors.matrix, model.wv.vectors[:limit], atol=1e-6)
    with pytest.raises(InputError, match="ends too early"):
        read_vectors(write("cut", (tmp_path / "model.bin").read_bytes()[:400]))


def test_a_control_character_in_a_word_does_not_make_text_binary(write):
    assert read_vectors(write("v", "2 2\n\x01 1 2\nb 3 4\n")).words == ["\x01", "b"]


def test_vectors_can_come_through_a_pipe(monkeypatch):
    rows = "".join(f"w{n} 1 {n}\n" for n in range(2000))
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=BytesIO(rows.encode())))
    assert read_vectors(Path("-")).matrix[:, 1].tolist() == list(range(2000))


@given(st.lists(st.floats(-(2.0**59), 2.0**59, width=32), min_size=1, max_size=5))
def test_numbers_are_read_as_python_reads_them_and_written_to_five_digits(numbers):
    row = np.float32(numbers)
    for layout in ("{!r}", "{:.9g}", "{:.8e}"):
        text = " ".join(map(layout.format, numbers))
        np.testing.assert_array_equal(parse_rows([text], len(row)), [row])
    written = list(map(float, format_row(row).split()))
    np.testing.assert_allclose(written, row, atol=max(1e-43, 1e-5 * max(map(abs, numbers))))


@pytest.mark.parametrize(
    "row", ["", "1", "1 2 3", "1 -", "1 2e", "1-2", "1 2x", "1 1e99", "1 1.2.3"]
)
def test_other_rows_are_left_to_the_slow_reader(row):
    assert parse_rows(["1 2", row], 2) is None


def test_rare_spellings_of_numbers(write):
    assert read_vectors(write("v", "a +1 .5 2E1\n")).matrix.tolist() == [[1, 0.5, 20]]


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    ("written", "word"),
    [
        *((w.encode(), w) for w in (" ", "\xa0", "\x85", "route 66", "web 2.0", "1 000", "a 1 b")),
        (b"", " "),
        ("café".encode()[:-1], "caf\ufffd"),
        ("狗😀".encode()[:-1], "狗\ufffd"),
    ],
)
def test_one_odd_word_costs_no_file(write, tmp_path, header, place, written, word):
    rows, words = [b"a 0.5 0.25 \n", b"b 0.5 0.25 \n"], ["a", "b"]
    rows.insert(place, written + b" 0.5 0.25 \n")
    words.insert(place, word)
    vectors = read_vectors(write("v", header + b"".join(rows)))
    assert (vectors.words, vectors.matrix.tolist()) == (words, [[0.5, 0.25]] * 3)
    write_vectors(tmp_path / "again", vectors)
    assert read_vectors(tmp_path / "again").words == words


def test_what_looks_like_a_cut_word_may_be_another_encoding(write, caplog):
    path = write("v", "café 1 2\n".encode("cp1252"))
    read_vectors(path)
    assert "--encoding" in caplog.text
    with encoded({path: "cp1252"}):
        assert read_vectors(path).words == ["café"]


@pytest.mark.parametrize("dimension", [2, 128])
def test_a_fasttext_model_with_no_signature_and_no_gensim(write, monkeypatch, dimension):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    settings = struct.pack("<12id", dimension, 5, 5, 1, 5, 1, 2, 2, 1, 3, 3, 100, 1e-4)
    words = struct.pack("<3iq", 2, 2, 0, 9) + b"</s>\0" + bytes(9) + b"ab\0" + bytes(9)
    rows = struct.pack("<2q", 3, dimension) + np.float32([1, 3, 6]).repeat(dimension).tobytes()
    vectors = read_vectors(write("old.bin", settings + words + rows))
    assert vectors.words == ["</s>", "ab"]
    np.testing.assert_allclose(
        vectors.matrix[:, -1], [(1 + 4 * 6) / 5, (3 + 2 * 6) / 3]
    )  # trigrams
    with pytest.raises(UmtError, match="needs gensim"):
        train_vectors(write("tokens", "a b"), SkipGramSettings())


@pytest.mark.parametrize("name", ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext"])
def test_models_from_fasttext_itself_read_as_in_gensim(gensim, name):
    path = Path(gensim.__file__).parent / f"test/test_data/{name}.bin"
    vectors, peer = read_vectors(path), gensim.models.fasttext.load_facebook_vectors(str(path))
    words = [word for word in peer.index_to_key if word != "</s>" or "new" not in name]
    assert vectors.words == peer.index_to_key
    ours = vectors.matrix[[vectors.index[word] for word in words]]
    np.testing.assert_allclose(ours, peer[words], atol=1e-5)
