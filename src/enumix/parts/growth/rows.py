"""Observations as rows of lanes: a block is sixteen persons, and a row holds one observation of each."""

from typing import NamedTuple

import numpy as np

from enumix.mixture.arrays import in_lanes
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH
from enumix.parts.growth.observations import Observations


class Rows(NamedTuple):
    """The last axis of every float array is the lanes. Lanes without an observation hold zeros."""

    first: Array  # (blocks + 1,) where each block's rows begin
    slot: Array  # (rows,) which all of a row's observations share
    design: Array  # (rows, p + k)
    outcome: Array  # (rows,)
    seen: Array  # (rows,) 1 for an observation
    occasions: Array  # (blocks,) each person's number of observations


def places_by_length(observations: Observations) -> Array:
    """(persons,) places that put persons with as many observations side by side, so that few lanes are idle."""
    return np.argsort(np.argsort(np.diff(observations.first), kind="stable"))


def arrange_rows(observations: Observations, places: Array, rank: Array | None = None) -> tuple[Rows, Array]:
    """The rows, and each observation's place in them, for `in_lanes`. `rank` orders a person's rows within a slot."""
    occasions, slot = np.diff(observations.first), observations.slot
    place, slots, count = places.repeat(occasions), int(slot.max()) + 1, int(occasions.max())
    key = place * slots + slot
    order = np.argsort(key, kind="stable") if rank is None else np.lexsort((rank, key))
    repeat = np.empty_like(order)
    repeat[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
    rows, row = np.unique((place // WIDTH * slots + slot) * count + repeat, return_inverse=True)
    first = np.searchsorted(rows // count // slots, np.arange(place.max() // WIDTH + 2))
    where = row * WIDTH + place % WIDTH
    design, outcome, seen = (
        in_lanes(each, where) for each in (observations.design, observations.outcome, np.ones(len(where)))
    )
    return Rows(first, rows // count % slots, design, outcome, seen, in_lanes(occasions, places)), where
