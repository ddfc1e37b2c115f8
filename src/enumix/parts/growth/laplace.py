"""Laplace residuals: the integral over one person's random effects.

With a table as in `posterior.py`, the integrand is phi(e) exp(-sqrt(2) sum_t |r_t - U_t e|). Its kinks defeat ordinary
quadrature, so the integral over the first effect is done exactly. That smooths the rest, which a grid covers, placed
by a normal approximation to the person's posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane_zeros, mask_bits, scratch, sqrt, where
from enumix.numerics.matrices import clear
from enumix.numerics.variates import uniform
from enumix.parts.growth.columns import LOG_2PI
from enumix.parts.growth.kinks import KINK, MASS, MOMENT, STEEPNESS, integrate_kinks, new_network, plan_sort
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.noise import Reserve, take_normals
from enumix.parts.growth.posterior import LOADING, RESIDUAL, backward, cross_products, factorise, forward, left_over

RATE = math.sqrt(2)  # of a Laplace density with variance 1
LOG_PEAK = 0.5 * math.log(math.pi)  # its log at 0, less the normal density's normalising term
INNER_SWEEPS = 8
WIDER = 1.05  # a posterior, than its variational approximation
LEAST_LOADING = 1e-7  # on the first effect, which keeps every kink finite
_CENTRAL, _STEEPNESS, _SHIFTS = range(3)  # the columns of `Grid.lines`


class Grid(NamedTuple):
    """One axis of the grid, in posterior standard deviations, and room in lanes for one person's observations."""

    nodes: Array
    log_widths: Array
    tolerance: float  # of the normal approximation's weights
    weights: Array  # (sets, rows) of that approximation. The last ones that were found are the start for the next
    lines: Array  # (most occasions, _SHIFTS + q) float32: each kink at the centre, and how the other effects move it
    kinks: Array  # (most occasions, 4) float32
    network: Array  # that sorts them


def new_grid(fineness: float, occasions: int, q: int, weights: tuple[int, int], tolerance: float = 0.08) -> Grid:
    """Even steps in u, at x = 3 sinh(u / 3): close in the middle, yet reaching into exponential tails.

    A fineness of 0 gives four Gauss-Hermite nodes, the fewest that steer the first steps of a climb well.
    """
    if fineness:
        stride = 0.95 / fineness
        steps = math.ceil(3 * math.asinh((3 + 2 * fineness) / 3) / stride - 0.5)
        even = stride * np.arange(-steps, steps + 1) / 3
        nodes, log_widths = 3 * np.sinh(even), np.log(stride * np.cosh(even))
    else:
        nodes, masses = np.polynomial.hermite_e.hermegauss(4)
        nodes, log_widths = WIDER * nodes, np.log(WIDER * masses) + nodes**2 / 2
    lines, kinks = (lane_zeros(occasions, columns, dtype=np.float32) for columns in (_SHIFTS + q, MOMENT + 1))
    start = lane_zeros(*weights)
    start += RATE
    return Grid(nodes, log_widths, tolerance, start, lines, kinks, new_network(int(occasions)))


@step
def laplace_weight(reserve: Reserve, stream: Array, residual: Lanes) -> Lanes:
    """1 / v given a float32 residual N(0, v), v ~ Exp(1): inverse Gaussian (Michael, Schucany and Haas 1976)."""
    inverse_mean, deviate = abs(residual) * (1.0 / RATE), take_normals(reserve, stream, WIDTH)
    half = 0.25 * deviate * deviate + 1e-15
    larger = inverse_mean + half + sqrt(half * (half + 2.0 * inverse_mean))
    keep = uniform(stream) * (larger + inverse_mean) <= larger
    return double(where(keep, single(1.0), larger) / where(keep, larger, inverse_mean * inverse_mean))


@step
def _half_solve(table: Lanes, weights: Lanes, q: int, factor: Lanes, effects: Lanes) -> None:
    """Given the weights the effects are normal, with the mean that `backward` makes of `effects`."""
    cross_products(table, weights, q, factor, effects)
    factorise(factor, double(1.0), q, factor)
    forward(factor, effects, q)


@step
def _approximate(table: Lanes, q: int, tolerance: float, weights: Lanes, factor: Lanes, centre: Lanes) -> None:
    """The variational normal approximation: reweight by the expected squared residuals until the weights settle."""
    reach = scratch(double(0.0), MAX_TERMS)
    for _ in range(100):
        _half_solve(table, weights, q, factor, centre)
        backward(factor, centre, q)
        change = single(0.0)
        for t in range(len(table)):
            for k in range(q):
                reach[k] = table[t, LOADING + k]
            residual = left_over(table, t, centre, q)
            square = minimum(
                single(residual * residual + forward(factor, reach, q)), 1e30
            )  # and not NaN, which would last
            spread = sqrt(square + 1e-12)
            change = maximum(where(spread > 2e-6, abs(single(weights[t]) * spread - RATE), 0.0), change)
            weights[t] = double(RATE / spread)
        if not mask_bits(change > RATE * tolerance):
            break


@step
def log_laplace_density(table: Lanes, effects: Lanes, q: int) -> Lanes:
    """Given the effects, less its value for residuals of 0."""
    result = double(0.0)
    for t in range(len(table)):
        result -= RATE * abs(left_over(table, t, effects, q))
    return result


