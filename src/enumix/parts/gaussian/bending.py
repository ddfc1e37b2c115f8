"""The compiled steps of transformed indicators. Each record wraps one of the normal's, whose values it rewrites.

The bends stand last in `theta`, indicator by indicator. Given all else, the log density is quadratic in an indicator's
transformed values. Its bends then move by a scoring step, whose information is the persons' summed squared scores:
as it stands in a climb, and with noise as a Metropolis proposal in a chain.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total, where
from enumix.numerics.matrices import cholesky, solve
from enumix.numerics.methods import on_each
from enumix.parts.gaussian.correlated import CorrelatedClimber, CorrelatedSampler, CorrelatedScorer
from enumix.parts.gaussian.independent import IndependentClimber, IndependentSampler, IndependentScorer
from enumix.parts.gaussian.scoring import Pulls, Scores, add_person_density
from enumix.parts.transformation import MOST_BENDS, TABLE_FIELDS, TABLE_ROWS, set_table, transformed, with_derivatives

add_log_density, update, log_prior, draw_pulls = map(on_each, ("add_log_density", "update", "log_prior", "draw_pulls"))
place, add_score, m_step, mend, expect_pulls = map(on_each, ("place", "add_score", "m_step", "mend", "expect_pulls"))
prepare, conditional, tally = map(on_each, ("prepare", "conditional", "tally"))

BENDS, GRADIENT, STEP, NOISE, ROOT = range(5)  # the rows of a trial. The information's root takes all from the last
HALVINGS = 4  # of a climb's step


class Bending(NamedTuple):
    scores: Scores  # before the transformation
    knots: Array  # (indicators, MOST_BENDS + 1) padded
    columns: Array  # (indicators + 1,) where each one's bends begin in `theta`


class Room(NamedTuple):
    pulls: Pulls
    curvature: Array  # (places,) minus the second derivative in one indicator's values
    values: Array  # (places,) that indicator's at the latest trial
    trials: Array  # (2, ROOT + MOST_BENDS, MOST_BENDS) at the present bends, and at new ones


@subroutine
def _set_own_table(bending: Bending, j: int, bends: Array, table: Lanes) -> None:
    lanes = scratch(double(0.0), MOST_BENDS)
    for k in range(len(bends)):
        lanes[k] = bends[k]
    set_table(bending.knots[j, : len(bends) + 1], lanes, table)


@subroutine
def _transform(bending: Bending, theta: Array, to: Scores) -> None:
    table, constants = scratch(double(0.0), (TABLE_ROWS, TABLE_FIELDS)), as_lanes(to.constants)
    for block in range(len(constants)):
        constants[block] = as_lanes(bending.scores.constants)[block]
    for j in range(len(to.values)):
        bends, raw = theta[0, bending.columns[j] : bending.columns[j + 1]], as_lanes(bending.scores.values[j])
        _set_own_table(bending, j, bends, table)
        for block in range(len(raw)):
            as_lanes(to.values[j])[block], log_slope = transformed(table, len(bends), raw[block])
            constants[block] += where(raw[block] == raw[block], log_slope, 0.0)


@subroutine
def _measure(bending: Bending, j: int, present: Array, room: Room, prior_precision: float, trial: Array) -> float:
    """The log density at the bends `trial[BENDS]`, up to a constant. It sets the trial's other rows, and the values."""
    size, raw = bending.columns[j + 1] - bending.columns[j], as_lanes(bending.scores.values[j])
    table, sums = scratch(double(0.0), (TABLE_ROWS, TABLE_FIELDS)), scratch(double(0.0), (MOST_BENDS, MOST_BENDS))
    of_value, scores, gradient = (
        scratch(double(0.0), MOST_BENDS),
        scratch(double(0.0), MOST_BENDS),
        scratch(double(0.0), MOST_BENDS),
    )
    _set_own_table(bending, j, trial[BENDS, :size], table)
    for k in range(size):
        gradient[k] = 0.0
        for other in range(k + 1):
            sums[k, other] = 0.0
    height = double(0.0)
    for block in range(len(raw)):
        value, log_slope = with_derivatives(table, size, raw[block], of_value, scores)
        as_lanes(room.values)[block], seen = value, raw[block] == raw[block]
        change, before = value - as_lanes(present)[block], as_lanes(room.pulls.pulls[j])[block]
        pull = before - as_lanes(room.curvature)[block] * change
        height += where(seen, 0.5 * (before + pull) * change + log_slope, 0.0)
        for k in range(size):
            scores[k] = where(seen, scores[k] + pull * of_value[k], 0.0)
            gradient[k] += scores[k]
            for other in range(k + 1):
                sums[k, other] += scores[k] * scores[other]
    result, root = total(height), trial[ROOT:]
    for k in range(size):
        result -= 0.5 * prior_precision * trial[BENDS, k] ** 2
        trial[GRADIENT, k] = trial[STEP, k] = total(gradient[k]) - prior_precision * trial[BENDS, k]
        trial[NOISE, k] = 0.0
        for other in range(k + 1):
            root[k, other] = total(sums[k, other])
        root[k, k] += prior_precision + 1e-3
    cholesky(root, size, root)
    solve(root, trial[STEP], trial[NOISE], size)
    return result


