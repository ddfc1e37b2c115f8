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
from enumix.numerics.lanes import Lanes, as_lanes, total, where
from enumix.numerics.matrices import clear
from enumix.parts.gaussian.draws import Prior, draw_above_floor
from enumix.parts.gaussian.scoring import (
    TINY,
    Pulls,
    Scores,
    Tallies,
    add_constants,
    add_point_density,
    conditional,
    tally,
)
from enumix.priors.steps import add_normal_prior, draw_normal, log_normal


@subroutine
def _add_log_density(scores: Scores, theta: Array, density: Array) -> None:
    size = len(scores.values)
    add_constants(scores, density)
    for j in range(size):
        values = as_lanes(scores.values[j])
        for g in range(len(density)):
            row, mean, variance = as_lanes(density[g]), theta[g, j], theta[g, size + j]
            weight, log_sd = 0.5 / variance, 0.5 * math.log(variance)
            for block in range(len(row)):
                residual = values[block] - mean
                row[block] -= where(values[block] == values[block], weight * residual * residual + log_sd, 0.0)


@subroutine
def _set_moments(scores: Scores, members: Array, moments: Array) -> None:
    """`moments` (classes, indicators, 3): the number, sum and sum of squares of each class's observed values."""
    for j in range(len(scores.values)):
        values = as_lanes(scores.values[j])
        for g in range(len(members)):
            weights = as_lanes(members[g])
            number = first = second = double(0.0)
            for block in range(len(values)):
                seen = values[block] == values[block]
                value = where(seen, values[block], 0.0)
                number += where(seen, weights[block], 0.0)
                first += weights[block] * value
                second += weights[block] * value * value
            moments[g, j, 0], moments[g, j, 1], moments[g, j, 2] = total(number), total(first), total(second)


@step
def _scatter(moments: Array, theta: Array, j: int, first: int, last: int) -> tuple[float, float]:
    """The number of indicator j's values in classes `first` up to `last`, and their squares about the means."""
    number = squares = 0.0
    for g in range(first, last):
        number += moments[g, j, 0]
        squares += moments[g, j, 2] + theta[g, j] * (theta[g, j] * moments[g, j, 0] - 2.0 * moments[g, j, 1])
    return number, max(squares, 0.0)


@subroutine
def _set_pulls(scores: Scores, theta: Array, members: Array, to: Pulls) -> None:
    size = len(scores.values)
    for j in range(size):
        values, pulls = as_lanes(scores.values[j]), as_lanes(to.pulls[j])
        for g in range(len(members)):
            weights, mean, precision = as_lanes(members[g]), theta[g, j], 1.0 / theta[g, size + j]
            to.precisions[g, j, j] = precision
            for block in range(len(values)):
                pulls[block] = where(g > 0, pulls[block], 0.0) + weights[block] * precision * (mean - values[block])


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
        _add_log_density(self.scores, self.theta, density)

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
    def draw_pulls(self, members: Array, to: Pulls, rng: np.random.Generator) -> None:
        _set_pulls(self.scores, self.theta, members, to)


class IndependentClimber(NamedTuple):
    scores: Scores
    climb: Climb
    pooled: int
    moments: Array

    @step
    def add_log_density(self, density: Array) -> None:
        _add_log_density(self.scores, self.climb.theta, density)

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
    def expect_pulls(self, members: Array, to: Pulls) -> None:
        _set_pulls(self.scores, self.climb.theta, members, to)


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
