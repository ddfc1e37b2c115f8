"""Metropolis steps on the covariance, the lean and the tails' weights, given each person's class and u.

The random effects and e are integrated out, so the steps do not shrink where a variance or the skew is near a limit.
A covariance R R', with R lower triangular, moves with R^-1 lean held still, and that has a uniform prior on the unit
ball. Each tail's weight is Beta(1, `TAIL_PRIOR`).
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total, where
from enumix.numerics.matrices import clear, divide_right
from enumix.numerics.skewed import TAIL_PRIOR
from enumix.parts.growth.columns import lower_root, set_covariance, variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.skewed.columns import ROOT, SHAPE, SKEW, lean_column, set_shape, tail_column
from enumix.parts.skewed.density import Evidence, evidence_of, log_factor, scales_at
from enumix.parts.skewed.vectors import SIZE, matrix_at, vector_at
from enumix.priors.steps import CovarianceRecord, log_covariance_prior

GRAM, RESIDUAL, U, ONE_SIDED, HELD = 0, 9, 12, 13, 14  # what is held of each person: G, h, u and t
COVARIANCE, LEAN, TAILS, SCALES = range(4)  # the kinds of Metropolis step; the last is on u


class Walk(NamedTuple):
    """A group is a class that has its own covariance, or else all classes."""

    persons: Array  # (blocks, HELD) lanes
    shapes: Array  # (classes, SHAPE) lanes
    row: Array  # (columns,) lanes
    trial: Array  # (classes, columns)
    heights: Array  # (3, classes) each group's log-likelihood, that at the trial, and the rest of the log odds
    sizes: Array  # (classes,) of the groups
    tried: Array  # (2, 4) proposals made and taken
    occasions: float  # a person's, on average


@step
def groups_of(layout: Layout, classes: int) -> int:
    return classes if layout.own_covariance else 1


@subroutine
def set_shapes(walk: Walk, theta: Array, layout: Layout) -> None:
    for g in range(groups_of(layout, len(theta))):
        for k in range(theta.shape[1]):
            as_lanes(walk.row)[k] = theta[g, k]
        set_shape(as_lanes(walk.row), layout, as_lanes(walk.shapes)[g])


@step
def own_shape(walk: Walk, member: Lanes, layout: Layout, shape: Lanes) -> None:
    """Each lane's, by its class."""
    for k in range(SHAPE):
        shape[k] = of_drawn_class(as_lanes(walk.shapes)[:, k], member[: groups_of(layout, len(member))])


@subroutine
def block_evidence(walk: Walk, block: int, member: Lanes, layout: Layout) -> Evidence:
    held, shape = as_lanes(walk.persons)[block], scratch(double(0.0), SHAPE)
    own_shape(walk, member, layout, shape)
    return evidence_of(matrix_at(held, GRAM), vector_at(held, RESIDUAL), matrix_at(shape, ROOT), vector_at(shape, SKEW))


@step
def set_members(members: Array, block: int, member: Lanes) -> None:
    for g in range(len(member)):
        member[g] = as_lanes(members[g])[block]


@step
def add_heights(value: Lanes, member: Lanes, layout: Layout, heights: Array) -> None:
    for g in range(len(member)):
        heights[g if layout.own_covariance else 0] += total(where(member[g] > 0.5, value, 0.0))


@step
def _try(walk: Walk, members: Array, member: Lanes, layout: Layout) -> None:
    """Each group's log-likelihood at the trial."""
    tail, long_tail = double(walk.trial[0, tail_column(layout)]), double(walk.trial[0, tail_column(layout) + 1])
    set_shapes(walk, walk.trial, layout)
    for block in range(len(walk.persons)):
        set_members(members, block, member)
        variance, stretch = scales_at(as_lanes(walk.persons)[block, U], tail, long_tail)
        value = log_factor(block_evidence(walk, block, member, layout), variance, stretch)
        add_heights(value, member, layout, walk.heights[1])