@subroutine
def _begin(bending: Bending, j: int, theta: Array, to: Scores, members: Array, room: Room, prior: float) -> float:
    """Measure indicator j at its present bends, as trial 0."""
    curvature = as_lanes(room.curvature)
    for block in range(len(curvature)):
        own = double(0.0)
        for g in range(len(members)):
            own += as_lanes(members[g])[block] * room.pulls.precisions[g, j, j]
        curvature[block] = own
    for k in range(bending.columns[j + 1] - bending.columns[j]):
        room.trials[0, BENDS, k] = theta[0, bending.columns[j] + k]
    return _measure(bending, j, to.values[j], room, prior, room.trials[0])


@step
def _accept(bending: Bending, j: int, theta: Array, to: Scores, members: Array, room: Room) -> None:
    """Take trial 1, which was the last to be measured, and bring the later indicators' pulls up to date."""
    old, new, (pulls, precisions) = as_lanes(to.values[j]), as_lanes(room.values), room.pulls
    for g in range(len(theta)):
        for k in range(bending.columns[j + 1] - bending.columns[j]):
            theta[g, bending.columns[j] + k] = room.trials[1, BENDS, k]
        for later in range(j + 1, len(pulls)):
            for block in range(len(new) if precisions[g, j, later] else 0):
                change = where(new[block] == new[block], new[block] - old[block], 0.0)
                as_lanes(pulls[later])[block] -= as_lanes(members[g])[block] * precisions[g, j, later] * change
    for block in range(len(new)):
        old[block] = new[block]


@step
def _log_proposal(start: Array, end: Array, size: int, drift: float, spread: float) -> float:
    """The density of a move between two trials, up to a constant."""
    result, root = 0.0, start[ROOT:]
    for k in range(size):
        standard = 0.0
        for later in range(k, size):
            standard += root[later, k] * (end[BENDS, later] - start[BENDS, later] - drift * start[STEP, later])
        result += math.log(root[k, k]) - 0.5 * (standard / spread) ** 2
    return result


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
        draw_pulls(self.normal, members, room.pulls, rng)
        for j in range(len(scores.values)):
            size, spread = bending.columns[j + 1] - bending.columns[j], min(0.02 + 1.5 * rng.random(), 1.0)
            drift = 1.0 - math.sqrt(1.0 - spread * spread)
            before = _begin(bending, j, theta, scores, members, room, self.prior_precision)
            for k in range(size):
                there[BENDS, k], here[NOISE, k] = drift * here[GRADIENT, k], spread * rng.standard_normal()
            solve(here[ROOT:], there[BENDS], here[NOISE], size)
            for k in range(size):
                there[BENDS, k] += here[BENDS, k]
            gain = _measure(bending, j, scores.values[j], room, self.prior_precision, there) - before
            gain += _log_proposal(there, here, size, drift, spread) - _log_proposal(here, there, size, drift, spread)
            self.moves[1] += 1
            if -rng.standard_exponential() < gain < math.inf:
                self.moves[0] += 1
                _accept(bending, j, theta, scores, members, room)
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
        _transform(self.bending, self.climb.theta, self.normal[0].scores)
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
        expect_pulls(self.normal, members, room.pulls)
        for j in range(len(scores.values)):
            _begin(bending, j, self.climb.theta, scores, members, room, 0.0)
            for k in range(bending.columns[j + 1] - bending.columns[j]):
                self.climb.score[0, bending.columns[j] + k] += room.trials[0, GRADIENT, k]
        add_score(self.normal, members)

    @step
    def m_step(self, members: Array) -> None:
        """A step up for each indicator's bends, and then the normal's own M-step."""
        bending, room, theta, scores = self.bending, self.room, self.climb.theta, self.normal[0].scores
        here, there = room.trials[0], room.trials[1]
        expect_pulls(self.normal, members, room.pulls)
        for j in range(len(scores.values)):
            before = _begin(bending, j, theta, scores, members, room, 0.0)
            for halvings in range(HALVINGS):
                for k in range(bending.columns[j + 1] - bending.columns[j]):
                    there[BENDS, k] = here[BENDS, k] + here[STEP, k] / (1 << halvings)
                if before <= _measure(bending, j, scores.values[j], room, 0.0, there) < math.inf:
                    _accept(bending, j, theta, scores, members, room)
                    break
        m_step(self.normal, members)

    @step
    def mend(self) -> None:
        mend(self.normal)


class BendingScorer(NamedTuple):
    normal: tuple[IndependentScorer | CorrelatedScorer]
    bending: Bending
    tables: Array  # (indicators, TABLE_ROWS, TABLE_FIELDS) lanes

    @step
    def prepare(self) -> None:
        theta, columns = as_lanes(self.normal[0].theta), self.bending.columns
        for j in range(len(self.tables)):
            knots = self.bending.knots[j, : columns[j + 1] - columns[j] + 1]
            set_table(knots, theta[0, columns[j] : columns[j + 1]], as_lanes(self.tables)[j])
        prepare(self.normal)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        person, (values, constants, _) = as_lanes(self.normal[0].tallies.person), self.bending.scores
        constant, columns = double(constants[point]), self.bending.columns
        for j in range(len(values)):
            if not math.isnan(values[j, point]):
                table, size = as_lanes(self.tables)[j], columns[j + 1] - columns[j]
                person[j], log_slope = transformed(table, size, double(values[j, point]))
                constant += log_slope
        person[len(values)] = constant
        add_person_density(self.normal, point, density)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        return conditional(self.normal, point, member, stream)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally(self.normal, visit, point, chances, counted)
