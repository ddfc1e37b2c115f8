"""Correlated variables with a given skewness and kurtosis, as cubics of normal ones.

The cubic is Fleishman's (1978). Vale and Maurelli (1983) found the correlations that the normal variables then need.
"""

from functools import cache

import numpy as np

from enumix.numerics.arrays import Array


def _moments(b: float, c: float, d: float) -> Array:
    """The variance, skewness and excess kurtosis of b z + c (z^2 - 1) + d z^3, the last two where the first is 1."""
    kurtosis = b * d + c**2 * (1 + b**2 + 28 * b * d) + d**2 * (12 + 48 * b * d + 141 * c**2 + 225 * d**2)
    return np.array(
        [b**2 + 6 * b * d + 2 * c**2 + 15 * d**2, 2 * c * (b**2 + 24 * b * d + 105 * d**2 + 2), 24 * kurtosis]
    )


@cache
def cubic(skewness: float, kurtosis: float) -> tuple[float, float, float]:
    """b, c and d, by damped Newton steps from the normal. They are rounded, so that every processor finds the same."""
    found, wanted = np.array([1.0, 0.0, 0.0]), np.array([1.0, skewness, kurtosis])
    for _ in range(200):
        slopes = np.column_stack([_moments(*(found + h)) - _moments(*(found - h)) for h in 1e-6 * np.eye(3)]) / 2e-6
        change = np.linalg.lstsq(slopes, wanted - _moments(*found))[0]
        found += change / max(1.0, 20 * np.abs(change).max())
    if not np.allclose(_moments(*found), wanted, atol=1e-8):
        raise ValueError(
            f"no cubic of a normal variable has a skewness of {skewness:g} with an excess kurtosis of {kurtosis:g}: "
            "the kurtosis must lie between about 1.6 times the squared skewness, less 1.15, and 100"
        )
    b, c, d = found.round(10).tolist()
    return b, c, d


def bent(normal: Array, coefficients: tuple[float, float, float]) -> Array:
    b, c, d = coefficients
    return normal * (b + normal * (c + d * normal)) - c


def normal_correlations(wanted: Array, coefficients: tuple[float, float, float]) -> Array:
    """The correlation matrix of normal variables whose cubics have the `wanted` one, by bisection."""
    (b, c, d), found = coefficients, np.zeros_like(wanted)

    def after(before: Array) -> Array:
        return before * ((b + 3 * d) ** 2 + before * (2 * c**2 + 6 * d**2 * before))

    for halvings in range(1, 36):
        found += np.sign(wanted - after(found)) * 0.5**halvings
    np.fill_diagonal(found, 1.0)
    if not np.allclose(after(found), wanted, atol=1e-6) or np.linalg.eigvalsh(found)[0] < -1e-8:
        raise ValueError("outcomes with this skewness and kurtosis cannot have these correlations between occasions")
    return found
