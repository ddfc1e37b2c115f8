"""A continuous growth outcome whose random effects are skewed and heavy-tailed."""

import math
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from enumix.data.sets import Panel
from enumix.mixture.arrays import in_lanes
from enumix.mixture.part import Parameter, Simulated
from enumix.mixture.records import Climb
from enumix.numerics import skewed
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.growth.base import PART, GrowthPart
from enumix.parts.growth.rows import Rows, arrange_rows, places_by_length
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.skewed.climber import KEPT, SkewedClimber
from enumix.parts.skewed.columns import SHAPE
from enumix.parts.skewed.regression import Priors, Regression
from enumix.parts.skewed.sampler import SkewedSampler
from enumix.parts.skewed.scorer import SkewedScorer
from enumix.parts.skewed.starts import aimed_leans, settled
from enumix.parts.skewed.walk import HELD, PLACED, U, Walk
from enumix.priors.steps import covariance_record, normal_record

POLISHED = 2.25  # the fineness of a last climb's quadrature: nodes per standard deviation of u
GREATEST_REACH = 0.999  # of a chain's start
STEPS = ("covariance", "skewness", "tail_weights", "person_scales")


@cache
def rule_for(fineness: float) -> Array:
    """(nodes, 2) the trapezoid rule for a standard normal: u, and the log of its weight. Finer ones reach further."""
    last = math.ceil(4 * fineness**1.5)
    u = np.arange(-last, last + 1) / fineness
    return np.column_stack([u, -0.5 * u**2 - np.log(np.exp(-0.5 * u**2).sum())])


@cache
def _rough_rule() -> Array:
    """The same by Gauss and Hermite, for a short climb, which only ranks the starts."""
    u, weights = hermegauss(5)
    return np.column_stack([u, np.log(weights / weights.sum())])


