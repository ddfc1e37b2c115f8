"""A climb to a maximum of the likelihood, and the likelihood's gradient at any point."""

from collections.abc import Sequence

import numpy as np

from enumix.mixture.arrays import Table, new_allocation
from enumix.mixture.ascent import Ascent, ascend
from enumix.mixture.part import Part
from enumix.mixture.quasi_newton import new_history
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array

SHORT_EM, SHORT_NEWTON, LONG_NEWTON = 25, 30, 1000  # cycles and steps


class Coordinates:
    """How a mixture's free coordinates form one vector, a position, in which what classes share stands once."""

    def __init__(self, parts: Sequence[Part]) -> None:
        shared = np.concatenate([part.shared_coordinates for part in parts]).astype(bool)
        self.table = Table(parts[0].classes, [len(part.shared_coordinates) for part in parts])
        first = np.where(shared, self.table.index[0], self.table.index)
        self.source = np.unique(first, return_inverse=True)[1].reshape(first.shape)
        self.size = int(self.source.max()) + 1


class Climber:
    """Stands at one `theta`, and moves from there. `weights` are in lanes."""

    def __init__(
        self,
        parts: Sequence[Part],
        table: Table,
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
        self._ascent = Ascent(self.allocation, path, free, score, *places, *room)
        views = (
            table.views(path[0]),
            table.views(path[3]),
            coordinates.table.views(free),
            coordinates.table.views(score),
        )
        self._climbs = [Climb(*arrays) for arrays in zip(*views, strict=True)]
        self._records = tuple(part.climber(own, polish=polish) for part, own in zip(parts, self._climbs, strict=True))
        self._polish = polish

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
        by_em, reached = all(hasattr(record, "m_step") for record in self._records), -np.inf
        tolerance = max(part.tolerances[self._polish] for part in self._parts)
        if by_em:
            cycles = min(part.em_cycles for part in self._parts) if self._polish else SHORT_EM
            reached = ascend(self._records, self._ascent, True, cycles, tolerance)
        if not by_em or (self._polish and self._sound(reached)):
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
