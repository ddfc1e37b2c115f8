"""Binomial variates, sixteen at a time, at a cost that does not grow with the number of trials."""

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, convert, mask_bits, polynomial, sqrt, where
from enumix.numerics.variates import uniform

LARGE_MEAN = 10.0  # from here on, the hat of the rejection method covers the distribution
_STIRLING = (1 / 12, -1 / 360, 1 / 1260)


@step
def binomial(stream: Array, trials: Lanes, chance: Lanes) -> Lanes:
    """Successes, as float64 like both arguments."""
    rarer = maximum(minimum(chance, 1.0 - chance), 0.0)
    large = trials * rarer >= LARGE_MEAN
    count = 0.0 * trials
    if mask_bits(~large):
        count = _by_inversion(stream, where(large, 0.0, trials), rarer)
    if mask_bits(large):
        rejection = _by_rejection(stream, where(large, trials, 2 * LARGE_MEAN), where(large, rarer, 0.5), large)
        count = where(large, rejection, count)
    return where(chance > 0.5, trials - count, count)


@step
def _by_inversion(stream: Array, trials: Lanes, chance: Lanes) -> Lanes:
    """Walk up from 0 until the probabilities passed exceed a uniform."""
    mass, odds = exp(trials * log(1.0 - chance)), chance / (1.0 - chance)
    left, count, steps = double(uniform(stream)) - mass, 0.0 * trials, 0.0
    going = left > 0.0
    while mask_bits(going):
        mass *= odds * (trials - steps) * (1.0 / (steps + 1.0))
        left -= mass
        steps += 1.0
        count = where(going, steps, count)
        going = (left > 0.0) & (steps < trials) & (mass > 0.0)
    return count


@step
def _by_rejection(stream: Array, trials: Lanes, chance: Lanes, wanted: Lanes) -> Lanes:
    """Hörmann's (1993) transformed rejection, in the lanes `wanted`. The letters are his."""
    spread, log_odds = sqrt(trials * chance * (1.0 - chance)), log(chance / (1.0 - chance))
    b = 1.15 + 2.53 * spread
    a, alpha = 0.0248 * b + 0.01 * chance - 0.0873, (2.83 + 5.1 / b) * spread
    result = _whole((trials + 1.0) * chance)
    at_mode = _log_mass(result, trials, log_odds)
    while mask_bits(wanted):
        u = double(uniform(stream)) - 0.5
        stretch = 1.0 / (0.5 - abs(u))
        place = (2.0 * a * stretch + b) * u + trials * chance + 0.5
        count = _whole(place)
        height = log(double(uniform(stream)) * alpha / (a * stretch * stretch + b))
        accept = wanted & (place >= 0.0) & (count <= trials) & (height <= _log_mass(count, trials, log_odds) - at_mode)
        result = where(accept, count, result)
        wanted &= ~accept
    return result


@step
def _whole(value: Lanes) -> Lanes:
    return double(convert(value, np.int64))


@step
def _log_mass(count: Lanes, trials: Lanes, log_odds: Lanes) -> Lanes:
    """But for a constant."""
    return count * log_odds - _log_gamma(count + 1.0) - _log_gamma(trials - count + 1.0)


@step
def _log_gamma(value: Lanes) -> Lanes:
    """But for a constant, by Stirling's series."""
    inverse = 1.0 / value
    return (value - 0.5) * log(value) - value + inverse * polynomial(inverse * inverse, _STIRLING)
