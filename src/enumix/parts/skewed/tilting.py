"""A standard exponential variable e after normal data: the density proportional to exp(slope e - curvature e^2 / 2).

That is a normal truncated at 0. Everything here also holds at a curvature of 0, where the data say nothing about e.
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, mask_bits, polynomial, sqrt, where
from enumix.numerics.variates import normal, uniform

LEAST_CURVATURE = 1e-30


def _remainder(x: float) -> float:
    """The r in Laplace's continued fraction for Mills' ratio, 1 / (x + 1 / (x + r))."""
    if x < 2:
        mills = math.sqrt(math.pi / 2) * math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2)
        return 1 / (1 / mills - x) - x
    remainder = 0.0
    for depth in range(200, 1, -1):
        remainder = depth / (x + remainder)
    return remainder


def _remainder_series(terms: int = 12) -> tuple[float, ...]:
    """(3 + x) r as a polynomial in (3 - x) / (3 + x), interpolated at Chebyshev points."""
    points = np.cos((np.arange(terms) + 0.5) * math.pi / terms)
    values = [(3 + x) * _remainder(x) for x in (3 * (1 - points) / (1 + points)).tolist()]
    return tuple(np.linalg.solve(np.vander(points, increasing=True), values).tolist())


_SERIES = _remainder_series()


@step
def integrals(slope: Lanes, curvature: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The integrals of 1, e and e^2 times the kernel over e > 0: a common factor's logarithm, and the three over it.

    Where the kernel falls from 0, the continued fraction gives each without cancellation. Where it rises, they are the
    whole normal's less those of its mirror image. Only the logarithm can be large, so float32 will do for the rest.
    """
    rises, top = slope > 0.0, maximum(slope, 0.0) / maximum(curvature, LEAST_CURVATURE)
    peak, mode = 0.5 * slope * top, single(top)
    curvature, fall = maximum(single(curvature), LEAST_CURVATURE), single(abs(slope))
    root = sqrt(curvature)
    inverse = 1.0 / (3.0 * root + fall)
    remainder = inverse * polynomial(6.0 * root * inverse - 1.0, _SERIES)
    denominator = fall + curvature * remainder
    first = 1.0 / (fall * denominator + curvature)

    sd = where(rises, 1.0 / root, 0.0)
    whole = math.sqrt(2 * math.pi) * sd
    first *= exp(-minimum(single(peak), 40.0))
    signed = where(rises, -first, first)
    return (
        peak,
        double(whole + signed * denominator),
        double(whole * mode + first),
        double(whole * (mode * mode + sd * sd) + signed * remainder),
    )


@step
def draw_tilted(slope: Lanes, curvature: Lanes, stream: Array) -> Lanes:
    """By rejection: from the whole normal where the kernel rises, and else from an exponential (Robert 1995)."""
    curvature = maximum(curvature, LEAST_CURVATURE)
    rises, sd = slope > 0.0, 1.0 / sqrt(curvature)
    mean = 2.0 / (sqrt(slope * slope + 4.0 * curvature) + abs(slope))
    result, waiting = mean, abs(slope) + curvature < math.inf
    while mask_bits(waiting):
        proposal = where(rises, sd * (slope * sd + double(normal(stream))), -mean * double(log(uniform(stream))))
        fits = double(log(uniform(stream))) < -0.5 * curvature * (proposal - mean) * (proposal - mean)
        accept = waiting & (proposal > 0.0) & (rises | fits)
        result = where(accept, proposal, result)
        waiting &= ~accept
    return result
