"""Laplace residuals: the integral over one person's random effects, for sixteen draws.

In standardised effects e ~ N(0, I), the integrand is phi(e) exp(-sqrt(2) sum_t |residual_t - loading_t . e|). Its kinks
defeat ordinary quadrature, so the integral over the first effect is done exactly, piece by piece between them. That
smooths the rest, which a grid covers, placed by a normal approximation to the person's posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.families.growth.kernels.density import LOG_2PI, variance_column
from enumix.families.growth.kernels.weights import laplace_weight
from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.functions import add_exp, double, exp, log, maximum, mills_ratio, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, lane_zeros, largest, scratch, sqrt, where
from enumix.numerics.matrices import cholesky, solve
from enumix.numerics.variates import normal

RATE = math.sqrt(2)  # of a Laplace density with variance 1
INNER_SWEEPS = 12
RESIDUAL, WEIGHT, KINK, STEEPNESS, LOADING = range(5)  # the columns of `Grid.table`


class Grid(NamedTuple):
    """One axis of the grid, in posterior standard deviations, and room for one person's observations."""

    nodes: Array
    log_widths: Array
    table: Array  # (most occasions, LOADING + q) lanes


def new_grid(fineness: float, occasions: int, q: int) -> Grid:
    """Even steps in u, at x = 3 sinh(u / 3): close in the middle, yet reaching into exponential tails."""
    stride = 0.9 / fineness
    steps = math.ceil(3 * math.asinh((4.5 + 2 * fineness) / 3) / stride - 0.5)
    even = stride * np.arange(-steps, steps + 1) / 3
    return Grid(3 * np.sinh(even), np.log(stride * np.cosh(even)), lane_zeros(occasions, LOADING + q))


@step
def standardise(persons: Persons, person: int, row: Lanes, root: Lanes, layout: Layout, table: Lanes) -> None:
    """Fill a row of `table` per observation, with residuals and loadings in residual SDs."""
    first = persons.first[person]
    for t in range(len(table)):
        terms = persons.design[first + t]
        scale = 1.0 / sqrt(row[variance_column(layout, persons.slot[first + t])])
        residual = double(persons.outcome[first + t])
        for i in range(layout.p):
            residual -= terms[i] * row[1 + i]
        table[t, RESIDUAL], table[t, WEIGHT] = residual * scale, double(1.0)
        for k in range(layout.q):
            loading = double(0.0)
            for i in range(k + 1):
                loading += terms[i] * root[i, k]
            table[t, LOADING + k] = loading * scale


@step
def _left_over(table: Lanes, t: int, effects: Lanes, first: int, q: int) -> Lanes:
    """Observation t's residual after the effects from `first` on."""
    residual = table[t, RESIDUAL]
    for k in range(first, q):
        residual -= table[t, LOADING + k] * effects[k]
    return residual


@step
def _normal_posterior(table: Lanes, q: int, noise: Lanes, factor: Lanes, effects: Lanes) -> None:
    """Given the weights, the effects are normal with precision factor factor'. Sets them to the mean, plus noise."""
    for i in range(q):
        effects[i] = 0.0
        for j in range(i + 1):
            factor[i, j] = 1.0 if i == j else 0.0
    for t in range(len(table)):
        for i in range(q):
            weighted = table[t, WEIGHT] * table[t, LOADING + i]
            effects[i] += weighted * table[t, RESIDUAL]
            for j in range(i + 1):
                factor[i, j] += weighted * table[t, LOADING + j]
    cholesky(factor, q, factor)
    solve(factor, effects, noise, q)


@step
def _approximate(table: Lanes, q: int, factor: Lanes, centre: Lanes) -> None:
    """The variational normal approximation: reweight by the expected squared residuals until the weights settle."""
    zero, reach = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    inverse = scratch(double(0.0), MAX_TERMS)
    for k in range(q):
        zero[k] = 0.0
    for _ in range(100):
        _normal_posterior(table, q, zero, factor, centre)
        change = double(0.0)
        for k in range(q):
            inverse[k] = 1.0 / factor[k, k]
        for t in range(len(table)):
            residual = _left_over(table, t, centre, 0, q)
            expected = residual * residual + 1e-12
            for k in range(q):
                entry = table[t, LOADING + k]
                for j in range(k):
                    entry -= factor[k, j] * reach[j]
                reach[k] = entry * inverse[k]
                expected += reach[k] * reach[k]
            weight = double(RATE / sqrt(single(expected)))
            change = maximum(double(abs(single(table[t, WEIGHT]) / single(weight) - 1.0)), change)
            table[t, WEIGHT] = weight
        if largest(change) < 0.08:
            break


@step
def _order_pair(one: Lanes, other: Lanes) -> None:
    swap = one[KINK] > other[KINK]
    for column in range(KINK, STEEPNESS + 1):
        one[column], other[column] = where(swap, other[column], one[column]), where(swap, one[column], other[column])


