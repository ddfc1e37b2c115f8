"""Student t residuals: a normal model whose precision each person multiplies by w ~ Gamma(df / 2, df / 2).

The marginal density is a one-dimensional integral of the normal one over log w. Its integrand is smooth and falls off
fast, so the trapezoid rule converges geometrically in the number of nodes.

At w = 1, let the effects have the posterior means m and variances v along their principal axes, and let the person lie
at the squared distance D from their class. At any w the variances are v s, with s = 1 / (v + w (1 - v)), the means are
m w s, and the squared distance is w (D + (1 - w) sum m^2 s). Nothing large cancels there, so float32 will do. Only D
and m depend on the outcomes, so the rest is tabulated, and serves until the design or the variances change.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, log_gamma, maximum, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, mask_bits, scratch, sqrt, where
from enumix.numerics.matrices import clear
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import MEAN, VARIANCE

MOST_NODES = 4096
BORDERED = MAX_TERMS + 1
# The columns of `Nodes.table`. Two for each axis follow: -w (1 - w) s / 2, and w s - 1.
_WEIGHT, _LOG_PRIOR, _VOLUME, _TAIL, _AXES = range(5)
_LOG_WEIGHT, _WIDTH, _REACH, _DF, _OCCASIONS, _VARIANCES = range(6)  # the rows of `Nodes.state`


class Nodes(NamedTuple):
    """From the highest w downwards. There is one table, or one for each class if their variances differ."""

    fineness: float
    table: Array  # (tables, most nodes, _AXES + 2 q) lanes
    state: Array  # (tables, _VARIANCES + q) lanes: where the table goes on, and what it is for
    filled: Array  # (tables,) how many nodes it has
    masses: Array  # (classes, most nodes) lanes: those of each class's last integral
    used: Array  # (classes,) how many that had


def new_nodes(fineness: float, classes: int, tables: int, q: int, dtype: Any, most: int = MOST_NODES) -> Nodes:
    """Without `tables` it takes no room, for a model that has no t."""
    most *= tables > 0
    table, masses = lane_zeros(tables, most, _AXES + 2 * q, dtype=dtype), lane_zeros(classes, most, dtype=dtype)
    filled, used = np.zeros(tables, np.int64), np.zeros(classes, np.int64)
    return Nodes(fineness, table, lane_zeros(tables, _VARIANCES + q), filled, masses, used)


@step
def log_t_peak(occasions: Lanes, df: Lanes) -> Lanes:
    """The log density of residuals that are all 0, less the normal density's normalising term."""
    return log_gamma(0.5 * (df + occasions)) - log_gamma(0.5 * df) - 0.5 * occasions * log(0.5 * df)


@step
def log_t_fall(misfit: Lanes, occasions: Lanes, df: Lanes) -> Lanes:
    """How far below that peak it is for residuals whose standardised squares sum to `misfit`."""
    return 0.5 * (df + occasions) * log(1.0 + misfit / df)


@step
def log_weight_constant(df: Lanes) -> Lanes:
    """The log density of log w, at w = 1."""
    return 0.5 * df * (log(0.5 * df) - 1.0) - log_gamma(0.5 * df)


@step
def _begin_table(state: Lanes, variances: Lanes, occasions: Lanes, df: Lanes, q: int, fineness: float) -> bool:
    """Unless the table is for these already. Returns whether it was not.

    The integrand falls once w is above the mode that it would have for residuals of 0, and rises while w is below the
    mode that it would have if all misfit about the class's mean curve were residual. The nodes span both, and the tails
    beyond them: they end where w (df + misfit) is below the reach.
    """
    changed = (state[_DF] != df) | (state[_OCCASIONS] != occasions)
    for k in range(q):
        changed |= state[_VARIANCES + k] != variances[k]
    if not mask_bits(changed):
        return False
    state[_DF], state[_OCCASIONS] = df, occasions
    for k in range(q):
        state[_VARIANCES + k] = variances[k]
    depth = 8.0 * math.sqrt(fineness)
    rising, falling = 2.0 / single(df + maximum(occasions - q, 0.0)), 2.0 / single(df + occasions)  # 1 / the slopes
    width = sqrt(falling) * (1.0 / fineness)
    state[_LOG_WEIGHT] = double(sqrt(1.5 * depth * falling) - log(0.5 * falling * single(df)) - 0.5 * width)
    state[_REACH] = double(2.0 / rising * exp(width - sqrt(2.0 * depth * rising) - 0.6 * depth * rising))
    state[_WIDTH] = double(width)
    return True


