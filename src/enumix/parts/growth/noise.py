"""Standard normal variates from a reserve. Made in bulk they take under half the time, and no step waits for one."""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane_zeros, polynomial, sqrt
from enumix.numerics.variates import uniform_pair

PAIRS = 16  # of rows of lanes
SIZE = 2 * PAIRS * WIDTH
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(6))


class Reserve(NamedTuple):
    values: Array  # (SIZE,) float32
    used: Array  # (1,) how many of them


def new_reserve() -> Reserve:
    return Reserve(lane_zeros(2 * PAIRS, dtype=np.float32).reshape(-1), np.full(1, SIZE))


@step
def _refill(values: Array, stream: Array) -> None:
    """Both variates of the Box-Muller transform, from the sine of half the angle. Short loops overlap best."""
    rows = as_lanes(values)
    for row in range(PAIRS):
        rows[row], rows[PAIRS + row] = uniform_pair(stream)
    for row in range(PAIRS):
        rows[row] = log(rows[row])
    for row in range(PAIRS):
        radius, angle = sqrt(-2.0 * rows[row]), (rows[PAIRS + row] - 0.5) * math.pi
        sine = angle * polynomial(angle * angle, _SINE)
        rows[row] = radius * (1.0 - 2.0 * sine * sine)
        rows[PAIRS + row] = radius * 2.0 * sine * sqrt(maximum(1.0 - sine * sine, 0.0))


@step
def take_normals(reserve: Reserve, stream: Array, lanes: int) -> Lanes:
    """In float32. Only the first `lanes` of them may be used, since the others will be given out again."""
    first = reserve.used[0]
    if first > SIZE - WIDTH:
        _refill(reserve.values, stream)
        first = 0
    reserve.used[0] = first + lanes
    return as_lanes(reserve.values[first:])[0]
