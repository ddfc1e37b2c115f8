"""The marginal `loo` against the thing that it estimates: leaving each person out, and fitting again."""

import numpy as np
from scipy.special import logsumexp

from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import batch_error
from enumix.posterior.reduction import reduce_blocks
from enumix.validation.quantities import Verdict, judge_scores, log_likelihood, on_simulated_data

WARMUP = 300
THIN = 4
FULL_FIT = 8  # times the draws of a refit, because one run's error is common to all persons


def refits(model: Model, rng: np.random.Generator, draws: int) -> Verdict:
    """Test that the two agree within their Monte Carlo errors. Identical persons share one refit."""
    model = on_simulated_data(model, rng)
    reduced = reduce_blocks(model.pointwise(_posterior(model, rng, FULL_FIT * draws)))["marginal"]
    _, examples = np.unique(model.point, return_index=True)
    left_out, errors = np.transpose([_refit(model, row, rng, draws) for row in examples])
    estimate, exact = -2 * model.weights @ reduced.left_out, -2 * model.weights @ left_out
    error = np.hypot(batch_error(reduced.loo_influence), 2 * np.linalg.norm(model.weights * errors))
    largest_k = np.nanmax(reduced.pareto_k)
    return judge_scores({"loo": (estimate - exact) / error}, loo=estimate, exact=exact, mcse=error, pareto_k=largest_k)


def _posterior(model: Model, rng: np.random.Generator, draws: int) -> Array:
    return model.gibbs(rng, State(model.start(rng)), WARMUP, draws, THIN)[0]


def _refit(model: Model, row: int, rng: np.random.Generator, draws: int) -> tuple[float, float]:
    """One person's log predictive density given all the others, and its Monte Carlo error."""
    others = np.arange(len(model.data.ids)) != row
    theta = _posterior(model.with_data(model.data.select(others)), rng, draws)
    values = log_likelihood(model.with_data(model.data.select(~others)), theta)
    predictive = logsumexp(values) - np.log(draws)
    return predictive, batch_error(np.exp(values - predictive))
