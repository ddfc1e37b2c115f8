"""Growth in a continuous outcome with normal random effects: what its two parts share, and the plain one."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.mixture.part import Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.growth.balanced_sampler import BalancedSampler, class_lanes
from enumix.parts.growth.base import GrowthPart
from enumix.parts.growth.conjugate import PriorRecord
from enumix.parts.growth.draws import new_draws
from enumix.parts.growth.groups import Groups, new_work, pooled_groups
from enumix.parts.growth.pooled_climber import PooledClimber
from enumix.parts.growth.pooled_sampler import PooledSampler
from enumix.parts.growth.pooled_scorer import CURVE, PooledScorer
from enumix.priors.steps import covariance_record, normal_record

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph


class ContinuousGrowth(GrowthPart):
    @property
    def usual(self) -> bool | None:
        """See `columns.sized`."""
        return self.layout.p == self.layout.q == 2 or None

    @property
    def log_unit(self) -> float:
        return math.log(2 * math.pi * self.units.scale**2)

    @cached_property
    def prior_record(self) -> PriorRecord:
        means, effects, covariance, variance = self.prior
        return PriorRecord(normal_record(means), normal_record(effects), covariance_record(covariance), *variance)

    def graph(self) -> "Graph":
        from enumix.parts.growth.pymc import growth_graph

        return growth_graph(self)


class PooledGrowth(ContinuousGrowth):
    """Normal residuals with one variance, and no covariates: each person is reduced once, to their moments."""

    em_cycles = 60

    @cached_property
    def _arranged(self) -> tuple[Groups, Array]:
        return pooled_groups(self.moments)

    @property
    def places(self) -> Array:
        return self._arranged[1]

    @property
    def scoring_patterns(self) -> Array:
        return self.moments.pattern

    def visiting_order(self, points: Array) -> Array:
        return np.argsort(self.moments.pattern[points], kind="stable")

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> PooledSampler | BalancedSampler:
        groups, layout, (_, occasions, gram, _) = self._arranged[0], self.layout, self.moments
        common = theta, groups, new_work(groups, layout, self.classes), layout, self.usual, self.prior_record
        if len(gram) == groups.pooled_blocks == 1 and self.classes <= WIDTH:
            return BalancedSampler(*common, gram[0].copy(), float(occasions[0]), class_lanes(theta, groups, layout))
        return PooledSampler(*common)

    def climber(self, climb: Climb, *, polish: bool) -> PooledClimber:
        groups, layout, classes = self._arranged[0], self.layout, self.classes
        scores = np.zeros((classes, layout.q, layout.q)), np.zeros(classes)
        return PooledClimber(
            climb, groups, new_work(groups, layout, classes), layout, self.usual, self.log_unit, *scores
        )

    def scorer(self, theta: Array, visits: Array, fineness: float) -> PooledScorer:
        layout, classes = self.layout, self.classes
        by_class = lane_zeros(classes, CURVE + layout.p + layout.q**2)
        room = np.zeros(1, np.int64), by_class, lane_zeros(classes, self.moments.features.shape[1])
        return PooledScorer(
            new_draws(theta, layout, self.log_unit, len(visits)), self.moments, layout, self.usual, *room
        )

    def plug_in(self, scorer: PooledScorer, visits: Array, theta: Array) -> Array:
        """Each person's posterior means of their curve and of their class's variance need no labels."""
        own, (pattern, occasions, gram, features) = scorer.draws.tallies / len(theta), self.moments
        curve, variance, square, cross = own[:, :-1], own[:, -1], features[visits, 1], features[visits, 2:]
        fitted = np.einsum("nij,nj->ni", gram[pattern[visits]], curve)
        misfit = square + (curve * (fitted - 2 * cross[:, : self.layout.p])).sum(axis=1)
        return -0.5 * (misfit / variance + occasions[pattern[visits]] * (self.log_unit + np.log(variance)))

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        outcome = self.observations.curves(self.draw_curves(theta, persons.classes, rng))
        outcome += np.sqrt(self.residual_variances(theta, persons.classes)) * rng.standard_normal(len(outcome))
        outcome = self.units.user_outcome(outcome, self.observations.design)
        return persons._replace(data=replace(self.data, outcome=outcome))
