"""A person's log density under normal or t residuals, with its derivative in each entry of their table.

By Fisher's identity, that derivative is the posterior mean of the derivative given the effects e and the weight w. So
it needs only the posterior means of w, w e and w e e'.
"""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, rough_exp, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, scratch
from enumix.numerics.matrices import clear, row_product
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import (
    LOADING,
    MEAN,
    RESIDUAL,
    VARIANCE,
    cross_products,
    replace_if_other,
    to_principal_axes,
)
from enumix.parts.growth.student import BORDERED, Nodes, integrate_weight, new_nodes, weight_moments

ROUGH, FINE = 0.9, 2.0  # the fineness of the t's quadrature, in a short climb and in one to the top
ROUGH_NODES = 256  # at most, since clearing room for more would be a fifth of a short climb's time


class Integrator(NamedTuple):
    """What one integral leaves for the next, since classes and persons mostly have the same U'U."""

    rough: Nodes  # in float32
    fine: Nodes  # in float64. At most one of the two has tables
    # In lanes:
    information: Array  # (q, q) the U'U that the rest is for
    axes: Array  # (q, q)
    variances: Array  # (q,)
    log_determinant: Array  # (1,)


def new_integrator(classes: int, tables: int, q: int, *, polish: bool) -> Integrator:
    rough = new_nodes(ROUGH, classes, 0 if polish else tables, q, np.float32, ROUGH_NODES)
    fine = new_nodes(FINE, classes, tables if polish else 0, q, np.float64)
    information, axes = lane_zeros(2, q, q)
    information[:] = np.nan
    return Integrator(rough, fine, information, axes, lane_zeros(q), lane_zeros(1))


@step
def _effect_moments(posterior: Lanes, axes: Lanes, moments: Lanes, q: int, first: Lanes, second: Lanes) -> None:
    """The means of w e and w e e', from `weight_moments`."""
    weight, turned = moments[q, q], scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    for i in range(q):
        for j in range(i + 1):
            product = weight + moments[q, i] + moments[q, j] + moments[i, j]
            second[i, j] = second[j, i] = posterior[MEAN, i] * posterior[MEAN, j] * product
        second[i, i] += posterior[VARIANCE, i] * (weight + moments[q, i]) - moments[q, i]
    for i in range(q):
        first[i] = 0.0
        for k in range(q):
            first[i] += axes[i, k] * posterior[MEAN, k] * (weight + moments[q, k])
            turned[i, k] = row_product(axes, i, second, k, q)
    for i in range(q):
        for j in range(i + 1):
            second[i, j] = second[j, i] = row_product(turned, i, axes, j, q)


@step
def _principal_posterior(table: Lanes, q: int, kept: Integrator, posterior: Lanes) -> tuple[Lanes, Lanes]:
    """Set the effects' means and variances along the eigenvectors of U'U. Returns r'r and r'(I + U U')^-1 r."""
    information, cross = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    axes, variances = as_lanes(kept.axes), as_lanes(kept.variances)
    distance = misfit = cross_products(table, None, q, information, cross)
    if replace_if_other(as_lanes(kept.information), information, q):
        for i in range(q):
            for j in range(q):
                axes[i, j] = 1.0 if i == j else 0.0
        as_lanes(kept.log_determinant)[0] = to_principal_axes(information, q, axes, variances)
    for k in range(q):
        along = double(0.0)
        for i in range(q):
            along += axes[i, k] * cross[i]
        posterior[MEAN, k], posterior[VARIANCE, k] = along * variances[k], variances[k]
        distance -= along * posterior[MEAN, k]
    return misfit, maximum(distance, 0.0)


@step
def integrate_with_slopes(
    table: Lanes, q: int, g: int, occasions: Lanes, df: float, kept: Integrator, slopes: Lanes
) -> tuple[Lanes, Lanes]:
    """Returns the log density less its normalising terms, and the mean of log w - w + 1. A `df` of 0 means normal."""
    posterior, moments = scratch(double(0.0), (2, MAX_TERMS)), scratch(double(0.0), (BORDERED, BORDERED))
    first, second = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    misfit, distance = _principal_posterior(table, q, kept, posterior)
    if not df:
        clear(moments, q + 1, q + 1)
        value, tails, moments[q, q] = -0.5 * distance, double(0.0), 1.0
    elif len(kept.fine.table):
        top, mass = integrate_weight(kept.fine, g, posterior, distance, misfit, occasions, double(df), q, double, exp)
        value, tails = top + log(mass), weight_moments(kept.fine, g, mass, q, moments)
    else:
        peak, sum_ = integrate_weight(
            kept.rough, g, posterior, distance, misfit, occasions, double(df), q, single, rough_exp
        )
        value, tails = double(peak + log(sum_)), weight_moments(kept.rough, g, sum_, q, moments)
    _effect_moments(posterior, as_lanes(kept.axes), moments, q, first, second)
    for t in range(len(table)):
        slope = -moments[q, q] * table[t, RESIDUAL]
        for k in range(q):
            slope += table[t, LOADING + k] * first[k]
            entry = table[t, RESIDUAL] * first[k]
            for j in range(q):
                entry -= table[t, LOADING + j] * second[j, k]
            slopes[t, LOADING + k] = entry
        slopes[t, RESIDUAL] = slope
    return value - 0.5 * as_lanes(kept.log_determinant)[0], tails
