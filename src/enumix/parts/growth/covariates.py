"""The draw of all means and effects of covariates together, with the random effects integrated out."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, scratch, total
from enumix.numerics.matrices import clear
from enumix.parts.growth.conjugate import PriorRecord
from enumix.parts.growth.density import COUNT
from enumix.parts.growth.groups import Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.sums import class_spread
from enumix.parts.growth.weights import Weighted, row_precision
from enumix.priors.steps import add_normal_prior, draw_normal, pooled_classes


class Equations(NamedTuple):
    """With C a person's columns and V the covariance of their outcomes, C'V^-1 C is left right'."""

    left: Array  # (p + k + 1, most rows + q) lanes
    right: Array
    sums: Array  # (classes, p + k + 1, p + k + 1) lanes: the lower triangle of C'V^-1 C. Shared effects use class 0's
    precision: Array  # (size, size) of the means of the classes that share effects, and then those effects
    vectors: Array  # (2, size) its pull, and room for noise


def new_equations(layout: Layout, classes: int, rows: int) -> Equations:
    columns, size = layout.p + layout.k + 1, classes * layout.p + layout.k
    left, right = lane_zeros(2, columns, rows + layout.q)
    return Equations(left, right, lane_zeros(classes, columns, columns), np.zeros((size, size)), np.zeros((2, size)))


@step
def _factor_block(rows: Weighted, work: Work, block: int, layout: Layout, left: Lanes, right: Lanes) -> int:
    """V^-1 = W - W Z spread spread' Z'W, in each person's own class. Returns how many columns that has filled."""
    q, first, count = layout.q, rows.first[block], rows.first[block + 1] - rows.first[block]
    spread, cross = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    clear(spread, q, q)
    for g in range(len(work.sizes)):
        for i in range(q):
            for j in range(q):
                spread[i, j] += as_lanes(work.sums)[g, block, COUNT] * class_spread(work, g)[block, i, j]
    for t in range(count):
        weight = as_lanes(rows.weight)[first + t] * row_precision(rows, work, block, first + t, layout)
        for a in range(len(left)):
            right[a, t] = as_lanes(rows.columns)[first + t, a]
            left[a, t] = weight * right[a, t]
    for a in range(len(left)):
        for i in range(q):
            cross[i] = _product(left[a], right[i], count)
        for j in range(q):
            entry = double(0.0)
            for i in range(q):
                entry += cross[i] * spread[i, j]
            left[a, count + j], right[a, count + j] = -entry, entry
    return count + q


@step
def _product(left: Lanes, right: Lanes, count: int) -> Lanes:
    result = double(0.0)
    for t in range(count):
        result += left[t] * right[t]
    return result


@step
def _sum_equations(rows: Weighted, work: Work, layout: Layout, equations: Equations) -> None:
    left, right, sums = as_lanes(equations.left), as_lanes(equations.right), as_lanes(equations.sums)
    for g in range(len(sums)):
        clear(sums[g], len(left), len(left))
    for block in range(len(rows.misfit)):
        count = _factor_block(rows, work, block, layout, left, right)
        for a in range(len(left)):
            own = a + 1 if layout.own_effects else min(a + 1, layout.p)
            for b in range(own):
                entry = _product(left[a], right[b], count)
                for g in range(len(sums)):
                    sums[g, a, b] += as_lanes(work.sums)[g, block, COUNT] * entry
            for b in range(own, a + 1):
                sums[0, a, b] += _product(left[a], right[b], count)


@step
def draw_coefficients(
    rows: Weighted,
    work: Work,
    theta: Array,
    layout: Layout,
    prior: PriorRecord,
    equations: Equations,
    rng: np.random.Generator,
) -> None:
    """Normal: generalised least squares, with the priors."""
    p, k, precision, pull = layout.p, layout.k, equations.precision, equations.vectors[0]
    _sum_equations(rows, work, layout, equations)
    for first in range(len(theta) if layout.own_effects else 1):
        classes = pooled_classes(layout.own_effects, first, len(theta))
        effects = (classes.stop - first) * p
        clear(precision, effects + k, effects + k)
        clear(equations.vectors, 1, effects + k)
        for g in classes:
            sums, means = as_lanes(equations.sums)[g], (g - first) * p
            for b in range(p + k if g == first else p):
                column = means + b if b < p else effects + b - p
                pull[column] += total(sums[p + k, b])
                for a in range(b, p + k):
                    precision[means + a if a < p else effects + a - p, column] += total(sums[a, b])
            add_normal_prior(prior.means, g, p, means, precision, pull)
        add_normal_prior(prior.effects, first, k, effects, precision, pull)
        draw_normal(rng, precision, pull, effects + k, equations.vectors[1])
        for g in classes:
            for a in range(p + k):
                theta[g, a] = pull[(g - first) * p + a if a < p else effects + a - p]
