"""The sampler for the models whose moments depend on the parameters, and so are summed afresh in each sweep.

Those have covariates, free time scores, correlated or robust residuals, or a variance for each occasion.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import class_size
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import as_lanes, total
from enumix.numerics.matrices import clear
from enumix.parts.growth.columns import (
    correlation_column,
    covariance_column,
    df_column,
    score_column,
    sized,
    variance_column,
)
from enumix.parts.growth.conjugate import (
    PriorRecord,
    draw_covariances,
    draw_means,
    draw_variances,
    log_class_prior,
    log_variances_prior,
)
from enumix.parts.growth.covariates import Equations, draw_coefficients
from enumix.parts.growth.effects import draw_effects
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import LAPLACE, NORMAL, Layout
from enumix.parts.growth.serial import Sequences, add_scores, whiten
from enumix.parts.growth.sums import (
    add_densities,
    prepare_densities,
    set_precisions,
    single_density,
    sum_features,
    sum_mean_equations,
)
from enumix.parts.growth.weights import (
    Weighted,
    add_normalisers,
    draw_df,
    draw_observation_weights,
    draw_person_weights,
    row_precision,
    set_residuals,
    sum_errors,
    sum_misfit,
    weigh_observations,
)
from enumix.priors.steps import NormalRecord, add_normal_prior, draw_normal

SWEEPS, DF_TAKEN, CORRELATION_TAKEN = range(3)  # in `RowSampler.counts`
CORRELATION_STEPS = 2  # in a sweep: one along the ridge, and one that leaves the covariance alone


class Extras(NamedTuple):
    """What a sampler needs for covariates, correlated residuals or free time scores. Without it, less is compiled."""

    equations: Equations
    persons: Sequences  # in lanes, as they were observed
    correlation_prior: tuple[float, float]  # beta
    scores_prior: NormalRecord
    jacobian: Array  # (1,) the log of the whitening's
    before: Array  # like `theta`
    precision: Array  # (free scores, free scores)
    vectors: Array  # (2, free scores) its pull, and room for noise


@step
def _set_columns(rows: Weighted, extras: Extras, row: Array, layout: Layout) -> None:
    persons, jacobian = extras.persons, double(0.0)
    for block in range(len(rows.misfit) if layout.correlated or layout.free_scores else 0):
        first, last = rows.first[block], rows.first[block + 1]
        columns, used = as_lanes(persons.columns)[first:last], as_lanes(rows.columns)[first:last]
        if layout.correlated:
            jacobian += whiten(columns, as_lanes(persons.gap)[first:last], row, layout, used)
        else:
            add_scores(columns, as_lanes(persons.per_score)[first:last], rows.slot[first:last], row, layout, used)
    extras.jacobian[0] = total(jacobian)


@subroutine
def _refresh(sampler: "RowSampler", extras: Extras | None) -> None:
    """Bring the columns, the moments and the effects' spreads up to date with `theta`."""
    layout = sized(sampler.layout, sampler.usual)
    if extras is not None:
        _set_columns(sampler.rows, extras, sampler.theta[0], layout)
    set_precisions(sampler.work, sampler.theta, layout)
    weigh_observations(sampler.rows, sampler.groups, sampler.work, sampler.theta, layout)
    prepare_densities(sampler.groups, sampler.work, sampler.theta, layout, 0.0)


@step
def _log_posterior(sampler: "RowSampler", extras: Extras, members: Array, layout: Layout) -> float:
    """Of the variances and the correlation's logit, given the classes, with the random effects integrated out."""
    theta, (a, b), likelihood = sampler.theta, extras.correlation_prior, double(0.0)
    correlation = theta[0, correlation_column(layout)]
    result = extras.jacobian[0] + a * math.log(correlation) + b * math.log1p(-correlation)
    for g in range(len(theta)):
        covariance, residual = log_variances_prior(theta[g], g, layout, sampler.prior)
        result += covariance if g == 0 or layout.own_covariance else 0.0
        result += residual + math.log(theta[g, variance_column(layout, 0)]) if g == 0 or layout.own_variance else 0.0
        for block in range(len(sampler.rows.misfit)):
            density = single_density(sampler.groups, sampler.work, theta, g, block, layout)
            likelihood += as_lanes(members[g])[block] * density
    return result + total(likelihood)


@step
def _propose_correlation(
    theta: Array, layout: Layout, persons: int, along_ridge: bool, rng: np.random.Generator
) -> None:
    """On the ridge, neighbouring outcomes keep their variances and covariance.

    There the residual variance times 1 - correlation stays, and the random effects give up some of what the residuals
    gain. A nearly singular covariance has nothing to give, so the other kind of step leaves it alone.
    """
    old, shortest = theta[0, correlation_column(layout)], min(0.5, 3.0 / math.sqrt(persons))
    odds = old / (1.0 - old) * math.exp(rng.standard_normal() * 2.0 * shortest ** rng.random())
    factor, gain, taken = (1.0 - old) * (1.0 + odds), 0.0, 0.5 + 0.5 * rng.random()
    if not along_ridge:
        factor, taken = factor ** rng.random(), 0.0
    for g in range(len(theta)):
        gain += (factor - 1.0) * theta[g, variance_column(layout, 0)] / len(theta)
    for g in range(len(theta)):
        row = theta[g]
        own = (factor - 1.0) * row[variance_column(layout, 0)] if layout.own_covariance else gain
        row[correlation_column(layout)] = odds / (1.0 + odds)
        row[variance_column(layout, 0)] *= factor
        for i in range(layout.q):
            row[covariance_column(layout, i, i)] -= own * taken * 0.3**i


