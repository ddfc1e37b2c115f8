"""The smallest part: each class has one Poisson rate, under a gamma prior, for all of its members' counts."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from enumix.mixture.allocation import of_drawn_class
from enumix.mixture.arrays import in_lanes
from enumix.mixture.part import Parameter, Part
from enumix.numerics.functions import log
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, lane_zeros, total

SHAPE, RATE = 2.0, 0.2


@step
def _sum(members, values):
    result = 0.0
    for place in range(len(members)):
        result += members[place] * values[place]
    return result


class RateSteps(NamedTuple):
    """Both the sampler and the climber."""

    sums: np.ndarray  # (3, places): the observations, their total, and the sum of their log factorials
    theta: np.ndarray
    safe: np.ndarray
    free: np.ndarray
    score: np.ndarray

    @step
    def add_log_density(self, density):
        for g in range(len(density)):
            rate, log_rate = self.theta[g, 0], math.log(self.theta[g, 0])
            for place in range(density.shape[1]):
                density[g, place] += self.sums[1, place] * log_rate - self.sums[0, place] * rate - self.sums[2, place]

    @step
    def update(self, members, rng, stream):
        for g in range(len(members)):
            shape, rate = SHAPE + _sum(members[g], self.sums[1]), RATE + _sum(members[g], self.sums[0])
            self.theta[g, 0] = rng.standard_gamma(shape) / rate

    @step
    def place(self):
        for g in range(len(self.free)):
            self.theta[g, 0] = math.exp(self.free[g, 0])

    @step
    def add_score(self, members):
        for g in range(len(members)):
            self.score[g, 0] += _sum(members[g], self.sums[1]) - self.theta[g, 0] * _sum(members[g], self.sums[0])

    @step
    def m_step(self, members):
        for g in range(len(members)):
            self.theta[g, 0] = (_sum(members[g], self.sums[1]) + 1e-9) / (_sum(members[g], self.sums[0]) + 1e-9)

    @step
    def mend(self):
        for g in range(len(self.theta)):
            self.theta[g, 0] = max(self.theta[g, 0], 0.1 * self.safe[g, 0])


class RateScorer(NamedTuple):
    sums: np.ndarray
    theta: np.ndarray
    given: np.ndarray  # (classes,) lanes
    rates: np.ndarray  # (visits,) summed over the draws

    @step
    def add_point_density(self, point, density):
        for g in range(len(density)):
            rate, (seen, summed, constant) = as_lanes(self.theta)[g, 0], self.sums[:, point]
            as_lanes(self.given)[g] = summed * log(rate) - seen * rate - constant
            density[g] += as_lanes(self.given)[g]

    @step
    def conditional(self, point, member, stream):
        return of_drawn_class(as_lanes(self.given), member)

    @step
    def tally(self, visit, point, chances, counted):
        for g in range(len(chances)):
            self.rates[visit] += total(chances[g] * as_lanes(self.theta)[g, 0])


class Rates(Part):
    columns, parameters, priors, shared_coordinates = 1, (Parameter("rate", "rates", "mean"),), {}, np.zeros(1, bool)

    def __init__(self, data, classes):
        self.classes = self.free_parameters = classes
        self.bind(data)

    def bind(self, data):
        sums = [np.bincount(data.person, values) for values in (None, data.outcome, gammaln(data.outcome + 1))]
        self.data, self.sums = data, np.array([in_lanes(each, np.arange(data.persons)).ravel() for each in sums])

    def signature(self, theta):
        return np.log(theta)

    free = signature

    def start(self, rng):
        return self.draw_prior(rng, 1)[0]

    def draw_prior(self, rng, draws):
        return rng.gamma(SHAPE, 1 / RATE, (draws, self.classes, 1))

    def sampler(self, theta, latent, rng):
        return RateSteps(self.sums, *[theta] * 4)

    def climber(self, climb, *, polish):
        return RateSteps(self.sums, *climb)

    def scorer(self, theta, visits, fineness):
        return RateScorer(self.sums, theta, lane_zeros(self.classes), np.zeros(len(visits)))

    def plug_in(self, scorer, visits, theta):
        rate, (seen, summed, constant) = scorer.rates / len(theta), self.sums[:, visits]
        return summed * np.log(rate) - seen * rate - constant

    def simulate(self, theta, persons, rng):
        outcome = rng.poisson(theta[persons.classes[persons.data.person], 0]).astype(float)
        return persons._replace(data=replace(persons.data, outcome=outcome))

    def discrepancies(self, data, shares, theta):
        return {"spread": data.outcome.var()}