@step
def _sort_kinks(table: Lanes) -> None:
    """Batcher's merge exchange: a fixed sequence of comparisons, so each lane can end in its own order."""
    count, top = len(table), 1
    while 2 * top < count:
        top *= 2
    bit = top
    while bit > 0:
        merge, wanted, distance = top, 0, bit
        while distance > 0:
            i = wanted
            while i < count - distance:  # over each i whose `bit` is as wanted
                _order_pair(table[i], table[i + distance])
                i += 1 if (i + 1) & bit == wanted else 1 + bit
            merge, wanted, distance = merge >> 1, bit, merge - bit
        bit >>= 1


@step
def _first_effect_integral(table: Lanes) -> tuple[Lanes, Lanes]:
    """The integral of exp(-e^2 / 2 - sum_t steepness_t |e - kink_t|), as the log of its peak, and the rest.

    Between kinks the integrand is a normal curve. Each kink contributes the tails, by Mills' ratio, of the curves on
    its two sides, and the one piece that may hold its own mode contributes a whole curve.
    """
    _sort_kinks(table)
    first_slope, level = double(0.0), double(0.0)
    for t in range(len(table)):
        first_slope += table[t, STEEPNESS]
        level -= table[t, STEEPNESS] * table[t, KINK]
    first_level, slope, lower, peak = level, first_slope, double(-math.inf), double(-math.inf)
    for t in range(len(table) + 1):
        upper = table[t, KINK] if t < len(table) else double(math.inf)
        best = minimum(maximum(slope, lower), upper)
        peak = maximum(level + best * (slope - 0.5 * best), peak)
        if t < len(table):
            slope, level, lower = slope - 2.0 * table[t, STEEPNESS], level + 2.0 * table[t, STEEPNESS] * upper, upper
    slope, level, tails, whole = first_slope, first_level, single(0.0), single(1.0)
    for t in range(len(table)):
        kink = table[t, KINK]
        height, before = exp(single(level + kink * (slope - 0.5 * kink) - peak)), single(kink - slope)
        slope, level = slope - 2.0 * table[t, STEEPNESS], level + 2.0 * table[t, STEEPNESS] * kink
        after = single(kink - slope)
        left, right = mills_ratio(abs(before)), mills_ratio(abs(after))
        tails += height * (where(after > 0.0, right, -right) - where(before > 0.0, left, -left))
        whole = where((after > 0.0) & (before <= 0.0), 0.0, whole)  # the peak is this kink
    return peak, maximum(tails + whole * math.sqrt(2 * math.pi), 1e-30)


@step
def log_laplace_density(table: Lanes, effects: Lanes, q: int) -> Lanes:
    """Given the effects, less the normal density's normalising term."""
    result = double(0.5 * len(table) * math.log(math.pi))
    for t in range(len(table)):
        result -= RATE * abs(_left_over(table, t, effects, 0, q))
    return result


@step
def integrate_effects(table: Lanes, q: int, grid: Grid) -> Lanes:
    """The log density with the effects integrated out, less the normal density's normalising term."""
    factor, centre = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    offset, effects = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    if q == 0:
        return log_laplace_density(table, effects, 0)
    if q > 1:
        _approximate(table, q, factor, centre)
    volume, points = double(1.0), 1
    for k in range(1, q):
        factor[k, k] = 1.0 / factor[k, k]
        volume *= factor[k, k]
        points *= len(grid.nodes)
    for t in range(len(table)):  # a floor on the first loading keeps every kink finite
        loading = table[t, LOADING]
        table[t, WEIGHT] = 1.0 / where(abs(loading) > 1e-7, loading, 1e-7)
    top, mass = double(-1e300), double(0.0)
    for point in range(points):
        value, digits = double(0.0), point
        for k in range(q - 1, 0, -1):
            digits, node = divmod(digits, len(grid.nodes))
            entry = double(grid.nodes[node])
            for j in range(k + 1, q):
                entry -= factor[j, k] * offset[j]
            offset[k] = entry * factor[k, k]
            effects[k] = centre[k] + offset[k]
            value += grid.log_widths[node] - 0.5 * effects[k] * effects[k]
        for t in range(len(table)):
            table[t, KINK] = _left_over(table, t, effects, 1, q) * table[t, WEIGHT]
            table[t, STEEPNESS] = RATE * maximum(abs(table[t, LOADING]), 1e-7)
        peak, below = _first_effect_integral(table)
        top, mass, _ = add_exp(top, mass, value + peak + double(log(below)))
    return top + log(mass * volume) + 0.5 * (len(table) * math.log(math.pi) - q * LOG_2PI)


@step
def draw_standardised_effects(table: Lanes, q: int, stream: Array, effects: Lanes) -> None:
    """From their posterior: a short Gibbs chain over effects and weights, started at the normal approximation."""
    factor, noise = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    _approximate(table, q, factor, effects)
    for sweep in range(INNER_SWEEPS if q else 0):
        for t in range(len(table) if sweep else 0):
            residual = _left_over(table, t, effects, 0, q)
            table[t, WEIGHT] = laplace_weight(stream, residual * residual)
        for k in range(q):
            noise[k] = double(normal(stream))
        _normal_posterior(table, q, noise, factor, effects)
