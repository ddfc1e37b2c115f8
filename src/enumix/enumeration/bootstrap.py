"""Calibrated tests of G classes against G + 1, by simulating from the G-class fit.

The real data and each simulated set go through the very same short procedure, so whatever that procedure misses, it
misses equally on both sides of the comparison.
"""

from collections.abc import Collection
from math import exp, isfinite, lgamma, nan

import numpy as np

from enumix.enumeration.maximum import find_maximum
from enumix.enumeration.recommendation import LEVEL
from enumix.enumeration.results import CalibratedTest
from enumix.errors import FitError
from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import loo
from enumix.posterior.reduction import reduce_blocks
from enumix.sampling.modes import scout
from enumix.sampling.seeds import Purpose, child_seed, generator
from enumix.sampling.workers import SERIAL, Workers

STARTS, SCOUTS = 14, 3
WARMUP, DRAWS, THIN = 200, 800, 2
REVERSAL = 0.01  # stop once the remaining data sets are less likely than this to undo a rejection


def calibrated_tests(
    smaller: Model, larger: Model, theta: Array, seed: int, workers: Workers = SERIAL
) -> tuple[CalibratedTest, ...]:
    """Test `smaller`, whose estimate is `theta`, against `larger`, on up to `analysis.bootstrap` data sets."""
    most = smaller.analysis.bootstrap
    applies = {"bootstrap_lrt": smaller.has_maximum, "bootstrap_loo": smaller.analysis.sampler is not None}
    names = [name for name, possible in applies.items() if possible]
    observed = _gains(smaller, larger, theta, names, child_seed(seed, Purpose.BOOTSTRAP))
    simulated: dict[str, list[float]] = {name: [] for name in names}
    undecided = [name for name in names if isfinite(observed[name])]

    def replicate(number: int) -> dict[str, float]:
        own_seed = child_seed(seed, Purpose.BOOTSTRAP, number)
        data = smaller.simulate(theta, generator(own_seed, Purpose.BOOTSTRAP)).data
        return _gains(smaller.with_data(data), larger.with_data(data), theta, undecided, own_seed)

    step = 1 if workers.cores == 1 else 3 * workers.cores
    for first in range(0, most, step):
        if not undecided:
            break
        for gains in workers.map(replicate, range(first, min(first + step, most))):
            for name in [name for name in undecided if isfinite(gains[name])]:
                simulated[name].append(gains[name])
                if settled(_exceeding(simulated[name], observed[name]), len(simulated[name]), most):
                    undecided.remove(name)

    tests = []
    for name, values in simulated.items():
        p_value = (1 + _exceeding(values, observed[name])) / (1 + len(values)) if values else nan
        tests.append(CalibratedTest(name, smaller.classes, observed[name], np.array(values), p_value, p_value <= LEVEL))
    return tuple(tests)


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


def _gains(smaller: Model, larger: Model, theta: Array, names: Collection[str], seed: int) -> dict[str, float]:
    """How much lower each statistic is with the extra class; NaN where a fit fails."""
    gains = {}
    for name in names:
        statistic = {"bootstrap_lrt": _least_deviance, "bootstrap_loo": _short_loo}[name]
        try:
            gains[name] = statistic(smaller, theta, seed) - statistic(larger, None, seed)
        except (FitError, np.linalg.LinAlgError):
            gains[name] = nan
    if gains.get("bootstrap_lrt", 0) < 0:  # the larger model contains the smaller
        gains["bootstrap_lrt"] = 0.0
    return gains


def _least_deviance(model: Model, known: Array | None, seed: int) -> float:
    return -2 * find_maximum(model, seed, STARTS, None if known is None else known[None], rounds=0).log_likelihood


def _short_loo(model: Model, known: Array | None, seed: int) -> float:
    rng = generator(seed, Purpose.CHAIN, model.classes)
    start = scout(model, rng, SCOUTS) if known is None else known
    draws = model.gibbs(rng, State(start), WARMUP, DRAWS, THIN)[0]
    return loo(reduce_blocks(model.pointwise(draws))["marginal"]).value
