"""The steps that observation weights add to a sweep: residuals by slot, the t's degrees of freedom, the weights."""

import math

import numpy as np

from enumix.families.growth.kernels.density import COUNT, variance_column
from enumix.families.growth.kernels.groups import Groups, Work
from enumix.families.growth.kernels.student import log_t_fall, log_t_peak
from enumix.families.growth.layout import Layout, Prior
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, mask_bits, sqrt, total
from enumix.numerics.variates import gamma, inverse_gaussian


@step
def sum_errors(groups: Groups, work: Work, layout: Layout) -> None:
    """Each observation's squared residual about its person's curve and, with slots, their sums by class and slot."""
    design, seen, errors = as_lanes(groups.row_design), as_lanes(groups.row_seen), as_lanes(work.row_error)
    classes = len(work.sizes) if layout.slots > 1 else 0
    for g in range(classes):
        for slot in range(layout.slots):
            work.errors[g, slot] = work.seen[g, slot] = 0.0
    for block in range(len(groups.occasions)):
        for row in range(groups.first_row[block], groups.first_row[block + 1]):
            residual = as_lanes(groups.row_outcome)[row]
            for i in range(layout.p):
                residual -= design[row, i] * as_lanes(work.curve)[block, i]
            errors[row] = residual * residual
            for g in range(classes):
                member = as_lanes(work.sums)[g, block, COUNT]
                work.errors[g, groups.row_slot[row]] += total(member * as_lanes(work.row_weight)[row] * errors[row])
                work.seen[g, groups.row_slot[row]] += total(member * seen[row])


@step
def standardise_errors(groups: Groups, work: Work, theta: Array, layout: Layout) -> None:
    """Divide the squared residuals by their own class's variance, and sum them by person."""
    errors = as_lanes(work.row_error)
    for block in range(len(groups.occasions)):
        misfit = double(0.0)
        for row in range(groups.first_row[block], groups.first_row[block + 1]):
            column, precision = variance_column(layout, groups.row_slot[row]), double(0.0)
            for g in range(len(theta)):
                precision += as_lanes(work.sums)[g, block, COUNT] * (1.0 / theta[g, column])
            errors[row] *= precision
            misfit += errors[row]
        as_lanes(work.misfit)[block] = misfit


@step
def _log_df_posterior(groups: Groups, work: Work, prior: Prior, log_excess: float) -> float:
    """Of log(df - 2), given the residuals, with the weights integrated out."""
    excess, occasions = math.exp(log_excess), as_lanes(groups.occasions)
    df, result, peak = double(2.0 + excess), double(0.0), double(0.0)
    for block in range(len(occasions)):
        if block == 0 or mask_bits(occasions[block] != occasions[block - 1]):  # persons are sorted by their occasions
            peak = log_t_peak(occasions[block], df)
        result += peak - log_t_fall(as_lanes(work.misfit)[block], occasions[block], df)
    return total(result) + prior.df_shape * log_excess - prior.df_rate * excess


@step
def draw_df(groups: Groups, work: Work, theta: Array, layout: Layout, prior: Prior, rng: np.random.Generator) -> None:
    """A random-walk Metropolis step. Its length is random, because the posterior's width depends on `df` itself."""
    column = variance_column(layout, layout.slots)
    current = math.log(theta[0, column] - 2.0)
    shortest = min(0.5, 1.0 / math.sqrt(len(groups.occasions)))
    proposal = current + rng.standard_normal() * 1.5 * shortest ** rng.random()
    gain = 0.0
    for sign, value in ((1.0, proposal), (-1.0, current)):
        gain += sign * _log_df_posterior(groups, work, prior, value)
    if math.log(rng.random()) < gain and proposal > -30.0:
        for g in range(len(theta)):
            theta[g, column] = 2.0 + math.exp(proposal)


@step
def draw_person_weights(groups: Groups, work: Work, df: float, stream: Array) -> None:
    """Student t: w ~ Gamma((df + occasions) / 2, rate (df + misfit) / 2), one for each person."""
    for block in range(len(groups.occasions)):
        weight = gamma(stream, 0.5 * (as_lanes(groups.occasions)[block] + df))
        weight /= 0.5 * (as_lanes(work.misfit)[block] + df)
        for row in range(groups.first_row[block], groups.first_row[block + 1]):
            as_lanes(work.row_weight)[row] = weight * as_lanes(groups.row_seen)[row]


@step
def laplace_weight(stream: Array, error: Lanes) -> Lanes:
    """1 / v for a residual N(0, v), v ~ Exp(1), given its square: inverse Gaussian."""
    return inverse_gaussian(stream, sqrt(0.5 * error), 2.0)


@step
def draw_observation_weights(groups: Groups, work: Work, stream: Array) -> None:
    for row in range(len(groups.row_slot)):
        weight = laplace_weight(stream, as_lanes(work.row_error)[row])
        as_lanes(work.row_weight)[row] = weight * as_lanes(groups.row_seen)[row]
