"""The compiled steps of indicators that are independent within a class. `mixture/records.py` says what each is for.

A class's row of `theta` holds its means and then its variances. The free coordinates are the means and the log SDs.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, total, where
from enumix.numerics.matrices import clear
from enumix.parts.gaussian.draws import Prior, draw_above_floor
from enumix.parts.gaussian.scoring import (
    TINY,
    Derivatives,
    Scores,
    Tallies,
    add_point_density,
    conditional,
    tally,
)
from enumix.priors.steps import add_normal_prior, draw_normal, log_normal

TOGETHER = 4  # classes, whose sums stay in registers while a value is loaded once for them all
BATCH = 32  # blocks, whose members stay in the fastest cache


@subroutine
def _add_log_density(scores: Scores, theta: Array, terms: Array, density: Array) -> None:
    """`terms` (classes, indicators, 3) is room for the coefficients of each log density in 1, x and x^2."""
    size, last, sums = len(scores.values), len(density) - 1, scratch(double(0.0), TOGETHER)
    for g in range(len(density)):
        for j in range(size):
            mean, variance = theta[g, j], theta[g, size + j]
            terms[g, j, 0] = -0.5 * (mean * mean / variance + math.log(variance))
            terms[g, j, 1], terms[g, j, 2] = mean / variance, -0.5 / variance
    for first in range(0, len(density), TOGETHER):
        for block in range(density.shape[1] // WIDTH):
            for k in range(TOGETHER):
                sums[k] = as_lanes(scores.constants)[block]
            for j in range(size):
                value = as_lanes(scores.values[j])[block]
                for k in range(TOGETHER):
                    own = terms[min(first + k, last), j]
                    sums[k] = where(value == value, sums[k] + own[0] + value * (own[1] + value * own[2]), sums[k])
            for k in range(TOGETHER):
                if first + k <= last:
                    as_lanes(density[first + k])[block] += sums[k]


@subroutine
def _set_moments(scores: Scores, members: Array, moments: Array) -> None:
    """`moments` (classes, indicators, 3): the number, sum and sum of squares of each class's observed values."""
    blocks, last, sums = members.shape[1] // WIDTH, len(members) - 1, scratch(double(0.0), (TOGETHER, 3))
    for g in range(len(members)):
        clear(moments[g], len(scores.values), 3)
    for first in range(0, len(members), TOGETHER):
        for start in range(0, blocks, BATCH):
            for j in range(len(scores.values)):
                clear(sums, TOGETHER, 3)
                for block in range(start, min(start + BATCH, blocks)):
                    value = as_lanes(scores.values[j])[block]
                    seen = value == value
                    value = where(seen, value, 0.0)
                    for k in range(TOGETHER):
                        weight = as_lanes(members[min(first + k, last)])[block]
                        sums[k, 0] = where(seen, sums[k, 0] + weight, sums[k, 0])
                        sums[k, 1] += weight * value
                        sums[k, 2] += weight * (value * value)
                for k in range(TOGETHER):
                    for power in range(3 if first + k <= last else 0):
                        moments[first + k, j, power] += total(sums[k, power])


@step
def _scatter(moments: Array, theta: Array, j: int, first: int, last: int) -> tuple[float, float]:
    """The number of indicator j's values in classes `first` up to `last`, and their squares about the means."""
    number = squares = 0.0
    for g in range(first, last):
        number += moments[g, j, 0]
        squares += moments[g, j, 2] + theta[g, j] * (theta[g, j] * moments[g, j, 0] - 2.0 * moments[g, j, 1])
    return number, max(squares, 0.0)


@subroutine
def _set_derivatives(scores: Scores, theta: Array, members: Array, to: Derivatives) -> None:
    size = len(scores.values)
    for j in range(size):
        values, derivatives = as_lanes(scores.values[j]), as_lanes(to.first[j])
        for g in range(len(members)):
            weights, mean, precision = as_lanes(members[g]), theta[g, j], 1.0 / theta[g, size + j]
            to.precisions[g, j, j] = precision
            for block in range(len(values)):
                derivatives[block] = where(g > 0, derivatives[block], 0.0) + weights[block] * precision * (
                    mean - values[block]
                )


