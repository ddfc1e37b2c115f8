"""Metropolis steps on the covariance, the lean and the tails' weights, given each person's class and u.

The random effects and e are integrated out, so the steps do not shrink where a variance or the skew is near a limit.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import MAX_CLASSES, of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total, where
from enumix.parts.growth.columns import variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.skewed.columns import SHAPE, lean_column, root_and_skew, set_shape, tail_column
from enumix.parts.skewed.density import Evidence, evidence_of, log_factor, scales_at
from enumix.parts.skewed.proposals import COVARIANCE, LEAN, TAILS, propose_shape
from enumix.parts.skewed.regression import Priors
from enumix.parts.skewed.vectors import SIZE, Vector, dot, matrix_at, plus, symmetric, times, vector_at
from enumix.priors.steps import log_normal

GRAM, RESIDUAL, U, ONE_SIDED, HELD = 0, 9, 12, 13, 14  # what is held of each person: G, h, u and t
MOVED, PLACED = SHAPE, SHAPE + SIZE  # after a shape: how far the means have moved since h was summed
SCALES = TAILS + 1  # the Metropolis step on u


class Walk(NamedTuple):
    """A group is a class that has its own covariance, or else all classes."""

    like: Vector  # see `vectors.py`
    persons: Array  # (blocks, HELD) lanes
    shapes: Array  # (classes + 1, PLACED) lanes: each group's, and then each person's in the present block
    row: Array  # (columns,) lanes
    origin: Array  # (classes, q) the means at which h was summed
    trial: Array  # (classes, columns)
    heights: Array  # (3, classes) each group's log-likelihood, that at the trial, and the rest of the log odds
    sizes: Array  # (classes,) of the groups
    tried: Array  # (2, 4) proposals made and taken, by kind
    occasions: float  # a person's, on average


@step
def groups_of(layout: Layout, classes: int) -> int:
    return classes if layout.own_covariance else 1


@subroutine
def set_shapes(walk: Walk, theta: Array, layout: Layout) -> None:
    for g in range(groups_of(layout, len(theta))):
        shape = as_lanes(walk.shapes)[g]
        for k in range(theta.shape[1]):
            as_lanes(walk.row)[k] = theta[g, k]
        set_shape(as_lanes(walk.row), layout, shape)
        for k in range(layout.q):
            shape[MOVED + k] = theta[g, k] - walk.origin[g, k]


@step
def set_origin(walk: Walk, theta: Array, layout: Layout) -> None:
    """Before each person's h is summed afresh."""
    for g in range(len(theta)):
        for k in range(layout.q):
            walk.origin[g, k] = theta[g, k]
    set_shapes(walk, theta, layout)


@step
def own_shape(walk: Walk, member: Lanes, layout: Layout) -> int:
    """The row of `walk.shapes` that has each lane's, by its class."""
    if groups_of(layout, len(member)) == 1:
        return 0
    for k in range(PLACED):
        as_lanes(walk.shapes)[len(member), k] = of_drawn_class(as_lanes(walk.shapes)[:, k], member)
    return len(member)


@step
def scales_of(theta: Array, layout: Layout, u: Lanes) -> tuple[Lanes, Lanes]:
    variance, stretch = scales_at(single(u), theta[0, tail_column(layout)], theta[0, tail_column(layout) + 1])
    return double(variance), double(stretch)


@step
def held_evidence(held: Lanes, shape: Lanes, like: Vector) -> Evidence:
    gram, before = symmetric(matrix_at(held, GRAM, like)), vector_at(held, RESIDUAL, like)
    moved = vector_at(shape, MOVED, like)
    residual = plus(before, -1.0, times(gram, moved))
    found = evidence_of(gram, residual, *root_and_skew(shape, like))
    constant = found.constant + 0.5 * (dot(moved, before) + dot(moved, residual))
    return Evidence(constant, found.slope, found.curvature, found.cross, found.coupling, found.gram)


@step
def set_members(members: Array, block: int, member: Lanes) -> None:
    for g in range(len(member)):
        member[g] = as_lanes(members[g])[block]


