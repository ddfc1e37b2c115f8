"""A climb to a maximum of the likelihood, and the likelihood's gradient at any point."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enumix.mixture.arrays import PartTable, new_allocation
from enumix.mixture.ascent import Ascent, ascend
from enumix.mixture.lane_em import BATCH, LaneAscent, climb_in_lanes
from enumix.mixture.part import Part
from enumix.mixture.quasi_newton import new_history
from enumix.mixture.records import Climb
from enumix.numerics import interrupts
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros

SHORT_EM, SHORT_NEWTON, LONG_NEWTON = 25, 30, 1000  # cycles and steps
# Rounding to float32 moves a log-likelihood by about 1e-7 times the root of the points' summed squared weights.
HEAVIEST = 5000.0


def may_be_rough(weights: Array) -> bool:
    """Whether float32 resolves the log-likelihood well enough for short climbs."""
    return bool(np.linalg.norm(weights) <= HEAVIEST)


class Coordinates:
    """How a mixture's free coordinates form one vector, a position, in which what classes share stands once."""

    def __init__(self, parts: Sequence[Part]) -> None:
        shared = np.concatenate([part.shared_coordinates for part in parts]).astype(bool)
        self.table = PartTable(parts[0].classes, [len(part.shared_coordinates) for part in parts])
        first = np.where(shared, self.table.index[0], self.table.index)
        self.source = np.unique(first, return_inverse=True)[1].reshape(first.shape)
        self.size = int(self.source.max()) + 1


class Climber:
    """Stands at one `theta`, and moves from there. `weights` are in lanes."""

    def __init__(
        self,
        parts: Sequence[Part],
        table: PartTable,
        coordinates: Coordinates,
        weights: Array,
        theta: Array,
        *,
        polish: bool,
    ) -> None:
        self._parts, self._table, self._coordinates = parts, table, coordinates
        path, (free, score) = np.tile(table.stored(theta), (4, 1)), np.zeros((2, coordinates.table.size))
        self.allocation = new_allocation(weights, table.classes)
        places = coordinates.source, coordinates.table.index
        room = np.zeros((5, coordinates.size)), new_history(coordinates.size)
        self._ascent = Ascent(self.allocation, not polish and may_be_rough(weights), path, free, score, *places, *room)
        views = (
            table.views(path[0]),
            table.views(path[3]),
            coordinates.table.views(free),
            coordinates.table.views(score),
        )
        self._climbs = [Climb(*arrays) for arrays in zip(*views, strict=True)]
        self._polish = polish
        self._records = self._new_records()
        self._by_em = all(hasattr(record, "m_step") for record in self._records)

    def _new_records(self) -> tuple[Any, ...]:
        return tuple(
            part.climber(own, polish=self._polish) for part, own in zip(self._parts, self._climbs, strict=True)
        )

    def restart(self, theta: Array) -> None:
        self._ascent.path[:] = self._table.stored(theta)
        if not self._by_em:
            self._records = self._new_records()

    @property
    def theta(self) -> Array:
        theta = self._ascent.path[0][self._table.index]
        for part, own in zip(self._parts, self._table.slices, strict=True):
            part.complete(theta[:, own])
        return theta

    def position(self) -> Array:
        position = np.empty(self._coordinates.size)
        free = [part.free(climb.theta) for part, climb in zip(self._parts, self._climbs, strict=True)]
        position[self._coordinates.source] = np.hstack(free)
        return position

    def log_likelihood(self) -> float:
        """Here. It leaves each class's log density in `allocation`."""
        return ascend(self._records, self._ascent, True, 0, 0.0)

    def move_to(self, position: Array) -> tuple[float, Array]:
        """The log-likelihood there, and its gradient."""
        return self._quasi_newton(position, 0, 0.0), self._ascent.vectors[1].copy()

    def _quasi_newton(self, position: Array, steps: int, tolerance: float) -> float:
        self._ascent.vectors[0] = position
        return ascend(self._records, self._ascent, False, steps, tolerance)

    def climb(self) -> float:
        """A short way or, with `polish`, to the top: by EM where every part has it, and then by quasi-Newton steps.

        EM alone crawls where a covariance is singular at the maximum, as it often is. In free coordinates that
        boundary is an ordinary point. Gives the log-likelihood, or minus infinity if the climb degenerates.
        """
        interrupts.check()
        reached, tolerance = -np.inf, max(part.tolerances[self._polish] for part in self._parts)
        cycles = min(part.em_cycles for part in self._parts)
        is_em_only = not self._polish and cycles >= SHORT_EM
        if self._by_em:
            reached = ascend(self._records, self._ascent, True, SHORT_EM if is_em_only else cycles, tolerance)
        if not self._by_em or (not is_em_only and self._sound(reached)):
            before = self._ascent.path[0].copy()
            higher = self._quasi_newton(self.position(), LONG_NEWTON if self._polish else SHORT_NEWTON, tolerance)
            if not higher > reached:
                self._ascent.path[0] = before
            reached = max(reached, higher)
        return reached if self._sound(reached) else -np.inf

    def _sound(self, log_likelihood: float) -> bool:
        sizes = self.allocation.members.sum(axis=1)
        return bool(np.isfinite(log_likelihood)) and not any(
            part.degenerate(climb.theta, sizes) for part, climb in zip(self._parts, self._climbs, strict=True)
        )


def lane_climbs(parts: Sequence[Part], table: PartTable, weights: Array, starts: Array) -> tuple[Array, Array]:
    """Short climbs from `starts` (starts, classes, columns): where they end, not completed, and their heights."""
    interrupts.check()
    thetas, path = np.empty((len(starts), table.size)), lane_zeros(4, table.size)
    thetas[:, table.index], path[0] = starts, table.stored(starts[0])[:, None]
    own = zip(parts, table.views(path[0]), table.views(path[3]), strict=True)
    records = tuple(part.lane_climber(theta, safe) for part, theta, safe in own)
    density = lane_zeros(table.classes, BATCH, dtype=np.float32)
    ascent = LaneAscent(weights.ravel(), path, density, thetas, np.empty(len(starts)))
    climb_in_lanes(records, ascent, SHORT_EM, max(part.tolerances[0] for part in parts))
    return thetas[:, table.index], ascent.reached
