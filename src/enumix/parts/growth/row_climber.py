"""The log density and its gradient from each person's observations, sixteen persons at a time.

An integral over the random effects gives the derivative in each entry of a person's table. The chain rule takes that
back to the parameters, in the same way for every kind of residual.
"""

import math
from typing import NamedTuple

from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total
from enumix.parts.growth.columns import (
    correlation_column,
    covariance_root,
    df_column,
    free_root,
    place_growth,
    root_coordinate,
    score_column,
    sized,
    variance_column,
    variance_coordinate,
)
from enumix.parts.growth.laplace import LOG_PEAK, Grid, integrate_effects
from enumix.parts.growth.layout import MAX_TERMS, STUDENT_T, Layout
from enumix.parts.growth.posterior import LOADING, RESIDUAL, standardise
from enumix.parts.growth.serial import Sequences, add_scores, whiten, whitening_slope
from enumix.parts.growth.slopes import Integrator, integrate_with_slopes

# 1 / df runs between these as the squared sine of its coordinate, so that either end is an ordinary point of a climb.
LEAST_TAIL, GREATEST_TAIL = 1 / 1000, 1 / 2.001
WIDEST_LOGIT = 20.0  # of the correlation


@step
def _df_coordinate(layout: Layout) -> int:
    """The correlation's, or the time scores', come after it."""
    return variance_coordinate(layout, 0) + layout.variances


@step
def _log_less_digamma(value: float) -> float:
    """Its asymptotic series, eight places further on."""
    result = -math.log1p(8.0 / value)
    for k in range(8):
        result += 1.0 / (value + k)
    square = 1.0 / (value + 8.0) ** 2
    return result + 0.5 / (value + 8.0) + square * (1 / 12 - square * (1 / 120 - square / 252))


@step
def _integrate(
    climber: "RowClimber", table: Lanes, g: int, block: int, df: float, q: int, grid: Grid | None
) -> tuple[Lanes, Lanes]:
    slopes, occasions = as_lanes(climber.slopes)[: len(table)], as_lanes(climber.occasions)[block]
    if grid is not None:
        weights = as_lanes(climber.weights)[g, climber.persons.first[block] :]
        factor, centre = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
        return integrate_effects(table, q, grid, weights, factor, centre, slopes) + occasions * LOG_PEAK, double(0.0)
    return integrate_with_slopes(table, q, g, occasions, df, climber.integrator, slopes)


@step
def _along(slopes: Lanes, table: Lanes, t: int, q: int) -> Lanes:
    """The derivative when row t of the person's table changes by row t of this one."""
    result = slopes[t, RESIDUAL] * table[t, RESIDUAL]
    for k in range(q):
        result += slopes[t, LOADING + k] * table[t, LOADING + k]
    return result


@step
def _chain(climber: "RowClimber", g: int, block: int, used: Lanes, layout: Layout, score: Lanes) -> Lanes:
    """Set the score of the coefficients, the root and the variances. Returns the residuals' normalising term."""
    first, slopes, normaliser = climber.persons.first[block], as_lanes(climber.slopes), double(0.0)
    scaled = as_lanes(climber.scaled)
    for coordinate in range(variance_coordinate(layout, 0), len(score)):
        score[coordinate] = 0.0
    for t in range(len(used)):
        slot, seen = climber.persons.slot[first + t] if layout.variances > 1 else 0, as_lanes(climber.seen)[first + t]
        normaliser -= 0.5 * seen * climber.log_variance[g, slot]
        score[variance_coordinate(layout, slot)] -= 0.5 * (seen + _along(slopes, as_lanes(climber.table), t, layout.q))
        for column in range(LOADING + layout.q):
            scaled[t, column] = slopes[t, column] * climber.scales[g, slot]
    for i in range(layout.p + layout.k):
        score[i] = -_column_product(scaled, RESIDUAL, used, i)
    for i in range(layout.q):
        for k in range(i, layout.q):
            score[root_coordinate(layout, i, k)] = _column_product(scaled, LOADING + k, used, i)
    return normaliser


@step
def _column_product(left: Lanes, i: int, right: Lanes, j: int) -> Lanes:
    result = double(0.0)
    for t in range(len(right)):
        result += left[t, i] * right[t, j]
    return result


