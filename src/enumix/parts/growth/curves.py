"""The design matrix of a growth curve, in the user's units."""

import numpy as np

from enumix.numerics.arrays import Array
from enumix.priors.blocks import Matrix


def design(time: Array, occasion: Array, degree: int, knots: list[float], loadings: Matrix | None) -> Array:
    """(observations, terms). A piecewise curve's intercept is its first stretch's level at time 0."""
    if loadings is not None:
        return np.array(loadings)[occasion]
    if not knots:
        return np.vander(time, degree + 1, increasing=True)
    ends = [*knots[1:], np.inf]
    later = [np.clip(time, begin, end) - begin for begin, end in zip(knots, ends, strict=True)]
    return np.column_stack([np.ones_like(time), np.minimum(time, knots[0]), *later])
