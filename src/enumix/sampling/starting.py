"""Where chains start: dispersed, at the user's values, or in the best mode found so far."""

import numpy as np

from enumix.errors import InputError, suggestion
from enumix.families.analysis import Sampler
from enumix.families.model import FAILURES, Model
from enumix.numerics.arrays import Array
from enumix.posterior.thinning import exactly
from enumix.sampling import modes
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import Workers

SCOUTS = 4  # short runs behind each chain's start


def dispersed(model: Model, sampler: Sampler, seed: int, workers: Workers, *, first: bool) -> list[Array]:
    """Each chain's own start. Scouting is part of the search for modes, which `restarts: 0` turns off."""
    stated = sampler.start if first and sampler.start_classes in (None, model.classes) else {}
    scouting = model.classes > 1 and sampler.restarts > 0 and (sampler.chains > 1 or not first)

    def start(chain: int) -> Array:
        rng = generator(seed, Purpose.START, chain)
        if stated:
            return _with_stated(model, model.start(rng), stated)
        return modes.scout(model, rng, SCOUTS) if scouting else model.start(rng)

    return workers.map(start, range(sampler.chains))


def _with_stated(model: Model, theta: Array, stated: dict[str, float | list[float]]) -> Array:
    for name, value in stated.items():
        if name not in model.parameters:
            raise InputError(f"sampler.start.{name}: no such parameter; {suggestion(name, model.parameters)}")
        if name == "share" and np.min(value) <= 0:
            raise InputError("sampler.start.share: shares must be above 0")
        if name in model.shared and np.ptp(value) > 0:
            raise InputError(f"sampler.start.{name}: the classes share this parameter, so give one number")
    with np.errstate(all="ignore"):
        start = model.with_values(theta, stated)
        try:
            modes.survey(model, np.stack([start, start]))
        except FAILURES:
            raise InputError("sampler.start: the data are impossible at these values; check the variances") from None
    return start


def in_best_mode(
    model: Model, sampler: Sampler, seen: list[modes.ChainEnd], seed: int, workers: Workers
) -> list[Array]:
    """Starts spread over the best mode, after a wider search for a still better one, whose finds join `seen`."""

    def explore(number: int) -> modes.ChainEnd:
        rng = generator(seed, Purpose.START, number)
        return modes.settle(model, rng, modes.scout(model, rng, 2 * SCOUTS))

    leader = modes.best(seen)
    found = modes.best(workers.map(explore, range(SCOUTS)))
    if found.deviance < leader.deviance and modes.apart(model, found, leader):
        seen.append(leader := found)
    return list(exactly(leader.theta, sampler.chains))