@step
def _tabulate(state: Lanes, q: int, real: Callable[[Lanes], Lanes], node: Lanes) -> None:
    """The next node. Only its prior needs float64, where `df` is large."""
    log_weight = state[_LOG_WEIGHT]
    weight, volume = exp(log_weight), real(1.0)
    tail, w = log_weight - weight + 1.0, real(weight)
    for k in range(q):
        variance = real(state[_VARIANCES + k])
        s = 1.0 / (variance + w * (1.0 - variance))
        node[_AXES + 2 * k], node[_AXES + 2 * k + 1] = 0.5 * w * (w - 1.0) * s, variance * (w - 1.0) * s
        volume *= s
    node[_WEIGHT], node[_TAIL], node[_VOLUME] = w, real(tail), real(state[_WIDTH]) * sqrt(minimum(volume, 1e36))
    node[_LOG_PRIOR] = real(0.5 * (state[_DF] * tail + state[_OCCASIONS] * log_weight))
    state[_LOG_WEIGHT] = log_weight - state[_WIDTH]


@step
def integrate_weight(
    nodes: Nodes,
    g: int,
    posterior: Lanes,
    distance: Lanes,
    misfit: Lanes,
    occasions: Lanes,
    df: Lanes,
    q: int,
    real: Callable[[Lanes], Lanes],
    exponential: Callable[[Lanes], Lanes],
) -> tuple[Lanes, Lanes]:
    """Class g's density less its normalising terms at w = 1, as a log and a factor: the sum of the nodes' `masses`.

    `real` is `single` or `double`, as the table is.
    """
    own, square = min(g, len(nodes.table) - 1), scratch(real(0.0), MAX_TERMS)
    table, state, masses = as_lanes(nodes.table)[own], as_lanes(nodes.state)[own], as_lanes(nodes.masses)[g]
    if _begin_table(state, posterior[VARIANCE], occasions, df, q, nodes.fineness):
        nodes.filled[own] = 0
    for k in range(q):
        square[k] = real(posterior[MEAN, k] * posterior[MEAN, k])
    half, lowest = real(0.5 * maximum(distance, 0.0)), real(state[_REACH]) / real(df + misfit)
    top, used, filled = real(-1e37), 0, nodes.filled[own]
    while used < len(table):
        if used == filled:
            _tabulate(state, q, real, table[used])
            filled += 1
        value = table[used, _LOG_PRIOR] - table[used, _WEIGHT] * half
        for k in range(q):
            value += table[used, _AXES + 2 * k] * square[k]
        masses[used], top = value, maximum(value, top)
        used += 1
        if not mask_bits(table[used - 1, _WEIGHT] > lowest):
            break
    nodes.filled[own], nodes.used[g], total = filled, used, real(0.0)
    for node in range(used):
        masses[node] = exponential(masses[node] - top) * table[node, _VOLUME]
        total += masses[node]
    return top, total


@step
def draw_weight(nodes: Nodes, g: int, target: Lanes) -> Lanes:
    """The node of class g's last integral at which its masses add up to `target`.

    For a uniform share of their sum, the effects that are drawn given that w are as exact as the integral.
    """
    table, masses = as_lanes(nodes.table)[min(g, len(nodes.table) - 1)], as_lanes(nodes.masses)[g]
    weight = table[0, _WEIGHT]
    for node in range(nodes.used[g]):
        weight = where(target > 0.0, table[node, _WEIGHT], weight)
        target -= masses[node]
    return weight


@step
def weight_moments(nodes: Nodes, g: int, total: Lanes, q: int, moments: Lanes) -> Lanes:
    """The posterior mean of log w - w + 1, from class g's last integral.

    The lower triangle of `moments` is set to the mean of w u u', where u is w s - 1 for each axis, and then 1.
    """
    table, masses = as_lanes(nodes.table)[min(g, len(nodes.table) - 1)], as_lanes(nodes.masses)[g]
    sums, change, tails = scratch(total, (BORDERED, BORDERED)), scratch(total, BORDERED), 0.0 * total
    clear(sums, q + 1, q + 1)
    change[q] = 1.0
    for node in range(nodes.used[g]):
        tails += masses[node] * table[node, _TAIL]
        for k in range(q):
            change[k] = table[node, _AXES + 2 * k + 1]
        for i in range(q + 1):
            for j in range(i + 1):
                sums[i, j] += masses[node] * table[node, _WEIGHT] * change[i] * change[j]
    for i in range(q + 1):
        for j in range(i + 1):
            moments[i, j] = double(sums[i, j] / total)
    return double(tails / total)
