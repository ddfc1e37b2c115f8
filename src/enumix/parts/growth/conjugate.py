"""Each parameter's draw, given the sums in `Work`. With all sums zero, these draw from the prior."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step
from enumix.numerics.lanes import scratch
from enumix.parts.growth.columns import lower_root, set_covariance, variance_column
from enumix.parts.growth.expansion import stretch_effects
from enumix.parts.growth.groups import Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.priors.steps import (
    CovarianceRecord,
    NormalRecord,
    add_normal_prior,
    draw_covariance,
    draw_inverse_gamma,
    draw_normal,
    log_covariance_prior,
    log_inverse_gamma,
    log_normal,
    pooled_classes,
)


class PriorRecord(NamedTuple):
    """`GrowthPrior` for compiled code."""

    means: NormalRecord
    effects: NormalRecord
    covariance: CovarianceRecord
    variance_shape: Array  # (classes,)
    variance_scale: Array


@step
def draw_means(work: Work, theta: Array, g: int, p: int, prior: PriorRecord, rng: np.random.Generator) -> None:
    """Normal, with the random effects integrated out: the prior's precision plus the class's information."""
    precision, means = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, MAX_TERMS)
    for i in range(p):
        means[i] = work.pull[g, i]
        for j in range(p):
            precision[i, j] = work.information[g, i, j]
    add_normal_prior(prior.means, g, p, 0, precision, means)
    draw_normal(rng, precision, means, p, scratch(0.0, MAX_TERMS))
    for i in range(p):
        theta[g, i] = means[i]


@step
def draw_covariances(work: Work, theta: Array, layout: Layout, prior: PriorRecord, rng: np.random.Generator) -> None:
    """Given the effects, and then together with them."""
    q, room = layout.q, scratch(0.0, (2, MAX_TERMS, MAX_TERMS))
    root, scatter = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for first in range(0 if q == 0 else len(theta) if layout.own_covariance else 1):
        classes, persons = pooled_classes(layout.own_covariance, first, len(theta)), 0.0
        for g in classes:
            persons += work.sizes[g]
            for i in range(q):
                for j in range(i + 1):
                    scatter[i, j] = work.scatter[g, i, j] + (scatter[i, j] if g > first else 0.0)
        lower_root(theta[first], layout, root)
        draw_covariance(rng, prior.covariance, first, persons, scatter, q, root, room)
        stretch_effects(work, theta, classes, layout, prior.covariance, rng, root)
        for g in classes:
            set_covariance(theta[g], layout, root)


@step
def draw_variances(work: Work, theta: Array, layout: Layout, prior: PriorRecord, rng: np.random.Generator) -> None:
    """Inverse gamma(shape + observations / 2, scale + squared error / 2)."""
    for first in range(len(theta) if layout.own_variance else 1):
        for slot in range(layout.variances):
            shape, scale = prior.variance_shape[first], prior.variance_scale[first]
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                shape += 0.5 * work.seen[g, slot]
                scale += 0.5 * work.squared_error[g, slot]
            variance = draw_inverse_gamma(rng, shape, scale)
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                theta[g, variance_column(layout, slot)] = variance


@step
def log_variances_prior(row: Array, label: int, layout: Layout, prior: PriorRecord) -> tuple[float, float]:
    """Of one class's covariance and of its residual variances, under that label's prior."""
    root, residual = scratch(0.0, (MAX_TERMS, MAX_TERMS)), 0.0
    for slot in range(layout.variances):
        variance = row[variance_column(layout, slot)]
        residual += log_inverse_gamma(prior.variance_shape[label], prior.variance_scale[label], variance)
    lower_root(row, layout, root)
    return log_covariance_prior(
        prior.covariance, label, root, layout.q, scratch(0.0, (2, MAX_TERMS, MAX_TERMS))
    ), residual


@step
def log_class_prior(row: Array, label: int, layout: Layout, prior: PriorRecord) -> float:
    """Of what one class has for its own."""
    covariance, residual = log_variances_prior(row, label, layout, prior)
    result = log_normal(prior.means, label, row, layout.p)
    result += log_normal(prior.effects, label, row[layout.p :], layout.k if layout.own_effects else 0)
    return result + (covariance if layout.own_covariance else 0.0) + (residual if layout.own_variance else 0.0)
