"""Persons' moments arranged for a sweep, sixteen groups to a block.

A group is a pattern that many persons share, whose members are only ever summed, or else a single person. Blocks of
pooled patterns come first. Where the moments change from sweep to sweep, everyone is single.
"""

from typing import NamedTuple

import numpy as np

from enumix.mixture.arrays import in_lanes
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.noise import Reserve, new_reserve
from enumix.parts.growth.observations import Moments

POOLED = 8  # persons that a pattern needs before pooling it pays


class Groups(NamedTuple):
    """The last axis of every float array is the lanes. There is one set of moments, or one for each class."""

    pooled_blocks: int
    occasions: Array  # (blocks,) each member's number of observations
    gram: Array  # (sets, blocks, p, p)
    features: Array  # (sets, blocks, features) summed over the group
    first_members: Array  # (pooled patterns + 1,) where each pattern's blocks of members begin
    members: Array  # (member blocks, features)


class Work(NamedTuple):
    """What a sweep writes."""

    sums: (
        Array  # (classes, blocks, features) over the group's members in the class; of a single person, the count alone
    )
    coefficients: Array  # (classes, pooled blocks, features) of the log density
    spread: Array  # (classes or 1, blocks, q, q) the root of Var(effects | outcomes)
    constant: Array  # (classes or 1, blocks) the log density's normalising term
    noise: Array  # (blocks, q)
    curve: Array  # (blocks or 0, p + k) each single person's drawn coefficients
    running_regression: Array  # (q q, q q)
    # Without lanes:
    reserve: Reserve
    chis: Array  # (16 q,) for pooled groups
    precision: Array  # (classes, variances)
    log_precision: Array
    sizes: Array  # (classes,)
    information: Array  # (classes, p, p) about the means
    pull: Array  # (classes, p): information @ means = pull at their best value
    scatter: Array  # (classes, q, q) of the effects
    regression: Array  # (classes, q q + 1, q q) of residuals on effects, for `expansion.py`: X'X, then X'y
    squared_error: Array  # (classes, variances)
    seen: Array  # (classes, variances) how many observations that covers


def pooled_groups(moments: Moments) -> tuple[Groups, Array]:
    """The groups, and each person's place: first the blocks of pooled patterns' members, and then single persons."""
    pattern, sizes = moments.pattern, np.bincount(moments.pattern)
    is_pooled = sizes >= POOLED
    members, singles = np.flatnonzero(is_pooled[pattern]), np.flatnonzero(~is_pooled[pattern])
    members, sizes = members[np.argsort(pattern[members], kind="stable")], sizes[is_pooled]
    first_members, begins = np.append(0, np.cumsum(-(-sizes // WIDTH))), np.cumsum(sizes) - sizes
    places = np.empty(len(pattern), dtype=np.int64)
    places[members] = np.arange(len(members)) + np.repeat(first_members[:-1] * WIDTH - begins, sizes)
    places[singles] = first_members[-1] * WIDTH + np.arange(len(singles))

    pooled_blocks, patterns = -(-len(sizes) // WIDTH), np.append(np.flatnonzero(is_pooled), pattern[singles])
    group = np.append(np.arange(len(sizes)), pooled_blocks * WIDTH + np.arange(len(singles)))
    features = np.vstack([np.add.reduceat(moments.features[members], begins), moments.features[singles]])
    occasions, gram = in_lanes(moments.occasions[patterns], group), in_lanes(moments.gram[patterns], group)
    by_member = in_lanes(moments.features[members], places[members])
    return Groups(
        pooled_blocks, occasions, gram[None], in_lanes(features, group)[None], first_members, by_member
    ), places


def single_groups(occasions: Array, layout: Layout, classes: int) -> Groups:
    """Room for the moments of the persons whose `occasions` are in lanes."""
    sets = classes if layout.own_effects or (layout.variances > 1 and layout.own_variance) else 1
    count = 2 + layout.p  # the products serve pooled groups and EM
    gram, features = lane_zeros(sets, len(occasions), layout.p, layout.p), lane_zeros(sets, len(occasions), count)
    features[:, :, 0] = occasions > 0
    return Groups(0, occasions, gram, features, np.zeros(1, dtype=np.int64), lane_zeros(0, count))


def new_work(groups: Groups, layout: Layout, classes: int, *, curves: bool = False) -> Work:
    p, q, (_, blocks, features, _) = layout.p, layout.q, groups.features.shape
    spreads = classes if layout.own_covariance or layout.own_variance else 1
    return Work(
        sums=lane_zeros(classes, blocks, features),
        coefficients=lane_zeros(classes, groups.pooled_blocks, features),
        spread=lane_zeros(spreads, blocks, q, q),
        constant=lane_zeros(spreads, blocks),
        noise=lane_zeros(blocks, q),
        curve=lane_zeros(blocks * curves, p + layout.k),
        running_regression=lane_zeros(q * q, q * q),
        reserve=new_reserve(),
        chis=np.zeros(WIDTH * q),
        precision=np.zeros((classes, layout.variances)),
        log_precision=np.zeros((classes, layout.variances)),
        sizes=np.zeros(classes),
        information=np.zeros((classes, p, p)),
        pull=np.zeros((classes, p)),
        scatter=np.zeros((classes, q, q)),
        regression=np.zeros((classes, q * q + 1, q * q)),
        squared_error=np.zeros((classes, layout.variances)),
        seen=np.zeros((classes, layout.variances)),
    )