class SkewedGrowth(GrowthPart):
    """The means and the covariance are the effects' own. `lean` is shared as the covariance is, the tails always."""

    fineness = (1.0, 1.5, 2.25, 4.0, 7.0)
    tolerances = (0.01, 1e-5)  # a part of each density is in float32

    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        super().__init__(data, keys, asked, classes)
        shared = not self.layout.own_covariance
        self.add_columns(
            *(
                Parameter(f"{term}_skewness", PART, "skewness", (i,), shared)
                for i, term in enumerate(keys.random_terms)
            ),
            Parameter("tail_weight", PART, "tail_weight", (0,), True),
            Parameter("long_tail_weight", PART, "tail_weight", (1,), True),
        )
        # Counted from the end, so that they serve `theta`, the reported values and the free coordinates alike.
        self.lean, self.tails = slice(-2 - self.layout.q, -2), slice(-2, None)
        self._like = (0.0,) * max(self.layout.q, 2)

    @cached_property
    def places(self) -> Array:
        return places_by_length(self.observations)

    @cached_property
    def rows(self) -> Rows:
        return arrange_rows(self.observations, self.places)[0]

    def _user_spreads(self, theta: Array) -> Array:
        covariance = self.units.user_covariance(self.layout.covariances(theta))
        return np.sqrt(np.linalg.diagonal(covariance).clip(1e-300))

    def report(self, theta: Array) -> Array:
        values, q = super().report(theta), self.layout.q
        correlation = theta[..., self.lean] @ self.units.to_user[:q, :q].T / self._user_spreads(theta)
        values[..., self.lean] = skewed.skewness(correlation, theta[..., self.tails])
        return values

    def working(self, values: Array) -> Array:
        theta, q = super().working(values), self.layout.q
        correlation = skewed.correlation_for(values[..., self.lean], values[..., self.tails])
        theta[..., self.lean] = correlation * self._user_spreads(theta) @ self.units.to_working[:q, :q].T
        return theta

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """A skew that is not stated is aimed afresh, for the stated means and covariance."""
        values = self.keeping_correlations(theta, values, stated)
        if stated[self.lean].any():
            return self.working(values)
        theta = super().working(values)
        theta[:, self.lean] = aimed_leans(theta, self.starts.curves, self.layout)
        return theta

    def start(self, rng: np.random.Generator) -> Array:
        theta = settled(super().start(rng), self.starts.curves, self.layout)
        theta[:, self.lean] = aimed_leans(theta, self.starts.curves, self.layout)
        theta[:, self.tails] = rng.uniform(0.1, 0.3, 2)
        return theta

    def free(self, theta: Array) -> Array:
        """See `climber.py`."""
        free, layout = super().free(theta), self.layout
        root, upper = np.zeros((len(theta), layout.q, layout.q)), ~np.tri(layout.q, k=-1, dtype=bool)
        root[:, upper] = free[:, layout.effects.stop :][:, : upper.sum()]
        standard = np.linalg.solve(root, theta[:, self.lean, None])[..., 0]
        reach = (standard**2).sum(axis=1, keepdims=True)
        free[:, self.lean] = standard / np.where(reach < 1, 1 + np.sqrt(np.abs(1 - reach)), np.sqrt(reach))
        free[:, self.tails] = np.arcsin(np.sqrt(theta[:, self.tails].clip(0, 1)))
        return free

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        theta, q = super().draw_prior(rng, draws), self.layout.q
        shape = (draws, self.classes if self.layout.own_covariance else 1)
        ball = rng.standard_normal((*shape, q + 2))  # a point on a sphere, less two coordinates, is uniform in a ball
        ball = ball[..., :q] / np.linalg.norm(ball, axis=-1, keepdims=True)
        theta[..., self.lean] = (_root(self.layout.covariances(theta)) @ ball[..., None])[..., 0]
        theta[..., self.tails] = rng.beta(1, skewed.TAIL_PRIOR, (draws, 1, 2))
        return theta

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        classes, lean, observations = persons.classes, theta[:, self.lean], self.observations
        u, one_sided, scale = skewed.draw_scales(rng, len(classes), theta[0, self.tails])
        normal = theta.copy()
        normal[:, self.layout.covariance] -= (lean[:, :, None] * lean[:, None]).reshape(len(theta), -1)
        curves = theta[classes, self.layout.coefficients]
        curves[:, : self.layout.q] += lean[classes] * one_sided + scale * self.draw_random_effects(normal, classes, rng)
        errors = np.sqrt(self.residual_variances(theta, classes)) * rng.standard_normal(self.data.observations)
        outcome = self.units.user_outcome(observations.curves(curves) + errors, observations.design)
        return Simulated(replace(self.data, outcome=outcome), classes, u[:, 0])

    def impossible(self, theta: Array) -> str | None:
        if found := super().impossible(theta):
            return found
        if not ((theta[..., self.tails] >= 0) & (theta[..., self.tails] <= 1)).all():
            return "a tail's weight is not between 0 and 1"
        if not (skewed.reach(theta[..., self.lean], self.layout.covariances(theta)) < 1.001).all():
            return "the random effects cannot be so skewed, with these correlations and tails"
        return None

    def climber(self, climb: Climb, *, polish: bool) -> SkewedClimber:
        rule, layout = rule_for(POLISHED) if polish else _rough_rule(), self.layout
        climb.free[:] = self.free(climb.theta)
        room = (
            lane_zeros(len(rule), 2),
            np.zeros(layout.variances),
            lane_zeros(self.classes, len(self.rows.occasions), KEPT),
            lane_zeros(climb.free.shape[1]),
        )
        log_scale = math.log(self.units.scale)
        return SkewedClimber(
            climb.theta, climb.free, climb.score, layout, self._like, self.rows, log_scale, rule, *room
        )

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> SkewedSampler:
        layout, classes, prior, m = self.layout, self.classes, self.prior, self.layout.effects.stop
        if latent is None:  # a maximum often lies on the boundary, where the walk cannot stand
            theta[:, layout.covariance] += 1e-3 * theta[:, layout.variance].min() * np.eye(layout.q).ravel()
            theta[:, self.lean] += 1e-3 * np.sqrt(theta[:, layout.variance].min())
            reach = skewed.reach(theta[:, self.lean], layout.covariances(theta))
            theta[:, self.lean] /= np.sqrt(np.maximum(reach / GREATEST_REACH, 1))[:, None]
            theta[:, self.tails] = theta[:, self.tails].clip(0, GREATEST_REACH)
        held = np.zeros((self.data.persons, HELD))
        held[:, U] = rng.standard_normal(len(held)) if latent is None else latent
        lanes = in_lanes(held, self.places), lane_zeros(classes + 1, PLACED), lane_zeros(self.columns)
        trial = np.zeros((classes, layout.q)), np.zeros(theta.shape)
        tallies = np.zeros((3, classes)), np.zeros(classes), np.zeros((2, len(STEPS)))
        sums = lane_zeros(m + 1, m + 1), lane_zeros(classes, m + 1, m), lane_zeros(classes, layout.variances, 2)
        records = normal_record(prior.means), normal_record(prior.effects), covariance_record(prior.covariance)
        return SkewedSampler(
            theta,
            layout,
            self.rows,
            Priors(*records, *(np.array(each, float) for each in prior.variance)),
            Walk(self._like, *lanes, *trial, *tallies, float(self.sizes.mean())),
            Regression(*sums, np.zeros((m + 2, m))),
            np.zeros(layout.variances),
        )

    def latent(self, sampler: SkewedSampler) -> Array:
        return sampler.walk.persons[self.places // WIDTH, U, self.places % WIDTH]

    def acceptance(self, sampler: SkewedSampler) -> dict[str, float]:
        return {
            name: taken / made for name, (made, taken) in zip(STEPS, sampler.walk.tried.T.tolist(), strict=True) if made
        }

    def scorer(self, theta: Array, visits: Array, fineness: float) -> SkewedScorer:
        rule, layout = rule_for(fineness), self.layout
        room = (
            lane_zeros(len(rule), 2),
            lane_zeros(self.classes + 1, SHAPE + 2 * layout.variances),
            lane_zeros(self.classes, len(rule)),
            lane_zeros(self.columns),
            lane_zeros(len(visits), self.columns),
        )
        return SkewedScorer(theta, layout, self._like, self.observations, math.log(self.units.scale), rule, *room)

    def plug_in(self, scorer: SkewedScorer, visits: Array, theta: Array) -> Array:
        """At each person's posterior means of their curve and of their class's variances, which need no labels."""
        (first, design, outcome, slot), counts = self.observations, self.sizes[visits]
        visit, starts = np.arange(len(visits)).repeat(counts), np.cumsum(counts) - counts
        at, own = np.arange(len(visit)) + (first[visits] - starts)[visit], scorer.tallies.sum(axis=-1) / len(theta)
        error = outcome[at] - (design[at] * own[visit, self.layout.coefficients]).sum(axis=1)
        variance = own[visit, self.layout.variance.start + slot[at]]
        return -0.5 * np.add.reduceat(error**2 / variance + np.log(2 * np.pi * variance * self.units.scale**2), starts)


def _root(covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))[..., None, :]
