"""Where this part's own parameters stand in a row of `theta`, and how they shape the random effects.

After the residual variances come `lean` (q), then `tail` and `long_tail`: see `numerics/skewed.py`.
"""

import math

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, scratch, sqrt
from enumix.numerics.matrices import cholesky, clear
from enumix.parts.growth.columns import LOG_2PI, covariance_column, variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.skewed.vectors import SIZE, Matrix, Vector, matrix_at, vector_at

ROOT, SKEW, SHAPE = 0, SIZE * SIZE, SIZE * SIZE + SIZE  # a flat shape: where `root` and `skew` begin, and its length


@step
def lean_column(layout: Layout) -> int:
    return variance_column(layout, 0) + layout.variances


@step
def tail_column(layout: Layout) -> int:
    """`long_tail` is the next."""
    return lean_column(layout) + layout.q


@step
def skew_per_lean(long_tail: Lanes) -> Lanes:
    """1 / sd(V e)."""
    return 1.0 / sqrt(2.0 * exp(long_tail * long_tail) - 1.0)


@subroutine
def set_shape(row: Lanes, layout: Layout, shape: Lanes) -> None:
    """The `root` and `skew` of `density.py`, from a row of lanes."""
    root, first = scratch(double(0.0), (SIZE, SIZE)), lean_column(layout)
    factor = skew_per_lean(row[tail_column(layout) + 1])
    clear(root, SIZE, SIZE)
    for i in range(layout.q):
        for j in range(i + 1):
            root[i, j] = row[covariance_column(layout, i, j)] - row[first + i] * row[first + j]
    cholesky(root, layout.q, root)
    for i in range(SIZE):
        shape[SKEW + i] = factor * row[first + i] if i < layout.q else double(0.0)
        for j in range(SIZE):
            shape[ROOT + SIZE * i + j] = root[i, j]


@step
def root_and_skew(shape: Lanes, like: Vector) -> tuple[Matrix, Vector]:
    return matrix_at(shape, ROOT, like), vector_at(shape, SKEW, like)


@step
def set_log_variances(row: Array, layout: Layout, log_scale: float, log_variances: Array) -> None:
    """log(2 pi variance) in each slot, in the user's units."""
    for slot in range(layout.variances):
        log_variances[slot] = LOG_2PI + 2.0 * log_scale + math.log(row[variance_column(layout, slot)])
