"""What the membership models have in common."""

from abc import abstractmethod

import numpy as np

from enumix.mixture.part import Parameter, Part, Simulated
from enumix.numerics.arrays import Array

SHARE = Parameter("share", "membership", "share")


class Membership(Part):
    """The first part of every mixture: its density is that of the class itself. Column 0 is the class's share."""

    climbs_in_lanes = True
    placed: Array  # (points,) the places that the other parts chose

    @abstractmethod
    def chances(self, theta: Array, persons: Simulated) -> Array:
        """(ids or 1, classes): each person's class probabilities at one `theta`, before their outcomes are seen."""

    @abstractmethod
    def with_shares(self, shares: Array) -> Array:
        """A `theta` (..., classes, columns) with about these shares (..., classes)."""

    def starts(self, rng: np.random.Generator, count: int) -> Array:
        """(count, classes, columns): so many of `start`."""
        return self.with_shares(rng.dirichlet(np.full(self.classes, 4.0), count))

    def start(self, rng: np.random.Generator) -> Array:
        return self.starts(rng, 1)[0]

    def signature(self, theta: Array) -> Array:
        return theta[..., :0]

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        passed = np.cumsum(self.chances(theta, persons), axis=1)[:, :-1]
        return persons._replace(classes=(rng.random((len(persons.data.ids), 1)) >= passed).sum(axis=1))