@step
def add_by_class(value: Lanes, member: Lanes, block: int, sums: Lanes) -> None:
    """The first block sets the sums."""
    for g in range(len(member)):
        sums[g] = where(member[g] > 0.5, value, 0.0) + (sums[g] if block else double(0.0))


@step
def set_by_group(sums: Lanes, layout: Layout, totals: Array) -> None:
    for g in range(len(totals)):
        totals[g] = 0.0
        totals[g if layout.own_covariance else 0] += total(sums[g])


@step
def _propose(
    walk: Walk, theta: Array, layout: Layout, prior: Priors, kind: int, i: int, j: int, rng: np.random.Generator
) -> None:
    """Set every class's trial. Steps vary in size at random, which spares them any tuning."""
    trial, everyone, size, change = walk.trial, 0.0, 0.0, 0.0
    for g in range(len(theta)):
        everyone += walk.sizes[g]
        walk.heights[2, g] = 0.0
    for g in range(len(theta)):
        group = g if layout.own_covariance else 0
        for k in range(theta.shape[1]):
            follows = k >= layout.p + layout.k and not variance_column(layout, 0) <= k < lean_column(layout)
            trial[g, k] = trial[0, k] if g > group and follows else theta[g, k]
        if g > group:
            for k in range(layout.q):
                trial[g, k] += trial[0, k] - theta[0, k]
        else:
            if kind != TAILS or g == 0:
                size = 1.3 * 3.0 ** rng.random() / math.sqrt(16.0 + (everyone if kind == TAILS else walk.sizes[g]))
                change = size * rng.standard_normal()
            noise = math.sqrt(theta[g, variance_column(layout, 0)] / walk.occasions)
            odds = propose_shape(trial[g], layout, prior.covariance, g, kind, i, j, size, change, noise, rng)
            walk.heights[2, g] = odds
        after, before = log_normal(prior.means, g, trial[g], layout.p), log_normal(prior.means, g, theta[g], layout.p)
        walk.heights[2, group] += after - before


@step
def _try(walk: Walk, members: Array, member: Lanes, layout: Layout) -> None:
    """Each group's log-likelihood at the trial."""
    heights = scratch(double(0.0), MAX_CLASSES)
    set_shapes(walk, walk.trial, layout)
    for block in range(len(walk.persons)):
        set_members(members, block, member)
        held, shape = as_lanes(walk.persons)[block], as_lanes(walk.shapes)[own_shape(walk, member, layout)]
        value = log_factor(held_evidence(held, shape, walk.like), *scales_of(walk.trial, layout, held[U]))
        add_by_class(value, member, block, heights)
    set_by_group(heights, layout, walk.heights[1])


@step
def _judge(walk: Walk, theta: Array, first: int, last: int, kind: int, rng: np.random.Generator) -> None:
    """Take the trials of the classes `first` up to `last` together, or none of them."""
    heights, gain = walk.heights, 0.0
    for g in range(first, last):
        gain += heights[1, g] - heights[0, g] + heights[2, g]
    walk.tried[0, kind] += 1.0
    if -rng.standard_exponential() < gain < math.inf:
        walk.tried[1, kind] += 1.0
        for g in range(first, last):
            heights[0, g] = heights[1, g]
            for k in range(theta.shape[1]):
                theta[g, k] = walk.trial[g, k]


@step
def walk_shape(
    walk: Walk, theta: Array, layout: Layout, prior: Priors, members: Array, member: Lanes, rng: np.random.Generator
) -> None:
    """One step on each coordinate, in all groups at once. `heights[0]` must be up to date."""
    q, classes = layout.q, len(theta)
    for turn in range(q * (q + 1) + 2):
        i, j = turn // (q + 1), turn % (q + 1)
        kind = TAILS if i == q else LEAN if j == q else COVARIANCE
        if kind == COVARIANCE and j > i:
            continue
        _propose(walk, theta, layout, prior, kind, i, j, rng)
        _try(walk, members, member, layout)
        together = 1 if layout.own_covariance and kind != TAILS else classes
        for first in range(0, classes, together):
            _judge(walk, theta, first, first + together, kind, rng)
    set_shapes(walk, theta, layout)
