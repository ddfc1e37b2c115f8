"""The items' step in a Gibbs sweep: their probabilities or thresholds, given the classes."""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.binomial import binomial
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import lane
from enumix.parts.categorical.steps import Layout, Work, add_log_density, count_answers
from enumix.parts.categorical.thresholds import Conditional, distribution, draw_threshold
from enumix.priors.dirichlet import LEAST, draw_dirichlet


class Normals(NamedTuple):
    """The priors on thresholds."""

    column: Array  # (joint items,) of each one's threshold; -1 if its prior is a Dirichlet
    mean: Array  # (classes, joint items)
    variance: Array
    probit: bool


@step
def _complete_answers(stream: Array, partial: Array, chances: Array, counts: Array) -> None:
    """In one class, those who gave a partial answer are divided among the columns that agree with it: multinomial."""
    for entry in range(len(partial)):
        answer, column = partial[entry, 0], partial[entry, 1]
        persons = counts[answer]
        if persons > 0.0 and entry + 1 < len(partial) and partial[entry + 1, 0] == answer:
            chance = min(chances[column] / max(chances[answer], LEAST), 1.0)
            persons = lane(binomial(stream, double(persons), double(chance)), 0)
        counts[column] += persons
        counts[answer] -= persons
        chances[answer] -= chances[column]


class CategoricalSampler(NamedTuple):
    theta: Array
    layout: Layout
    work: Work
    concentration: Array  # (classes, columns)
    normals: Normals

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.layout, self.work, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """Dirichlet(concentration + counts) for each joint item, or its threshold by adaptive rejection."""
        count_answers(members, self.layout, self.work)
        spans, (threshold, mean, variance, probit) = self.layout.spans, self.normals
        for g in range(len(members)):
            theta, counts = self.theta[g], self.work.counts[g]
            _complete_answers(stream, self.layout.partial, self.work.chances[g], counts)
            for joint in range(len(spans)):
                first, last = spans[joint, 0], spans[joint, 1]
                if threshold[joint] < 0:
                    for column in range(first, last):
                        counts[column] += self.concentration[g, column]
                    draw_dirichlet(rng, counts[first:last], theta[first:last])
                else:
                    target = Conditional(counts[first], counts[first + 1], mean[g, joint], variance[g, joint], probit)
                    drawn = theta[threshold[joint]] = draw_threshold(rng, target)
                    theta[first], theta[first + 1] = distribution(drawn, probit), distribution(-drawn, probit)

    @step
    def log_prior(self, g: int, label: int) -> float:
        spans, (threshold, mean, variance, _), result = self.layout.spans, self.normals, 0.0
        for joint in range(len(spans)):
            if threshold[joint] < 0:
                for column in range(spans[joint, 0], spans[joint, 1]):
                    result += self.concentration[label, column] * math.log(self.theta[g, column])
            else:
                result -= 0.5 * (self.theta[g, threshold[joint]] - mean[label, joint]) ** 2 / variance[label, joint]
        return result
