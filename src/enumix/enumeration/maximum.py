"""The search for the maximum of the likelihood: many short climbs, of which the best few are taken to the top."""

from collections.abc import Callable
from functools import partial
from math import isfinite
from typing import NamedTuple

import numpy as np

from enumix.enumeration.results import Maximum
from enumix.errors import FitError
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.thinning import evenly
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import SERIAL, Workers

SAME = 0.01  # log-likelihoods this close belong to one summit
FINISHED_SHARE = 0.08  # of a round's starts
POSTERIOR_STARTS = 10
ROUNDS = 3  # of moving one class, at most
GROUP, LANE_GROUP = 10, 128  # starts per task


class _Summit(NamedTuple):
    theta: Array
    log_likelihood: float
    climbs: int = 1  # how many ended here


def find_maximum(
    model: Model, seed: int, starts: int, draws: Array | None = None, workers: Workers = SERIAL, *, rounds: int = ROUNDS
) -> Maximum:
    """From dispersed starts and some of the posterior's `draws`; then from the best, with one class moved elsewhere.

    The later rounds find a small class of unusual persons, which few dispersed starts do. Classes come largest first.
    Raises FitError if every climb degenerates.
    """
    if model.classes == 1:
        starts, rounds = min(starts, 2), 0
    given = [] if draws is None else list(evenly(draws, POSTERIOR_STARTS))
    size = LANE_GROUP if model.climbs_in_lanes else GROUP

    def climb(draw: Callable[[np.random.Generator, int], Array], stage: int) -> list[_Summit]:
        def group(first: int) -> list[_Summit]:
            thetas = draw(generator(seed, Purpose.MAXIMUM, stage, first), min(size, starts - first))
            return [_Summit(*end) for end in model.short_climbs(thetas)]

        return [summit for summits in workers.map(group, range(0, starts, size)) for summit in summits]

    near_posterior = workers.map(lambda theta: _Summit(*model.maximise(theta, polish=False)), given)
    tops, tried = _finish(model, climb(model.starts, 0) + near_posterior, starts, workers), starts + len(given)
    if not tops:
        raise FitError("every climb to a maximum of the likelihood ended in a class without variance or members")
    best = tops[0]
    for stage in range(1, rounds + 1):
        tops = _finish(model, climb(partial(_move_one_class, model, best.theta), stage), starts // 2, workers)
        if not tops or tops[0].log_likelihood < best.log_likelihood + SAME:
            break
        best, tried = tops[0], starts
    theta, log_likelihood, replicated = best
    return Maximum(theta[np.argsort(-theta[:, 0], kind="stable")], float(log_likelihood), tried, replicated)


def _move_one_class(model: Model, theta: Array, rng: np.random.Generator, count: int) -> Array:
    """So many starts, in each of which one class takes a dispersed start's values and a small share."""
    shares, others = np.exp(rng.uniform(np.log(0.005), np.log(0.2), count)), np.arange(model.classes - 1)
    kept = others + (others >= rng.integers(model.classes, size=(count, 1)))
    return model.with_new_class(model.report(theta)[kept], shares, rng)


def _finish(model: Model, climbs: list[_Summit], starts: int, workers: Workers) -> list[_Summit]:
    """Take the highest distinct climbs to the top, and the next ones if all of those degenerate on the way."""
    waiting, wanted, tops = _distinct(climbs), max(1, round(FINISHED_SHARE * starts)), list[_Summit]()
    while waiting and not tops:
        chosen, waiting = waiting[:wanted], waiting[wanted:]
        tops = _distinct(workers.map(lambda low: _Summit(*model.maximise(low.theta, polish=True), low.climbs), chosen))
    return tops


def _distinct(climbs: list[_Summit]) -> list[_Summit]:
    """Highest first, with those at one height merged. Degenerate ones are left out."""
    summits: list[_Summit] = []
    for climb in sorted((each for each in climbs if isfinite(each[1])), key=lambda each: -each.log_likelihood):
        if summits and summits[-1].log_likelihood - climb.log_likelihood < SAME:
            summits[-1] = _Summit(*summits[-1][:2], summits[-1].climbs + climb.climbs)
        else:
            summits.append(climb)
    return summits
