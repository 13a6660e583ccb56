"""Maps that bring the rows of two matrices together, each in closed form."""

from typing import NamedTuple

import numpy as np

from umtkit.lexicon.csls import unit_length

REWEIGHTING = 0.5
RIDGE = 1e-3  # of the mean variance; it lets fewer pairs than dimensions be whitened


class Mapping(NamedTuple):
    """A matrix for each language, such that `x @ src` and `y @ tgt` are in one space."""

    src: np.ndarray
    tgt: np.ndarray

    @classmethod
    def onto_target(cls, matrix: np.ndarray) -> "Mapping":
        """Make the mapping that moves the source by `matrix`, and leaves the target as it is."""
        return cls(matrix, np.eye(len(matrix), dtype=matrix.dtype))


def paired(x: np.ndarray, y: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows of `x` and of `y` that `pairs` [n, 2] names, in step with each other."""
    return x[pairs[:, 0]], y[pairs[:, 1]]


def main_directions(matrix: np.ndarray, words: int, dimensions: int) -> np.ndarray:
    """Project all rows onto the axes along which the first `words` differ most."""
    centre = matrix[:words].mean(axis=0)
    frequent = matrix[:words] - centre
    axes = np.linalg.eigh(frequent.T @ frequent)[1][:, -dimensions:].copy()
    return unit_length(matrix @ axes - centre @ axes)


def least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Find the W that brings the rows of `x @ W` closest to those of `y` (Mikolov et al. 2013)."""
    return np.linalg.lstsq(x, y)[0]


def procrustes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Find the orthogonal W that brings the rows of `x @ W` closest to those of `y`."""
    u, _, vt = np.linalg.svd(x.T @ y)
    return u @ vt


def _whitening(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the symmetric map that gives `x` unit covariance, and its inverse."""
    variances, axes = np.linalg.eigh(x.T @ x)
    spreads = np.sqrt(variances.clip(0) + RIDGE * variances.mean() + 1e-12)
    return (axes / spreads) @ axes.T, (axes * spreads) @ axes.T


def reweighted(x: np.ndarray, y: np.ndarray) -> Mapping:
    """Map paired rows into one space that stresses the directions in which they agree.

    The steps are to whiten, rotate, re-weight and de-whiten (Artetxe et al. 2018).
    """
    whitenings = _whitening(x), _whitening(y)
    u, correlations, vt = np.linalg.svd(whitenings[0][0] @ (x.T @ y) @ whitenings[1][0])
    return Mapping(
        *(
            (whiten @ rotation * correlations**REWEIGHTING) @ (rotation.T @ restore @ rotation)
            for (whiten, restore), rotation in zip(whitenings, (u, vt.T), strict=True)
        )
    )