@step
def _draw_correlation(
    sampler: "RowSampler", extras: Extras, members: Array, layout: Layout, along_ridge: bool, rng: np.random.Generator
) -> None:
    """A Metropolis step. A covariance that is not positive definite has a log prior that is not finite."""
    theta, before, gain = sampler.theta, extras.before, 0.0
    for sign in (-1.0, 1.0):
        gain += sign * _log_posterior(sampler, extras, members, layout)
        if sign > 0.0 and -rng.standard_exponential() < gain < math.inf:
            sampler.counts[CORRELATION_TAKEN] += 1
            return
        source, target = (theta, before) if sign < 0.0 else (before, theta)
        for g in range(theta.shape[0]):
            for column in range(theta.shape[1]):
                target[g, column] = source[g, column]
        if sign < 0.0:
            _propose_correlation(theta, layout, members.shape[1], along_ridge, rng)
        _refresh(sampler, extras)


@step
def _draw_scores(sampler: "RowSampler", extras: Extras, layout: Layout, rng: np.random.Generator) -> None:
    """Normal: given the persons' curves, each time score is the slope of a regression."""
    rows, work, count, pull = sampler.rows, sampler.work, layout.free_scores, extras.vectors[0]
    columns, per_score = as_lanes(extras.persons.columns), as_lanes(extras.persons.per_score)
    clear(extras.precision, count, count)
    clear(extras.vectors, 1, count)
    for block in range(len(rows.misfit)):
        for row in range(rows.first[block], rows.first[block + 1]):
            slot = rows.slot[row]
            if 0 < slot <= count:
                rest, change = columns[row, layout.p + layout.k], double(0.0)
                for i in range(layout.p + layout.k):
                    rest -= columns[row, i] * as_lanes(work.curve)[block, i]
                    change += per_score[row, i] * as_lanes(work.curve)[block, i]
                weighted = change * as_lanes(rows.weight)[row] * row_precision(rows, work, block, row, layout)
                extras.precision[slot - 1, slot - 1] += total(weighted * change)
                pull[slot - 1] += total(weighted * rest)
    add_normal_prior(extras.scores_prior, 0, count, 0, extras.precision, pull)
    draw_normal(rng, extras.precision, pull, count, extras.vectors[1])
    for g in range(len(sampler.theta)):
        for slot in range(count):
            sampler.theta[g, score_column(layout, slot + 1)] = pull[slot]
    _set_columns(rows, extras, sampler.theta[0], layout)


@step
def _draw_weights(sampler: "RowSampler", layout: Layout, rng: np.random.Generator, stream: Array) -> None:
    rows, occasions = sampler.rows, as_lanes(sampler.groups.occasions)
    set_precisions(sampler.work, sampler.theta, layout)
    if layout.residuals == LAPLACE:
        draw_observation_weights(rows, sampler.work, layout, stream)
        return
    sum_misfit(rows, sampler.work, layout)
    if layout.free_df:
        sampler.counts[DF_TAKEN] += draw_df(rows, occasions, sampler.theta, layout, sampler.df_prior, rng)
    draw_person_weights(rows, occasions, sampler.theta[0, df_column(layout)], stream)


@step
def _sweep(
    sampler: "RowSampler",
    extras: Extras | None,
    members: Array,
    rng: np.random.Generator,
    stream: Array,
) -> None:
    """What can be drawn with the random effects integrated out; then the effects, and the rest given them."""
    theta, rows, groups, work, prior = sampler.theta, sampler.rows, sampler.groups, sampler.work, sampler.prior
    layout = sized(sampler.layout, sampler.usual)
    if extras is not None:
        for turn in range(CORRELATION_STEPS if layout.correlated else 0):
            _draw_correlation(sampler, extras, members, layout, turn == 0, rng)
    sum_features(groups, work, layout, 0, members)
    if extras is not None:  # noqa: SIM102  Numba prunes only a test that stands alone
        if layout.k:
            draw_coefficients(rows, work, theta, layout, prior, extras.equations, rng)
            weigh_observations(rows, groups, work, theta, layout)
    for g in range(len(theta)):
        if not layout.k:
            sum_mean_equations(groups, work, g, layout)
            draw_means(work, theta, g, layout.p, prior, rng)
        else:
            work.sizes[g] = class_size(members, g)
    draw_effects(groups, work, theta, layout, stream)
    draw_covariances(work, theta, layout, prior, rng)
    if extras is not None:  # noqa: SIM102
        if layout.free_scores:
            _draw_scores(sampler, extras, layout, rng)
    set_residuals(rows, work, layout)
    if layout.variances > 1 or layout.free_scores:
        sum_errors(rows, work, layout)
    draw_variances(work, theta, layout, prior, rng)
    if layout.residuals != NORMAL:
        _draw_weights(sampler, layout, rng, stream)
    sampler.counts[SWEEPS] += 1


class RowSampler(NamedTuple):
    theta: Array
    rows: Weighted
    groups: Groups
    work: Work
    layout: Layout
    usual: bool | None
    prior: PriorRecord
    df_prior: tuple[float, float]  # the gamma's shape and rate
    extras: Extras | None
    counts: Array

    @step
    def add_log_density(self, density: Array) -> None:
        """Given the weights."""
        _refresh(self, self.extras)
        if len(density) > 1:
            add_densities(self.groups, self.work, self.theta, sized(self.layout, self.usual), 0, density)
            add_normalisers(self.rows, self.work, self.layout, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        _sweep(self, self.extras, members, rng, stream)

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_class_prior(self.theta[g], label, sized(self.layout, self.usual), self.prior)
