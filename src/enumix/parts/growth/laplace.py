"""Laplace residuals: the integral over one person's random effects.

With a table as in `posterior.py`, the integrand is phi(e) exp(-sqrt(2) sum_t |r_t - U_t e|). Its kinks defeat ordinary
quadrature, so the integral over the first effect is done exactly. That smooths the rest, which a grid covers, placed
by a normal approximation to the person's posterior.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, minimum, rough_exp, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, mask_bits, scratch, sqrt, where
from enumix.numerics.matrices import clear
from enumix.parts.growth.columns import LOG_2PI
from enumix.parts.growth.kinks import (
    BEND,
    KINK,
    LEVEL,
    MASS,
    MASS_BELOW,
    MOMENT,
    MOMENT_BELOW,
    Kinks,
    find_peaks,
    integrate_kinks,
    new_kinks,
    sort_kinks,
    unsort,
)
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import LOADING, RESIDUAL, backward, cross_products, factorise, forward, left_over

RATE = math.sqrt(2)  # of a Laplace density with variance 1
LOG_PEAK = 0.5 * math.log(math.pi)  # its log at 0, less the normal density's normalising term
CURVATURE = 0.5  # of the log-likelihood, over that of its variational bound, as in a long series
LEAST_LOADING = 1e-7  # on the first effect, which keeps every kink finite
BATCH, SLOPES_BATCH = 7, 4  # of the grid's points: the nodes at a fineness of 1, and in a short climb
_CENTRAL, _STEEPNESS, _SHIFTS = range(3)  # the columns of `Grid.lines`


class Grid(NamedTuple):
    """One axis of the grid, in posterior standard deviations, and room in lanes for one person's observations."""

    nodes: Array
    log_widths: Array
    tolerance: float  # of the normal approximation's weights
    lines: Array  # (most occasions, _SHIFTS + q) float32: each kink at the centre, and how the other effects move it
    offsets: Array  # (batch, q) float32: from the centre, of the points that are in `kinks`
    kinks: Kinks


def new_grid(fineness: float, occasions: int, q: int, tolerance: float, *, slopes: bool) -> Grid:
    batch, count = SLOPES_BATCH if slopes else BATCH, math.ceil(BATCH * fineness)
    nodes, log_widths = _stretched_rule(count + -count % batch if q == 2 else count)  # no place in a batch need be idle
    lines, offsets = (lane_zeros(*shape, dtype=np.float32) for shape in ((occasions, _SHIFTS + q), (batch, q)))
    return Grid(nodes, log_widths, tolerance, lines, offsets, new_kinks(int(occasions), batch, reversible=slopes))


@cache
def _stretched_rule(count: int) -> Array:
    """Gauss-Hermite nodes, moved closer in the middle, where the kinks are felt, and further out in the long tails.

    With their log widths. The two constants gave the least error for simulated persons with 3 to 30 occasions.
    """
    plain, masses = np.polynomial.hermite_e.hermegauss(count)
    scale, stretch = 1.6 / math.sqrt(count), 0.013 * plain**2
    nodes, log_widths = scale * plain * (1 + stretch), np.log(masses * (1 + 3 * stretch)) + plain**2 / 2
    log_widths += LOG_2PI / 2 - np.logaddexp.reduce(log_widths - nodes**2 / 2)  # exact for a normal posterior
    return np.array([nodes, log_widths], np.float32)


@step
def _approximate(table: Lanes, q: int, tolerance: float, weights: Lanes, factor: Lanes, centre: Lanes) -> None:
    """Reweight by the expected squared residuals until the weights settle, as in variational Bayes.

    Sets the mean and the factor of the precision. The `weights` that were found last are the best start.
    """
    information, reach = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    for _ in range(100):
        cross_products(table, weights, q, information, centre)
        factorise(information, double(1.0), q, factor)
        forward(factor, centre, q)
        backward(factor, centre, q)
        change = single(0.0)
        for t in range(len(table)):
            for k in range(q):
                reach[k] = table[t, LOADING + k]
            residual = left_over(table, t, centre, q)
            square = single(residual * residual + forward(factor, reach, q))
            spread = sqrt(minimum(square, 1e30) + 1e-12)  # and never NaN, which the next draws would inherit
            change = maximum(where(spread > 2e-6, abs(single(weights[t]) * spread - RATE), 0.0), change)
            weights[t] = double(RATE / spread)
        if not mask_bits(change > RATE * tolerance):
            break
    factorise(information, double(CURVATURE), q, factor)


@step
def log_laplace_density(table: Lanes, effects: Lanes, q: int) -> Lanes:
    """Given the effects, less its value for residuals of 0."""
    result = double(0.0)
    for t in range(len(table)):
        result -= RATE * abs(left_over(table, t, effects, q))
    return result


