import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel
from scipy import sparse

from umtkit.config import with_overrides
from umtkit.lexicon.contexts import ppmi
from umtkit.lexicon.csls import match_vectors, unit_length
from umtkit.lexicon.priors import (
    OrthographicPrior,
    OrthographySettings,
    PriorWeights,
)
from umtkit.lexicon.reinduction import Inducer, InductionSettings
from umtkit.lexicon.shortlists import (
    DenseShortlistSettings,
    VectorCosines,
    WordPairs,
    csls_among,
    search_index,
    sparse_products,
    union,
)
from umtkit.lexicon.spelling import Spellings
from umtkit.runtime.compiled import sparse_rows
from umtkit.text.vocabulary import Vocabulary

RNG = np.random.default_rng(0)
X, Y = (
    sparse.csr_array(RNG.random((n, 30), np.float32) * (RNG.random((n, 30)) < 0.4))
    for n in (40, 50)
)


def all_pairs(*shape):
    return WordPairs(*np.indices(shape, np.int32).reshape(2, -1))


def test_sparse_products_are_those_of_the_matrices():
    assert sparse_products(X, Y, all_pairs(40, 50)) == pytest.approx(
        (X @ Y.T).toarray().ravel(), abs=1e-5
    )


@pytest.mark.parametrize("reach", [50, 20])
def test_with_no_limit_on_its_budget_the_index_is_exact(reach):
    found = search_index(X, Y, 3, np.full(40, 1e9), np.full(40, reach))
    assert found.ids.tolist() == np.argsort(-(X @ Y[:reach].T).toarray())[:, :3].tolist()


def test_a_small_budget_goes_to_the_rare_features():
    rows = sparse.csr_array(np.hstack([np.ones((200, 1)), np.eye(200) / 2], dtype=np.float32))
    found = search_index(rows, rows, 2, np.full(200, 50.0))
    assert found.ids[:, 0].tolist() == list(range(200))
    assert (found.scores[:, 1] == -np.inf).all()


def test_csls_among_shortlists_finds_what_exact_csls_finds():
    x = unit_length(RNG.standard_normal((600, 24), np.float32))
    y = unit_length(x + RNG.standard_normal(x.shape, np.float32) / 8)
    words = [Vocabulary.uncounted(["a"] * 600), Vocabulary.uncounted(["b"] * 600)]
    prior = OrthographicPrior(words, None, PriorWeights(1, 1, 1), OrthographySettings())
    cosines = VectorCosines((x, y), DenseShortlistSettings(exact_words=100, dimensions=20))
    found, exact = csls_among(cosines, prior, [], (600, 600), 1), match_vectors(x, y, 1)
    assert all((a.ids == b.ids).mean() > 0.98 for a, b in zip(found, exact, strict=True))


words = st.lists(st.text("abcд", min_size=1, max_size=70), min_size=1, max_size=4)


@given(words, words)
def test_spelling_similarity_is_that_of_the_longest_common_subsequence(src, tgt):
    expected = [Indel.normalized_similarity(a[:63], b[:63]) for a in src for b in tgt]
    assert Spellings([src, tgt]).similarities(all_pairs(len(src), len(tgt))) == pytest.approx(
        expected
    )


def test_cognates_are_proposed_whatever_their_accents():
    spellings = Spellings([["table", "Elephant"], ["слон", "éléphants", "tableau"]])
    pairs = union(spellings.shortlist(1, 100))
    assert (pairs.src.tolist(), pairs.tgt.tolist()) == ([0, 1], [2, 1])
    assert spellings.similarities(pairs) == pytest.approx([10 / 12, 16 / 17])


def test_ppmi_rows_multiply_to_weighted_cosines():
    counts = RNG.poisson(2, (9, 12)).astype(np.float32)

    def cosines(part):
        expected = np.outer(part.sum(1), part.sum(0)) / part.sum()
        rows = unit_length(np.log((part + 1.5) / (expected + 1.5)).clip(0))
        return rows @ rows.T

    rows = ppmi(
        sparse_rows(sparse.csr_array(counts)),
        np.array([0, 5, 12]),
        np.array([0, 1]),
        (0.7, 0.3),
        1.5,
    ).toarray()
    assert rows @ rows.T == pytest.approx(
        0.7 * cosines(counts[:, :5]) + 0.3 * cosines(counts[:, 5:]), abs=1e-5
    )


def test_the_stem_weight_acts_on_a_large_text(world):
    size = [len(corpus.vocabulary) for corpus in world.texts.corpora]
    start = sparse.eye_array(*size, format="csr")

    def lexicon(weight):
        overrides = ["by_vectors=true", "vectors.words_per_dimension=5", f"stem_weight={weight}"]
        settings = with_overrides(InductionSettings(), overrides)
        inducer = Inducer(
            world.texts.corpora, [np.zeros(n, np.int32) for n in size], 0 * start, settings
        )
        inducer._stems = [np.arange(n, dtype=np.int32) // 2 for n in size]
        return inducer.improved([start, start.T.tocsr()])[0].toarray()

    assert abs(lexicon(0) - lexicon(1)).max() > 0.1
