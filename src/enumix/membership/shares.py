"""Constant class shares under a Dirichlet prior."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Data
from enumix.membership.base import SHARE, Membership
from enumix.membership.lane_climbers import SharesLanes
from enumix.membership.shares_steps import SharesClimber, SharesSampler, SharesScorer
from enumix.mixture.part import Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph


class Shares(Membership):
    columns, parameters, shared_coordinates = 1, (SHARE,), np.zeros(1, dtype=bool)

    def __init__(self, concentration: Array) -> None:
        self.concentration, self.classes = concentration, len(concentration)
        self.exchangeable, self.free_parameters = bool(np.ptp(concentration) == 0), self.classes - 1
        self.priors = {"shares": {"concentration": concentration[0 if self.exchangeable else slice(None)].tolist()}}

    def bind(self, data: Data) -> None:
        self.data = data

    def chances(self, theta: Array, persons: Simulated) -> Array:
        return theta.T / theta.sum()

    def with_shares(self, shares: Array) -> Array:
        return shares[..., None]

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        return values / values.sum()

    def free(self, theta: Array) -> Array:
        return np.log(theta)

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        return rng.dirichlet(self.concentration, draws)[..., None]

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> SharesSampler:
        return SharesSampler(theta.reshape(-1), self.concentration, np.empty(self.classes))

    def climber(self, climb: Climb, *, polish: bool) -> SharesClimber:
        return SharesClimber(*(values.reshape(-1) for values in climb))

    def lane_climber(self, theta: Array, safe: Array) -> SharesLanes:
        return SharesLanes(theta[:, 0], safe[:, 0], *lane_zeros(2, self.classes))

    def scorer(self, theta: Array, visits: Array, fineness: float) -> SharesScorer:
        return SharesScorer(theta, lane_zeros(self.classes))

    def graph(self) -> "Graph":
        from enumix.membership.pymc import shares_graph

        return shares_graph(self.concentration)
