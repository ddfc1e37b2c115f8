"""Observations with weights: their moments, their residuals, and the draws of the weights and of the t's `df`."""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, mask_bits, sqrt, total, where
from enumix.numerics.matrices import clear
from enumix.numerics.variates import gamma, uniform
from enumix.parts.growth.columns import df_column
from enumix.parts.growth.density import COUNT, set_moments
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.noise import Reserve, take_normals
from enumix.parts.growth.student import log_t_fall, log_t_peak


class Weighted(NamedTuple):
    """Rows of lanes, as in `rows.py`."""

    first: Array  # (blocks + 1,)
    slot: Array  # (rows,)
    columns: Array  # (rows, p + k + 1) the design and then the outcome, with independent residuals
    seen: Array  # (rows,) 1 for an observation
    weight: Array  # (rows,) which multiplies the residual's precision
    residual: Array  # (rows,) about the person's drawn curve
    misfit: Array  # (blocks,) each person's sum of squared standardised residuals


@step
def own_class(values: Array, work: Work, block: int) -> Lanes:
    """Each person's entry of `values` (classes,)."""
    result = double(0.0)
    for g in range(len(values)):
        result += as_lanes(work.sums)[g, block, COUNT] * values[g]
    return result


@step
def weigh_observations(rows: Weighted, groups: Groups, work: Work, theta: Array, layout: Layout) -> None:
    """Reduce each person afresh, under the present weights, time-specific variances and effects of covariates."""
    for g in range(len(groups.gram)):
        precisions = work.precision[g, : layout.variances if layout.variances > 1 else 0]  # see `class_precision`
        for block in range(len(groups.occasions)):
            first, last = rows.first[block], rows.first[block + 1]
            columns, weights = as_lanes(rows.columns)[first:last], as_lanes(rows.weight)[first:last]
            gram, features = as_lanes(groups.gram)[g, block], as_lanes(groups.features)[g, block]
            set_moments(columns, weights, precisions, rows.slot[first:last], theta[g], layout, gram, features)


@step
def add_normalisers(rows: Weighted, work: Work, layout: Layout, density: Array) -> None:
    """Those of time-specific variances, where they differ between classes."""
    for g in range(len(density) if layout.variances > 1 and layout.own_variance else 0):
        logs = work.log_precision[g]
        for slot in range(layout.variances):
            logs[slot] = math.log(work.precision[g, slot])
        for block in range(len(rows.misfit)):
            for row in range(rows.first[block], rows.first[block + 1]):
                as_lanes(density[g])[block] += as_lanes(rows.seen)[row] * (0.5 * logs[rows.slot[row]])


@step
def set_residuals(rows: Weighted, work: Work, layout: Layout) -> None:
    columns, size = as_lanes(rows.columns), layout.p + layout.k
    for block in range(len(rows.misfit)):
        for row in range(rows.first[block], rows.first[block + 1]):
            residual = columns[row, size]
            for i in range(size):
                residual -= columns[row, i] * as_lanes(work.curve)[block, i]
            as_lanes(rows.residual)[row] = residual


@step
def sum_errors(rows: Weighted, work: Work, layout: Layout) -> None:
    """The weighted squared residuals, by class and variance."""
    classes, residual = len(work.sizes), as_lanes(rows.residual)
    clear(work.squared_error, classes, layout.variances)
    clear(work.seen, classes, layout.variances)
    for block in range(len(rows.misfit)):
        for row in range(rows.first[block], rows.first[block + 1]):
            slot = rows.slot[row] if layout.variances > 1 else 0
            error = as_lanes(rows.weight)[row] * residual[row] * residual[row]
            for g in range(classes if layout.own_variance else 1):
                member = as_lanes(work.sums)[g, block, COUNT] if layout.own_variance else double(1.0)
                work.squared_error[g, slot] += total(member * error)
                work.seen[g, slot] += total(member * as_lanes(rows.seen)[row])


