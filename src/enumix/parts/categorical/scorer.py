"""The items' likelihoods, at sixteen draws. Sums are in float32, which is what the criteria keep."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, scratch
from enumix.parts.categorical.rows import TOGETHER
from enumix.priors.dirichlet import LEAST


class CategoricalScorer(NamedTuple):
    theta: Array
    answers: Array  # as in `Patterns`
    partial: Array
    chances: Array  # (fours of classes, answers, 4) float32 lanes
    logs: Array  # their logarithms
    given: Array  # (classes, up to a whole four) lanes: the latest point's log density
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
                as_lanes(self.chances)[g // TOGETHER, answer, g % TOGETHER] = single(chance)
                as_lanes(self.logs)[g // TOGETHER, answer, g % TOGETHER] = single(log(maximum(chance, LEAST)))

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        answers, given, within = self.answers[point], as_lanes(self.given), scratch(single(0.0), TOGETHER)
        for four in range(len(self.logs)):
            logs = as_lanes(self.logs)[four]
            for k in range(TOGETHER):
                within[k] = 0.0
            for joint in range(len(answers)):
                for k in range(TOGETHER):
                    within[k] += logs[answers[joint], k]
            for k in range(TOGETHER):
                given[four * TOGETHER + k] = double(within[k])
        for g in range(len(density)):
            density[g] += given[g]

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        return of_drawn_class(as_lanes(self.given), member)

    @step
    def expected_conditional(self, point: int, chances: Lanes) -> Lanes:
        result = double(0.0)
        for g in range(len(chances)):
            result += chances[g] * as_lanes(self.given)[g]
        return result

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        answers, tallies, weights = self.answers[point], as_lanes(self.tallies)[visit], scratch(single(0.0), TOGETHER)
        for four in range(len(self.logs)):
            own = as_lanes(self.chances)[four]
            for k in range(TOGETHER):
                g = four * TOGETHER + k
                weights[k] = single(chances[g]) if g < len(chances) else single(0.0)
            for joint in range(len(answers)):
                summed = tallies[joint]
                for k in range(TOGETHER):
                    summed += weights[k] * own[answers[joint], k]
                tallies[joint] = summed
