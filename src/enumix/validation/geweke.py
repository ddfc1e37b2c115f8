"""Geweke's (2004) joint-distribution test of the Gibbs sampler.

Parameters from the prior and data given them are a draw from the joint distribution. Alternating Gibbs sweeps with
fresh data must keep that distribution. Here many short chains each start from an exact draw, in place of one long
chain: they are independent, so the standard errors need no estimate of autocorrelation.
"""

import numpy as np

from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.validation.quantities import Quantities, Verdict, judge_scores, log_likelihood, varying

STEPS = 4  # data sets per chain
SWEEPS = 5  # per data set; they cost little, and let an error build up


def geweke(model: Model, rng: np.random.Generator, chains: int) -> Verdict:
    """Test that no function of the parameters, nor the log-likelihood, drifts from the chains' starts to their ends."""
    starts = model.draw_prior(rng, chains)
    ends, gains = zip(*(_alternate(model, rng, start) for start in starts), strict=True)
    reference = np.sort(model.report(model.draw_prior(rng, 2000)), axis=0)
    before, after = _functions(model, starts, reference), _functions(model, np.array(ends), reference)
    drifts = {name: after[name] - before[name] for name in before} | {"log-likelihood": np.array(gains)}
    scores = {name: drift.mean() / drift.std(ddof=1) * np.sqrt(chains) for name, drift in drifts.items()}
    return judge_scores(scores)


def _alternate(model: Model, rng: np.random.Generator, theta: Array) -> tuple[Array, float]:
    """One chain's last parameters, and the log-likelihood that its sweeps gained, which should be 0 on average."""
    gain = 0.0
    for _ in range(STEPS):
        simulated = model.simulate(theta, rng)
        given = model.with_data(simulated.data)
        draws, _ = given.gibbs(rng, State(theta, simulated.latent), 0, 1, SWEEPS)
        before, after = log_likelihood(given, np.stack([theta, draws[0]]))
        gain += after - before
        theta = draws[0]
    return theta, gain


def _functions(model: Model, theta: Array, reference: Array) -> Quantities:
    """Each parameter's place in its prior, from -1/2 to 1/2, and that squared: bounded, whatever the prior's tails.

    `reference` is sorted draws from the prior. A sum over classes adds power where an error touches them all.
    """
    values = model.report(theta)
    found = {}
    for name in varying(dict(zip(model.parameters, reference.T, strict=True))):
        column = model.parameters.index(name)
        classes = [g for g in range(1 if name in model.shared else model.classes) if np.ptp(reference[:, g, column])]
        places = np.array([np.searchsorted(reference[:, g, column], values[:, g, column]) for g in classes])
        places = places / len(reference) - 0.5
        for label, moment in ((name, places), (f"spread of {name}", places**2)):
            found[label] = moment.sum(axis=0)
            if len(classes) > 1:
                found |= {f"{label}, class {g + 1}": each for g, each in zip(classes, moment, strict=True)}
    return found
