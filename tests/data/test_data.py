import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.data import cleaning
from umtkit.data.cleaning import clean, clean_side
from umtkit.data.corpus import Corpus, token_batches
from umtkit.data.pieces import pieces
from umtkit.data.splits import half, hold_out, part, shard_of
from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.training.sources import Noise


def test_a_corpus_ranks_its_words_and_gives_its_sentences_back():
    corpus = Corpus.of([["a", "b"], [], ["b", "<unk>", "b"]])
    assert corpus.vocabulary.words == ["b", "a", "<unk>"]
    assert corpus.sentences(np.array([1, 0])) == [["b", "<unk>", "b"], ["a", "b"]]


@given(st.lists(st.sampled_from("ab.,")), st.integers(4, 12))
def test_pieces_keep_every_token_within_the_limit(sentence, limit):
    cut = list(pieces(sentence, limit))
    assert [token for piece in cut for token in piece] == sentence
    assert all(0 < len(piece) <= limit for piece in cut)


def test_pieces_prefer_the_end_of_a_sentence():
    assert list(pieces(list("aa.a,aaa"), 6)) == [list("aa."), list("a,aaa")]


@given(st.integers(0, 5), st.integers())
def test_shuffling_moves_no_word_too_far(limit, seed):
    noised = Noise(drop=0, shuffle=limit).apply(list(range(30)), random.Random(seed))
    assert sorted(noised) == list(range(30))
    assert max(abs(place - word) for place, word in enumerate(noised)) <= limit


def test_noise_drops_at_its_rate_and_shuffles_but_never_empties():
    noised = Noise(drop=0.1).apply(list(range(5000)), random.Random(0))
    assert 4400 < len(noised) < 4600
    assert noised != sorted(noised)
    assert Noise(drop=1).apply(["a", "b"], random.Random(0)) == ["a"]


@given(st.lists(st.integers(1, 40)), st.integers(1, 100))
def test_batches_hold_everything_once_within_their_tokens(lengths, tokens):
    batches = token_batches(lengths, tokens, random.Random(0))
    assert sorted(n for batch in batches for n in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[n] for n in b) <= tokens for b in batches)


def test_no_line_of_one_half_has_its_translation_in_the_other(write):
    en, fr = (write(name, "".join(f"{n}\n" for n in range(101))) for name in ("en", "fr"))
    first, second = half(en, fr, False, seed=3), half(fr, en, True, seed=3)
    assert sorted(map(int, first + second)) == list(range(101))
    assert first != half(en, fr, False, seed=4)
    with pytest.raises(InputError, match="has 101 lines but .* has 1"):
        half(en, write("short", "a\n"), False, seed=3)


def test_holding_out_ignores_empty_lines(tmp_path):
    lines = list(map(str, range(100)))
    training, held = map(list, hold_out(lambda: lines, 1, tmp_path))
    assert (len(held), sorted(training + held, key=int)) == (5, lines)
    assert list(map(list, hold_out(lambda: ["", *lines, " "], 1, tmp_path))) == [training, held]


def test_the_synthetic_languages_share_no_word_and_no_meaning(world):
    xa, xb = (corpus.vocabulary.words for corpus in world.texts.corpora)
    assert set(xa) & set(xb) == {"."}
    gold = dict(line.split() for line in read_lines(world.folder / "dictionary.tsv")) | {".": "."}
    translated = [[gold[word] for word in sentence] for sentence in world.test[0]]
    for ours, theirs in zip(translated, world.test[1], strict=True):
        assert sorted(ours) == sorted(theirs)
        assert ours != theirs
    assert not set(map(tuple, world.test[1])) & set(map(tuple, world.texts.corpora[1].sentences()))


@given(st.integers(0, 30), st.integers(1, 9))
def test_shards_in_order_are_the_whole_and_of_like_size(count, shards):
    found = [list(shard_of(lambda: range(count), n + 1, shards)) for n in range(shards)]
    assert [line for shard in found for line in shard] == list(range(count))
    assert max(map(len, found)) - min(map(len, found)) <= 1


def test_cleaning_keeps_each_usable_line_once_and_in_order(write):
    first = write("a", "un\n\n12 .\ncaf\ufffd\nun deux trois\n中文\n")
    assert list(clean([first, write("b", "\ufeffun \r\nzéro")], 2, None, 1)) == [
        "un",
        "中文",
        "zéro",
    ]
    with pytest.raises(InputError, match="no line has letters"):
        list(clean([write("c", "1\n2")], 2, None, 1))


def test_a_sample_is_even_whatever_is_read_at_once_and_keeps_pairs_in_step(write, monkeypatch):
    english = write("en", "".join(f"e {n}\n" for n in range(1000)))
    french = write("fr", "".join(f"f {n}\n" if n % 2 else "\n" for n in range(1000)))
    sample = list(clean([english], 9, 200, seed=1))
    assert len(sample) == 200
    assert 80 < sum(int(line[2:]) < 500 for line in sample) < 120
    monkeypatch.setattr(cleaning, "_FEWEST_AT_ONCE", 7)
    assert (
        list(clean([english], 9, 200, seed=1)) == sample != list(clean([english], 9, 200, seed=2))
    )
    sides = [list(clean_side(*paths, 9, 50, 1)) for paths in ((english, french), (french, english))]
    assert [line.replace("e", "f") for line in sides[0]] == sides[1]
    assert len(sides[1]) == 50


@given(st.integers(1, 12), st.integers())
def test_half_as_many_swaps_of_neighbours_as_words(length, seed):
    noised = Noise(0, 0, 0, swaps=0.5).apply(list(range(length)), random.Random(seed))
    inversions = sum(a > b for n, a in enumerate(noised) for b in noised[n:])
    assert sorted(noised) == list(range(length))
    assert inversions in range(length // 2, -1, -2)


def test_a_batch_can_be_limited_in_sentences_too():
    assert token_batches([1, 1, 1, 9, 9], tokens=10, sentences=2) == [[0, 1], [2], [3], [4]]


def test_parts_are_parallel_and_share_no_sentence_in_any_language(write):
    english = write("en", "".join(f"e{n}\n" for n in range(20)) + "E3 .\ne21\n")
    french = write("fr", "".join(f"f{n}\n" for n in range(21)) + "f5\n")
    parts = [part(english, [french], number, 4, seed=1) for number in (1, 2, 3, 4)]
    assert sorted(int(line[1:]) for lines in parts for line in lines) == list(range(20))
    assert part(french, [english], 2, 4, seed=1) == [f"f{line[1:]}" for line in parts[1]]