@step
def _add_block(climber: "RowClimber", block: int, layout: Layout, df: float, density: Array) -> None:
    persons, theta, extra = climber.persons, climber.climb.theta, _df_coordinate(layout) + layout.free_df
    first, last = persons.first[block], persons.first[block + 1]
    slot, columns, table = persons.slot[first:last], as_lanes(persons.columns)[first:last], as_lanes(climber.table)
    used, change, jacobian, its_slope = columns, as_lanes(persons.per_score)[first:last], double(0.0), double(0.0)
    if layout.correlated or layout.free_scores:
        used = as_lanes(climber.used)[0, : len(slot)]
    if layout.correlated:
        gap, change = as_lanes(persons.gap)[first:last], as_lanes(climber.used)[1, : len(slot)]
        jacobian = whiten(columns, gap, theta[0], layout, used)
        its_slope = whitening_slope(columns, gap, theta[0], layout, used, change)
    elif layout.free_scores:
        add_scores(columns, change, slot, theta[0], layout, used)
    for g in range(len(theta)):
        score, table = as_lanes(climber.scores)[g, block], table[: len(slot)]
        standardise(used, slot, theta[g], climber.root[g], climber.scales[g], layout, table)
        value, tails = _integrate(climber, table, g, block, df, layout.q, climber.grid)
        as_lanes(density[g])[block] += (
            value + jacobian + climber.constant[0] + _chain(climber, g, block, used, layout, score)
        )
        if layout.free_df:
            score[extra - 1] = 0.5 * tails + climber.constant[1]
        if layout.correlated:
            score[extra] = its_slope
        if layout.correlated or layout.free_scores:
            standardise(change, slot, theta[g], climber.root[g], climber.scales[g], layout, table)
            for t in range(len(slot)):
                if layout.correlated or 0 < slot[t] <= layout.free_scores:
                    score[extra + max(slot[t] - 1, 0)] += _along(as_lanes(climber.slopes), table, t, layout.q)


class RowClimber(NamedTuple):
    climb: Climb
    persons: Sequences  # in lanes
    layout: Layout
    usual: bool | None
    log_unit: float  # log(2 pi scale^2), which puts the densities in the user's units
    integrator: Integrator  # for normal and t residuals
    grid: Grid | None  # for Laplace residuals
    placed: Array  # (1,) whether `theta` comes from `free`, whose root the score must then follow
    constant: Array  # (2,) the log normalising term of a t's weight, and its derivative in df
    root: Array  # (classes, q, q)
    scales: Array  # (classes, variances) 1 / SD
    log_variance: Array  # (classes, variances) with `log_unit`
    # In lanes:
    weights: Array  # (classes or 0, rows) of the normal approximations that place the grid
    seen: Array  # (rows,) 1 for an observation
    occasions: Array  # (blocks,)
    used: Array  # (2, most rows, p + k + 1) a block's changed columns, and their derivative
    table: Array  # (most rows, 1 + q)
    slopes: Array  # likewise: the derivatives in its entries
    scaled: Array  # likewise: those times the observation's 1 / SD
    scores: Array  # (classes, blocks, coordinates) of each person; in df itself, and in the log of the correlation

    @step
    def add_log_density(self, density: Array) -> None:
        layout, theta = sized(self.layout, self.usual), self.climb.theta
        df = theta[0, df_column(layout)] if layout.residuals == STUDENT_T else 0.0
        if df:
            self.constant[0] = 0.5 * df * (math.log(0.5 * df) - 1.0) - math.lgamma(0.5 * df)
            self.constant[1] = 0.5 * _log_less_digamma(0.5 * df)
        for g in range(len(theta)):
            if self.placed[0]:
                free_root(self.climb.free[g], layout, self.root[g])
            else:
                covariance_root(theta[g], layout, self.root[g])
            for slot in range(layout.variances):
                variance = theta[g, variance_column(layout, slot)]
                self.scales[g, slot] = 1.0 / math.sqrt(variance)
                self.log_variance[g, slot] = self.log_unit + math.log(variance)
        for block in range(len(self.occasions)):
            _add_block(self, block, layout, df, density)

    @step
    def place(self) -> None:
        layout, self.placed[0] = sized(self.layout, self.usual), True
        for g in range(len(self.climb.theta)):
            free, row, extra = self.climb.free[g], self.climb.theta[g], _df_coordinate(layout) + layout.free_df
            place_growth(free, layout, row)
            if layout.free_df:
                tail = LEAST_TAIL + (GREATEST_TAIL - LEAST_TAIL) * math.sin(free[extra - 1]) ** 2
                row[df_column(layout)] = 1.0 / tail
            if layout.correlated:
                logit = min(max(free[extra], -WIDEST_LOGIT), WIDEST_LOGIT)
                row[correlation_column(layout)] = 1.0 / (1.0 + math.exp(-logit))
            for slot in range(1, layout.free_scores + 1):
                row[score_column(layout, slot)] = free[extra + slot - 1]

    @step
    def add_score(self, members: Array) -> None:
        layout, (theta, _, free, score) = self.layout, self.climb
        extra = _df_coordinate(layout) + layout.free_df
        for g in range(len(members)):
            for coordinate in range(score.shape[1]):
                summed, factor = double(0.0), 1.0
                for block in range(len(self.occasions)):
                    summed += as_lanes(members[g])[block] * as_lanes(self.scores)[g, block, coordinate]
                if layout.free_df and coordinate == extra - 1:
                    factor = (LEAST_TAIL - GREATEST_TAIL) * math.sin(2.0 * free[g, coordinate])
                    factor *= theta[g, df_column(layout)] ** 2
                elif layout.correlated and coordinate == extra:
                    factor = 1.0 - theta[g, correlation_column(layout)]
                score[g, coordinate] += factor * total(summed)