class IndependentSampler(NamedTuple):
    scores: Scores
    theta: Array
    pooled: int  # how many classes have one variance: all, or 1
    moments: Array
    prior: Prior
    equations: Array  # (2, indicators, indicators)
    room: Array  # (ROOM, 1, 1)

    @step
    def add_log_density(self, density: Array) -> None:
        _add_log_density(self.scores, self.theta, self.moments, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """Normal means given the variances, then inverse gamma variances given the means."""
        theta, moments, prior, room, size = self.theta, self.moments, self.prior, self.room, len(self.scores.values)
        _set_moments(self.scores, members, moments)
        for g in range(len(theta)):
            precision = self.equations[0]
            clear(precision, size, size)
            for j in range(size):
                precision[j, j] = moments[g, j, 0] / theta[g, size + j]
                theta[g, j] = moments[g, j, 1] / theta[g, size + j]
            add_normal_prior(prior.means, g, size, 0, precision, theta[g])
            draw_normal(rng, precision, theta[g], size, self.equations[1, 0])
        for j in range(size):
            for g in range(0, len(theta), self.pooled):
                number, squares = _scatter(moments, theta, j, g, g + self.pooled)
                room[0, 0, 0], room[1, 0, 0] = theta[g, size + j], prior.scale[g, j, j] + squares
                draw_above_floor(rng, prior.df[g] + number, prior.floor[j : j + 1], room)
                for other in range(g, g + self.pooled):
                    theta[other, size + j] = room[0, 0, 0]

    @step
    def log_prior(self, g: int, label: int) -> float:
        prior, size, twice = self.prior, len(self.scores.values), 0.0
        for j in range(size):
            variance = self.theta[g, size + j]
            twice -= prior.df[label] * math.log(variance) + prior.scale[label, j, j] / variance
        return 0.5 * twice + log_normal(prior.means, label, self.theta[g], size)

    @step
    def draw_derivatives(self, members: Array, to: Derivatives, rng: np.random.Generator) -> None:
        _set_derivatives(self.scores, self.theta, members, to)


class IndependentClimber(NamedTuple):
    scores: Scores
    climb: Climb
    pooled: int
    moments: Array

    @step
    def add_log_density(self, density: Array) -> None:
        _add_log_density(self.scores, self.climb.theta, self.moments, density)

    @step
    def place(self) -> None:
        theta, free, size = self.climb.theta, self.climb.free, len(self.scores.values)
        for g in range(len(theta)):
            for j in range(size):
                theta[g, j], theta[g, size + j] = free[g, j], math.exp(2.0 * free[g, size + j])

    @step
    def add_score(self, members: Array) -> None:
        theta, score, moments, size = self.climb.theta, self.climb.score, self.moments, len(self.scores.values)
        _set_moments(self.scores, members, moments)
        for g in range(len(theta)):
            for j in range(size):
                number, squares = _scatter(moments, theta, j, g, g + 1)
                score[g, j] += (moments[g, j, 1] - number * theta[g, j]) / theta[g, size + j]
                score[g, size + j] += squares / theta[g, size + j] - number

    @step
    def m_step(self, members: Array) -> None:
        theta, moments, size = self.climb.theta, self.moments, len(self.scores.values)
        _set_moments(self.scores, members, moments)
        for j in range(size):
            for g in range(len(theta)):
                theta[g, j] = moments[g, j, 1] / (moments[g, j, 0] + TINY)
            for g in range(0, len(theta), self.pooled):
                number, squares = _scatter(moments, theta, j, g, g + self.pooled)
                for other in range(g, g + self.pooled):
                    theta[other, size + j] = (squares + TINY) / (number + TINY) + TINY

    @step
    def mend(self) -> None:
        theta, size = self.climb.theta, len(self.scores.values)
        for g in range(len(theta)):
            for column in range(size, 2 * size):
                theta[g, column] = max(theta[g, column], 0.3 * self.climb.safe[g, column])

    @step
    def expect_derivatives(self, members: Array, to: Derivatives) -> None:
        _set_derivatives(self.scores, self.climb.theta, members, to)


class IndependentScorer(NamedTuple):
    scores: Scores
    theta: Array
    tallies: Tallies
    terms: Array  # (classes, indicators, 2) lanes: half the precision, and the log SD

    @step
    def prepare(self) -> None:
        theta, terms, size = as_lanes(self.theta), as_lanes(self.terms), len(self.scores.values)
        for g in range(len(theta)):
            for j in range(size):
                terms[g, j, 0], terms[g, j, 1] = 0.5 / theta[g, size + j], 0.5 * log(theta[g, size + j])

    @step
    def add_person_density(self, point: int, density: Lanes) -> None:
        """Of the values in `tallies.person`, which may differ between the draws."""
        theta, terms, values = as_lanes(self.theta), as_lanes(self.terms), self.scores.values
        person = as_lanes(self.tallies.person)
        for g in range(len(density)):
            own = person[len(values)]
            for j in range(len(values)):
                if not math.isnan(values[j, point]):
                    residual = person[j] - theta[g, j]
                    own -= terms[g, j, 0] * residual * residual + terms[g, j, 1]
            as_lanes(self.tallies.given)[g] = own
            density[g] += own

    add_point_density, conditional, tally = add_point_density, conditional, tally  # type: ignore[misc]