@step
def _set_lines(table: Lanes, q: int, centre: Lanes, lines: Lanes) -> tuple[Lanes, bool]:
    """Measured from the centre, so that float32 is enough. Returns the summed steepness, and whether it is even."""
    steepness, equal = single(0.0), True
    for t in range(len(table)):
        residual, loading = single(left_over(table, t, centre, q)), single(table[t, LOADING])
        size = abs(residual)
        for k in range(1, q):
            size += abs(single(table[t, LOADING + k]))
        least = LEAST_LOADING + 1e-10 * size
        loading = where(abs(loading) > least, loading, least)
        lines[t, _CENTRAL], lines[t, _STEEPNESS] = residual / loading, RATE * loading
        for k in range(1, q):
            lines[t, _SHIFTS + k] = single(table[t, LOADING + k]) / loading
        steepness += abs(lines[t, _STEEPNESS])
        equal &= not mask_bits(lines[t, _STEEPNESS] != lines[0, _STEEPNESS])
    return steepness, equal


@step
def _set_kinks(grid: Grid, count: int, q: int, points: range, batch: int, factor: Lanes, centre: Lanes) -> None:
    """For the first of these `points` of the grid. The digits of a point's number are its nodes."""
    lines, table, offset = as_lanes(grid.lines), as_lanes(grid.kinks.table), scratch(single(0.0), MAX_TERMS)
    for b in range(batch):
        level, digits = single(0.0 if points.start + b < points.stop else -1e37), min(points.start + b, points.stop - 1)
        for k in range(q - 1, 0, -1):
            digits, node = divmod(digits, len(grid.nodes)) if k > 1 else (0, digits)
            entry = single(grid.nodes[node])
            for j in range(k + 1, q):
                entry -= single(factor[j, k]) * offset[j]
            offset[k] = as_lanes(grid.offsets)[b, k] = entry * single(factor[k, k])
            level += grid.log_widths[node] - offset[k] * (single(centre[k]) + 0.5 * offset[k])
        for t in range(count):
            kink, steepness = lines[t, _CENTRAL], abs(lines[t, _STEEPNESS])
            for k in range(1, q):
                kink -= lines[t, _SHIFTS + k] * offset[k]
            table[KINK, t, b], table[BEND, t, b] = kink, 2.0 * steepness
            level -= steepness * kink
        as_lanes(grid.kinks.integrals)[LEVEL, b] = level


@step
def _add_slopes(grid: Grid, q: int, batch: int, centre: Lanes, kept: Lanes, sums: Lanes) -> None:
    """Multiply `sums` by `kept`, and add the integrals of -sign(e_0 - kink) (1, e) over a batch of points."""
    table, integrals = as_lanes(grid.kinks.table), as_lanes(grid.kinks.integrals)
    apart = scratch(single(0.0), MAX_TERMS)
    unsort(grid.kinks, batch)
    for t in range(len(sums)):
        signed = single(0.0)
        for k in range(q):
            apart[k] = 0.0
        for b in range(batch):
            mass = 2.0 * table[MASS_BELOW, t, b] - integrals[MASS, b]
            signed += mass
            apart[0] += 2.0 * table[MOMENT_BELOW, t, b] - integrals[MOMENT, b]
            for k in range(1, q):
                apart[k] += mass * as_lanes(grid.offsets)[b, k]
        sums[t, RESIDUAL] = kept * sums[t, RESIDUAL] + double(signed)
        for k in range(q):
            sums[t, LOADING + k] = kept * sums[t, LOADING + k] + double(signed) * centre[k] + double(apart[k])


@step
def integrate_effects(
    table: Lanes, q: int, grid: Grid, weights: Lanes, factor: Lanes, centre: Lanes, slopes: Lanes | None
) -> Lanes:
    """The log density with the effects integrated out, less `LOG_PEAK` and the normal's term for each observation.

    It leaves the normal approximation in the next three arguments. `slopes`, if given, is set to the derivative in each
    entry of the table.
    """
    count, lines = len(table), as_lanes(grid.lines)
    if q == 0:
        if slopes is not None:
            for t in range(count):
                slopes[t, RESIDUAL] = where(table[t, RESIDUAL] > 0.0, -RATE, RATE)
        return log_laplace_density(table, centre, 0)
    _approximate(table, q, grid.tolerance, weights, factor, centre)
    steepness, equal = _set_lines(table, q, centre, lines)
    volume, points, at_centre = double(1.0), 1, -0.5 * (q * LOG_2PI + centre[0] * centre[0])
    for k in range(1, q):
        volume *= factor[k, k]
        points *= len(grid.nodes)
        at_centre -= 0.5 * centre[k] * centre[k]
    if slopes is not None:
        clear(slopes, count, LOADING + q)
    top, total, first_slope = single(-1e37), single(0.0), steepness - single(centre[0])
    batch = 1 if q == 1 else BATCH if slopes is None else SLOPES_BATCH
    for first in range(0, points, batch):
        _set_kinks(grid, count, q, range(first, points), batch, factor, centre)
        sort_kinks(grid.kinks, count, batch, equal)
        before, top = top, find_peaks(grid.kinks, count, batch, first_slope, top)
        kept = rough_exp(before - top)
        total = kept * total + integrate_kinks(grid.kinks, count, batch, first_slope, top, slopes is not None)
        if slopes is not None:
            _add_slopes(grid, q, batch, centre, double(kept), slopes)
    total = maximum(total, 1e-20)
    if slopes is not None:
        for t in range(count):
            scale = double(where(lines[t, _STEEPNESS] > 0.0, single(RATE), -RATE) / total)
            for k in range(LOADING + q):
                slopes[t, k] *= scale if k else -scale
    return at_centre + double(top) + double(log(total * single(volume)))
