"""The items' likelihoods, at sixteen draws. Sums are in float32, which is what the criteria keep."""

from typing import NamedTuple

from enumix.mixture.allocation import MAX_CLASSES, of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, scratch
from enumix.priors.dirichlet import LEAST


class CategoricalScorer(NamedTuple):
    theta: Array
    answers: Array  # as in `Patterns`
    partial: Array
    chances: Array  # (classes, answers) float32 lanes
    logs: Array  # their logarithms
    given: Array  # (classes,) lanes: the latest point's log density
    tallies: Array  # (visits, joint items) float32 lanes: the probability of each answer given, summed over draws

    @step
    def prepare(self) -> None:
        for g in range(len(self.theta)):
            theta, entry = as_lanes(self.theta)[g], 0
            for answer in range(self.logs.shape[1] - 1):
                chance = theta[answer] if answer < len(theta) else double(0.0)
                while entry < len(self.partial) and self.partial[entry, 0] == answer:
                    chance += theta[self.partial[entry, 1]]
                    entry += 1
                as_lanes(self.chances)[g, answer] = single(chance)
                as_lanes(self.logs)[g, answer] = single(log(maximum(chance, LEAST)))

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        answers = self.answers[point]
        for g in range(len(density)):
            logs, within = as_lanes(self.logs)[g], single(0.0)
            for joint in range(len(answers)):
                within += logs[answers[joint]]
            as_lanes(self.given)[g] = double(within)
            density[g] += double(within)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        return of_drawn_class(as_lanes(self.given), member)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        answers, tallies, weights = (
            self.answers[point],
            as_lanes(self.tallies)[visit],
            scratch(single(0.0), MAX_CLASSES),
        )
        for g in range(len(chances)):
            weights[g] = single(chances[g])
        for joint in range(len(answers)):
            summed = tallies[joint]
            for g in range(len(chances)):
                summed += weights[g] * as_lanes(self.chances)[g, answers[joint]]
            tallies[joint] = summed
