"""Elementary functions of lanes, in float32 and float64, accurate to a few units in the last place."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from enumix.numerics.jit import STEP_OPTIONS, step
from enumix.numerics.lanes import Lanes, convert, polynomial, reinterpret, where

_LOG_2 = math.log(2)
_LOG_2_HEAD = 355 / 512  # few enough bits that its product with an exponent is exact
_LOG_2_TAIL = -2.1219444005469058e-4


def _by_precision(build: Callable[..., Any]) -> Callable[[Lanes], Lanes]:
    """Make a function of lanes from `build(float type, integer type of its size, its finfo)`."""

    def function(value: Lanes) -> Lanes:
        raise TypeError(f"{build.__name__} exists in compiled code only")

    def choose(value: Lanes) -> Any:
        real = np.dtype(value.element.name)
        return build(real.type, np.dtype(f"i{real.itemsize}").type, np.finfo(real))

    function.__name__ = function.__qualname__ = build.__name__
    overload(function, jit_options=STEP_OPTIONS, strict=False)(choose)
    return function


@_by_precision
def exp(real: Any, integer: Any, info: Any) -> Any:
    """exp(x) = 2^n exp(r) with |r| <= log(2) / 2. Results too small to be normal numbers are 0."""
    series = tuple(1 / math.factorial(k) for k in range(8 if info.bits == 32 else 14))
    digits, lowest, highest = info.nmant, (info.minexp + 1) * _LOG_2, (info.maxexp - 1) * _LOG_2
    rounder = 1.5 * 2.0**digits + (info.maxexp - 1)  # adding it leaves n and the exponent's bias in the low bits

    def compute(value: Lanes) -> Lanes:
        shifted = value * (1 / _LOG_2) + rounder
        power = shifted - rounder
        rest = value - power * _LOG_2_HEAD - power * _LOG_2_TAIL
        result = polynomial(rest, series) * reinterpret(reinterpret(shifted, integer) << digits, real)
        return where(value < lowest, 0.0, where(value > highest, math.inf, result))

    return compute


@_by_precision
def log(real: Any, integer: Any, info: Any) -> Any:
    """log(2^n m) = n log 2 + 2 artanh((m - 1) / (m + 1)) with m within a factor of sqrt(2) of 1."""
    series = tuple(2 / (2 * k + 1) for k in range(5 if info.bits == 32 else 10))
    digits, lower_end = info.nmant, int(real(math.sqrt(0.5)).view(integer))

    def compute(value: Lanes) -> Lanes:
        bits = reinterpret(value, integer)
        power = (bits - lower_end) >> digits
        mantissa = reinterpret(bits - (power << digits), real)
        ratio = (mantissa - 1.0) / (mantissa + 1.0)
        result = convert(convert(power, np.int32), real) * _LOG_2 + ratio * polynomial(ratio * ratio, series)
        return where(value < math.inf, where(value > 0.0, result, -math.inf), value)

    return compute


@step
def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The greater in each lane; `right` where either is NaN."""
    return where(left > right, left, right)


@step
def minimum(left: Lanes, right: Lanes) -> Lanes:
    """The lesser in each lane; `right` where either is NaN."""
    return where(left < right, left, right)


_ROUGH_SERIES = (1.0, 0.99996229, 0.49999372, 0.16792143, 0.04187564)  # exp, interpolated at Chebyshev points


@step
def rough_exp(value: Lanes) -> Lanes:
    """For sums of float32 values up to 80: to 1e-5, in 11 operations and not 17. Below -60, and for NaN, exp(-60)."""
    value, rounder = maximum(value, -60.0), 1.5 * 2.0**23 + 127  # the floor keeps products normal
    shifted = value * (1 / _LOG_2) + rounder
    rest = value - (shifted - rounder) * _LOG_2
    return polynomial(rest, _ROUGH_SERIES) * reinterpret(reinterpret(shifted, np.int32) << 23, np.float32)


@step
def single(value: Lanes) -> Lanes:
    return convert(value, np.float32)


@step
def double(value: Lanes) -> Lanes:
    return convert(value, np.float64)


@step
def add_exp(top: Lanes, mass: Lanes, value: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Add exp(value) to the sum exp(top) mass, to float32 precision. Returns the new top and mass, and value's part."""
    higher = value > top
    ratio = double(exp(single(-abs(value - top))))
    part = where(higher, 1.0, ratio)
    return where(higher, value, top), where(higher, mass * ratio, mass) + part, part


@step
def log_gamma(value: Lanes) -> Lanes:
    """For positive float64 values, to 1e-10: Stirling's series, six places further on."""
    rising = value * (value + 1.0) * (value + 2.0) * (value + 3.0) * (value + 4.0) * (value + 5.0)
    value += 6.0
    inverse = 1.0 / value
    series = inverse * polynomial(inverse * inverse, (1 / 12, -1 / 360, 1 / 1260, -1 / 1680))
    return (value - 0.5) * log(value) - value + 0.5 * math.log(2 * math.pi) + series - log(rising)


def _mills_series() -> tuple[float, ...]:
    """(3 + x) times Mills' ratio, as a polynomial in (3 - x) / (3 + x), interpolated at Chebyshev points."""
    points = np.cos((np.arange(12) + 0.5) * math.pi / 12)
    values = []
    for x in 3 * (1 - points) / (1 + points):
        asymptote = (1 - x**-2 + 3 * x**-4 - 15 * x**-6) / x
        exact = math.sqrt(math.pi / 2) * math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) if x < 30 else asymptote
        values.append((3 + x) * exact)
    return tuple(np.linalg.solve(np.vander(points, increasing=True), values).tolist())


_MILLS_SERIES = _mills_series()


@step
def mills_ratio(value: Lanes) -> Lanes:
    """The normal's upper tail over its density, for values of 0 and more, to float32 precision."""
    inverse = 1.0 / (3.0 + value)
    return inverse * polynomial(6.0 * inverse - 1.0, _MILLS_SERIES)
