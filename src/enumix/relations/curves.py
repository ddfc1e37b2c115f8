"""The class probabilities over one predictor, with the others at their means."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from enumix.data.design import Variable
from enumix.numerics.arrays import Array
from enumix.relations.effects import Z

GRID = 60


class ProbabilityCurves(NamedTuple):
    variable: Variable
    values: Array  # (grid,) of the predictor, or its categories' indices
    probability: Array  # (grid, classes)
    lower: Array
    upper: Array


def grid_for(variable: Variable, values: Array) -> Array:
    """Where to draw: at each of few values, or else over the central 98% of them."""
    distinct = np.unique(values)
    if variable.categories or len(distinct) == 2:
        return distinct
    low, high = np.quantile(values, [0.01, 0.99])
    return np.linspace(low, high, GRID) if low < high else np.linspace(distinct[0], distinct[-1], GRID)


def probabilities(design: Array, coefficients: Array, covariance: Array) -> tuple[Array, Array, Array]:
    """(rows, classes) with 95% limits, by the delta method on the logit scale. `design` begins with the constant."""
    chance = softmax(design @ coefficients, axis=1).clip(1e-12, 1 - 1e-12)
    by_logit = (np.eye(chance.shape[1]) - chance[:, None, :]) / (1 - chance[:, :, None])
    slopes = np.einsum("it,igh->igth", design, by_logit).reshape(*chance.shape, -1)
    se = np.sqrt(((slopes @ covariance) * slopes).sum(axis=-1).clip(0))
    return chance, expit(logit(chance) - Z * se), expit(logit(chance) + Z * se)
