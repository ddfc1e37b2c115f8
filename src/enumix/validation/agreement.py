"""The Gibbs engine against NUTS, on one data set."""

import numpy as np

from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import diagnose
from enumix.sampling import nuts
from enumix.sampling.fit import pooled
from enumix.validation.quantities import Verdict, judge_scores, label_free, on_simulated_data, varying

CHAINS = 4
WARMUP = 500
THIN = 20  # of the Gibbs sampler, whose sweeps cost little


def agreement(model: Model, rng: np.random.Generator, draws: int) -> Verdict:
    """Test that both engines give each label-free quantity the same distribution, from `draws` draws per chain."""
    model = on_simulated_data(model, rng)
    starts = np.array([model.start(rng) for _ in range(CHAINS)])
    by_gibbs = np.array([model.gibbs(rng, State(start), WARMUP, draws, THIN)[0] for start in starts])
    by_nuts, divergences = nuts.sample(model, starts, WARMUP, draws, int(rng.integers(2**32)))
    scores = {}
    for name, values in varying(label_free(model, pooled(np.concatenate([by_gibbs, by_nuts])))).items():
        place = values.argsort().argsort().reshape(2, CHAINS, draws) / len(values) - 0.5
        scores[name], scores[f"spread of {name}"] = _score(*place), _score(*place**2)
    return judge_scores(scores, divergences=divergences)


def _score(first: Array, second: Array) -> float:
    """The difference between the means of two runs (chains, draws), in Monte Carlo standard errors."""
    return float((first.mean() - second.mean()) / np.hypot(diagnose(first).mcse, diagnose(second).mcse))
