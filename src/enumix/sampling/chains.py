"""Running chains on either engine, for a fixed length or until the stopping rule is met."""

from typing import NamedTuple

import numpy as np

from enumix.errors import FitError
from enumix.families.analysis import Sampler
from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import scale_reduction
from enumix.sampling.labels import relabel
from enumix.sampling.seeds import Purpose, child_seed, generator
from enumix.sampling.workers import Workers


class Chains(NamedTuple):
    theta: Array  # (chains, draws, classes, columns), relabelled
    warmup: int  # sweeps before the first kept draw
    divergences: int
    psr: float | None


def run_chains(model: Model, sampler: Sampler, starts: list[Array], seed: int, workers: Workers) -> Chains:
    """Under the stopping rule, draws that miss the bound become warm-up, and the chains go on for twice as long."""
    states, draws, warmup, stage = [State(start) for start in starts], sampler.draws, sampler.warmup, 0
    while True:
        theta, states, divergences = _advance(model, sampler, states, draws, stage, seed, workers)
        if not np.isfinite(theta).all():
            raise FitError("the sampler reached values that are not finite; the priors may be too diffuse")
        theta = relabel(model, theta)
        if sampler.until is None:
            return Chains(theta, warmup, divergences, None)
        psr = float(scale_reduction(model.report(theta)).max())
        if psr < sampler.until.psr or draws == sampler.until.max_draws:
            return Chains(theta, warmup, divergences, psr)
        warmup, draws, stage = warmup + draws * sampler.thin, min(2 * draws, sampler.until.max_draws), stage + 1


def _advance(
    model: Model, sampler: Sampler, states: list[State], draws: int, stage: int, seed: int, workers: Workers
) -> tuple[Array, list[State], int]:
    """The next draws of every chain, the states after them, and how many diverged."""

    def gibbs(chain: int) -> tuple[Array, State, int]:
        rng, warmup = generator(seed, Purpose.CHAIN, chain, stage), 0 if stage else sampler.warmup
        return *model.gibbs(rng, states[chain], warmup, draws, sampler.thin), 0

    def pymc(chain: int) -> tuple[Array, State, int]:
        from enumix.sampling.nuts import sample

        own_seed, start = child_seed(seed, Purpose.CHAIN, chain, stage), states[chain].theta[None]
        theta, divergences = sample(model, start, sampler.warmup, draws * sampler.thin, own_seed)
        return theta[0, sampler.thin - 1 :: sampler.thin], State(theta[0, -1]), divergences

    engine = {"gibbs": gibbs, "pymc": pymc}[model.analysis.engine]
    chains, ends, divergences = zip(*workers.map(engine, range(len(states))), strict=True)
    return np.stack(chains), list(ends), sum(divergences)
