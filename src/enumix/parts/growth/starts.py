"""Dispersed starting values: each class begins on a group's mean curve or, to find small classes, on one person's."""

from functools import cached_property

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.observations import Moments, Observations, OwnCurves
from enumix.parts.growth.units import tamed


class Starts:
    """`noise` is the variance about each person's own curve, after the covariates' least-squares `effects`."""

    def __init__(self, observations: Observations, reduced: Moments, layout: Layout) -> None:
        self._observations, self._reduced, self._layout = observations, reduced, layout
        design, outcome = observations.design, tamed(observations.outcome)
        self.effects = np.linalg.lstsq(design, outcome)[0][layout.effects] if layout.k else np.empty(0)
        self._explained = design[:, layout.effects] @ self.effects
        self.noise = OwnCurves(observations, reduced).noise(outcome - self._explained)

    @cached_property
    def curves(self) -> Array:
        """(persons, p). The ridge draws a curve that was seen only briefly to the overall one."""
        (first, design, outcome, _), p = self._observations, self._layout.p
        shrink = np.linalg.inv(self._reduced.gram + self.noise * np.diag([1.0] + [4.0] * (p - 1)))
        cross = np.add.reduceat(design[:, :p] * (outcome - self._explained)[:, None], first[:-1])
        return np.einsum("nij,nj->ni", shrink[self._reduced.pattern], cross)

    @cached_property
    def _spread(self) -> Array:
        return np.array([tamed(column).var() for column in self.curves.T]) + 0.05 * self.noise

    def _slices(self, classes: int, rng: np.random.Generator) -> Array:
        """The means of groups that are cut, at random places, along the line through two persons."""
        curves, count = self.curves, len(self.curves)
        direction = np.subtract(*curves[rng.choice(count, 2, replace=False)])
        cuts = np.sort(count // 10 + rng.choice(count * 8 // 10, classes - 1, replace=False))
        ends = np.array([0, *cuts, count])
        sums = np.add.reduceat(curves.take(np.argsort(curves @ direction), axis=0), ends[:-1])
        return sums / (ends[1:] - ends[:-1])[:, None]

    def _seeds(self, classes: int, rng: np.random.Generator) -> Array:
        """Persons picked one by one, the likelier the further they lie from those picked, to a random degree."""
        curves, power = self.curves, (0.0, 0.5, 1.0, 2.0)[rng.integers(4)]
        picked = [rng.integers(len(curves))]
        distance = np.full(len(curves), np.inf)
        while len(picked) < classes:
            distance = np.minimum(distance, (curves - curves[picked[-1]]) ** 2 @ (1 / self._spread))
            reach = np.cumsum((distance + 1e-12) ** power)
            picked.append(np.searchsorted(reach, rng.random() * reach[-1]))
        return curves[picked]

    def draw(self, classes: int, rng: np.random.Generator) -> Array:
        """The columns of `theta` up to the residual variances."""
        layout = self._layout
        theta = np.empty((classes, layout.variance.stop))
        means = self._slices if rng.random() < 0.5 and len(self.curves) >= 10 * classes else self._seeds
        theta[:, layout.means], theta[:, layout.effects] = means(classes, rng), self.effects
        theta[:, layout.covariance] = np.diag(self._spread[: layout.q]).ravel() * rng.uniform(0.1, 1)
        theta[:, layout.variance] = (self.noise + self._spread[layout.q :].sum() / 2) * rng.uniform(0.7, 1.5)
        return theta
