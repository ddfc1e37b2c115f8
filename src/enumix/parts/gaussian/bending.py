"""The compiled records of transformed indicators. Each wraps one of the normal's, whose values it rewrites."""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.quasi_newton import dot
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, sqrt
from enumix.numerics.matrices import solve
from enumix.numerics.methods import on_each
from enumix.parts.gaussian.bends import (
    BENDS,
    GRADIENT,
    NOISE,
    ROOT,
    STEP,
    Bending,
    Room,
    accept,
    begin,
    log_proposal,
    measure,
    transform_all,
)
from enumix.parts.gaussian.correlated import CorrelatedClimber, CorrelatedSampler, CorrelatedScorer
from enumix.parts.gaussian.independent import IndependentClimber, IndependentSampler, IndependentScorer
from enumix.parts.gaussian.scoring import add_person_density
from enumix.parts.transformation import set_table, transformed

HALVINGS = 4  # of a climb's step
ROUNDING = 2e-7  # of a person's log density in float32. EM leaves smaller gains to the quasi-Newton steps

add_log_density, update, log_prior, draw_derivatives = map(
    on_each, ("add_log_density", "update", "log_prior", "draw_derivatives")
)
place, add_score, m_step, mend, expect_derivatives = map(
    on_each, ("place", "add_score", "m_step", "mend", "expect_derivatives")
)
prepare, conditional, tally = map(on_each, ("prepare", "conditional", "tally"))


class BendingSampler(NamedTuple):
    normal: tuple[IndependentSampler | CorrelatedSampler]
    bending: Bending
    room: Room
    prior_precision: float
    moves: Array  # the proposals that were taken, and all that were made

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.normal, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """A proposal goes a random part of the way to an independent draw, as short steps serve far from the mode."""
        bending, room, theta, scores = self.bending, self.room, self.normal[0].theta, self.normal[0].scores
        here, there = room.trials[0], room.trials[1]
        draw_derivatives(self.normal, members, room.derivatives, rng)
        for j in range(len(scores.values)):
            size, spread = bending.columns[j + 1] - bending.columns[j], min(0.02 + 1.5 * rng.random(), 1.0)
            drift = 1.0 - math.sqrt(1.0 - spread * spread)
            begin(bending, j, theta, members, room)
            before = measure(bending, j, scores.values[j], room, self.prior_precision, here, np.float32)
            for k in range(size):
                there[BENDS, k], here[NOISE, k] = drift * here[GRADIENT, k], spread * rng.standard_normal()
            solve(here[ROOT:], there[BENDS], here[NOISE], size)
            for k in range(size):
                there[BENDS, k] += here[BENDS, k]
            gain = measure(bending, j, scores.values[j], room, self.prior_precision, there, np.float32) - before
            gain += log_proposal(there, here, size, drift, spread) - log_proposal(here, there, size, drift, spread)
            self.moves[1] += 1
            if -rng.standard_exponential() < gain < math.inf:
                self.moves[0] += 1
                accept(bending, j, theta, scores, members, room)
        update(self.normal, members, rng, stream)

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_prior(self.normal, g, label)


class BendingClimber(NamedTuple):
    normal: tuple[IndependentClimber | CorrelatedClimber]
    bending: Bending
    room: Room
    climb: Climb

    @step
    def add_log_density(self, density: Array) -> None:
        transform_all(self.bending, self.climb.theta, self.normal[0].scores)
        add_log_density(self.normal, density)

    @step
    def place(self) -> None:
        place(self.normal)
        for g in range(len(self.climb.theta)):
            for column in range(self.bending.columns[0], self.bending.columns[-1]):
                self.climb.theta[g, column] = self.climb.free[g, column]

    @step
    def add_score(self, members: Array) -> None:
        bending, room, scores = self.bending, self.room, self.normal[0].scores
        expect_derivatives(self.normal, members, room.derivatives)
        for j in range(len(scores.values)):
            begin(bending, j, self.climb.theta, members, room)
            measure(bending, j, scores.values[j], room, 0.0, room.trials[0], np.float64)
            for k in range(bending.columns[j + 1] - bending.columns[j]):
                self.climb.score[0, bending.columns[j] + k] += room.trials[0, GRADIENT, k]
        add_score(self.normal, members)

    @step
    def m_step(self, members: Array) -> None:
        """A step up for each indicator's bends, and then the normal's own M-step."""
        bending, room, theta, scores = self.bending, self.room, self.climb.theta, self.normal[0].scores
        here, there = room.trials[0], room.trials[1]
        expect_derivatives(self.normal, members, room.derivatives)
        for j in range(len(scores.values)):
            begin(bending, j, theta, members, room)
            before = measure(bending, j, scores.values[j], room, 0.0, here, np.float32)
            size = bending.columns[j + 1] - bending.columns[j]
            promise = dot(here[GRADIENT, :size], here[STEP, :size])
            for halvings in range(HALVINGS if promise > ROUNDING * members.shape[1] else 0):
                for k in range(size):
                    there[BENDS, k] = here[BENDS, k] + here[STEP, k] / (1 << halvings)
                if before <= measure(bending, j, scores.values[j], room, 0.0, there, np.float32) < math.inf:
                    accept(bending, j, theta, scores, members, room)
                    break
        m_step(self.normal, members)

    @step
    def mend(self) -> None:
        mend(self.normal)


class BendingScorer(NamedTuple):
    normal: tuple[IndependentScorer | CorrelatedScorer]
    bending: Bending
    tables: Array  # (indicators, TABLE_ROWS, TABLE_FIELDS) lanes
    lines: Array  # (indicators, 3) lanes: the intercept, the slope and its logarithm

    @step
    def prepare(self) -> None:
        theta, (_, knots, columns, quantiles, moments) = as_lanes(self.normal[0].theta), self.bending
        for j in range(len(self.tables)):
            table, line, size = as_lanes(self.tables)[j], as_lanes(self.lines)[j], columns[j + 1] - columns[j]
            set_table(knots[j, : size + 1], theta[0, columns[j] : columns[j + 1]], table)
            mean = square = double(0.0)
            for k in range(quantiles.shape[1]):
                value = transformed(table, size, double(quantiles[j, k]))[0]
                mean, square = mean + quantiles[-1, k] * value, square + quantiles[-1, k] * value * value
            slope = moments[j, 1] / sqrt(square - mean * mean)
            line[0], line[1], line[2] = moments[j, 0] - slope * mean, slope, log(slope)
        prepare(self.normal)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        person, (values, constants, _) = as_lanes(self.normal[0].tallies.person), self.bending.scores
        constant, columns = double(constants[point]), self.bending.columns
        for j in range(len(values)):
            if not math.isnan(values[j, point]):
                table, line, size = as_lanes(self.tables)[j], as_lanes(self.lines)[j], columns[j + 1] - columns[j]
                value, log_slope = transformed(table, size, double(values[j, point]))
                person[j] = line[0] + line[1] * value
                constant += log_slope + line[2]
        person[len(values)] = constant
        add_person_density(self.normal, point, density)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        return conditional(self.normal, point, member, stream)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally(self.normal, visit, point, chances, counted)
