"""A population's covariance matrices: as they are written, and as the measure of how far apart classes lie."""

import math
from itertools import combinations

import numpy as np

from enumix.families.growth.generators import root
from enumix.numerics.arrays import Array
from enumix.priors.blocks import Matrix


def padded(given: Matrix | float, terms: int, name: str) -> Array:
    """A checked covariance matrix, filled with zeros to cover all the terms."""
    if not isinstance(given, list):
        if given != 0 and terms > 1:
            raise ValueError(f"{name} must be 0 or a matrix, such as [[{given:g}]] or [[{given:g}, 0], [0, 0.1]]")
        given = [[given]]
    size = len(given)
    if any(len(row) != size for row in given):
        raise ValueError(f"{name} is ragged or not square: each of its {size} rows needs {size} numbers")
    if size > terms:
        raise ValueError(f"{name} has {size} rows, but means has only {terms} terms")
    matrix = np.zeros((terms, terms))
    matrix[:size, :size] = given
    if not np.allclose(matrix, matrix.T, rtol=1e-9, atol=0):
        raise ValueError(f"{name} is not symmetric")
    scale = np.sqrt(np.abs(np.diag(matrix)))
    scale[scale == 0] = 1e-12
    if np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] < -1e-9:
        raise ValueError(
            f"{name} has a negative eigenvalue ({np.linalg.eigvalsh(matrix)[0]:.3g}): "
            "a variance is below 0, or a covariance is too large for its variances"
        )
    return matrix


def trimmed(matrix: Array) -> Matrix | float:
    """The smallest way to write a covariance matrix."""
    size = len(np.trim_zeros(np.diag(matrix), "b"))
    return matrix[:size, :size].tolist() if size else 0.0


def closest_distance(means: Array, covariances: Array) -> float | None:
    """Mahalanobis's, by each pair's average covariance. Infinite where they differ in a direction that is fixed."""
    pairs = combinations(range(len(means)), 2)
    return min((_distance(means[a] - means[b], (covariances[a] + covariances[b]) / 2) for a, b in pairs), default=None)


def _distance(difference: Array, covariance: Array) -> float:
    steps = np.linalg.lstsq(factor := root(covariance), difference)[0]
    return float(np.linalg.norm(steps)) if np.allclose(factor @ steps, difference, atol=1e-12) else math.inf
