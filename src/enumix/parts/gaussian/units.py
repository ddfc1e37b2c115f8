"""The working units, in which each indicator has mean 0 and variance 1, and what the data say of a variance's size."""

from typing import NamedTuple, Self

import numpy as np

from enumix.numerics.arrays import Array

CENTRAL_WIDTH = 3.29  # of a normal's central 90%, in SDs
LEAST_TIES = 3


class Units(NamedTuple):
    """All but the first two are in working units."""

    centre: Array  # (indicators,)
    scale: Array
    typical: Array  # the variance, or what it would be without wild values
    floor: Array  # the least variance that a class may have
    correlation: Array  # (indicators, indicators) positive definite, and shrunk where values are missing

    @classmethod
    def of(cls, scores: Array) -> Self:
        centre, scale = np.nanmean(scores, axis=0), np.nanstd(scores, axis=0)
        scale = np.where(scale > 0, scale, 1.0)
        standard = (scores - centre) / scale
        columns = [np.sort(column[~np.isnan(column)]) for column in standard.T]
        central = np.array([column[len(column) * 19 // 20] - column[len(column) // 20] for column in columns])
        typical = np.where(central > 0, np.minimum(central / CENTRAL_WIDTH, 1.0) ** 2, 1.0)
        filled = np.nan_to_num(standard)
        correlation = filled.T @ filled / len(filled)
        np.fill_diagonal(correlation, 1 + 1e-9)
        return cls(centre, scale, typical, np.array([variance_floor(column) for column in columns]), correlation)


def variance_floor(values: Array) -> float:
    """A class with less variance than this would claim more than certainty for the commonest of the values.

    The likelihood has no bound at a tied value, because it takes a density for a probability. That value stands for
    an interval, and a normal with an SD of the width over sqrt(2 pi) already gives it a density times width of 1. For
    rounded scores the width is the step. A pile gets the width that so many persons take up among the other values:
    near it, or under their normal curve's peak, whichever is less.
    """
    distinct, counts = np.unique(values, return_counts=True)
    commonest, ties = distinct[counts.argmax()], int(counts.max())
    others = values[values != commonest]
    if ties < LEAST_TIES or not len(others):
        return 0.0
    near = np.sort(np.abs(others - commonest))[min(ties, len(others)) // 2]
    return float(min(near / np.sqrt(2 * np.pi), ties / len(values) * max(others.std(), values.std() / 2)) ** 2)