@step
def _propose(
    row: Array, layout: Layout, prior: CovarianceRecord, g: int, i: int, j: int, change: float, noise: float
) -> float:
    """Move entry (i, j) of R or, where j is q, entry i of R^-1 lean. Returns the log odds of the prior and the move.

    A row of R is known about as well as its last entry is large, or the residuals' `noise` if that is larger.
    """
    q, first = layout.q, lean_column(layout)
    root, standard, work = scratch(0.0, (SIZE, SIZE)), scratch(0.0, (1, SIZE)), scratch(0.0, (2, SIZE, SIZE))
    clear(root, SIZE, SIZE)
    lower_root(row, layout, root)
    for k in range(q):
        standard[0, k] = row[first + k]
    divide_right(standard, root, 1, q)
    odds, reach = -log_covariance_prior(prior, g, root, q, work), 0.0
    if j == q:
        standard[0, i] += change
    elif j < i:
        root[i, j] += change * math.hypot(root[i, i], noise)
    else:
        before = math.asinh(root[j, j] / noise)
        ratio = noise * math.sinh(before + change) / root[j, j]
        for k in range(j, q):
            root[k, j] *= ratio
        odds += math.log(math.cosh(before + change) / math.cosh(before)) + (2 * (q - j) - 1) * math.log(ratio)
    set_covariance(row, layout, root)
    for k in range(q):
        reach += standard[0, k] ** 2
        row[first + k] = 0.0
        for m in range(k + 1):
            row[first + k] += root[k, m] * standard[0, m]
    return odds + log_covariance_prior(prior, g, root, q, work) if reach < 1.0 else -math.inf


@step
def _propose_tail(row: Array, column: int, change: float) -> float:
    before, row[column] = row[column], abs(row[column] + change)
    return (TAIL_PRIOR - 1.0) * math.log((1.0 - row[column]) / (1.0 - before))


@step
def walk_shape(
    walk: Walk,
    theta: Array,
    layout: Layout,
    prior: CovarianceRecord,
    members: Array,
    member: Lanes,
    rng: np.random.Generator,
) -> None:
    """One step on each coordinate, in all groups at once. `heights[0]` must be up to date.

    A step's size is drawn at random over a wide range, since a slight skew is known far less well than a strong one.
    """
    q, (classes, columns), heights, everyone = layout.q, theta.shape, walk.heights, 0.0
    groups = groups_of(layout, classes)
    for g in range(groups):
        everyone += walk.sizes[g]
    for turn in range(q * (q + 1) + 2):
        i, j = turn // (q + 1), turn % (q + 1)
        kind = TAILS if i == q else LEAN if j == q else COVARIANCE
        if kind == COVARIANCE and j > i:
            continue
        for g in range(groups):
            trial, size = walk.trial[g], everyone if kind == TAILS else walk.sizes[g]
            for k in range(columns):
                trial[k] = theta[g, k]
            change = 1.5 * (3.0 if kind == COVARIANCE else 8.0) ** rng.random() / math.sqrt(size + 16.0)
            change *= rng.standard_normal()
            heights[1, g] = heights[2, g] = 0.0
            if kind != TAILS:
                noise = math.sqrt(trial[variance_column(layout, 0)] / walk.occasions)
                heights[2, g] = _propose(trial, layout, prior, g, i, j, change, noise)
            elif g == 0:
                heights[2, g] = _propose_tail(trial, tail_column(layout) + j, change)
            else:
                trial[tail_column(layout) + j] = walk.trial[0, tail_column(layout) + j]
        _try(walk, members, member, layout)

        # The tails are judged by all groups together, and a single group's move is every class's.
        together = kind == TAILS or groups == 1
        for first in range(1 if together else groups):
            gain = 0.0
            for g in range(first, groups if together else first + 1):
                gain += heights[1, g] - heights[0, g] + heights[2, g]
            walk.tried[0, kind] += 1.0
            if -rng.standard_exponential() < gain < math.inf:
                walk.tried[1, kind] += 1.0
                for g in range(first, classes if together else first + 1):
                    source = g if groups > 1 else 0
                    heights[0, g] = heights[1, source]
                    for k in range(layout.p + layout.k, columns):
                        if not variance_column(layout, 0) <= k < lean_column(layout):
                            theta[g, k] = walk.trial[source, k]
