"""The part of a study's `population` block that every family shares."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from enumix.numerics.arrays import Array
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.families.model import Model, Simulated


class Population(Settings):
    """Where simulated data come from."""

    family: str
    n: int
    shares: list[float]

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> "Simulated":
        """One data set, with everyone's true class."""

    @abstractmethod
    def truth(self, model: "Model") -> Array:
        """(true classes, model.parameters): the true values, NaN where the population has no such parameter."""

    @abstractmethod
    def describe(self) -> str:
        """The population in words."""

    def mahalanobis(self) -> float | None:
        """The distance between the closest two classes, where the family defines one."""
        return None
