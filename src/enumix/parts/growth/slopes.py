"""A person's log density under normal or t residuals, with its derivative in each entry of their table.

By Fisher's identity, that derivative is the posterior mean of the derivative given the effects e and the weight w. So
it needs only the posterior means of w, w e and w e e'.
"""

from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch
from enumix.numerics.matrices import clear, row_product
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import LOADING, MEAN, RESIDUAL, VARIANCE, principal_posterior
from enumix.parts.growth.student import BORDERED, integrate_weight

ROUGH, FINE = 0.9, 1.5  # the fineness of the t's quadrature, in a short climb and in one to the top


@step
def _effect_moments(posterior: Lanes, axes: Lanes, moments: Lanes, q: int, first: Lanes, second: Lanes) -> None:
    """The means of w e and w e e', from the `moments` of `integrate_weight`."""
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
def integrate_with_slopes(
    table: Lanes, q: int, occasions: Lanes, df: float, polish: bool, slopes: Lanes
) -> tuple[Lanes, Lanes]:
    """Returns the log density less its normalising terms, and the mean of log w - w + 1. A `df` of 0 means normal."""
    posterior, axes = scratch(double(0.0), (2, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    first, second = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    moments = scratch(double(0.0), (BORDERED, BORDERED))
    misfit, distance, log_determinant = principal_posterior(table, q, posterior, axes)
    if not df:
        clear(moments, q + 1, q + 1)
        value, tails, moments[q, q] = -0.5 * distance, double(0.0), 1.0
    elif polish:
        value, tails = integrate_weight(posterior, distance, misfit, occasions, df, q, FINE, double, None, moments)
    else:
        value, tails = integrate_weight(posterior, distance, misfit, occasions, df, q, ROUGH, single, None, moments)
    _effect_moments(posterior, axes, moments, q, first, second)
    for t in range(len(table)):
        slope = -moments[q, q] * table[t, RESIDUAL]
        for k in range(q):
            slope += table[t, LOADING + k] * first[k]
            entry = table[t, RESIDUAL] * first[k]
            for j in range(q):
                entry -= table[t, LOADING + j] * second[j, k]
            slopes[t, LOADING + k] = entry
        slopes[t, RESIDUAL] = slope
    return value - 0.5 * log_determinant, tails
