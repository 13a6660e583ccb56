import numpy as np
import pytest
import torch

from umtkit import threads
from umtkit.lexicon import csls as retrieval
from umtkit.lexicon.csls import match_vectors, mutual_pairs, pairs_both_ways, unit_length
from umtkit.lexicon.device_search import DeviceSearch
from umtkit.lexicon.search import CpuSearch, Matches

SEARCHES = [CpuSearch(7), CpuSearch(16, 70), DeviceSearch(torch.device("cpu"), 8)]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("cells_to_keep", "thread_count"), [(0, 1), (10**9, 3)])
@pytest.mark.parametrize("shape", [(45, 200), (2, 30)])
def test_blocked_retrieval_equals_the_formula(
    monkeypatch, search, cells_to_keep, thread_count, shape
):
    monkeypatch.setattr(retrieval, "_search_on", lambda *_: search)
    monkeypatch.setattr(retrieval, "CELLS_TO_KEEP", cells_to_keep)
    monkeypatch.setattr(threads, "_count", thread_count)
    rng = np.random.default_rng(0)
    x, y = (unit_length(rng.normal(size=(rows, 8)).astype(np.float32)) for rows in shape)
    cosines = x @ y.T
    near_x, near_y = np.sort(cosines, 1)[:, -10:].mean(1), np.sort(cosines, 0)[-10:].mean(0)
    for name, formula in {
        "csls": 2 * cosines - near_x[:, None] - near_y,
        "nearest": cosines,
    }.items():
        for matches, scores in zip(match_vectors(x, y, 3, name), (formula, formula.T), strict=True):
            np.testing.assert_array_equal(matches.ids, np.argsort(-scores)[:, :3])
            np.testing.assert_allclose(matches.scores, -np.sort(-scores)[:, :3], atol=1e-5)


@pytest.mark.parametrize("thread_count", [1, 3])
def test_of_equal_scores_the_first_wins(monkeypatch, thread_count):
    monkeypatch.setattr(threads, "_count", thread_count)
    ones = np.ones((9, 9), np.float32)
    for matches in CpuSearch(2, 4).best(lambda rows, columns: ones[rows, columns], (9, 9), 3):
        assert matches.ids.tolist() == [[0, 1, 2]] * 9


def test_pairs_from_matches():
    forward, backward = (Matches(np.array(ids), None) for ids in ([[1], [1]], [[0], [1]]))
    assert mutual_pairs(forward, backward).tolist() == [[1, 1]]
    assert pairs_both_ways(forward, backward).tolist() == [[0, 1], [1, 1], [0, 0], [1, 1]]
