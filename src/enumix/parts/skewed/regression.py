"""The conjugate steps: the means and the covariates' effects, and the residual variances."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total
from enumix.parts.growth.columns import lower_root, variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.rows import Rows
from enumix.parts.skewed.observed import residual_of
from enumix.parts.skewed.vectors import SIZE, Matrix, Vector, dot, leading, times
from enumix.priors.steps import (
    CovarianceRecord,
    NormalRecord,
    add_normal_prior,
    draw_inverse_gamma,
    draw_normal,
    log_covariance_prior,
    log_inverse_gamma,
    log_normal,
    pooled_classes,
)


class Priors(NamedTuple):
    means: NormalRecord
    effects: NormalRecord
    covariance: CovarianceRecord
    variance_shape: Array  # (classes,)
    variance_scale: Array


class Regression(NamedTuple):
    """With m = p + k coefficients. The outcome counts as column m of the design."""

    products: Array  # (m + 1, m + 1) lanes: a person's weighted cross products
    equations: Array  # (classes, m + 1, m) lanes: the information, then the outcome's row
    errors: Array  # (classes, slots, 2) lanes: the squared errors, and their number
    work: Array  # (m + 2, m)


@step
def clear_equations(regression: Regression) -> None:
    equations, errors = as_lanes(regression.equations), as_lanes(regression.errors)
    for g in range(len(equations)):
        for i in range(equations.shape[1]):
            for j in range(equations.shape[2]):
                equations[g, i, j] = 0.0
        for slot in range(errors.shape[1]):
            errors[g, slot, 0] = errors[g, slot, 1] = 0.0


@step
def add_equations(
    regression: Regression,
    rows: Rows,
    block: int,
    member: Lanes,
    row: Lanes,
    layout: Layout,
    centre: Vector,
    spread: Matrix,
) -> None:
    """X'WX - X'WZ spread Z'WX, for random effects with prior mean `centre` and posterior covariance `spread`."""
    products, m = as_lanes(regression.products), layout.p + layout.k
    for i in range(m + 1):
        for j in range(m):
            products[i, j] = 0.0
    for at in range(rows.first[block], rows.first[block + 1]):
        design, weight = as_lanes(rows.design)[at], 1.0 / row[variance_column(layout, rows.slot[at])]
        outcome = as_lanes(rows.outcome)[at] - dot(leading(design, layout.q, centre), centre)
        for i in range(m + 1):
            weighted = weight * (design[i] if i < m else outcome)
            for j in range(min(max(i + 1, layout.q), m)):
                products[i, j] += weighted * design[j]
    for i in range(m + 1):
        loaded = times(spread, leading(products[i], layout.q, centre))
        for j in range(min(i + 1, m)):
            entry = products[i, j] - dot(loaded, leading(products[j], layout.q, centre))
            for g in range(len(member)):
                as_lanes(regression.equations)[g, i, j] += member[g] * entry


@subroutine
def _draw_block(
    regression: Regression,
    theta: Array,
    first: int,
    last: int,
    start: int | np.intp,
    size: int,
    prior: NormalRecord,
    rng: np.random.Generator,
) -> None:
    """`size` coefficients from column `start`, which the classes `first` up to `last` share, given the others."""
    m = regression.work.shape[1]
    precision, pull, noise = regression.work, regression.work[m], regression.work[m + 1]
    for i in range(size):
        pull[i] = 0.0
        for j in range(size):
            precision[i, j] = 0.0
        for g in range(first, last):
            equations = as_lanes(regression.equations)[g]
            pull[i] += total(equations[m, start + i])
            for j in range(m):
                entry = total(equations[max(start + i, j), min(start + i, j)])
                if start <= j < start + size:
                    precision[i, j - start] += entry
                else:
                    pull[i] -= entry * theta[g, j]
    add_normal_prior(prior, first, size, 0, precision, pull)
    draw_normal(rng, precision, pull, size, noise)
    for g in range(first, last):
        for i in range(size):
            theta[g, start + i] = pull[i]


@step
def draw_coefficients(
    regression: Regression, theta: Array, layout: Layout, prior: Priors, rng: np.random.Generator
) -> None:
    """Covariates are centred, so the means and the effects lose little by being drawn in turn."""
    for g in range(len(theta)):
        _draw_block(regression, theta, g, g + 1, np.intp(0), layout.p, prior.means, rng)
    for g in range(len(theta) if layout.own_effects else min(layout.k, 1)):
        last = g + 1 if layout.own_effects else len(theta)
        _draw_block(regression, theta, g, last, layout.p, layout.k, prior.effects, rng)


@step
def add_errors(
    regression: Regression, rows: Rows, block: int, member: Lanes, row: Lanes, layout: Layout, effects: Vector
) -> None:
    for at in range(rows.first[block], rows.first[block + 1]):
        design, errors = as_lanes(rows.design)[at], as_lanes(regression.errors)[:, rows.slot[at]]
        error = residual_of(design, as_lanes(rows.outcome)[at], row, layout)
        error -= dot(leading(design, layout.q, effects), effects)
        for g in range(len(member)):
            errors[g, 0] += member[g] * error * error
            errors[g, 1] += member[g] * as_lanes(rows.seen)[at]


@step
def draw_variances(
    regression: Regression, theta: Array, layout: Layout, prior: Priors, rng: np.random.Generator
) -> None:
    """Inverse gamma(shape + observations / 2, scale + squared error / 2), in each slot."""
    for first in range(len(theta) if layout.own_variance else 1):
        for slot in range(layout.variances):
            shape, scale = prior.variance_shape[first], prior.variance_scale[first]
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                scale += 0.5 * total(as_lanes(regression.errors)[g, slot, 0])
                shape += 0.5 * total(as_lanes(regression.errors)[g, slot, 1])
            variance = draw_inverse_gamma(rng, shape, scale)
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                theta[g, variance_column(layout, slot)] = variance


@step
def log_prior_of(row: Array, layout: Layout, prior: Priors, label: int) -> float:
    """Of one class's parameters under that label's priors. Those of shared parameters are the same for every label."""
    root, work = scratch(0.0, (SIZE, SIZE)), scratch(0.0, (2, SIZE, SIZE))
    lower_root(row, layout, root)
    result = log_covariance_prior(prior.covariance, label, root, layout.q, work)
    result += log_normal(prior.means, label, row, layout.p) + log_normal(
        prior.effects, label, row[layout.p :], layout.k
    )
    for slot in range(layout.variances):
        variance = row[variance_column(layout, slot)]
        result += log_inverse_gamma(prior.variance_shape[label], prior.variance_scale[label], variance)
    return result
