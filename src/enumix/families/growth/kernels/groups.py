"""Persons arranged for a sweep, sixteen groups to a block.

A group is a pattern that many persons share, whose members are only ever summed, or else a single person. Blocks of
pooled patterns come first. Where observations have weights (robust or time-specific residuals), everyone is single, and
the observations are kept too, as rows of lanes.
"""

from typing import NamedTuple

import numpy as np

from enumix.families.growth.layout import NORMAL, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros

POOLED = 8  # persons that a pattern needs before pooling it pays


class Groups(NamedTuple):
    """The last axis of every float array is the lanes. Unused lanes hold zeros."""

    pooled_blocks: int
    occasions: Array  # (blocks,) each member's number of observations
    gram: Array  # (1, blocks, p, p)
    features: Array  # (1, blocks, features) of single persons
    first_members: Array  # (pooled patterns + 1,) where each pattern's blocks of members begin
    members: Array  # (member blocks, features)
    first_row: Array  # (blocks + 1,) where each block's rows begin
    row_slot: Array  # (rows,)
    row_design: Array  # (rows, p)
    row_outcome: Array  # (rows,)
    row_seen: Array  # (rows,) 1 for an observation


class Work(NamedTuple):
    """What a sweep writes. With class-by-time variances each class weighs observations its own way: `sets` = G."""

    gram: Array  # (sets, blocks, p, p)
    features: Array  # (sets, blocks, features)
    sums: Array  # (classes, blocks, features) over the group's members in the class
    spread: Array  # (classes, blocks, q, q)
    coefficients: Array  # (classes, blocks, features)
    running: Array  # (classes, features)
    density: Array  # (classes,)
    odds: Array  # (classes,) float32
    curve: Array  # (blocks, p) each single person's drawn coefficients
    row_weight: Array  # (rows,)
    row_error: Array  # (rows,) the squared residual
    misfit: Array  # (blocks,) each person's sum of squared standardised residuals
    running_regression: Array  # (q q + 1, q q)
    # Without lanes:
    sizes: Array  # (classes,)
    information: Array  # (classes, p, p) about the means
    pull: Array  # (classes, p): information @ means = pull at their best value
    scatter: Array  # (classes, q, q)
    regression: Array  # (classes, q q + 1, q q) of residuals on effects, for `expansion.py`: X'X, then X'y
    errors: Array  # (classes, slots) sums of squares
    seen: Array  # (classes, slots) and how many observations they cover


def _into_lanes(values: Array, place: Array, blocks: int) -> Array:
    result = lane_zeros(blocks, *values.shape[1:])
    result[place // WIDTH, ..., place % WIDTH] = values
    return result


def _whole_blocks(count: Array) -> Array:
    return -(-count // WIDTH)


def arrange(persons: Persons, layout: Layout) -> tuple[Groups, Array]:
    """The groups and, where there are rows, each observation's flat place in them."""
    weighted = layout.residuals != NORMAL or layout.slots > 1
    occasions, sizes = np.diff(persons.first), np.bincount(persons.pattern)
    is_pooled = (sizes >= POOLED) & (not weighted)

    members = np.flatnonzero(is_pooled[persons.pattern])
    members = members[np.argsort(persons.pattern[members], kind="stable")]
    sizes = sizes[is_pooled]
    first_members = np.concatenate([[0], np.cumsum(_whole_blocks(sizes))])
    begins = np.cumsum(sizes) - sizes
    member_place = np.arange(len(members)) + np.repeat(first_members[:-1] * WIDTH - begins, sizes)

    singles = np.flatnonzero(~is_pooled[persons.pattern])
    singles = singles[np.argsort(occasions[singles], kind="stable")]
    pooled_blocks = int(_whole_blocks(np.array(len(sizes))))
    single_place = pooled_blocks * WIDTH + np.arange(len(singles))
    blocks = pooled_blocks + int(_whole_blocks(np.array(len(singles))))
    examples, place = np.concatenate([members[begins], singles]), np.concatenate([np.arange(len(sizes)), single_place])

    kept = slice(None if weighted else 0)
    person_place = np.zeros(len(occasions), dtype=np.int64)
    person_place[singles] = single_place
    first_row, row_slot, row_place = _rows(np.repeat(person_place, occasions)[kept], persons.slot[kept], blocks)
    return Groups(
        pooled_blocks,
        _into_lanes(occasions[examples], place, blocks),
        _into_lanes(persons.gram[persons.pattern[examples]], place, blocks)[None],
        _into_lanes(persons.features[singles], single_place, blocks)[None],
        first_members,
        _into_lanes(persons.features[members], member_place, first_members[-1]),
        first_row,
        row_slot,
        _into_lanes(persons.design[kept], row_place, len(row_slot)),
        _into_lanes(persons.outcome[kept], row_place, len(row_slot)),
        _into_lanes(np.ones(len(row_place)), row_place, len(row_slot)),
    ), row_place


def _rows(place: Array, slot: Array, blocks: int) -> tuple[Array, Array, Array]:
    """Give each observation a row of its person's block, such that a row has one slot."""
    slots, count = int(slot.max(initial=0)) + 1, len(slot) + 1
    key = place * slots + slot
    order = np.argsort(key, kind="stable")
    repeat = np.empty_like(order)
    repeat[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
    rows, row = np.unique((place // WIDTH * slots + slot) * count + repeat, return_inverse=True)
    first_row = np.searchsorted(rows // count // slots, np.arange(blocks + 1))
    return first_row, rows // count % slots, row * WIDTH + place % WIDTH


def new_work(groups: Groups, layout: Layout, classes: int) -> Work:
    p, q, slots = layout.p, layout.q, layout.slots
    _, blocks, features, _ = groups.features.shape
    sets = classes if slots > 1 and layout.own_variance else 1
    rows = len(groups.row_slot)
    work = Work(
        gram=lane_zeros(sets, blocks, p, p),
        features=lane_zeros(sets, blocks, features),
        sums=lane_zeros(classes, blocks, features),
        spread=lane_zeros(classes, blocks, q, q),
        coefficients=lane_zeros(classes, blocks, features),
        running=lane_zeros(classes, features),
        density=lane_zeros(classes),
        odds=lane_zeros(classes, dtype=np.float32),
        curve=lane_zeros(blocks, p),
        row_weight=lane_zeros(rows),
        row_error=lane_zeros(rows),
        misfit=lane_zeros(blocks),
        running_regression=lane_zeros(q * q + 1, q * q),
        regression=np.zeros((classes, q * q + 1, q * q)),
        sizes=np.zeros(classes),
        information=np.zeros((classes, p, p)),
        pull=np.zeros((classes, p)),
        scatter=np.zeros((classes, q, q)),
        errors=np.zeros((classes, slots)),
        seen=np.zeros((classes, slots)),
    )
    work.gram[:], work.features[:], work.row_weight[:] = groups.gram, groups.features, groups.row_seen
    return work
