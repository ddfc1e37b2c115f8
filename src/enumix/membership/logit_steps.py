"""The compiled steps of the multinomial logit. `mixture/records.py` says what each method is for."""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import MAX_CLASSES, to_odds, to_probabilities
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, scratch, total
from enumix.numerics.matrices import cholesky, solve


class Logits(NamedTuple):
    theta: Array  # (classes, 1 + terms): the share, then the coefficients
    design: Array  # (blocks, terms) lanes
    weights: Array  # (blocks,) lanes
    logs: Array  # (classes, blocks) lanes: the log class probabilities
    chances: Array  # likewise, the probabilities
    sums: Array  # (terms + 1, terms) lanes
    root: Array  # (terms, terms) of one class's information
    score: Array  # (terms,) of that class
    zero: Array  # (terms,)


def new_logits(theta: Array, design: Array, weights: Array) -> Logits:
    (blocks, terms, _), classes = design.shape, len(theta)
    logs, chances = lane_zeros(2, classes, blocks)
    room = lane_zeros(terms + 1, terms), np.zeros((terms, terms)), np.zeros(terms), np.zeros(terms)
    return Logits(theta, design, weights, logs, chances, *room)


@subroutine
def _predict(logits: Logits) -> None:
    """Set `logs` and `chances` from the coefficients."""
    theta, design = logits.theta, as_lanes(logits.design)
    for block in range(len(design)):
        logs = as_lanes(logits.logs)[:, block]
        for g in range(len(theta)):
            value = double(theta[g, 1])
            for k in range(1, design.shape[1]):
                value += design[block, k] * theta[g, 1 + k]
            logs[g] = value
        normaliser = to_probabilities(logs, as_lanes(logits.chances)[:, block])
        for g in range(len(theta)):
            logs[g] -= normaliser


@step
def _set_log_chances(logits: Logits, density: Array) -> None:
    _predict(logits)
    for g in range(len(density)):
        for block in range(len(logits.weights)):
            as_lanes(density[g])[block] = as_lanes(logits.logs)[g, block]


@subroutine
def _sum_score(logits: Logits, members: Array, g: int, rows: int, others: float) -> None:
    """Class g's `score` and, in `root`, so many `rows` of the sum of p (1 - others p) x x'.

    With `others` at 1 that is the class's information. At 0 it is a bound that holds for all classes at once.
    """
    design, sums, terms = as_lanes(logits.design), as_lanes(logits.sums), len(logits.score)
    for i in range(terms):
        sums[terms, i] = 0.0
        for j in range(i + 1):
            sums[i, j] = 0.0
    for block in range(len(design)):
        chance = as_lanes(logits.chances)[g, block]
        expected = as_lanes(logits.weights)[block] * chance
        residual, curvature = as_lanes(members[g])[block] - expected, expected * (1.0 - others * chance)
        for i in range(terms):
            sums[terms, i] += residual * design[block, i]
        for i in range(rows):
            weighted = curvature * design[block, i]
            for j in range(i + 1):
                sums[i, j] += weighted * design[block, j]
    for i in range(terms):
        logits.score[i] = total(sums[terms, i])
        for j in range(i + 1):
            logits.root[i, j] = total(sums[i, j])


@subroutine
def _newton(logits: Logits, precision: Array, members: Array, g: int) -> float:
    """Leave Newton's step for class g in `score`, and the root of its posterior precision in `root`.

    Returns the log posterior, up to a constant. The prior is on the coefficients less their means over the classes.
    """
    theta, terms, classes = logits.theta, len(logits.score), len(logits.theta)
    _sum_score(logits, members, g, terms, 1.0)
    log_likelihood, log_prior = double(0.0), 0.0
    for other in range(classes):
        for block in range(len(logits.weights)):
            log_likelihood += as_lanes(members[other])[block] * as_lanes(logits.logs)[other, block]
    for k in range(terms):
        mean = _mean(theta, 1 + k)
        for other in range(classes):
            log_prior -= 0.5 * precision[k] * (theta[other, 1 + k] - mean) ** 2
        logits.score[k] -= precision[k] * (theta[g, 1 + k] - mean)
        logits.root[k, k] += precision[k] * (1.0 - 1.0 / classes)
    cholesky(logits.root, terms, logits.root)
    solve(logits.root, logits.score, logits.zero, terms)
    return total(log_likelihood) + log_prior


@step
def _mean(theta: Array, column: int) -> float:
    result = 0.0
    for g in range(len(theta)):
        result += theta[g, column]
    return result / len(theta)


