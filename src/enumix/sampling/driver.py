"""From a model to a fit: choose starts, run chains, judge them, and try again until they agree."""

from dataclasses import replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from enumix.errors import FitError, InputError
from enumix.families.analysis import Sampler
from enumix.families.model import FAILURES, Model
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import diagnose
from enumix.sampling import modes, starting
from enumix.sampling.chains import Chains, run_chains
from enumix.sampling.fit import Fit, thinned
from enumix.sampling.seeds import Purpose, child_seed
from enumix.sampling.workers import SERIAL, Workers

RHAT_BOUND = 1.05
LONGEST_STRETCH = 8  # how many times longer than asked a restart may run
THINNEST = 64
LENGTHENING_WORK = 200_000_000  # points times classes times sweeps


class _Attempt(NamedTuple):
    """A run, and the verdict on it."""

    run: Chains
    sampler: Sampler
    deviance: Array
    membership: Array
    ends: tuple[modes.ChainEnd, ...]
    rhat: float
    ess: float
    settled: bool  # the chains agree on everything that ignores labels


def sample(model: Model, seed: int, workers: Workers = SERIAL, most_restarts: int | None = None) -> Fit:
    """Sample as `model.analysis` says, with at most so many restarts. Raises FitError if all attempts break down.

    Chains that mix slowly are run again, twice as long and twice as thinned. Once chains have settled in different
    modes, every further attempt starts in the best mode found, by them or by a wider search.
    """
    asked = model.analysis.sampler
    if asked is None:
        raise InputError("this needs a posterior, but the analysis has `sampler: none`")
    seen: list[modes.ChainEnd] = []
    last, failure, stretch, several_modes = None, None, 1, False
    for restarts in range(min(asked.restarts, asked.restarts if most_restarts is None else most_restarts) + 1):
        own_seed = child_seed(seed, Purpose.CHAIN, restarts)
        sampler = asked.model_copy(update={"warmup": asked.warmup * stretch, "thin": asked.thin * stretch})
        try:
            if several_modes:
                starts = starting.in_best_mode(model, sampler, seen, own_seed, workers)
            else:
                starts = starting.dispersed(model, sampler, own_seed, workers, first=restarts == 0)
            last = _attempt(model, sampler, starts, own_seed, workers)
        except FAILURES as error:
            failure = error
            continue
        seen.extend(last.ends)
        rivals = modes.rivals(model, last.ends, seen)
        if last.settled and (several_modes or all(rival.excess_deviance > 0 for rival in rivals)):
            break
        if asked.until is None and (several_modes or not rivals):
            stretch = min(2 * stretch, LONGEST_STRETCH)
        several_modes = several_modes or bool(rivals)
    if last is None:
        raise FitError(str(failure))
    run = last.run
    converged = last.settled and (asked.until is None or (run.psr or 1) < asked.until.psr)
    verdict = converged, restarts, last.rhat, last.ess, last.deviance
    fit = Fit(
        run.theta, seed, *verdict, run.warmup, last.sampler.thin, run.psr, rivals, run.divergences, last.membership
    )
    return lengthened(model, fit, asked.effective_draws or 0, workers)


def _attempt(model: Model, sampler: Sampler, starts: list[Array], seed: int, workers: Workers) -> _Attempt:
    run = run_chains(model, sampler, starts, seed, workers)
    deviances, memberships, ends = zip(*workers.map(partial(modes.survey, model), thinned(run.theta)), strict=True)
    deviance, leader = np.array(deviances), modes.best(ends)
    rhat, ess = _judge(model, run.theta, deviance)
    settled = rhat <= RHAT_BOUND and not any(modes.apart(model, leader, end) for end in ends)
    return _Attempt(run, sampler, deviance, np.mean(memberships, axis=0), ends, rhat, ess, settled)


def lengthened(model: Model, fit: Fit, wanted: int, workers: Workers = SERIAL) -> Fit:
    """Go on more thinly until every parameter has so many effective draws, as far as a fixed amount of work allows.

    The limit is on work and not on time, so that results do not depend on the machine.
    """
    asked, (chains, draws, *_) = model.analysis.sampler, fit.theta.shape
    most = min(LENGTHENING_WORK // (len(model.weights) * model.classes * chains * draws), THINNEST)
    while asked and wanted and fit.converged and most >= 2 * fit.thin:
        fewest = np.fmin.reduce(diagnose(model.report(fit.theta)).ess, axis=None)
        if not fewest < wanted:
            break
        thin = min(fit.thin * max(ceil(1.6 * wanted / fewest), 2), most)
        longer = asked.model_copy(update={"warmup": asked.warmup // 4, "thin": thin, "draws": draws})
        more = _attempt(model, longer, list(fit.theta[:, -1]), child_seed(fit.seed, Purpose.CHAIN, 0, thin), workers)
        fit = replace(fit, converged=more.settled, rhat=more.rhat, ess=more.ess, deviance=more.deviance)
        warmup = fit.warmup + draws * fit.thin + longer.warmup
        fit = replace(fit, theta=more.run.theta, warmup=warmup, thin=thin, membership=more.membership)
    return fit


def _judge(model: Model, theta: Array, deviance: Array) -> tuple[float, float]:
    """The largest R-hat and the smallest effective size of the deviance and of the overall profile.

    The deviance is known at thinned draws only, so its effective size counts only where it falls well short of them.
    """
    overall, fit = diagnose(np.einsum("cdg,cdgf->cdf", theta[..., 0], model.signature(theta))), diagnose(deviance)
    rhat = np.fmax.reduce(np.append(overall.rhat, fit.rhat), initial=1.0)
    ess = np.fmin.reduce(overall.ess, initial=float(fit.ess) if fit.ess < deviance.size / 2 else np.nan)
    return float(rhat), float(ess)
