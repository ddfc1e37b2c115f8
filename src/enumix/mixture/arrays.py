"""The arrays that the mixture's kernels work in."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros


class PartTable:
    """A (classes, columns) table that is stored part by part, so that each part's columns form one C-ordered array.

    `index` (classes, columns) says where each entry stands in such a flat store.
    """

    def __init__(self, classes: int, widths: Sequence[int]) -> None:
        ends = np.cumsum([0, *widths]).tolist()
        self.slices = [slice(*pair) for pair in pairwise(ends)]
        self.classes, self.size = classes, classes * ends[-1]
        self.index = np.hstack(self.views(np.arange(self.size)))

    def views(self, store: Array) -> list[Array]:
        """Each part's (classes, own columns, ...) in a store (size, ...)."""
        return [
            store[self.classes * own.start : self.classes * own.stop].reshape(
                self.classes, own.stop - own.start, *store.shape[1:]
            )
            for own in self.slices
        ]

    def stored(self, table: Array) -> Array:
        store = np.empty(self.size)
        store[self.index] = table
        return store


class Allocation(NamedTuple):
    """Persons by class and place."""

    weights: Array  # (blocks, 16) the persons at each place
    density: Array  # (classes, places)
    members: Array  # (classes, places)
    density_blocks: Array  # the same two as (classes, blocks, 16)
    members_blocks: Array


def in_lanes(values: Array, places: Array) -> Array:
    """`values` (points, ...) as (blocks, ..., 16), with zeros at the spare places."""
    result = lane_zeros(int(places.max(initial=-1)) // WIDTH + 1, *values.shape[1:])
    result[places // WIDTH, ..., places % WIDTH] = values
    return result


def new_allocation(weights: Array, classes: int) -> Allocation:
    """For `weights` in lanes. Everyone begins in the first class."""
    density, members = lane_zeros(2, classes, len(weights))
    members[0] = weights
    return Allocation(weights, density.reshape(classes, -1), members.reshape(classes, -1), density, members)
