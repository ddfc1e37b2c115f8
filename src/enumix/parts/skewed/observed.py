"""From a person's observations to the sums of `density.py`. `row` is a class's row of `theta`, or one in each lane."""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.parts.growth.columns import variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.rows import Rows
from enumix.parts.skewed.vectors import (
    Matrix,
    Vector,
    leading,
    plus,
    plus_outer,
    scaled,
    symmetric,
    zero_matrix,
    zero_vector,
)


class Sums(NamedTuple):
    gram: Matrix  # G = Z'WZ
    residual: Vector  # h = Z'Wr
    square: Lanes  # r'Wr


@step
def no_sums(like: Vector) -> Sums:
    return Sums(zero_matrix(like), zero_vector(like), double(0.0))


@step
def residual_of(design: Lanes, outcome: Lanes, row: Lanes, layout: Layout) -> Lanes:
    result = double(outcome)
    for j in range(layout.p + layout.k):
        result -= design[j] * row[j]
    return result


@step
def with_observation(sums: Sums, terms: Vector, residual: Lanes, weight: Lanes) -> Sums:
    weighted = scaled(weight, terms)
    square = sums.square + weight * residual * residual
    return Sums(symmetric(plus_outer(sums.gram, weighted, terms)), plus(sums.residual, residual, weighted), square)


@subroutine
def block_sums(rows: Rows, block: int, row: Lanes, layout: Layout, like: Vector) -> Sums:
    """Of sixteen persons."""
    sums, precision = no_sums(like), 1.0 / row[variance_column(layout, 0)]
    for at in range(rows.first[block], rows.first[block + 1]):
        design = as_lanes(rows.design)[at]
        weight = double(1.0 / row[variance_column(layout, rows.slot[at])] if layout.variances > 1 else precision)
        residual = residual_of(design, as_lanes(rows.outcome)[at], row, layout)
        sums = with_observation(sums, leading(design, layout.q, like), residual, weight)
    return sums


@step
def normalising_term(rows: Rows, block: int, log_variances: Array) -> Lanes:
    """From log(2 pi variance) in each slot."""
    result = double(0.0)
    for at in range(rows.first[block], rows.first[block + 1]):
        result -= 0.5 * log_variances[rows.slot[at]] * as_lanes(rows.seen)[at]
    return result
