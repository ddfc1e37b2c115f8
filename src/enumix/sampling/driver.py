"""From a model to a fit: choose starts, run chains, judge them, and try again until they agree."""

import numpy as np

from enumix.errors import FitError, InputError, suggestion
from enumix.families.analysis import Sampler
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import diagnose
from enumix.sampling import modes
from enumix.sampling.chains import run_chains
from enumix.sampling.fit import Fit, thinned
from enumix.sampling.seeds import Purpose, child_seed, generator
from enumix.sampling.workers import SERIAL, Workers

RHAT_BOUND = 1.05
SCOUTS = 4  # short runs behind each chain's start
LONGEST_STRETCH = 8  # how many times longer than asked a restart may run


def sample(model: Model, seed: int, workers: Workers = SERIAL) -> Fit:
    """Sample as `model.analysis` says. Raises FitError if no attempt can be completed.

    Chains that mix slowly are run again, twice as long and twice as thinned. Once chains have settled in different
    modes, every further attempt starts in the best mode found, by them or by a wider search.
    """
    asked = model.analysis.sampler
    if asked is None:
        raise InputError("this needs a posterior, but the analysis has `sampler: none`")
    seen: list[modes.Place] = []
    fit, failure, stretch, several_modes = None, None, 1, False
    for attempt in range(asked.restarts + 1):
        own_seed = child_seed(seed, Purpose.CHAIN, attempt)
        sampler = asked.model_copy(update={"warmup": asked.warmup * stretch, "thin": asked.thin * stretch})
        try:
            if several_modes:
                starts = _in_best_mode(model, sampler, seen, own_seed, workers)
            else:
                starts = _dispersed(model, sampler, attempt, own_seed, workers)
            run = run_chains(model, sampler, starts, own_seed, workers)
            deviances, places = zip(
                *workers.map(lambda chain: modes.survey(model, chain), thinned(run.theta)), strict=True
            )
        except (FitError, np.linalg.LinAlgError) as error:
            failure = error
            continue
        seen.extend(places)
        deviance = np.array(deviances)
        rhat, ess = _judge(model, run.theta, deviance)
        leader = modes.best(places)
        settled = rhat <= RHAT_BOUND and not any(modes.apart(model, leader, place) for place in places)
        rivals = modes.rivals(model, places, seen) if model.classes > 1 else ()
        converged = settled and (asked.until is None or (run.psr or 1) < asked.until.psr)
        lengths = run.warmup, sampler.thin
        fit = Fit(run.theta, seed, converged, attempt, rhat, ess, deviance, *lengths, run.psr, rivals, run.divergences)
        if settled and (several_modes or all(rival.excess_deviance > 0 for rival in rivals)):
            break
        if asked.until is None and (several_modes or not rivals):
            stretch = min(2 * stretch, LONGEST_STRETCH)
        several_modes = several_modes or bool(rivals)
    if fit is None:
        raise FitError(str(failure))
    return fit


def _judge(model: Model, theta: Array, deviance: Array) -> tuple[float, float]:
    """The largest R-hat and the smallest effective size of the deviance and of the overall profile.

    The deviance is known at thinned draws only, so its effective size counts only where it falls well short of them.
    """
    overall, fit = diagnose(np.einsum("cdg,cdgf->cdf", theta[..., 0], model.profile(theta))), diagnose(deviance)
    rhat = np.fmax.reduce(np.append(overall.rhat, fit.rhat), initial=1.0)
    ess = np.fmin.reduce(overall.ess, initial=float(fit.ess) if fit.ess < deviance.size / 2 else np.nan)
    return float(rhat), float(ess)


def _dispersed(model: Model, sampler: Sampler, attempt: int, seed: int, workers: Workers) -> list[Array]:
    """Each chain's own start. Scouting is part of the search for modes, which `restarts: 0` turns off."""
    stated = sampler.start if attempt == 0 and sampler.start_classes in (None, model.classes) else {}
    scouting = model.classes > 1 and sampler.restarts > 0 and (sampler.chains > 1 or attempt > 0)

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
        except (FitError, np.linalg.LinAlgError):
            raise InputError("sampler.start: the data are impossible at these values; check the variances") from None
    return start


def _in_best_mode(model: Model, sampler: Sampler, seen: list[modes.Place], seed: int, workers: Workers) -> list[Array]:
    """Starts spread over the best mode, after a wider search for a still better one, whose finds join `seen`."""

    def explore(number: int) -> modes.Place:
        rng = generator(seed, Purpose.START, number)
        return modes.settle(model, rng, modes.scout(model, rng, 2 * SCOUTS))

    leader = modes.best(seen)
    found = modes.best(workers.map(explore, range(SCOUTS)))
    if found.deviance < leader.deviance and modes.apart(model, found, leader):
        seen.append(leader := found)
    return list(leader.theta[np.linspace(0, len(leader.theta) - 1, sampler.chains).astype(int)])
