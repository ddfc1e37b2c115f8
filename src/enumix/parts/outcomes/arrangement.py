"""Persons arranged in blocks for the kernels."""

from typing import NamedTuple

import numpy as np

from enumix.mixture.arrays import in_lanes
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.records import Blocks


class ByPerson(NamedTuple):
    """Observations sorted by person, in the kernels' units.

    Each person's dearest come first, since a row of a block costs as much as its dearest observation.
    """

    first: Array  # (persons + 1,) where each one's observations begin
    values: Array  # (observations, DATA_FIELDS)
    design: Array  # (observations, coefficients)
    constant: Array  # (persons,)
    tier: Array  # (persons,)
    costs: Array  # (2, persons) how many observations are not exact, and how many lie in closed intervals

    def in_order(self, who: Array) -> Array:
        """These persons, with those side by side who need the same rule and have as many of each observation."""
        return who[np.lexsort((*self.costs[:, who], np.diff(self.first)[who], self.tier[who]))]

    def blocks(self, who: Array) -> Blocks:
        """The last block is filled up with copies of its last person."""
        who = np.append(who, who[-1:].repeat(-len(who) % WIDTH)).reshape(-1, WIDTH)
        sizes = np.diff(self.first)[who]
        first_row = np.append(0, sizes.max(axis=1).cumsum())
        block = np.repeat(np.arange(len(who)), np.diff(first_row))
        rank = (np.arange(len(block)) - first_row[block])[:, None]
        seen = rank < sizes[block]
        source = self.first[who[block]] + np.minimum(rank, sizes[block] - 1)
        values, design = (
            lane_zeros(len(block), each.shape[1], dtype=np.float32) for each in (self.values, self.design)
        )
        values[:], design[:] = self.values[source].mT, self.design[source].mT * seen[:, None]
        values[:, r.SEEN] = seen
        return Blocks(first_row, self.tier[who].max(axis=1), values, design, self.constant[who])

    def distinct(self) -> tuple[Array, Array]:
        """One of each set of identical persons, in order, and each person's place among those."""
        table = np.hstack([self.values, self.design])
        text, ends = table.tobytes(), (self.first * table[0].nbytes).tolist()
        examples: dict[bytes, int] = {}
        example = np.array([examples.setdefault(text[ends[i] : ends[i + 1]], i) for i in range(len(self.tier))])
        who, place = self.in_order(np.array(list(examples.values()))), np.empty(len(example), np.int64)
        place[who] = np.arange(len(who))
        return who, place[example]

    def absorbed(self, effects: int, places: Array) -> tuple[Array, Array]:
        """What `move_centred` needs: each column's regression on each person's random terms, and where it is exact."""
        terms, starts = self.design[:, :effects], self.first[:-1]
        found = np.zeros((len(starts), self.design.shape[1], r.MOST_EFFECTS))
        found[:, :effects, :effects], movable = np.eye(effects), np.ones(self.design.shape[1], bool)
        if 0 < effects < len(movable):
            inverse = np.linalg.pinv(np.add.reduceat(terms[:, :, None] * terms[:, None], starts), 1e-10, hermitian=True)
            for k, column in list(enumerate(self.design.T))[effects:]:
                fit = np.einsum("nab,nb->na", inverse, np.add.reduceat(terms * column[:, None], starts))
                movable[k] = np.abs((terms * fit.repeat(np.diff(self.first), axis=0)).sum(axis=1) - column).max() < 1e-7
                found[:, k, :effects] = fit * movable[k]
        return in_lanes(found, places).astype(np.float32), movable
