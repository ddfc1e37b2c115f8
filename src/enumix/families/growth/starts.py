"""Dispersed starting values: each class begins on one person's curve."""

import numpy as np

from enumix.families.growth.layout import Layout
from enumix.families.growth.persons import Persons
from enumix.families.growth.units import tamed
from enumix.numerics.arrays import Array


class Starts:
    def __init__(self, persons: Persons, layout: Layout, noise: float, df: float | None) -> None:
        self._layout, self._noise, self._df = layout, noise, df
        ridge = noise * np.diag([1.0] + [4.0] * (layout.p - 1))  # draws a curve seen only briefly to the overall one
        shrink = np.linalg.inv(persons.gram + ridge)[persons.pattern]
        self._curves = np.einsum("nij,nj->ni", shrink, persons.features[:, 2 : 2 + layout.p])
        self._spread = np.array([tamed(column).var() for column in self._curves.T]) + 0.05 * noise

    def _seeds(self, classes: int, rng: np.random.Generator) -> Array:
        """Persons picked one by one, the likelier the further they lie from those picked, to a random degree."""
        curves, power = self._curves, rng.choice([0.0, 0.5, 1.0, 2.0])
        picked = [rng.integers(len(curves))]
        distance = np.full(len(curves), np.inf)
        while len(picked) < classes:
            distance = np.minimum(distance, ((curves - curves[picked[-1]]) ** 2 / self._spread).sum(axis=1))
            reach = np.cumsum((distance + 1e-12) ** power)
            picked.append(np.searchsorted(reach, rng.random() * reach[-1]))
        return curves[picked]

    def draw(self, classes: int, rng: np.random.Generator) -> Array:
        layout = self._layout
        theta = np.empty((classes, layout.columns))
        theta[:, 0] = rng.dirichlet(np.full(classes, 5.0))
        theta[:, layout.means] = self._seeds(classes, rng)
        theta[:, layout.covariance] = np.diag(self._spread[: layout.q]).ravel() * rng.uniform(0.1, 1)
        theta[:, layout.variance] = (self._noise + self._spread[layout.q :].sum() / 2) * rng.uniform(0.7, 1.5)
        theta[:, layout.df] = self._df or rng.uniform(4, 20)
        return theta
