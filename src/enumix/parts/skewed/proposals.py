"""Proposals for one class's row of `theta`. Each gives the log odds of the priors and the move, bar that on the means.

The covariance is R R' with R lower triangular. The standardised lean R^-1 lean has a flat prior in the unit ball.
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import lane, scratch
from enumix.numerics.matrices import clear, divide_right, row_product
from enumix.numerics.skewed import TAIL_PRIOR
from enumix.parts.growth.columns import lower_root, set_covariance
from enumix.parts.growth.layout import Layout
from enumix.parts.skewed.columns import lean_column, skew_per_lean, tail_column
from enumix.parts.skewed.vectors import SIZE
from enumix.priors.steps import CovarianceRecord, log_covariance_prior

COVARIANCE, LEAN, TAILS = range(3)


@step
def _move_root(root: Array, q: int, i: int, j: int, change: float, noise: float) -> float:
    """A row of R is known about as well as its last entry is large, or the residuals' `noise` if that is larger."""
    if j < i:
        root[i, j] += change * math.hypot(root[i, i], noise)
        return 0.0
    before = math.asinh(root[j, j] / noise)
    ratio = noise * math.sinh(before + change) / root[j, j]
    for k in range(j, q):
        root[k, j] *= ratio
    return math.log(math.cosh(before + change) / math.cosh(before)) + (2 * (q - j) - 1) * math.log(ratio)


@step
def _move_length(standard: Array, q: int, length: float, change: float) -> float:
    """On the scale of artanh, where it is known about equally well anywhere. It may pass through 0."""
    moved = math.tanh(math.atanh(length) + 6.0 * change)
    for k in range(q):
        standard[k] *= moved / length
    return (q - 1) * math.log(abs(moved) / length) + math.log((1.0 - moved**2) / (1.0 - length**2))


@step
def _turn(standard: Array, q: int, length: float, size: float, rng: np.random.Generator) -> None:
    """The shorter the lean, the less is known of its direction."""
    square = 0.0
    for k in range(q):
        standard[k] += size / length**2 * rng.standard_normal()
        square += standard[k] ** 2
    for k in range(q):
        standard[k] *= length / math.sqrt(square)


@step
def _set_skew(row: Array, layout: Layout, skew: Array) -> None:
    factor = lane(skew_per_lean(double(row[tail_column(layout) + 1])), 0)
    for k in range(layout.q):
        skew[k] = factor * row[lean_column(layout) + k]


@step
def propose_shape(
    row: Array,
    layout: Layout,
    prior: CovarianceRecord,
    g: int,
    kind: int,
    i: int,
    j: int,
    size: float,
    change: float,
    noise: float,
    rng: np.random.Generator,
) -> float:
    """Move entry (i, j) of R, the lean's length (i = 0) or direction, or tail j. `change` is normal with SD `size`.

    Strongly skewed data fix where the one-sided component begins, which is the means less `skew`, far better than
    either. So a move that leaves the standardised lean alone carries the means along, the more so the longer that is.
    """
    q, first, odds = layout.q, lean_column(layout), 0.0
    root, standard, work = scratch(0.0, (SIZE, SIZE)), scratch(0.0, (3, SIZE)), scratch(0.0, (2, SIZE, SIZE))
    clear(root, SIZE, SIZE)
    lower_root(row, layout, root)
    for k in range(q):
        standard[0, k] = row[first + k]
    divide_right(standard, root, 1, q)
    length, before, after = math.sqrt(row_product(standard, 0, standard, 0, q)), standard[1], standard[2]
    _set_skew(row, layout, before)
    if kind == COVARIANCE:
        odds -= log_covariance_prior(prior, g, root, q, work)
        odds += _move_root(root, q, i, j, change, noise) + log_covariance_prior(prior, g, root, q, work)
        set_covariance(row, layout, root)
    elif kind == LEAN and i == 0:
        odds += _move_length(standard[0], q, length, change)
    elif kind == LEAN:
        _turn(standard[0], q, length, size, rng)
    else:
        column = tail_column(layout) + j
        weight, row[column] = row[column], abs(row[column] + 1.5 * change)
        odds += (TAIL_PRIOR - 1.0) * math.log((1.0 - row[column]) / (1.0 - weight)) if g == 0 else 0.0
    for k in range(q):
        row[first + k] = row_product(root, k, standard, 0, q)
    _set_skew(row, layout, after)
    carried = 0.0 if kind == LEAN else length**4 * (1.0 - 0.7 * rng.random() ** 2)
    for k in range(q):
        row[k] += carried * (after[k] - before[k])
    return odds
