"""The integral of exp(tilt x - x^2 / 2 - sum_t steepness_t |x - kink_t|), exactly and in float32.

Between two kinks the integrand is a normal curve, whose mass follows from Mills' ratio at the two ends.
"""

import math

from enumix.numerics.functions import exp, maximum, mills_ratio, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, where

KINK, STEEPNESS, MASS, MOMENT = range(4)  # the columns of a table. The last two are integrals up to the kink
WHOLE = math.sqrt(2 * math.pi)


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
def integrate_kinks(table: Lanes, tilt: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The log of the integrand's peak and, relative to that, the integrals of 1 and of x. It sorts the table."""
    _sort_kinks(table)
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
