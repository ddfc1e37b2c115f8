"""The compiled moves of the indicators' bends, which stand last in `theta`, indicator by indicator.

Given all else, the log density is quadratic in an indicator's transformed values. Its bends then move by a scoring
step, whose information is the persons' summed squared scores: as it stands in a climb, and with noise as a Metropolis
proposal in a chain.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import jit, step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, convert, scratch, total, where
from enumix.numerics.matrices import cholesky, solve
from enumix.parts.gaussian.scoring import Derivatives, Scores
from enumix.parts.transformation import MOST_BENDS, TABLE_FIELDS, TABLE_ROWS, set_table, transformed, with_derivatives

BENDS, GRADIENT, STEP, NOISE, ROOT = range(5)  # the rows of a trial. The information's root takes all from the last


class Bending(NamedTuple):
    scores: Scores  # before the transformation
    knots: Array  # (indicators, MOST_BENDS + 1) padded
    columns: Array  # (indicators + 1,) where each one's bends begin in `theta`
    quantiles: Array  # (indicators + 1, 16) as in `scales.py`, and then their weights
    moments: Array  # (indicators, 2) their mean and SD


class Room(NamedTuple):
    derivatives: Derivatives
    curvature: Array  # (places,) minus the second derivative in one indicator's values
    values: Array  # (places,) that indicator's at the latest trial
    trials: Array  # (2, ROOT + MOST_BENDS, MOST_BENDS) at the present bends, and at new ones


@subroutine
def _set_scale(bending: Bending, j: int, bends: Array, table: Lanes, changes: Array, real: Any) -> tuple[float, float]:
    """Returns the line that follows H. `changes` (2, bends) gets the derivatives of H's mean and log SD."""
    zero, size = convert(0.0, real), len(bends)
    lanes, of_value = scratch(zero, MOST_BENDS), scratch(zero, MOST_BENDS)
    for k in range(size):
        lanes[k] = bends[k]
    set_table(bending.knots[j, : size + 1], lanes, table)
    quantiles, weights = convert(as_lanes(bending.quantiles)[j], real), convert(as_lanes(bending.quantiles)[-1], real)
    value, _ = with_derivatives(table, size, quantiles, of_value, lanes)
    mean = total(weights * value)
    variance = total(weights * (value - mean) * (value - mean))
    for k in range(size):
        changes[0, k] = total(weights * of_value[k])
        changes[1, k] = total(weights * of_value[k] * (value - mean)) / variance
    slope = bending.moments[j, 1] / math.sqrt(variance)
    return bending.moments[j, 0] - slope * mean, slope


@subroutine
def transform_all(bending: Bending, theta: Array, to: Scores) -> None:
    table, constants = scratch(double(0.0), (TABLE_ROWS, TABLE_FIELDS)), as_lanes(to.constants)
    for block in range(len(constants)):
        constants[block] = as_lanes(bending.scores.constants)[block]
    for j in range(len(to.values)):
        bends, raw = theta[0, bending.columns[j] : bending.columns[j + 1]], as_lanes(bending.scores.values[j])
        intercept, slope = _set_scale(bending, j, bends, table, scratch(0.0, (2, MOST_BENDS)), np.float64)
        log_line = math.log(slope)
        for block in range(len(raw)):
            value, log_slope = transformed(table, len(bends), raw[block])
            as_lanes(to.values[j])[block] = intercept + slope * value
            constants[block] += where(raw[block] == raw[block], log_slope + log_line, 0.0)


@jit
def transform_scores(bending: Bending, theta: Array, to: Scores) -> None:
    """The same from Python."""
    transform_all(bending, theta, to)


