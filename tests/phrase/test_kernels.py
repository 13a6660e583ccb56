"""The compiled shortcuts give what the plain formulas give."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from umtkit.alignment.words import WordAlignment, hmm_posteriors
from umtkit.data.corpus import pack
from umtkit.phrase.extraction import TableSettings, extract_table, index_phrases
from umtkit.phrase.table import NO_WORD, PhraseTable
from umtkit.runtime.arrays import deflated, quantized, read_arrays, write_arrays

sentences = st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=5)


def words_of(row):
    return tuple(word for word in row.tolist() if word != NO_WORD)


@given(sentences)
def test_the_index_counts_each_phrase_within_its_sentence(text):
    index = index_phrases(pack(text), 4)
    phrases = map(words_of, index.words(np.arange(len(index.counts))))
    spans = (
        (s, a, b) for s in text for a in range(len(s)) for b in range(a + 1, min(a + 4, len(s)) + 1)
    )
    assert +Counter(dict(zip(phrases, index.counts, strict=True))) == Counter(
        tuple(s[a:b]) for s, a, b in spans
    )


@given(st.integers(0, 10**6))
def test_extraction_finds_what_the_definition_allows(seed):
    rng = np.random.default_rng(seed)
    src, tgt = rng.integers(1, 8, 2)
    links = WordAlignment(
        rng.integers(-1, tgt, src), np.where(rng.random(tgt) < 0.2, rng.integers(0, src, tgt), -1)
    )
    points = {*enumerate(links.src.tolist()), *((s, t) for t, s in enumerate(links.tgt.tolist()))}
    points = [point for point in points if min(point) >= 0]

    def runs(length):
        return [
            tuple(range(a, b)) for a in range(length) for b in range(a + 1, min(a + 4, length) + 1)
        ]

    expected = {
        (own, other)
        for own, other in product(runs(src), runs(tgt))
        if all((s in own) == (t in other) for s, t in points) and any(s in own for s, _ in points)
    }
    sides = (index_phrases(pack([range(length)]), length) for length in (src, tgt))
    lexicon = sparse.csr_array(([1.0], ([0], [0])), shape=(src, tgt))
    settings = TableSettings(min_counts=(1,), translations=100)
    table = extract_table(
        *sides, links, np.ones(1), np.zeros(src, bool), lexicon, np.ones(src), settings
    )
    found = list(zip(map(words_of, table.sources), map(words_of, table.targets), strict=True))
    assert sorted(found) == sorted(expected | {((0,), (0,))})
    assert table.sources.tolist() == sorted(table.sources.tolist())
    again = PhraseTable.of_arrays(table.arrays())
    assert all(map(np.array_equal, again, table))


def test_forward_backward_sums_over_all_alignments():
    rng, words, places = np.random.default_rng(0), 4, 3
    emissions, alone, jumps = (rng.random(n, np.float32) for n in ((8, 8), 8, 15))
    expected = np.zeros((words, places + 1))
    for path in product(range(-1, places), repeat=words):
        chance, last = 1.0, -1
        for step, place in enumerate(path):
            moves = jumps[7 - last : 7 - last + places]
            chance *= (
                alone[step] if place < 0 else emissions[step, place] * moves[place] / moves.sum()
            )
            last = last if place < 0 else place
        expected[range(words), path] += chance
    runs, scratch = np.tile([0, places], (words, 1)), np.zeros((3, 8, 8), np.float32)
    hmm_posteriors(emissions, runs, alone, places, jumps, scratch, np.zeros(15))
    assert emissions[:words, :places] == pytest.approx(
        expected[:, :places] / expected[0].sum(), rel=1e-4
    )


@pytest.mark.parametrize(
    "values",
    [
        np.zeros((0, 4), np.int32),
        np.array([0, 70_000, 2**40]),
        np.arange(6, dtype=np.int8).reshape(2, 3).T,
        np.array([0.1, -1e30, -np.inf], np.float32),
        quantized(np.linspace(-230, 3, 999)),
    ],
)
def test_deflated_arrays_come_back_as_they_were(values, tmp_path):
    write_arrays(tmp_path / "arrays", deflated({"some": values}))
    (found,) = read_arrays(tmp_path / "arrays").values()
    assert (found.dtype, found.tolist(), found.shape) == (
        values.dtype,
        values.tolist(),
        values.shape,
    )


def test_quantising_errs_by_under_a_hundredth():
    values = np.linspace(-230, -0.001, 9999)
    assert quantized(values) == pytest.approx(values, rel=0.008)
