"""The integral of exp(tilt x - x^2 / 2 - sum_t steepness_t |x - kink_t|), exactly and in float32.

Between two kinks the integrand is a normal curve, whose mass follows from Mills' ratio at the two ends.
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import exp, maximum, mills_ratio, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, where

KINK, STEEPNESS, MASS, MOMENT = range(4)  # the columns of a table. The last two are integrals up to the kink
WHOLE = math.sqrt(2 * math.pi)


def new_network(most: int) -> Array:
    """Room for the comparisons that sort up to so many kinks. Row 0 holds the number of kinks, and of rows in use."""
    return np.zeros((most * (most.bit_length() + 1) ** 2 // 4 + 2, 2), np.uint32)


@step
def plan_sort(network: Array, count: int) -> None:
    """Batcher's merge exchange: a fixed sequence of comparisons, so each lane can end in its own order."""
    if network[0, 0] == count:
        return
    top, rows = 1, 1
    while 2 * top < count:
        top *= 2
    bit = top
    while bit > 0:
        merge, wanted, distance = top, 0, bit
        while distance > 0:
            for i in range(count - distance):
                network[rows, 0], network[rows, 1] = i, i + distance
                rows += i & bit == wanted
            merge, wanted, distance = merge >> 1, bit, merge - bit
        bit >>= 1
    network[0, 0], network[0, 1] = count, rows


@step
def _sort_kinks(table: Lanes, network: Array) -> None:
    for row in range(1, network[0, 1]):
        i, j = network[row, 0], network[row, 1]
        swap = table[i, KINK] > table[j, KINK]
        for column in range(KINK, STEEPNESS + 1):
            one, other = table[i, column], table[j, column]
            table[i, column], table[j, column] = where(swap, other, one), where(swap, one, other)


@step
def _peak(table: Lanes, slope: Lanes, level: Lanes) -> Lanes:
    """The log of the integrand's highest value, which is level + slope x - x^2 / 2 left of the first kink."""
    lower, peak = single(-math.inf), single(-math.inf)
    for t in range(len(table)):
        upper = table[t, KINK]
        best = minimum(maximum(slope, lower), upper)
        peak = maximum(level + best * (slope - 0.5 * best), peak)
        slope, level, lower = slope - 2.0 * table[t, STEEPNESS], level + 2.0 * table[t, STEEPNESS] * upper, upper
    best = maximum(slope, lower)
    return maximum(level + best * (slope - 0.5 * best), peak)


@step
def _signed_tail(distance: Lanes) -> Lanes:
    """A normal curve's mass beyond a point over its height there, negated left of its mode."""
    ratio = mills_ratio(abs(distance))
    return where(distance > 0.0, ratio, -ratio)


@step
def integrate_kinks(table: Lanes, network: Array, tilt: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The log of the integrand's peak and, relative to that, the integrals of 1 and of x. It sorts the table."""
    _sort_kinks(table, network)
    slope, level = tilt, single(0.0)
    for t in range(len(table)):
        slope += table[t, STEEPNESS]
        level -= table[t, STEEPNESS] * table[t, KINK]
    peak = _peak(table, slope, level)
    level -= peak
    mass, moment, piece, rising = single(0.0), single(0.0), single(0.0), single(WHOLE)
    for t in range(len(table)):
        kink = table[t, KINK]
        height = exp(minimum(level + kink * (slope - 0.5 * kink), 0.0))
        piece += where(kink > slope, rising, 0.0) - height * _signed_tail(kink - slope)
        mass, moment = mass + piece, moment + slope * piece
        table[t, MASS], table[t, MOMENT] = mass, moment - height
        slope, level = slope - 2.0 * table[t, STEEPNESS], level + 2.0 * table[t, STEEPNESS] * kink
        piece = height * _signed_tail(kink - slope)
        rising = where(kink > slope, single(0.0), WHOLE)  # a piece that rises and then falls holds the peak
    piece += rising
    return peak, maximum(mass + piece, 1e-30), moment + slope * piece