@subroutine
def measure(
    bending: Bending, j: int, present: Array, room: Room, prior_precision: float, trial: Array, real: Any
) -> float:
    """The log density at the bends `trial[BENDS]`, up to a constant. It sets the trial's other rows, and the values.

    `real` is the precision of each person's terms. Only a gradient that is differenced needs `np.float64`.
    """
    size, raw = bending.columns[j + 1] - bending.columns[j], as_lanes(bending.scores.values[j])
    zero, changes = convert(0.0, real), scratch(0.0, (2, MOST_BENDS))
    table, sums = scratch(zero, (TABLE_ROWS, TABLE_FIELDS)), scratch(zero, (MOST_BENDS, MOST_BENDS))
    of_value, scores, gradient = scratch(zero, MOST_BENDS), scratch(zero, MOST_BENDS), scratch(zero, MOST_BENDS)
    intercept, slope = _set_scale(bending, j, trial[BENDS, :size], table, changes, real)
    for k in range(MOST_BENDS):
        gradient[k] = scores[k] = of_value[k] = 0.0
        for other in range(k + 1):
            sums[k, other] = 0.0
    height, log_line = double(0.0), math.log(slope)
    for block in range(len(raw)):
        score = convert(raw[block], real)
        value, log_slope = with_derivatives(table, size, score, of_value, scores)
        value = intercept + slope * value
        as_lanes(room.values)[block], seen = double(value), score == score
        change = value - convert(as_lanes(present)[block], real)
        before = convert(as_lanes(room.derivatives.first[j])[block], real)
        derivative = before - convert(as_lanes(room.curvature)[block], real) * change
        height += double(where(seen, 0.5 * (before + derivative) * change + log_slope + log_line, 0.0))
        of_spread = 1.0 + derivative * (value - bending.moments[j, 0])
        for k in range(MOST_BENDS):  # of a fixed length, the loops unroll
            own = scores[k] + derivative * slope * (of_value[k] - changes[0, k]) - of_spread * changes[1, k]
            scores[k] = where(seen, own, 0.0) if k < size else zero
            gradient[k] += scores[k]
            for other in range(k + 1):
                sums[k, other] += scores[k] * scores[other]
    result, root = total(height), trial[ROOT:]
    for k in range(size):
        result -= 0.5 * prior_precision * trial[BENDS, k] ** 2
        trial[GRADIENT, k] = trial[STEP, k] = total(gradient[k]) - prior_precision * trial[BENDS, k]
        trial[NOISE, k] = 0.0
        for other in range(k + 1):
            root[k, other] = total(sums[k, other])
        root[k, k] += prior_precision + 1e-3
    cholesky(root, size, root)
    solve(root, trial[STEP], trial[NOISE], size)
    return result


@subroutine
def begin(bending: Bending, j: int, theta: Array, members: Array, room: Room) -> None:
    """Turn to indicator j, and make its present bends trial 0."""
    curvature = as_lanes(room.curvature)
    for block in range(len(curvature)):
        own = double(0.0)
        for g in range(len(members)):
            own += as_lanes(members[g])[block] * room.derivatives.precisions[g, j, j]
        curvature[block] = own
    for k in range(bending.columns[j + 1] - bending.columns[j]):
        room.trials[0, BENDS, k] = theta[0, bending.columns[j] + k]


@step
def accept(bending: Bending, j: int, theta: Array, to: Scores, members: Array, room: Room) -> None:
    """Take trial 1, which was the last to be measured, and bring the later indicators' derivatives up to date."""
    old, new, (derivatives, precisions) = as_lanes(to.values[j]), as_lanes(room.values), room.derivatives
    for g in range(len(theta)):
        for k in range(bending.columns[j + 1] - bending.columns[j]):
            theta[g, bending.columns[j] + k] = room.trials[1, BENDS, k]
        for later in range(j + 1, len(derivatives)):
            for block in range(len(new) if precisions[g, j, later] else 0):
                change = where(new[block] == new[block], new[block] - old[block], 0.0)
                as_lanes(derivatives[later])[block] -= as_lanes(members[g])[block] * precisions[g, j, later] * change
    for block in range(len(new)):
        old[block] = new[block]


@step
def log_proposal(start: Array, end: Array, size: int, drift: float, spread: float) -> float:
    """The density of a move between two trials, up to a constant."""
    result, root = 0.0, start[ROOT:]
    for k in range(size):
        standard = 0.0
        for later in range(k, size):
            standard += root[later, k] * (end[BENDS, later] - start[BENDS, later] - drift * start[STEP, later])
        result += math.log(root[k, k]) - 0.5 * (standard / spread) ** 2
    return result
