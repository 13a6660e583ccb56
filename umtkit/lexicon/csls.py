"""Finding each word's best matches, by cosine or cross-domain similarity local scaling (CSLS)."""

from collections.abc import Sequence

import numpy as np

from umtkit.lexicon.search import Array, CpuSearch, Matches, Scores, Search

CSLS_NEIGHBOURS = 10
CELLS_TO_KEEP = 80_000_000  # up to here, CSLS keeps its blocks instead of computing them twice

WHOLE_ROWS = CpuSearch()
_TILES = CpuSearch(height=1024, width=1024)  # these stay in the processor's cache


def unit_length(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to a length of 1, and leave a row of zeros as it is."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return matrix / np.maximum(norms, 1e-12)[:, None]


def normalized(matrix: np.ndarray) -> np.ndarray:
    """Scale the rows to unit length, centre them, and scale them again."""
    matrix = unit_length(matrix)
    return unit_length(matrix - matrix.mean(axis=0))


def principal_axes(matrices: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Give as columns up to `count` directions in which one space's frequent words vary most."""
    frequent = np.vstack([matrix[:2000] for matrix in matrices])
    return np.linalg.eigh(frequent.T @ frequent)[1][:, ::-1][:, :count].copy()


def csls_matches(
    cosines: Scores,
    shape: tuple[int, int],
    k: int,
    search: Search = WHOLE_ROWS,
) -> tuple[Matches, Matches]:
    """Find the best `k` matches both ways by `2 cos(x, y) - r(x) - r(y)`.

    `r` is a word's mean cosine to its nearest words in the other language. It handicaps hubs.
    """
    kept: dict[tuple[int, int], Array] = {}

    def first_pass(rows: slice, columns: slice) -> Array:
        block = cosines(rows, columns)
        if shape[0] * shape[1] <= CELLS_TO_KEEP:
            kept[rows.start, columns.start] = block
        return block

    neighbours = search.best(first_pass, shape, CSLS_NEIGHBOURS)
    src_density, tgt_density = (search.array(way.scores.mean(axis=1)) for way in neighbours)

    def second_pass(rows: slice, columns: slice) -> Array:
        corner = rows.start, columns.start
        block = kept.pop(corner) if corner in kept else cosines(rows, columns)
        block *= 2
        block -= src_density[rows, None]
        block -= tgt_density[columns]
        return block

    return search.best(second_pass, shape, k)


def _search_on(device: str, cells: int) -> Search:
    if device == "cpu":
        return WHOLE_ROWS if cells <= CELLS_TO_KEEP else _TILES
    from umtkit.lexicon.device_search import DeviceSearch
    from umtkit.runtime.devices import pick_device

    picked = pick_device(device)
    return _search_on("cpu", cells) if picked.type == "cpu" else DeviceSearch(picked)


def match_vectors(
    src: np.ndarray,
    tgt: np.ndarray,
    k: int,
    retrieval: str = "csls",
    device: str = "cpu",
) -> tuple[Matches, Matches]:
    """Match vectors of unit length both ways, by `csls` or by `nearest` neighbour."""
    shape = len(src), len(tgt)
    search = _search_on(device, shape[0] * shape[1])
    x, y = search.array(src), search.array(tgt)

    def cosines(rows: slice, columns: slice) -> Array:
        return x[rows] @ y[columns].T

    if retrieval == "nearest":
        return search.best(cosines, shape, k)
    return csls_matches(cosines, shape, k, search)


def mutual_pairs(forward: Matches, backward: Matches) -> np.ndarray:
    """Give the pairs [n, 2] whose words are each other's best match."""
    return mutual_choices(forward.ids[:, 0], backward.ids[:, 0])


def mutual_choices(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """Give the pairs [n, 2] whose words choose each other, from each word's one choice."""
    mutual = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return np.stack([mutual, forward[mutual]], axis=1)


def pairs_both_ways(forward: Matches, backward: Matches) -> np.ndarray:
    """Pair each word of either language with its best match, so a mutual pair comes twice."""
    there, back = (np.stack([np.arange(len(ids)), ids[:, 0]], 1) for ids, _ in (forward, backward))
    return np.vstack([there, back[:, ::-1]])
