"""Both membership models in sixteen climbs at once. `mixture/records.py` says what each method is for."""

from typing import NamedTuple

from enumix.membership.logit_steps import newton_step
from enumix.mixture.allocation import to_odds
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.numerics.matrices import clear
from enumix.priors.dirichlet import LEAST, mend_proportions, set_proportions


class SharesLanes(NamedTuple):
    shares: Array  # (classes,) lanes
    safe: Array
    logs: Array
    sizes: Array

    @step
    def prepare(self) -> None:
        for g in range(len(self.shares)):
            as_lanes(self.logs)[g], as_lanes(self.sizes)[g] = log(maximum(as_lanes(self.shares)[g], LEAST)), double(0.0)

    @step
    def add_log_density(self, first: int, places: int, density: Array) -> None:
        for g in range(len(density)):
            value = single(as_lanes(self.logs)[g])
            for place in range(places):
                as_lanes(density)[g, place] = value

    @step
    def add_members(self, first: int, places: int, members: Array) -> None:
        for g in range(len(members)):
            size = single(0.0)
            for place in range(places):
                size += as_lanes(members)[g, place]
            as_lanes(self.sizes)[g] += double(size)

    @step
    def m_step(self) -> Lanes:
        set_proportions(as_lanes(self.sizes), as_lanes(self.shares))
        logs, error = as_lanes(self.logs), double(0.0)
        for g in range(len(logs)):
            error += as_lanes(self.sizes)[g] * (double(single(logs[g])) - logs[g])
        return error

    @step
    def mend(self) -> None:
        mend_proportions(as_lanes(self.shares), as_lanes(self.safe))


class LogitLanes(NamedTuple):
    theta: Array  # (classes, 1 + terms) lanes
    design: Array  # (terms, places) float32
    weights: Array  # (places,)
    expected: Array  # (classes, BATCH) float32 lanes: the members that the predictors alone would give
    scores: Array  # (classes, terms) lanes
    information: Array  # (classes, terms, terms) lanes
    zero: Array  # (terms,) lanes

    @step
    def prepare(self) -> None:
        classes, terms, _ = self.scores.shape
        clear(as_lanes(self.scores), classes, terms)
        for g in range(classes):
            clear(as_lanes(self.information)[g], terms, terms)

    @step
    def add_log_density(self, first: int, places: int, density: Array) -> None:
        theta, logits, expected = as_lanes(self.theta), as_lanes(density), as_lanes(self.expected)
        for g in range(len(theta)):
            for k in range(len(self.design)):
                coefficient, values = single(theta[g, 1 + k]), self.design[k][first:]
                for place in range(places):
                    logits[g, place] = coefficient * values[place] + logits[g, place] if k else coefficient
        for place in range(places):
            top, mass = to_odds(logits[:, place], expected[:, place])
            normaliser, scale = top + log(mass), self.weights[first + place] / mass
            for g in range(len(theta)):
                logits[g, place] -= normaliser
                expected[g, place] *= scale

    @step
    def add_members(self, first: int, places: int, members: Array) -> None:
        for g in range(len(members)):
            found, expected = as_lanes(members)[g], as_lanes(self.expected)[g]
            for i in range(len(self.design)):
                left, score = self.design[i][first:], single(0.0)
                for place in range(places):
                    score += (found[place] - expected[place]) * left[place]
                as_lanes(self.scores)[g, i] += double(score)
                for j in range(i + 1):
                    right, curvature = self.design[j][first:], single(0.0)
                    for place in range(places):
                        curvature += expected[place] * (left[place] * right[place])
                    as_lanes(self.information)[g, i, j] += double(curvature)

    @step
    def m_step(self) -> None:
        for g in range(len(self.theta)):
            information, score = as_lanes(self.information)[g], as_lanes(self.scores)[g]
            newton_step(information, score, as_lanes(self.zero), as_lanes(self.theta)[g])