@step
def row_precision(rows: Weighted, work: Work, block: int, row: int, layout: Layout) -> Lanes:
    """1 / the residual variance in each person's class."""
    slot = rows.slot[row] if layout.variances > 1 else 0
    return own_class(work.precision[:, slot], work, block) if layout.own_variance else double(work.precision[0, slot])


@step
def _log_df_posterior(rows: Weighted, occasions: Lanes, prior: tuple[float, float], log_excess: float) -> float:
    """Of log(df - 2), given the residuals, with the weights integrated out."""
    excess = math.exp(log_excess)
    df, result, peak = double(2.0 + excess), double(0.0), double(0.0)
    for block in range(len(occasions)):
        if block == 0 or mask_bits(occasions[block] != occasions[block - 1]):  # persons are sorted by their occasions
            peak = log_t_peak(occasions[block], df)
        result += peak - log_t_fall(as_lanes(rows.misfit)[block], occasions[block], df)
    return total(result) + prior[0] * log_excess - prior[1] * excess


@step
def draw_df(
    rows: Weighted, occasions: Lanes, theta: Array, layout: Layout, prior: tuple[float, float], rng: np.random.Generator
) -> bool:
    """A random-walk Metropolis step. Its length is random, because the posterior's width depends on `df` itself."""
    current = math.log(theta[0, df_column(layout)] - 2.0)
    shortest = min(0.5, 1.0 / math.sqrt(len(occasions)))
    proposal = current + rng.standard_normal() * 1.5 * shortest ** rng.random()
    gain = 0.0
    for sign, value in ((1.0, proposal), (-1.0, current)):
        gain += sign * _log_df_posterior(rows, occasions, prior, value)
    accepted = -rng.standard_exponential() < gain and proposal > -30.0
    for g in range(len(theta) if accepted else 0):
        theta[g, df_column(layout)] = 2.0 + math.exp(proposal)
    return accepted


@step
def sum_misfit(rows: Weighted, work: Work, layout: Layout) -> None:
    residual = as_lanes(rows.residual)
    for block in range(len(rows.misfit)):
        misfit = double(0.0)
        for row in range(rows.first[block], rows.first[block + 1]):
            misfit += residual[row] * residual[row] * row_precision(rows, work, block, row, layout)
        as_lanes(rows.misfit)[block] = misfit


@step
def draw_person_weights(rows: Weighted, occasions: Lanes, df: float, stream: Array) -> None:
    """Student t: w ~ Gamma((df + occasions) / 2, rate (df + misfit) / 2), one for each person."""
    for block in range(len(occasions)):
        weight = gamma(stream, 0.5 * (occasions[block] + df)) / (0.5 * (as_lanes(rows.misfit)[block] + df))
        for row in range(rows.first[block], rows.first[block + 1]):
            as_lanes(rows.weight)[row] = weight * as_lanes(rows.seen)[row]


@step
def _laplace_weight(reserve: Reserve, stream: Array, residual: Lanes) -> Lanes:
    """1 / v given a float32 residual N(0, v), v ~ Exp(1): inverse Gaussian (Michael, Schucany and Haas 1976)."""
    inverse_mean, deviate = abs(residual) * math.sqrt(0.5), take_normals(reserve, stream, WIDTH)
    half = 0.25 * deviate * deviate + 1e-15
    larger = inverse_mean + half + sqrt(half * (half + 2.0 * inverse_mean))
    keep = uniform(stream) * (larger + inverse_mean) <= larger
    return double(where(keep, single(1.0), larger) / where(keep, larger, inverse_mean * inverse_mean))


@step
def draw_observation_weights(rows: Weighted, work: Work, layout: Layout, stream: Array) -> None:
    """Laplace: one for each observation."""
    for block in range(len(rows.misfit)):
        for row in range(rows.first[block], rows.first[block + 1]):
            scale = sqrt(single(row_precision(rows, work, block, row, layout)))
            weight = _laplace_weight(work.reserve, stream, single(as_lanes(rows.residual)[row]) * scale)
            as_lanes(rows.weight)[row] = weight * as_lanes(rows.seen)[row]
