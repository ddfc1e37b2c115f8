"""The likelihood and its exact gradient, for a climb.

Beyond growth's own free coordinates, which hold a root R of the covariance, there are a vector x and two angles:

    lean = 2 R x / (1 + x'x),    root = R - lean x',    a tail's weight = sin(angle)^2

Then root root' + lean lean' = R R' for any x. So the skew changes with the covariance held still, and every limit of
the model is an ordinary point: the normal, and x'x = 1, where only the one-sided component varies in its direction.
"""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, lane, scratch, total
from enumix.numerics.matrices import clear
from enumix.parts.growth.columns import free_root, place_growth, root_coordinate, variance_column, variance_coordinate
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.rows import Rows
from enumix.parts.skewed.columns import lean_column, set_log_variances, skew_per_lean, tail_column
from enumix.parts.skewed.density import evidence_of, set_scales
from enumix.parts.skewed.moments import Moments, posterior_moments
from enumix.parts.skewed.observed import Sums, block_sums, normalising_term, residual_of
from enumix.parts.skewed.vectors import (
    SIZE,
    Matrix,
    Vector,
    dot,
    leading,
    matrix_at,
    matrix_of,
    plus,
    plus_outer,
    put_matrix,
    put_vector,
    scaled,
    times,
    transposed,
    vector_at,
    zero_matrix,
)

# What is kept of each person in each class: the derivatives of their log density, and their effects' posterior.
BY_ROOT, BY_SKEW, BY_TAIL, BY_LONG_TAIL, MEAN, COVARIANCE, KEPT = 0, 9, 12, 13, 14, 17, 26


class Placed(NamedTuple):
    whole: Matrix  # R
    x: Vector
    lean: Vector
    root: Matrix
    skew: Vector


@step
def _x_coordinate(layout: Layout) -> int:
    """The angles follow x."""
    return variance_coordinate(layout, 0) + layout.variances


@subroutine
def _placed(free: Array, layout: Layout, like: Vector) -> Placed:
    square, first = scratch(0.0, (SIZE, SIZE)), _x_coordinate(layout)
    clear(square, SIZE, SIZE)
    free_root(free, layout, square)
    whole = matrix_of(square, like)
    x = leading(free[first:], layout.q, like)
    lean = scaled(2.0 / (1.0 + dot(x, x)), times(whole, x))
    skew = scaled(skew_per_lean(double(math.sin(free[first + layout.q + 1]) ** 2)), lean)
    return Placed(whole, x, lean, plus_outer(whole, lean, scaled(-1.0, x)), skew)


@step
def _keep(sums: Sums, placed: Placed, moments: Moments, kept: Lanes) -> None:
    """The log density's gradient in the effects v is h - G v, and v is linear in `skew` and `root`."""
    root, skew = placed.root, placed.skew
    mean = plus(times(root, moments.w), moments.x, skew)
    with_x = plus(times(root, moments.wx), moments.xx, skew)
    with_w = plus_outer(times(root, moments.ww), skew, moments.wx)
    by_root = plus_outer(zero_matrix(skew), sums.residual, moments.w)
    put_matrix(plus(by_root, -1.0, times(sums.gram, with_w)), kept, BY_ROOT)
    put_vector(plus(scaled(moments.x, sums.residual), -1.0, times(sums.gram, with_x)), kept, BY_SKEW)
    kept[BY_TAIL], kept[BY_LONG_TAIL] = moments.tail_score, moments.long_tail_score
    put_vector(mean, kept, MEAN)
    square = plus_outer(times(with_w, transposed(root)), with_x, skew)
    put_matrix(plus_outer(square, mean, scaled(-1.0, mean)), kept, COVARIANCE)


