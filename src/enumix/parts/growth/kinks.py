"""Integrals of exp(level + tilt x - x^2 / 2 - sum_t steepness_t |x - kink_t|), in closed form and in float32.

Between two kinks the integrand is a normal curve, whose mass follows from Mills' ratio at the two ends. A batch of such
integrals goes through each stage together, since one alone would keep the processor waiting for its own results.
Each stage takes the `count` of kinks and the size of the `batch`, whose loops are unrolled where it is a constant.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import maximum, minimum, rough_exp, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, convert, lane_numbers, lane_zeros, mask_bits, polynomial, where

KINK, BEND = range(2)  # the layers of a table. A bend is the fall in slope there, twice the steepness
MASS_BELOW, MOMENT_BELOW = range(2)  # what can take their place: the integrals of 1 and of x up to the kink
LEVEL, PEAK, MASS, MOMENT = range(4)  # the rows of `Kinks.integrals`
WHOLE = math.sqrt(2 * math.pi)  # the mass under a normal curve of height 1

# The rational function of these degrees that is closest to Mills' ratio (within 2e-6 of it) and exact at 0.
_DENOMINATOR = (18.21091921, 28.90131770, 19.02941188, 6.349856593, 1.0)
_NUMERATOR = (_DENOMINATOR[0] * WHOLE / 2, 18.01275735, 6.350194067, 1.0)


class Kinks(NamedTuple):
    table: Array  # (2, most kinks, batch) lanes
    integrals: Array  # (4, batch) lanes
    network: Array  # (most comparisons + 1, 2) that sort the kinks. Row 0 holds their number, and that of rows in use
    swaps: Array  # (most comparisons + 1 or 0, batch) a bit for each lane that swapped, if the sort is to be undone


def new_kinks(most: int, batch: int, *, reversible: bool) -> Kinks:
    rows = most * (most.bit_length() + 1) ** 2 // 4 + 2
    table, integrals = lane_zeros(2, most, batch, dtype=np.float32), lane_zeros(4, batch, dtype=np.float32)
    return Kinks(table, integrals, np.zeros((rows, 2), np.uint32), np.zeros((rows * reversible, batch), np.int32))


@step
def _plan_sort(network: Array, count: int) -> None:
    """Batcher's merge exchange: a fixed sequence of comparisons, so each lane can end in its own order."""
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
def _exchange(layer: Lanes, i: int, j: int, b: int, swap: Lanes) -> None:
    one, other = layer[i, b], layer[j, b]
    layer[i, b], layer[j, b] = where(swap, other, one), where(swap, one, other)


@step
def sort_kinks(kinks: Kinks, count: int, batch: int, equal_bends: bool) -> None:
    table, network = as_lanes(kinks.table), kinks.network
    if network[0, 0] != count:
        _plan_sort(network, count)
    for row in range(1, network[0, 1]):
        i, j = network[row, 0], network[row, 1]
        for b in range(batch):
            one, other = table[KINK, i, b], table[KINK, j, b]
            table[KINK, i, b], table[KINK, j, b] = minimum(one, other), maximum(one, other)
            if not equal_bends:
                _exchange(table[BEND], i, j, b, one > other)
            if len(kinks.swaps):
                kinks.swaps[row, b] = mask_bits(one > other)


@step
def unsort(kinks: Kinks, batch: int) -> None:
    """Put both layers of the table back in the order that the kinks had."""
    table, network, own_bit = as_lanes(kinks.table), kinks.network, convert(1, np.int32) << lane_numbers()
    for row in range(np.int64(network[0, 1]) - 1, 0, -1):
        i, j = network[row, 0], network[row, 1]
        for b in range(batch):
            swap = (own_bit & kinks.swaps[row, b]) != 0
            _exchange(table[MASS_BELOW], i, j, b, swap)
            _exchange(table[MOMENT_BELOW], i, j, b, swap)


@step
def find_peaks(kinks: Kinks, count: int, batch: int, first_slope: Lanes, top: Lanes) -> Lanes:
    """Set the log of each integrand's highest value. Returns the highest of those and of `top`.

    Left of its first kink, the log of an integrand is its `LEVEL` + first_slope x - x^2 / 2.
    """
    table, integrals = as_lanes(kinks.table), as_lanes(kinks.integrals)
    for b in range(batch):
        slope, level, lower, peak = first_slope, integrals[LEVEL, b], single(-math.inf), single(-math.inf)
        for t in range(count):
            upper, bend = table[KINK, t, b], table[BEND, t, b]
            best = minimum(maximum(slope, lower), upper)
            peak = maximum(level + best * (slope - 0.5 * best), peak)
            slope, level, lower = slope - bend, level + bend * upper, upper
        best = maximum(slope, lower)
        integrals[PEAK, b] = maximum(level + best * (slope - 0.5 * best), peak)
        top = maximum(integrals[PEAK, b], top)
    return top


@step
def _signed_tail(distance: Lanes) -> Lanes:
    """A normal curve's mass beyond a point over its height there, negated left of its mode."""
    ratio = polynomial(abs(distance), _NUMERATOR) / polynomial(abs(distance), _DENOMINATOR)
    return where(distance > 0.0, ratio, -ratio)


@step
def integrate_kinks(kinks: Kinks, count: int, batch: int, first_slope: Lanes, top: Lanes, partial: bool) -> Lanes:
    """Set each integrand's `MASS` over exp(top), and return their sum. `partial` asks for the other integrals too."""
    table, integrals, total = as_lanes(kinks.table), as_lanes(kinks.integrals), single(0.0)
    for b in range(batch):
        slope, level, whole = first_slope, integrals[LEVEL, b] - top, WHOLE * rough_exp(integrals[PEAK, b] - top)
        mass, moment, piece, rising = single(0.0), single(0.0), single(0.0), whole
        for t in range(count):
            kink, bend = table[KINK, t, b], table[BEND, t, b]
            height = rough_exp(minimum(level + kink * (slope - 0.5 * kink), 0.0))
            piece += where(kink - slope > 0.0, rising, 0.0) - height * _signed_tail(kink - slope)
            mass, moment = mass + piece, moment + slope * piece
            if partial:
                table[MASS_BELOW, t, b], table[MOMENT_BELOW, t, b] = mass, moment - height
            slope, level = slope - bend, level + bend * kink
            piece = height * _signed_tail(kink - slope)
            rising = where(kink - slope > 0.0, single(0.0), whole)  # a piece that rises and then falls holds the peak
        piece += rising
        integrals[MASS, b] = mass + piece
        if partial:
            integrals[MOMENT, b] = moment + slope * piece
        total += integrals[MASS, b]
    return total
