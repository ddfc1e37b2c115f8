"""Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018) of the Gibbs sampler.

When the truth comes from the prior, its rank among independent posterior draws is uniform. Unlike Geweke's test, the
chain starts where a real fit would, so one that mixes badly fails.
"""

import numpy as np
from scipy.special import chdtrc

from enumix.families.model import Model, State
from enumix.validation.quantities import Quantities, Verdict, judge, label_free, varying

RANKS = 10
WARMUP = 300
THIN = 60


def calibration(model: Model, rng: np.random.Generator, replicates: int) -> Verdict:
    """A chi-square test of each label-free quantity's ranks."""
    runs = [_truth_and_draws(model, rng) for _ in range(replicates)]
    values = varying({name: np.array([run[name] for run in runs]) for name in runs[0]})
    ranks = {
        name: np.bincount((table[:, 1:] < table[:, :1]).sum(axis=1), minlength=RANKS) for name, table in values.items()
    }
    expected = replicates / RANKS
    p_values = {name: chdtrc(RANKS - 1, ((counts - expected) ** 2).sum() / expected) for name, counts in ranks.items()}
    return judge(p_values, {}, ranks)


def _truth_and_draws(model: Model, rng: np.random.Generator) -> Quantities:
    truth = model.draw_prior(rng, 1)
    given = model.with_data(model.simulate(truth[0], rng).data)
    draws, _ = given.gibbs(rng, State(given.start(rng)), WARMUP, RANKS - 1, THIN)
    return label_free(given, np.concatenate([truth, draws]))
