"""Calibrated tests of G classes against G + 1, by simulating from the G-class fit.

The real data and each simulated set go through the very same short procedure, so whatever that procedure misses, it
misses equally on both sides of the comparison.
"""

from itertools import batched
from math import exp, isfinite, lgamma, nan

import numpy as np

from enumix.enumeration.maximum import find_maximum
from enumix.enumeration.recommendation import LEVEL
from enumix.enumeration.results import CalibratedTest, Solution
from enumix.families.model import FAILURES, Model, State
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import loo
from enumix.posterior.reduction import reduce_blocks
from enumix.sampling.modes import scout
from enumix.sampling.seeds import Purpose, child_seed, generator
from enumix.sampling.workers import SERIAL, Workers

STARTS, SCOUTS = 14, 3
WARMUP, DRAWS, THIN = 200, 800, 2
REVERSAL = 0.01  # stop once the remaining data sets are less likely than this to undo a rejection


def calibrated_tests(solution: Solution, larger: Model, workers: Workers = SERIAL) -> tuple[CalibratedTest, ...]:
    """Test a solution against `larger`: the likelihood ratio from its maximum, and LOO from its posterior mean."""
    smaller, seed, mean = solution.model, solution.seed, solution.theta.mean(axis=0)
    assert smaller is not None
    try:
        top = (solution.maximum or find_maximum(smaller, seed, STARTS, solution.theta, rounds=0)).theta
    except FAILURES:
        top = mean
    top = top[np.argsort(-top[:, 0], kind="stable")]  # The posterior's order would let the priors change the data sets.
    tests = [_test("bootstrap_lrt", smaller, larger, top, seed, workers)]
    if solution.fit is not None:
        tests.append(_test("bootstrap_loo", smaller, larger, mean, seed, workers))
    return tuple(tests)


def _test(name: str, smaller: Model, larger: Model, theta: Array, seed: int, workers: Workers) -> CalibratedTest:
    """On up to `analysis.bootstrap` data sets, simulated at `theta`."""
    most, simulated = smaller.analysis.bootstrap, list[float]()
    observed = _gain(name, smaller, larger, theta, child_seed(seed, Purpose.BOOTSTRAP))

    def replicate(number: int) -> float:
        own_seed = child_seed(seed, Purpose.BOOTSTRAP, number)
        data = smaller.simulate(theta, generator(own_seed, Purpose.BOOTSTRAP)).data
        return _gain(name, smaller.with_data(data), larger.with_data(data), theta, own_seed)

    rounds = batched(range(most if isfinite(observed) else 0), 1 if workers.cores == 1 else 3 * workers.cores)
    for gain in filter(isfinite, (gain for numbers in rounds for gain in workers.map(replicate, numbers))):
        simulated.append(gain)
        if settled(_exceeding(simulated, observed), len(simulated), most):
            break
    p_value = (1 + _exceeding(simulated, observed)) / (1 + len(simulated)) if simulated else nan
    return CalibratedTest(name, smaller.classes, observed, np.array(simulated), p_value, p_value <= LEVEL)


def settled(exceeding: int, done: int, most: int) -> bool:
    """Whether the verdict is known after `done` of `most` data sets, of which `exceeding` gained as much as the data.

    Keeping G is settled when enough have exceeded. Rejecting it is settled when, with a uniform prior on the true
    p-value, the rest are very unlikely to bring that many.
    """
    allowed = int(LEVEL * (most + 1) + 1e-9) - 1 - exceeding
    if allowed < 0:
        return True
    if (1 + exceeding) / (1 + done) > LEVEL:
        return False
    rest, above, below = most - done, exceeding + 1, done - exceeding + 1
    stands = sum(
        exp(
            _log_beta(above + more, below + rest - more)
            - _log_beta(above, below)
            - _log_beta(more + 1, rest - more + 1)
        )
        for more in range(min(allowed, rest) + 1)
    )
    return stands / (rest + 1) > 1 - REVERSAL


def _log_beta(first: float, second: float) -> float:
    return lgamma(first) + lgamma(second) - lgamma(first + second)


def _exceeding(gains: list[float], observed: float) -> int:
    return sum(gain >= observed - 1e-4 for gain in gains)


def _gain(name: str, smaller: Model, larger: Model, theta: Array, seed: int) -> float:
    """How much lower the test's statistic is with the extra class; NaN where a fit fails."""
    try:
        if name == "bootstrap_loo":
            return _short_loo(smaller, theta, seed) - _short_loo(larger, None, seed)
        gain = _least_deviance(smaller, theta, seed) - _least_deviance(larger, None, seed)
    except FAILURES:
        return nan
    return max(gain, 0.0)  # the larger model contains the smaller


def _least_deviance(model: Model, known: Array | None, seed: int) -> float:
    return -2 * find_maximum(model, seed, STARTS, None if known is None else known[None], rounds=0).log_likelihood


def _short_loo(model: Model, known: Array | None, seed: int) -> float:
    rng = generator(seed, Purpose.CHAIN, model.classes)
    start = scout(model, rng, SCOUTS) if known is None else known
    draws = model.gibbs(rng, State(start), WARMUP, DRAWS, THIN)[0]
    return loo(reduce_blocks(model.pointwise(draws))["marginal"]).value