@step
def _log_proposal(logits: Logits, move: Array, sign: float, reach: float) -> float:
    """Of `sign` times `move` under N(reach step, reach (2 - reach) precision^-1), up to a constant."""
    result = 0.0
    for j in range(len(move)):
        whitened = 0.0
        for i in range(j, len(move)):
            whitened += logits.root[i, j] * (sign * move[i] - reach * logits.score[i])
        result += math.log(logits.root[j, j]) - 0.5 * whitened * whitened / (reach * (2.0 - reach))
    return result


class LogitSampler(NamedTuple):
    logits: Logits
    precision: Array  # (terms,) of the prior
    room: Array  # (3, terms)
    moves: Array  # how many were proposed, and how many taken

    @step
    def add_log_density(self, density: Array) -> None:
        _set_log_chances(self.logits, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """A Metropolis step for each class, proposed by Newton's method (Gamerman 1997).

        Far from the mode a whole Newton step could never be undone, and so is refused. Some therefore go only part way.
        """
        logits, move, noise, before = self.logits, self.room[0], self.room[1], self.room[2]
        theta, terms, classes = logits.theta, len(move), len(members)
        for g in range(classes if classes > 2 else classes - 1):
            reach = min(1.0, 0.01 ** (3.0 * rng.random() - 2.0))
            gain = -_newton(logits, self.precision, members, g)
            for k in range(terms):
                move[k], noise[k] = 0.0, math.sqrt(reach * (2.0 - reach)) * rng.standard_normal()
            solve(logits.root, move, noise, terms)
            for k in range(terms):
                move[k] += reach * logits.score[k]
                before[k] = theta[g, 1 + k]
                theta[g, 1 + k] += move[k]
            gain -= _log_proposal(logits, move, 1.0, reach)
            _predict(logits)
            gain += _newton(logits, self.precision, members, g)
            gain += _log_proposal(logits, move, -1.0, reach)
            self.moves[0] += 1.0
            if gain > -rng.standard_exponential():
                self.moves[1] += 1.0
            else:
                for k in range(terms):
                    theta[g, 1 + k] = before[k]
                _predict(logits)
        for k in range(terms):
            mean = _mean(theta, 1 + k)
            for g in range(classes):
                theta[g, 1 + k] -= mean
        for g in range(classes):
            expected, persons = double(0.0), double(0.0)
            for block in range(len(logits.weights)):
                expected += as_lanes(logits.weights)[block] * as_lanes(logits.chances)[g, block]
                persons += as_lanes(logits.weights)[block]
            theta[g, 0] = total(expected) / total(persons)


@step
def newton_step(information: Lanes, score: Lanes, zero: Lanes, theta: Lanes) -> None:
    """One class's M-step, of at most 1 in any coefficient, for scalars or lanes. It uses up the first two arguments.

    With the information that the class's members would have as Poisson counts, all classes can step at once.
    """
    terms, widest = len(score), 1.0
    for k in range(terms):
        information[k, k] += 1e-9
    cholesky(information, terms, information)
    solve(information, score, zero, terms)
    for k in range(terms):
        widest = maximum(abs(score[k]), widest)
    for k in range(terms):
        theta[1 + k] += score[k] / widest


class LogitClimber(NamedTuple):
    logits: Logits
    free: Array
    score: Array

    @step
    def add_log_density(self, density: Array) -> None:
        _set_log_chances(self.logits, density)

    @step
    def place(self) -> None:
        for g in range(len(self.free)):
            for k in range(self.free.shape[1]):
                self.logits.theta[g, 1 + k] = self.free[g, k]

    @step
    def add_score(self, members: Array) -> None:
        for g in range(len(members)):
            _sum_score(self.logits, members, g, 0, 0.0)
            for k in range(self.score.shape[1]):
                self.score[g, k] += self.logits.score[k]

    @step
    def m_step(self, members: Array) -> None:
        logits = self.logits
        for g in range(len(members)):
            _sum_score(logits, members, g, len(logits.score), 0.0)
            newton_step(logits.root, logits.score, logits.zero, logits.theta[g])


class LogitScorer(NamedTuple):
    theta: Array  # (classes, 1 + terms) lanes
    design: Array  # (points, terms)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        theta = as_lanes(self.theta)
        for g in range(len(density)):
            density[g] = theta[g, 1]
            for k in range(1, self.design.shape[1]):
                density[g] += theta[g, 1 + k] * self.design[point, k]
        top, mass = to_odds(density, scratch(single(0.0), MAX_CLASSES))
        normaliser = top + double(log(mass))
        for g in range(len(density)):
            density[g] -= normaliser
