"""EM, and the log-likelihood's gradient, from the persons' pooled moments."""

from typing import NamedTuple

import numpy as np

from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import as_lanes, scratch, total
from enumix.numerics.matrices import cholesky, clear, solve
from enumix.parts.growth.columns import (
    covariance_column,
    free_root,
    place_growth,
    root_coordinate,
    sized,
    variance_column,
    variance_coordinate,
)
from enumix.parts.growth.density import COUNT, MAX_FEATURES, effects_given, feature_count, gram_product, squared_error
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.sums import (
    add_densities,
    class_gram,
    class_precision,
    class_spread,
    class_sums,
    prepare_densities,
    residual_root,
    set_precisions,
    sum_features,
    sum_mean_equations,
)
from enumix.priors.limits import LEAST_VARIANCE
from enumix.priors.steps import pooled_classes


@step
def _best_means(work: Work, theta: Array, g: int, p: int) -> None:
    """Generalised least squares. A slight pull to the old means keeps a nearly empty class in place."""
    root, zero = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, MAX_TERMS)
    for i in range(p):
        theta[g, i], zero[i] = work.pull[g, i] + 1e-9 * theta[g, i], 0.0
        for j in range(p):
            root[i, j] = work.information[g, i, j] + 1e-9 * (i == j)
    cholesky(root, p, root)
    solve(root, theta[g], zero, p)


@step
def _score_variances(climber: "PooledClimber", g: int, layout: Layout) -> None:
    """Twice class g's gradient in its covariance and in its log variance."""
    groups, work, theta = climber.groups, climber.work, climber.climb.theta
    q, precision, means = layout.q, class_precision(work, g, layout), theta[g]
    outer, columns = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    residual, effects = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    distance, seen = double(0.0), double(0.0)
    zero, sums = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_FEATURES)
    clear(outer, q, q)
    for i in range(q):
        zero[i] = 0.0
    for block in range(len(groups.occasions)):
        gram = class_gram(groups, g)[block]
        class_sums(groups, work, g, block, feature_count(layout), sums)
        distance += squared_error(gram, sums, means, layout.p)
        seen += sums[COUNT] * as_lanes(groups.occasions)[block]
        residual_root(gram, sums, means, layout, columns)
        for k in range(q):
            for i in range(q):
                residual[i] = columns[i, k]
            effects_given(residual, zero, class_spread(work, g)[block], precision, q, effects)
            for i in range(q):
                distance -= residual[i] * effects[i]
                residual[i] = precision * (residual[i] - gram_product(gram, i, effects, q))
                for j in range(i + 1):
                    outer[i, j] += residual[i] * residual[j]
    work.seen[g, 0] = total(seen)
    climber.variance_score[g] = precision * total(distance) - work.seen[g, 0]
    for i in range(q):
        for j in range(q):
            climber.covariance_score[g, i, j] = total(outer[max(i, j), min(i, j)]) - work.information[g, i, j]
            climber.variance_score[g] -= climber.covariance_score[g, i, j] * theta[g, covariance_column(layout, i, j)]


@subroutine
def _sum_up(climber: "PooledClimber", members: Array, best_means: np.bool_) -> None:
    """The means' equations, and the variances' gradients at the present means or after moving to the best."""
    layout = sized(climber.layout, climber.usual)
    sum_features(climber.groups, climber.work, layout, 0, members)
    for g in range(len(members)):
        sum_mean_equations(climber.groups, climber.work, g, layout)
        if best_means:
            _best_means(climber.work, climber.climb.theta, g, layout.p)
        _score_variances(climber, g, layout)


@step
def _update_variances(climber: "PooledClimber", g: int, layout: Layout) -> None:
    """EM's updates, written as steps along the gradient: covariance += covariance score covariance / persons."""
    row, classes, q = climber.climb.theta[g], len(climber.climb.theta), layout.q
    together, size = pooled_classes(layout.own_covariance, g * layout.own_covariance, classes), 1e-9
    old = scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for other in together:
        size += climber.work.sizes[other]
    for i in range(q):
        for j in range(q):
            old[i, j] = row[covariance_column(layout, i, j)]
    for i in range(q):
        for j in range(i + 1):
            change = 0.0
            for other in together:
                for k in range(q):
                    for m in range(q):
                        change += old[i, k] * climber.covariance_score[other, k, m] * old[m, j]
            row[covariance_column(layout, i, j)] = row[covariance_column(layout, j, i)] = old[i, j] + change / size
    excess, seen, column = 0.0, 1e-9, variance_column(layout, 0)
    for other in pooled_classes(layout.own_variance, g * layout.own_variance, classes):
        excess += climber.variance_score[other]
        seen += climber.work.seen[other, 0]
    row[column] = max(row[column] * (1.0 + excess / seen), LEAST_VARIANCE)


class PooledClimber(NamedTuple):
    climb: Climb
    groups: Groups
    work: Work
    layout: Layout
    usual: bool | None
    log_unit: float  # log(2 pi scale^2), which puts the densities in the user's units
    covariance_score: Array  # (classes, q, q)
    variance_score: Array  # (classes,)

    @step
    def add_log_density(self, density: Array) -> None:
        layout = sized(self.layout, self.usual)
        set_precisions(self.work, self.climb.theta, layout)
        prepare_densities(self.groups, self.work, self.climb.theta, layout, self.log_unit)
        add_densities(self.groups, self.work, self.climb.theta, layout, 0, density)

    @step
    def place(self) -> None:
        for g in range(len(self.climb.theta)):
            place_growth(self.climb.free[g], sized(self.layout, self.usual), self.climb.theta[g])

    @step
    def add_score(self, members: Array) -> None:
        layout, work, root = sized(self.layout, self.usual), self.work, scratch(0.0, (MAX_TERMS, MAX_TERMS))
        _sum_up(self, members, np.bool_(False))  # a literal would compile a copy of its own
        for g in range(len(members)):
            score = self.climb.score[g]
            free_root(self.climb.free[g], layout, root)
            for i in range(layout.p):
                score[i] += work.pull[g, i] - gram_product(work.information[g], i, self.climb.theta[g], layout.p)
            for i in range(layout.q):
                for j in range(i, layout.q):
                    for k in range(j + 1):
                        score[root_coordinate(layout, i, j)] += self.covariance_score[g, i, k] * root[k, j]
            score[variance_coordinate(layout, 0)] += 0.5 * self.variance_score[g]

    @step
    def m_step(self, members: Array) -> None:
        _sum_up(self, members, np.bool_(True))
        for g in range(len(members)):
            _update_variances(self, g, sized(self.layout, self.usual))

    @step
    def mend(self) -> None:
        """No variance, in any direction, falls below a tenth of where EM had it."""
        layout, (theta, safe, _, _) = sized(self.layout, self.usual), self.climb
        q, margin = layout.q, scratch(0.0, (MAX_TERMS, MAX_TERMS))
        for g in range(len(theta)):
            for i in range(q):
                for j in range(i + 1):
                    column = covariance_column(layout, i, j)
                    margin[i, j] = theta[g, column] - 0.1 * safe[g, column]
            cholesky(margin, q, margin)
            for i in range(q):
                for column in range(layout.p, layout.p + (0 if margin[i, i] > 0.0 else q * q)):
                    theta[g, column] = safe[g, column]
            column = variance_column(layout, 0)
            theta[g, column] = max(theta[g, column], 0.1 * safe[g, column])
