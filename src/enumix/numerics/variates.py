"""Random variates, sixteen at a time.

A stream is a one-item uint64 array: the state of a SplitMix64 generator (Steele, Lea and Flood 2014), whose outputs are
a hash of a counter and so can be computed side by side. Variates are float32, far finer than Monte Carlo error.
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, convert, lane_numbers, mask_bits, polynomial, sqrt, where

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_STRIDE = np.uint64(int(_INCREMENT) * WIDTH % 2**64)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(6))


def new_stream(rng: np.random.Generator) -> Array:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@step
def _bits(stream: Array) -> Lanes:
    state = convert(lane_numbers(), np.uint64) * _INCREMENT + stream[0]
    stream[0] += _STRIDE
    state = (state ^ (state >> 30)) * _MIXERS[0]
    state = (state ^ (state >> 27)) * _MIXERS[1]
    return state ^ (state >> 31)


@step
def _unit(bits: Lanes) -> Lanes:
    """The low 32 bits as a number strictly between 0 and 1."""
    return (single(convert(convert(bits, np.uint32) >> 1, np.int32)) + 0.5) * (2.0**-31 - 2.0**-55)


@step
def uniform(stream: Array) -> Lanes:
    """Uniform, strictly between 0 and 1."""
    return _unit(_bits(stream))


@step
def uniform_pair(stream: Array) -> tuple[Lanes, Lanes]:
    """Two for little more than the cost of one."""
    bits = _bits(stream)
    return _unit(bits), _unit(bits >> 32)


@step
def normal(stream: Array) -> Lanes:
    """Standard normal, by the Box-Muller transform."""
    bits = _bits(stream)
    angle = (_unit(bits >> 32) - 0.5) * math.pi
    return sqrt(-2.0 * log(_unit(bits))) * angle * polynomial(angle * angle, _SINE)


@step
def gamma(stream: Array, shape: Lanes) -> Lanes:
    """Gamma(shape, 1) in float64, for shapes of 1 and more, by Marsaglia and Tsang's (2000) rejection method."""
    centre = maximum(shape, 1.0) - 1 / 3
    spread = 1.0 / sqrt(9.0 * centre)
    result, waiting = centre, centre < math.inf
    while mask_bits(waiting):
        deviate = double(normal(stream))
        root = 1.0 + spread * deviate
        cube = root * root * root
        accept = waiting & (double(log(uniform(stream))) < 0.5 * deviate * deviate + centre * (1.0 - cube + log(cube)))
        result = where(accept, centre * cube, result)
        waiting &= ~accept
    return result
