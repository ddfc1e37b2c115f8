"""`Layout` for compiled code, and the steps between a class's row of `theta` and its covariance's root."""

import math

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch
from enumix.numerics.matrices import cholesky, row_product
from enumix.parts.growth.layout import MAX_TERMS, STUDENT_T, Layout

LOG_2PI = math.log(2 * math.pi)
WIDEST_LOG = 27.0  # of a variance in a climb


@step
def sized(layout: Layout, usual: bool | None) -> Layout:
    """The layout, with constant sizes unless `usual` is None. The usual model has two terms, both random.

    Code that is handed constants compiles with its small loops unrolled, and a fit compiles only its own variant.
    """
    if usual is None:
        return layout
    _, k, _, variances, own_effects, own_covariance, own_variance, residuals, free_df, correlated, scores = layout
    return Layout(2, k, 2, variances, own_effects, own_covariance, own_variance, residuals, free_df, correlated, scores)


@step
def covariance_column(layout: Layout, i: int, j: int) -> int:
    return layout.p + layout.k + i * layout.q + j


@step
def variance_column(layout: Layout, slot: int) -> int:
    return covariance_column(layout, layout.q, 0) + (slot if layout.variances > 1 else 0)


@step
def df_column(layout: Layout) -> int:
    return variance_column(layout, 0) + layout.variances


@step
def correlation_column(layout: Layout) -> int:
    return df_column(layout) + (layout.residuals == STUDENT_T)


@step
def score_column(layout: Layout, slot: int) -> int:
    """For the slots from 1, since the first time score is fixed."""
    return correlation_column(layout) + layout.correlated + slot - 1


@step
def root_coordinate(layout: Layout, i: int, j: int) -> int:
    """Where entry (i, j >= i) of the upper-triangular root stands among the free coordinates."""
    return layout.p + layout.k + i * layout.q - ((i * (i + 1)) >> 1) + j


@step
def variance_coordinate(layout: Layout, slot: int) -> int:
    return root_coordinate(layout, layout.q, layout.q) + (slot if layout.variances > 1 else 0)


@step
def covariance_root(row: Lanes, layout: Layout, root: Lanes) -> None:
    """The upper-triangular root, under which the first standardised effect moves the first term alone."""
    last = layout.q - 1
    flipped = scratch(row[0], (MAX_TERMS, MAX_TERMS))
    for i in range(layout.q):
        for j in range(i + 1):
            flipped[i, j] = row[covariance_column(layout, last - i, last - j)]
    cholesky(flipped, layout.q, flipped)
    for i in range(layout.q):
        for j in range(layout.q):
            root[i, j] = flipped[last - i, last - j]


@step
def lower_root(row: Array, layout: Layout, root: Array) -> None:
    """The Cholesky factor, as the priors take it."""
    for i in range(layout.q):
        for j in range(i + 1):
            root[i, j] = row[covariance_column(layout, i, j)]
    cholesky(root, layout.q, root)


@step
def set_covariance(row: Array, layout: Layout, root: Array) -> None:
    """To root root', for any square root."""
    for i in range(layout.q):
        for j in range(layout.q):
            row[covariance_column(layout, i, j)] = row_product(root, i, root, j, layout.q)


@step
def free_root(free: Array, layout: Layout, root: Array) -> None:
    """The root in a class's free coordinates. It may differ from `covariance_root` in the signs of its columns."""
    for i in range(layout.q):
        for j in range(layout.q):
            root[i, j] = free[root_coordinate(layout, i, j)] if j >= i else 0.0


@step
def place_growth(free: Array, layout: Layout, row: Array) -> None:
    """Set a class's means, effects, covariance and residual variances from its free coordinates."""
    root = scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for i in range(layout.p + layout.k):
        row[i] = free[i]
    free_root(free, layout, root)
    set_covariance(row, layout, root)
    for slot in range(layout.variances):
        logarithm = min(max(free[variance_coordinate(layout, slot)], -WIDEST_LOG), WIDEST_LOG)
        row[variance_column(layout, slot)] = math.exp(logarithm)