@step
def _kink(lines: Lanes, t: int, offset: Lanes, q: int) -> Lanes:
    kink = lines[t, _CENTRAL]
    for k in range(1, q):
        kink -= lines[t, _SHIFTS + k] * offset[k]
    return kink


@step
def _add_slopes(
    grid: Grid,
    q: int,
    centre: Lanes,
    offset: Lanes,
    integrals: tuple[Lanes, Lanes],
    parts: tuple[Lanes, Lanes],
    sums: Lanes,
) -> None:
    """Shrink `sums` by the first of `parts`, and add the second times the integrals of -sign(e_0 - kink) (1, e)."""
    kinks, (mass, moment), (kept, part) = as_lanes(grid.kinks), integrals, parts
    for t in range(len(sums)):
        kink, mass_below, moment_below = _kink(as_lanes(grid.lines), t, offset, q), kinks[0, MASS], kinks[0, MOMENT]
        for place in range(1, len(sums)):  # where the sort has put it, allowing for rounding
            past = kink > 0.5 * (kinks[place - 1, KINK] + kinks[place, KINK])
            mass_below = where(past, kinks[place, MASS], mass_below)
            moment_below = where(past, kinks[place, MOMENT], moment_below)
        sign = double(part * (2.0 * mass_below - mass))
        sums[t, RESIDUAL] = double(kept) * sums[t, RESIDUAL] + sign
        for k in range(q):
            apart = sign * double(offset[k]) if k else double(part * (2.0 * moment_below - moment))
            sums[t, LOADING + k] = double(kept) * sums[t, LOADING + k] + sign * centre[k] + apart


@step
def integrate_effects(table: Lanes, q: int, grid: Grid, weights: Lanes, slopes: Lanes | None) -> Lanes:
    """The log density with the effects integrated out, less `LOG_PEAK` and the normal's term for each observation.

    `slopes`, if given, is set to its derivative in each entry of the table.
    """
    factor, centre = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    offset, lines, kinks = scratch(single(0.0), MAX_TERMS), as_lanes(grid.lines), as_lanes(grid.kinks)[: len(table)]
    if q == 0:
        if slopes is not None:
            for t in range(len(table)):
                slopes[t, RESIDUAL] = where(table[t, RESIDUAL] > 0.0, -RATE, RATE)
        return log_laplace_density(table, centre, 0)
    _approximate(table, q, grid.tolerance, weights, factor, centre)
    plan_sort(grid.network, len(table))
    volume, points, at_centre = double(1.0), 1, -0.5 * (q * LOG_2PI + centre[0] * centre[0])
    for k in range(1, q):
        volume *= factor[k, k]
        points *= len(grid.nodes)
        at_centre -= 0.5 * centre[k] * centre[k]
    for t in range(len(table)):  # measured from the centre, so that float32 is enough
        loading = single(where(abs(table[t, LOADING]) > LEAST_LOADING, table[t, LOADING], LEAST_LOADING))
        lines[t, _CENTRAL], lines[t, _STEEPNESS] = single(left_over(table, t, centre, q)) / loading, RATE * loading
        for k in range(1, q):
            lines[t, _SHIFTS + k] = single(table[t, LOADING + k]) / loading
    if slopes is not None:
        clear(slopes, len(table), LOADING + q)
    top, total = single(-1e37), single(0.0)
    for point in range(points):
        value, digits = single(0.0), point
        for k in range(q - 1, 0, -1):
            digits, node = divmod(digits, len(grid.nodes))
            entry = single(grid.nodes[node])
            for j in range(k + 1, q):
                entry -= single(factor[j, k]) * offset[j]
            offset[k] = entry * single(factor[k, k])
            value += grid.log_widths[node] - offset[k] * (single(centre[k]) + 0.5 * offset[k])
        for t in range(len(table)):
            kinks[t, KINK], kinks[t, STEEPNESS] = _kink(lines, t, offset, q), abs(lines[t, _STEEPNESS])
        peak, mass, moment = integrate_kinks(kinks, grid.network, -single(centre[0]))
        value += peak
        ratio = exp(-abs(value - top))
        kept, part = where(value > top, ratio, 1.0), where(value > top, 1.0, ratio)
        top, total = maximum(value, top), kept * total + part * mass
        if slopes is not None:
            _add_slopes(grid, q, centre, offset, (mass, moment), (kept, part), slopes)
    if slopes is not None:
        for t in range(len(table)):
            scale = double(where(lines[t, _STEEPNESS] > 0.0, single(RATE), -RATE) / total)
            for k in range(LOADING + q):
                slopes[t, k] *= scale if k else -scale
    return at_centre + double(top) + log(double(total) * volume)


@step
def draw_standardised_effects(
    table: Lanes, q: int, weights: Lanes, reserve: Reserve, stream: Array, effects: Lanes
) -> None:
    """From their posterior: a short Gibbs chain over effects and `weights`, which start at the approximation's."""
    factor = scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    for sweep in range(INNER_SWEEPS if q else 0):
        for t in range(len(table) if sweep else 0):
            weights[t] = laplace_weight(reserve, stream, single(left_over(table, t, effects, q)))
        _half_solve(table, weights, q, factor, effects)
        for k in range(q):
            effects[k] += double(take_normals(reserve, stream, WIDTH))
        backward(factor, effects, q)