@step
def _add_shape_score(free: Array, layout: Layout, summed: Lanes, score: Array, like: Vector) -> None:
    """By the chain rule, from the derivatives in `root`, `skew` and the tails' weights."""
    (whole, x, lean, _, skew), first, q = _placed(free, layout, like), _x_coordinate(layout), layout.q
    by_root, by_skew = matrix_at(summed, BY_ROOT, like), vector_at(summed, BY_SKEW, like)
    long_tail, factor = math.sin(free[first + q + 1]) ** 2, 2.0 / (1.0 + dot(x, x))
    per_lean = skew_per_lean(double(long_tail))
    by_lean = plus(scaled(per_lean, by_skew), -1.0, times(by_root, x))
    by_whole = plus_outer(by_root, scaled(factor, by_lean), x)
    by_x = scaled(factor, plus(times(transposed(whole), by_lean), -dot(by_lean, lean), x))
    by_x = plus(by_x, -1.0, times(transposed(by_root), lean))
    for i in range(q):
        score[first + i] += total(by_x[i])
        for j in range(i, q):
            score[root_coordinate(layout, i, j)] += total(by_whole[i][j])
    by_long_tail = summed[BY_LONG_TAIL] - dot(by_skew, skew) * long_tail * (1.0 + per_lean * per_lean)
    score[first + q] += total(summed[BY_TAIL]) * math.sin(2.0 * free[first + q])
    score[first + q + 1] += total(by_long_tail) * math.sin(2.0 * free[first + q + 1])


class SkewedClimber(NamedTuple):
    theta: Array
    free: Array  # which must agree with `theta` from the start
    score: Array
    layout: Layout
    like: Vector  # see `vectors.py`
    rows: Rows
    log_scale: float
    rule: Array  # (nodes, 2)
    scales: Array  # (nodes, 2) lanes
    log_variances: Array  # (slots,)
    kept: Array  # (classes, blocks, KEPT) lanes
    running: Array  # (coordinates,) lanes

    @step
    def place(self) -> None:
        layout = self.layout
        for g in range(len(self.theta)):
            row, free = self.theta[g], self.free[g]
            place_growth(free, layout, row)
            lean = _placed(free, layout, self.like).lean
            for i in range(layout.q):
                row[lean_column(layout) + i] = lane(lean[i], 0)
            for k in range(2):
                row[tail_column(layout) + k] = math.sin(free[_x_coordinate(layout) + layout.q + k]) ** 2

    @step
    def add_log_density(self, density: Array) -> None:
        layout, rows = self.layout, self.rows
        tail, long_tail = self.theta[0, tail_column(layout)], self.theta[0, tail_column(layout) + 1]
        set_scales(self.rule, double(tail), double(long_tail), self.scales)
        for g in range(len(self.theta)):
            placed = _placed(self.free[g], layout, self.like)
            set_log_variances(self.theta[g], layout, self.log_scale, self.log_variances)
            for block in range(len(rows.occasions)):
                sums = block_sums(rows, block, self.theta[g], layout, self.like)
                evidence = evidence_of(sums.gram, sums.residual, placed.root, placed.skew)
                moments = posterior_moments(evidence, self.rule, as_lanes(self.scales), tail, long_tail)
                own = normalising_term(rows, block, self.log_variances) - 0.5 * sums.square
                as_lanes(density[g])[block] += own + moments.log_factor
                _keep(sums, placed, moments, as_lanes(self.kept)[g, block])

    @step
    def add_score(self, members: Array) -> None:
        layout, rows, running, summed = self.layout, self.rows, as_lanes(self.running), scratch(double(0.0), MEAN)
        for g in range(len(self.theta)):
            row = self.theta[g]
            for k in range(len(running)):
                running[k] = 0.0
            for k in range(MEAN):
                summed[k] = 0.0
            for block in range(len(rows.occasions)):
                persons, kept = as_lanes(members[g])[block], as_lanes(self.kept)[g, block]
                for k in range(MEAN):
                    summed[k] += persons * kept[k]
                mean, covariance = vector_at(kept, MEAN, self.like), matrix_at(kept, COVARIANCE, self.like)
                for at in range(rows.first[block], rows.first[block + 1]):
                    design, slot = as_lanes(rows.design)[at], rows.slot[at]
                    terms = leading(design, layout.q, self.like)
                    weight = persons * (1.0 / row[variance_column(layout, slot)])
                    error = residual_of(design, as_lanes(rows.outcome)[at], row, layout) - dot(terms, mean)
                    for j in range(layout.p + layout.k):
                        running[j] += weight * error * design[j]
                    square = weight * (error * error + dot(terms, times(covariance, terms)))
                    running[variance_coordinate(layout, slot)] += 0.5 * (square - persons * as_lanes(rows.seen)[at])
            for k in range(len(running)):
                self.score[g, k] += total(running[k])
            _add_shape_score(self.free[g], layout, summed, self.score[g], self.like)
