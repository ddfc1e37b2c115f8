"""The compiled steps of indicators that are correlated within a class. `mixture/records.py` says what each is for.

A class's row of `theta` holds its means, variances and covariances. The free coordinates are the means and the
entries of the whitener U, with logarithms on its diagonal.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import log
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.numerics.matrices import row_product
from enumix.parts.gaussian.draws import Prior, draw_above_floor, invert_root
from enumix.parts.gaussian.multivariate import (
    Factors,
    Gaps,
    Moments,
    add_drawn_gaps,
    add_expected_gaps,
    add_gap_derivatives,
    add_log_density,
    centre_products,
    factorise,
    fill_gaps,
    find_gaps,
    refresh,
    set_derivatives,
    set_moments,
    squared_distance,
    whiten,
)
from enumix.parts.gaussian.scoring import TINY, Derivatives, Scores, Tallies, add_point_density, conditional, tally
from enumix.priors.steps import add_normal_prior, draw_normal, log_normal


@step
def _store(matrix: Array, factors: Factors, first: int, theta: Array) -> None:
    """As the covariance of each class that shares it."""
    for g in range(first, first + factors.pooled):
        for i in range(len(matrix)):
            for j in range(i + 1):
                theta[g, factors.cells[i, j]] = matrix[i, j]


@step
def _draw_mean(sampler: "CorrelatedSampler", g: int, rng: np.random.Generator) -> None:
    """Normal with the precision n P + P0, and the mean that times P sums + P0 m0."""
    factors, moments, room, size = sampler.factors, sampler.moments, sampler.room, len(sampler.factors.cells)
    precision, mean = factors.precisions[g - g % factors.pooled], sampler.theta[g]
    for i in range(size):
        mean[i] = row_product(precision, i, moments.sums, g, size)
        for j in range(size):
            room[0, i, j] = moments.sizes[g] * precision[i, j]
    add_normal_prior(sampler.prior.means, g, size, 0, room[0], mean)
    draw_normal(rng, room[0], mean, size, room[1, 0])


class CorrelatedSampler(NamedTuple):
    scores: Scores
    theta: Array
    factors: Factors
    gaps: Gaps
    moments: Moments
    prior: Prior
    room: Array  # (ROOM, indicators, indicators)

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.scores, self.theta, self.factors, self.gaps, self.moments.lanes, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """The missing values, then normal means given the covariance, then its inverse Wishart given the means."""
        theta, factors, moments, prior, room = self.theta, self.factors, self.moments, self.prior, self.room
        set_moments(self.scores, members, factors.pooled, moments)
        add_drawn_gaps(self.scores, theta, factors, self.gaps, members, moments, rng)
        for g in range(len(theta)):
            _draw_mean(self, g, rng)
        for first in range(0, len(theta), factors.pooled):
            persons = centre_products(theta, first, factors.pooled, moments)
            for i in range(len(factors.cells)):
                for j in range(len(factors.cells)):
                    room[0, i, j] = theta[first, factors.cells[i, j]]
                    room[1, i, j] = prior.scale[first, i, j] + moments.products[first, i, j]
            draw_above_floor(rng, prior.df[first] + persons, prior.floor, room)
            _store(room[0], factors, first, theta)

    @step
    def log_prior(self, g: int, label: int) -> float:
        factors, prior, size = self.factors, self.prior, len(self.factors.cells)
        refresh(self.theta, factors)
        twice = 2.0 * prior.df[label] * math.log(factors.centres[g, size])
        for i in range(size):
            for j in range(size):
                twice -= prior.scale[label, i, j] * factors.precisions[g - g % factors.pooled, i, j]
        return 0.5 * twice + log_normal(prior.means, label, self.theta[g], size)

    @step
    def draw_derivatives(self, members: Array, to: Derivatives, rng: np.random.Generator) -> None:
        set_derivatives(self.scores, self.theta, self.factors, members, self.moments.lanes, to)
        add_gap_derivatives(self.scores, self.theta, self.factors, self.gaps, members, to, rng)


@subroutine
def _expect(climber: "CorrelatedClimber", members: Array) -> None:
    set_moments(climber.scores, members, climber.factors.pooled, climber.moments)
    add_expected_gaps(climber.scores, climber.climb.theta, climber.factors, climber.gaps, members, climber.moments)


class CorrelatedClimber(NamedTuple):
    """It has no `mend`: a leap to a matrix that is no covariance has no likelihood, and EM falls back from it."""

    scores: Scores
    climb: Climb
    factors: Factors
    gaps: Gaps
    moments: Moments

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.scores, self.climb.theta, self.factors, self.gaps, self.moments.lanes, density)

    @step
    def place(self) -> None:
        theta, free, factors, size = self.climb.theta, self.climb.free, self.factors, len(self.factors.cells)
        matrix, upper = factors.precisions[0], factors.whiteners[0]  # the density will compute both afresh
        for g in range(len(theta)):
            for i in range(size):
                theta[g, i] = free[g, i]
        for first in range(0, len(theta), factors.pooled):
            for i in range(size):
                for j in range(i):
                    matrix[i, j] = free[first, factors.cells[i, j]]
                matrix[i, i] = math.exp(free[first, factors.cells[i, i]])
            invert_root(matrix, upper)
            for i in range(size):
                for j in range(i + 1):
                    matrix[i, j] = 0.0
                    for k in range(j + 1):
                        matrix[i, j] += upper[k, i] * upper[k, j]
            _store(matrix, factors, first, theta)

    @step
    def add_score(self, members: Array) -> None:
        """Of n log det U - tr(U' S U) / 2, where S is the expected products about the means."""
        theta, score, factors, moments = self.climb.theta, self.climb.score, self.factors, self.moments
        size = len(factors.cells)
        _expect(self, members)
        for g in range(len(theta)):
            for j in range(size):
                residual = moments.sums[g, j] - moments.sizes[g] * theta[g, j]
                for i in range(size):
                    score[g, i] += factors.precisions[g - g % factors.pooled, j, i] * residual
        for first in range(0, len(theta), factors.pooled):
            persons, whitener = centre_products(theta, first, factors.pooled, moments), factors.whiteners[first]
            for j in range(size):
                for i in range(j + 1):
                    slope = 0.0
                    for k in range(j + 1):
                        slope -= moments.products[first, i, k] * whitener[k, j]
                    score[first, factors.cells[i, j]] += persons + slope * whitener[j, j] if i == j else slope

    @step
    def m_step(self, members: Array) -> None:
        theta, factors, moments, size = self.climb.theta, self.factors, self.moments, len(self.factors.cells)
        _expect(self, members)
        for g in range(len(theta)):
            for j in range(size):
                theta[g, j] = moments.sums[g, j] / (moments.sizes[g] + TINY)
        for first in range(0, len(theta), factors.pooled):
            persons, products = centre_products(theta, first, factors.pooled, moments), moments.products[first]
            for i in range(size):
                products[i, i] += TINY * (1.0 + persons)
                for j in range(i + 1):
                    products[i, j] /= persons + TINY
            _store(products, factors, first, theta)

    @step
    def expect_derivatives(self, members: Array, to: Derivatives) -> None:
        set_derivatives(self.scores, self.climb.theta, self.factors, members, self.moments.lanes, to)
        add_gap_derivatives(self.scores, self.climb.theta, self.factors, self.gaps, members, to, None)


class CorrelatedScorer(NamedTuple):
    scores: Scores
    theta: Array
    tallies: Tallies
    factors: Factors  # in lanes, as is `gaps`
    gaps: Gaps

    @step
    def prepare(self) -> None:
        """The centres end in log det U."""
        factors, centres = self.factors, as_lanes(self.factors.centres)
        whiteners, precisions = as_lanes(factors.whiteners), as_lanes(factors.precisions)
        factorise(as_lanes(self.theta), factors.cells, factors.pooled, whiteners, precisions, centres)
        for g in range(len(centres)):
            centres[g, len(factors.cells)] = log(centres[g, len(factors.cells)])

    @step
    def add_person_density(self, point: int, density: Lanes) -> None:
        """Of the values in `tallies.person`, which may differ between the draws."""
        factors, size, person = self.factors, len(self.factors.cells), as_lanes(self.tallies.person)
        vectors, centres, which = as_lanes(self.gaps.vectors), as_lanes(factors.centres), self.gaps.which
        count = find_gaps(self.scores.values, point, which)
        for a in range(count):
            person[which[a]] = 0.0
        for j in range(size if count else 0):
            vectors[0, j] = person[j]
        for g in range(len(density)):
            if g % factors.pooled == 0:
                whiten(as_lanes(factors.whiteners)[g], person, vectors[4])
            own = person[size] + centres[g, size] - 0.5 * squared_distance(vectors[4], centres[g])
            if count:
                mean, precision = as_lanes(self.theta)[g], as_lanes(factors.precisions)[g - g % factors.pooled]
                gain, determinant = fill_gaps(mean, precision, which[:count], as_lanes(self.gaps.root), vectors)
                own += gain - log(determinant)
            as_lanes(self.tallies.given)[g] = own
            density[g] += own

    add_point_density, conditional, tally = add_point_density, conditional, tally  # type: ignore[misc]
