"""One Hamiltonian move of all the parameters at once, given the classes and the standardised effects z.

Thresholds, bends, means and variances are strongly correlated, and a dense mass matrix undoes that. It is the sum,
class by class, of the outer products of the persons' scores. The scores are those stored during the warm-up, so the
matrix follows the classes as they change, and yet depends on nothing that the move alters.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import class_size
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, total, where
from enumix.numerics.matrices import cholesky
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.chain import (
    HELD,
    Chain,
    Prior,
    add_normal_gradient,
    add_products,
    clear_sums,
    load_members,
    log_root_prior,
    log_spread_prior,
    set_precision,
)
from enumix.parts.outcomes.integration import score_about
from enumix.parts.outcomes.records import Blocks, Form, Work
from enumix.parts.outcomes.rows import WITH_SCORE, set_class, set_edges, set_shape
from enumix.priors.steps import log_normal

# `Tuning.numbers`. A sweep adapts while there is CREDIT, and spends 1 of it. UNSCORED is 1 until scores are stored.
STEP, CREDIT, UNSCORED, TRIED, TAKEN = range(5)
FIRST_STEP, TARGET_ACCEPTANCE = 0.4, 0.8
SETTLING = 150.0  # sweeps at the end of the adaptation, in which the step is fitted to the last scores
TRAJECTORY = 1.5  # in standard deviations of the posterior
FEW = 8  # persons, below which a class's own covariance is left to the centred step


class Tuning(NamedTuple):
    numbers: Array
    income: float  # of credit, at each sweep
    scores: Array  # (blocks, coordinates) float32 lanes
    information: Array  # (coordinates,) about one person's, for classes with too few scores
    before: Array  # (classes, coordinates) where the move began


@step
def _log_prior(form: Form, prior: Prior, chain: Chain, gradient: Array) -> float:
    """It adds to `gradient`. Differences will do for the root: a leapfrog step is valid under any force."""
    result = 0.0
    for g in range(len(chain.at)):
        at = chain.at[g]
        result += log_normal(prior.normal, g, at, len(at))
        add_normal_gradient(prior.normal, chain, g, len(at), gradient)
        if form.effects and (g == 0 or not chain.shared[form.coefficients]):
            here = log_root_prior(form, prior.covariance, g, at, chain.roots)
            result += here
            for k in range(form.coefficients, form.first_spread):
                kept = at[k]
                at[k] += 1e-7
                gradient[chain.source[g, k]] += 1e7 * (
                    log_root_prior(form, prior.covariance, g, at, chain.roots) - here
                )
                at[k] = kept
        for k in range(form.first_spread, form.first_shape):
            if g == 0 or not chain.shared[k]:
                value, slope = log_spread_prior(form.kind, prior.spread[g], at[k])
                result += value
                gradient[chain.source[g, k]] += slope
    return result


@step
def _log_likelihood(
    form: Form, blocks: Blocks, work: Work, chain: Chain, tuning: Tuning, members: Array, store: bool
) -> float:
    """It sets the gradient, which is `chain.vectors[0]`, and can `store` the persons' scores."""
    result, sums, score = double(0.0), as_lanes(chain.sums), as_lanes(work.score)
    for g in range(len(sums)):
        for k in range(len(score)):
            sums[g, 0, k] = 0.0
    for k in range(3, r.APPROXIMATION):
        as_lanes(work.approximation)[k] = 0.0
    for block in range(len(blocks.tier)):
        first, last = blocks.first_row[block], blocks.first_row[block + 1]
        values, design = blocks.values[first:last], blocks.design[first:last]
        load_members(chain.at, members, block, as_lanes(work.at))
        if block == 0:
            set_shape(form, work)
        for k in range(r.MOST_EFFECTS):
            as_lanes(work.approximation)[k] = as_lanes(chain.effects)[0, block, k]
        value = set_edges(form, values, work, WITH_SCORE) + set_class(form, values, design, work)
        value += double(score_about(form, design, work))
        for g in range(len(sums)):
            inside = as_lanes(members[g])[block] > 0.5
            result += where(inside, value, 0.0)
            for k in range(len(score)):
                sums[g, 0, k] += where(inside, double(score[k]), 0.0)
        for k in range(len(score) if store else 0):
            as_lanes(tuning.scores)[block, k] = where(abs(score[k]) < 1e15, score[k], single(0.0))
    for i in range(chain.vectors.shape[1]):
        chain.vectors[0, i] = 0.0
    for g in range(len(sums)):
        for k in range(len(score)):
            chain.vectors[0, chain.source[g, k]] += total(sums[g, 0, k])
    return total(result)


