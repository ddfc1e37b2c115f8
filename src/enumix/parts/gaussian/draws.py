"""The compiled draw of a covariance matrix whose variances have a floor. One variance is a matrix of size 1."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes
from enumix.numerics.matrices import cholesky, divide_right, row_product
from enumix.priors.steps import NormalRecord, draw_inverse_wishart

TRIES = 8  # at a floor
ROOM = 5  # matrices, for `draw_above_floor`


class Prior(NamedTuple):
    """Normal means and an inverse Wishart covariance, which is cut off where a variance is under its floor."""

    means: NormalRecord
    df: Array  # (classes,) for independent indicators, that of each variance alone
    scale: Array  # (classes, indicators, indicators)
    floor: Array  # (indicators,)


@step
def invert_root(root: Lanes, upper: Lanes) -> None:
    """upper <- root^-T, for a lower-triangular `root`."""
    for i in range(len(root)):
        for j in range(len(root)):
            upper[i, j] = 1.0 if i == j else 0.0
    divide_right(upper, root, len(root), len(root))


@subroutine
def _log_weight(root: Array, lift: Array, floor: Array, room: Array) -> float:
    """The target's density over the proposal's, at root root': exp(tr(diag(lift) precision) / 2) above the floors."""
    result, size = 0.0, len(floor)
    for j in range(size):
        if not row_product(root, j, root, j, j + 1) >= floor[j]:
            return -np.inf
        result += lift[j]
    if result == 0.0:
        return 0.0
    invert_root(root, room)
    result = 0.0
    for j in range(size):
        result += 0.5 * lift[j] * row_product(room, j, room, j, size)
    return result


@subroutine
def draw_above_floor(rng: np.random.Generator, df: float, floor: Array, room: Array) -> None:
    """Move the covariance `room[0]` under the inverse Wishart with the scale `room[1]`, cut off at the floors.

    Far from the floors, this is an exact draw. Where the scale would put a variance under its floor, it is lifted so
    that proposals fall about the floor, and Metropolis steps make up for the lift.
    """
    covariance, scale, root, spare, lift = room[0], room[1], room[2], room[3], room[4, 0]
    size, tries = len(floor), 1
    for j in range(size):
        lift[j] = max((df - size + 1.0) * floor[j] - scale[j, j], 0.0)
        scale[j, j] += lift[j]
        tries = TRIES if lift[j] > 0.0 else tries
    weight = 0.0
    if tries > 1:
        cholesky(covariance, size, root)
        weight = _log_weight(root, lift, floor, spare)
    for _ in range(tries):
        draw_inverse_wishart(rng, df, scale, size, root, spare)
        proposed = _log_weight(root, lift, floor, spare)
        if proposed - weight > (-rng.standard_exponential() if tries > 1 else -1.0):
            weight = proposed
            for i in range(size):
                for j in range(i + 1):
                    covariance[i, j] = row_product(root, i, root, j, j + 1)
