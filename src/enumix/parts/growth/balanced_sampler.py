"""The pooled sampler for balanced data, in which all persons have the same times.

With one pattern, that sampler's steps would use one lane, once for each class. Here the lanes are the classes.
"""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane, lane_zeros, scratch
from enumix.numerics.matrices import clear
from enumix.parts.growth.columns import covariance_root, sized, variance_column
from enumix.parts.growth.conjugate import PriorRecord, draw_covariances, draw_means, draw_variances, log_class_prior
from enumix.parts.growth.density import COUNT, MAX_FEATURES, density_coefficients, factor_effects, feature_count
from enumix.parts.growth.effects import add_pooled_effects, add_regression
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.sums import add_densities, add_mean_equations, set_precisions, sum_features

_EQUATIONS = MAX_TERMS + 1


class ClassLanes(NamedTuple):
    """A lane for each class. The others hold no persons, at the first class's starting values."""

    theta: Array  # (columns,)
    sums: Array  # (features,)
    spread: Array  # (q, q) the root of Var(effects | outcomes)


def class_lanes(theta: Array, groups: Groups, layout: Layout) -> ClassLanes:
    lanes = ClassLanes(lane_zeros(theta.shape[1]), lane_zeros(groups.features.shape[2]), lane_zeros(layout.q, layout.q))
    lanes.theta[:] = theta[0, :, None]
    return lanes


@step
def _precision(lanes: ClassLanes, layout: Layout) -> Lanes:
    return 1.0 / as_lanes(lanes.theta)[variance_column(layout, 0)]


@step
def _draw_means(sampler: "BalancedSampler", layout: Layout, rng: np.random.Generator) -> None:
    """With the random effects integrated out."""
    theta, work, lanes, p = sampler.theta, sampler.work, sampler.lanes, layout.p
    sums, precision = as_lanes(lanes.sums), _precision(lanes, layout)
    equations = scratch(double(0.0), (_EQUATIONS, MAX_TERMS))
    clear(equations, p + 1, p)
    add_mean_equations(sampler.gram, sums, as_lanes(lanes.spread), precision, layout, equations)
    for g in range(len(theta)):
        for i in range(p):
            work.pull[g, i] = work.precision[g, 0] * lane(equations[p, i], g)
            for j in range(i + 1):
                work.information[g, i, j] = work.information[g, j, i] = work.precision[g, 0] * lane(equations[i, j], g)
        draw_means(work, theta, g, p, sampler.prior, rng)
        for i in range(p):
            lanes.theta[i, g] = theta[g, i]


@step
def _draw_effects(sampler: "BalancedSampler", layout: Layout, stream: Array) -> None:
    """Only each class's sums of squares are kept."""
    work, lanes, gram, q = sampler.work, sampler.lanes, sampler.gram, layout.q
    outer, cross = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    clear(outer, q, q)
    clear(cross, q, q)
    sums, means, spread, classes = as_lanes(lanes.sums), as_lanes(lanes.theta), as_lanes(lanes.spread), len(work.sizes)
    error = add_pooled_effects(
        work, stream, classes, gram, sums, means, spread, _precision(lanes, layout), layout, outer, cross
    )
    for i in range(q):
        error -= 2.0 * cross[i, i]
        for j in range(q):
            error += gram[i, j] * outer[i, j]
    for g in range(classes):
        work.squared_error[g, 0], work.seen[g, 0] = max(lane(error, g), 0.0), work.sizes[g] * sampler.occasions
        for i in range(q):
            for j in range(q):
                work.scatter[g, i, j], work.regression[g, q * q, i * q + j] = lane(outer[i, j], g), lane(cross[i, j], g)
        clear(work.regression[g], q * q, q * q)
        add_regression(gram, work.scatter[g], q, work.regression[g])


class BalancedSampler(NamedTuple):
    theta: Array
    groups: Groups
    work: Work
    layout: Layout
    usual: bool | None
    prior: PriorRecord
    gram: Array  # (p, p) each person's
    occasions: float
    lanes: ClassLanes

    @step
    def add_log_density(self, density: Array) -> None:
        theta, work, lanes, layout = self.theta, self.work, self.lanes, sized(self.layout, self.usual)
        root, coefficients = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_FEATURES)
        for g in range(len(theta)):
            for column in range(variance_column(layout, 0) + 1):
                lanes.theta[column, g] = theta[g, column]
        set_precisions(work, theta, layout)
        row, spread, precision = as_lanes(lanes.theta), as_lanes(lanes.spread), _precision(lanes, layout)
        covariance_root(row, layout, root)
        log_determinant = factor_effects(self.gram, root, precision, layout.q, spread)
        if len(theta) > 1:
            constant = 0.5 * (self.occasions * log(precision) - log_determinant)
            density_coefficients(self.gram, row, spread, precision, constant, layout, coefficients)
            for g in range(len(theta)):
                for f in range(feature_count(layout)):
                    work.coefficients[g, 0, f, 0] = lane(coefficients[f], g)
            add_densities(self.groups, work, theta, layout, 1, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        theta, work, layout = self.theta, self.work, sized(self.layout, self.usual)
        sum_features(self.groups, work, layout, 1, members)
        for g in range(len(theta)):
            work.sizes[g] = work.sums[g, 0, COUNT, 0]
            for f in range(feature_count(layout)):
                self.lanes.sums[f, g] = work.sums[g, 0, f, 0]
        _draw_means(self, layout, rng)
        _draw_effects(self, layout, stream)
        draw_covariances(work, theta, layout, self.prior, rng)
        draw_variances(work, theta, layout, self.prior, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_class_prior(self.theta[g], label, sized(self.layout, self.usual), self.prior)