@step
def _set_mass(form: Form, prior: Prior, chain: Chain, tuning: Tuning, members: Array) -> None:
    """Set `chain.matrix` to the mass matrix's Cholesky factor."""
    size, matrix, persons = len(chain.shared), chain.matrix, 0.0
    clear_sums(chain.sums, size)
    for block in range(len(tuning.scores)):
        add_products(as_lanes(tuning.scores)[block], members, block, chain.sums)
    set_precision(chain, prior.normal, size)
    for g in range(len(members)):
        persons += class_size(members, g)
    for g in range(len(members)):
        inside = class_size(members, g)
        for k in range(size):
            place, usual = chain.source[g, k], tuning.information[k]
            for other in range(len(members)):
                usual += total(as_lanes(chain.sums)[other, k, k]) / persons
            matrix[place, place] += usual * (inside if tuning.numbers[UNSCORED] else min(inside, 1.0))
            if g == 0 or not chain.shared[k]:
                matrix[place, place] += prior.stiffness[g, k]
            if form.coefficients <= k < form.first_spread and not chain.shared[k] and inside < FEW:
                matrix[place, place] = HELD
    cholesky(matrix, len(matrix), matrix)


@step
def _kick(chain: Chain, length: float) -> None:
    """Change the momentum `vectors[1]`, which is kept standardised: its energy is half its square."""
    root, gradient = chain.matrix, chain.vectors[0]
    for i in range(len(root)):
        for j in range(i):
            gradient[i] -= root[i, j] * gradient[j]
        gradient[i] /= root[i, i]
        chain.vectors[1, i] += length * gradient[i]


@step
def _drift(chain: Chain, length: float) -> None:
    root, velocity = chain.matrix, chain.vectors[2]
    for i in range(len(root) - 1, -1, -1):
        velocity[i] = chain.vectors[1, i]
        for j in range(i + 1, len(root)):
            velocity[i] -= root[j, i] * velocity[j]
        velocity[i] /= root[i, i]
    for g in range(chain.at.shape[0]):
        for k in range(chain.at.shape[1]):
            chain.at[g, k] += length * velocity[chain.source[g, k]]


@step
def _copy(source: Array, target: Array) -> None:
    for g in range(source.shape[0]):
        for k in range(source.shape[1]):
            target[g, k] = source[g, k]


@step
def move_parameters(
    form: Form,
    blocks: Blocks,
    work: Work,
    prior: Prior,
    chain: Chain,
    tuning: Tuning,
    members: Array,
    rng: np.random.Generator,
) -> None:
    """The step varies at random, and is sometimes much shorter, which frees a chain from a narrow place."""
    numbers, momentum, gain = tuning.numbers, chain.vectors[1], 0.0
    numbers[CREDIT] += tuning.income
    adapting, steps = numbers[CREDIT] > 0.0, min(max(int(TRAJECTORY / numbers[STEP] + 0.5), 3), 8)
    storing = tuning.income > 0.0 or numbers[CREDIT] > SETTLING
    length = numbers[STEP] * (0.7 + 0.5 * rng.random()) * (0.2 if rng.random() < 0.06 else 1.0)
    _copy(chain.at, tuning.before)
    for i in range(len(momentum)):
        momentum[i] = rng.standard_normal()
        gain += 0.5 * momentum[i] * momentum[i]
    for turn in range(steps + 1):
        height = _log_likelihood(form, blocks, work, chain, tuning, members, storing and turn == 0)
        height += _log_prior(form, prior, chain, chain.vectors[0])
        if not math.isfinite(height):
            gain = -math.inf
            break
        if turn == 0:
            numbers[UNSCORED] = 0.0 if storing else numbers[UNSCORED]
            _set_mass(form, prior, chain, tuning, members)
        gain += -height if turn == 0 else height if turn == steps else 0.0
        _kick(chain, length if 0 < turn < steps else 0.5 * length)
        if turn < steps:
            _drift(chain, length)
    for i in range(len(momentum)):
        gain -= 0.5 * momentum[i] * momentum[i]
    chance = math.exp(min(gain, 0.0)) if gain < math.inf else 0.0
    if rng.random() >= chance:
        _copy(tuning.before, chain.at)
    if adapting:
        numbers[CREDIT] -= 1.0
        numbers[STEP] *= math.exp((0.4 if tuning.income else 0.06) * (chance - TARGET_ACCEPTANCE))
        numbers[STEP] = min(max(numbers[STEP], 1e-3), 1e3)
    else:
        numbers[TRIED], numbers[TAKEN] = numbers[TRIED] + 1.0, numbers[TAKEN] + chance
