"""The sampler against exact posteriors, and against JAGS."""

import itertools
import json
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from enumix.families.model import State
from enumix.numerics.binomial import binomial
from enumix.numerics.lanes import as_lanes
from enumix.numerics.variates import new_stream
from enumix.parts.categorical.thresholds import Conditional, draw_threshold

FIXTURES = Path(__file__).parents[2] / "fixtures"


def chain(model, seed, warmup, draws):
    rng = np.random.default_rng(seed)
    return model.gibbs(rng, State(model.start(rng)), warmup, draws, 1)[0]


def assert_means(draws, expected):
    """Within five Monte Carlo errors, from batch means."""
    batches = draws.reshape(50, -1, *draws.shape[1:]).mean(axis=1)
    assert (abs(batches.mean(axis=0) - expected) <= 5 * batches.std(axis=0) / 7 + 1e-9).all()


@numba.njit
def thresholds(rng, target, count):
    return np.array([draw_threshold(rng, target) for _ in range(count)])


@numba.njit
def binomials(stream, trials, chances, draws):
    for row in range(len(draws)):
        as_lanes(draws)[row] = binomial(stream, as_lanes(trials)[0], as_lanes(chances)[0])


def log_density(grid, lower, higher, mean, variance, probit):
    log_cdf = special.log_ndtr if probit else special.log_expit
    return lower * log_cdf(grid) + higher * log_cdf(-grid) - 0.5 * (grid - mean) ** 2 / variance


@pytest.mark.parametrize("probit", [False, True])
@pytest.mark.parametrize(
    "case",
    [(30, 10, 0, 5), (0, 0, 2, 0.25), (50, 0, 0, 1e10), (0, 3, 1, 4), (1, 400, 0, 1e10), (1e5, 10, -40, 1e-4)],
)
def test_a_threshold_is_drawn_from_its_conditional(case, probit):
    draws = thresholds(np.random.default_rng(1), Conditional(*map(float, case), probit), 20_000)
    grid = np.linspace(draws.min() - draws.std(), draws.max() + draws.std(), 200_001)
    heights = log_density(grid, *case, probit)
    cumulative = np.cumsum(np.exp(heights - heights.max()))
    assert stats.kstest(np.interp(draws, grid, cumulative / cumulative[-1]), "uniform").pvalue > 1e-3


@settings(derandomize=True, deadline=None, max_examples=300)
@given(*[st.sampled_from([0, 1, 7, 1e4, 1e9])] * 2, st.floats(-1e6, 1e6), st.integers(-12, 30), st.booleans())
def test_every_allowed_prior_gives_finite_thresholds(lower, higher, mean, power, probit):
    target = Conditional(float(lower), float(higher), mean, 10.0**power, probit)
    assert np.isfinite(thresholds(np.random.default_rng(2), target, 20)).all()


def test_binomials_by_either_method_side_by_side():
    small = [(1, 0.3), (5, 0.7), (19, 0.5), (1000, 0.0099), (1e9, 1e-9), (300, 0.99)]
    large = [(20, 0.5), (1000, 0.01), (100, 0.9), (61, 0.4), (1e5, 0.3), (1e9, 0.6)]
    certain = [(0, 0.4), (50, 0), (50, 1), (1e6, 1e-300)]
    draws = np.empty((300_000, 16))
    binomials(new_stream(np.random.default_rng(3)), *np.array(small + large + certain).T.copy(), draws)
    assert (draws[:, 12:] == [0, 0, 50, 0]).all()
    for column, (trials, chance) in zip(draws.T, small + large, strict=False):
        exact = stats.binom(int(trials), chance)
        edges = np.unique(exact.ppf([1e-4, 0.001, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 0.999, 0.9999]))
        edges = edges[edges < trials]
        expected = np.diff(exact.cdf(edges), prepend=0, append=1) * len(draws)
        assert stats.chisquare(np.bincount(np.searchsorted(edges, column)), expected).pvalue > 1e-3


def exact_means(model):
    """Posterior means of shares and probabilities, by summing over every way to divide the patterns among classes."""
    prior, items, classes = model.part.prior, model.part.items, model.classes
    answers, grid = model.part.data.answers, np.linspace(-12, 12, 601)
    splits = [
        [split for split in itertools.product(range(count + 1), repeat=classes) if sum(split) == count]
        for count in model.weights
    ]
    log_weights, means = [], []
    for division in map(np.array, itertools.product(*splits)):
        sizes = model.membership_model.concentration + division.sum(axis=0)
        log_weight, row = special.gammaln(sizes).sum() - special.gammaln(division + 1).sum(), [sizes / sizes.sum()]
        for item, concentration in enumerate(items.split(prior.concentration)):
            counts = division.T @ (answers[:, [item]] == np.arange(items.sizes[item]))
            if prior.on_thresholds and items.sizes[item] == 2:
                place, probit = items.binary.tolist().index(item), prior.link == "probit"
                normal = prior.mean[:, [place]], prior.variance[:, [place]]
                density = np.exp(log_density(grid, counts[:, [0]], counts[:, [1]], *normal, probit))
                low = density @ (special.ndtr if probit else special.expit)(grid) / density.sum(axis=1)
                log_weight += np.log(density.sum(axis=1)).sum()
                row += [low, 1 - low]
            else:
                counts = counts + concentration
                log_weight += special.gammaln(counts).sum() - special.gammaln(counts.sum(axis=1)).sum()
                row += list(counts.T / counts.sum(axis=1))
        log_weights.append(log_weight)
        means.append(np.transpose(row))
    return np.tensordot(special.softmax(log_weights), means, 1)


@pytest.mark.parametrize(
    "priors",
    [
        {"shares": {"concentration": [5, 1, 0.5]}},
        {"probabilities": {"concentration": {"u1": {0: [4, 0.2, 1], 1: [1, 0.3, 3]}, "u2": 0.5, "u3": [1, 2]}}},
        {
            "shares": {"concentration": [1, 2, 3]},
            "probabilities": {"concentration": 2},
            "thresholds": {"mean": [[1, 2], [-1, 0], [0, -2]], "variance": [[1, 2], [0.3, 1], [3, 0.5]]},
        },
        {
            "probabilities": {"concentration": 1},
            "thresholds": {"link": "probit", "mean": {"u1": [1, -1, 0], "u3": 0.5}, "variance": 0.5},
        },
    ],
)
def test_class_specific_priors_give_the_exact_posterior(model_of, priors):
    model = model_of([[0, 0, 0], [1, 2, 1], [1, -1, 0]], [2, 3, 2], 3, priors, counts=[6, 3, 1])
    assert not model.exchangeable
    assert_means(chain(model, 4, 100, 100_000)[..., :8], exact_means(model))


@pytest.mark.parametrize("seed", range(5))
def test_the_reference_posterior_is_reached_from_any_seed(model_of, seed):
    (reference,) = json.loads((FIXTURES / "posteriors.json").read_text())["lca.csv"]
    stated = reference["priors"]
    priors = {"shares": {"concentration": stated["shares"]}, "thresholds": {"mean": stated["mean"], "variance": 0.25}}
    model = model_of(pd.read_csv(FIXTURES / "lca.csv", index_col="id").fillna(-1), [2] * 6, 3, priors)
    theta = chain(model, seed, 200, 8000)
    for name, draws in (("share", theta[..., 0]), ("threshold", model.part.items.thresholds(theta[..., 1:]))):
        assert (abs(draws.mean(axis=0) - reference["mean"][name]) < 0.15 * np.array(reference["sd"][name])).all()
        assert draws.std(axis=0) == pytest.approx(np.array(reference["sd"][name]), rel=0.1)
    values = next(model.pointwise(theta)).values.astype(float)
    waic = -2 * model.weights @ (np.log(np.exp(values).mean(axis=1)) - values.var(axis=1))
    assert waic == pytest.approx(reference["marginal"]["waic"], abs=1)


@pytest.mark.parametrize(
    "priors",
    [{"shares": {"concentration": [800, 200]}}, {"thresholds": {"mean": [[1] * 12, [-1] * 12], "variance": 1}}],
)
def test_a_chain_that_starts_with_its_classes_swapped_recovers(model_of, priors):
    rng = np.random.default_rng(5)
    model = model_of(rng.random((500, 12)) < np.repeat([[0.1], [0.9]], [400, 100], axis=0), [2] * 12, 2, priors)
    swapped = np.column_stack([[0.2, 0.8], model.part.items.theta(np.tile([[0.1, 0.9], [0.9, 0.1]], 12), "logit")])
    theta, _ = model.gibbs(rng, State(swapped), 30, 100, 1)
    assert (theta[:, 0, model.parameters.index("u1=1")] < 0.2).all()


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_diffuse_prior_lets_a_threshold_run_away_without_nan(model_of, link):
    answers = [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 1], [1, 0, 1, 1], [1, 1, 0, 0]]
    model = model_of(answers, [2] * 4, 2, {"thresholds": {"link": link, "variance": 1e10}}, counts=[40, 5, 5, 20, 3, 3])
    theta = chain(model, 6, 1000, 500)
    assert 1e4 < abs(model.part.items.thresholds(theta[..., 1:])).max() < 1e6
    assert [flag.kind for flag in model.flags(theta)] == ["runaway_threshold"]
    for block in model.pointwise(theta, np.random.default_rng(0)):
        assert np.isfinite(block.values).all() and np.isfinite(block.plug_in).all()


def test_a_start_on_the_boundary_does_not_trap_a_chain_with_a_diffuse_prior(model_of):
    rng = np.random.default_rng(10)
    answers = rng.random((2000, 6)) < np.repeat([[0.2], [0.8]], 1000, axis=0)
    model = model_of(answers, [2] * 6, 2, {"preset": "diffuse"})
    start = model.with_values(model.start(rng), {"u1=1": [0, 1]})
    assert abs(model.gibbs(rng, State(start), 400, 100, 1)[0][..., -6:]).max() < 3


def test_tiny_dirichlet_counts_give_no_nan(model_of):
    priors = {"shares": {"concentration": 1e-4}, "probabilities": {"concentration": 1e-4}}
    model = model_of([[0, 1], [1, 2]], [2, 3], 4, priors)
    theta = chain(model, 7, 0, 2000)
    assert np.isfinite(theta).all()
    assert model.part.items.totals(theta[..., 1:6]) == pytest.approx(1)


def test_warmup_and_thinning_count_sweeps(model_of):
    model = model_of([[0, 1, 1], [1, 0, 0], [1, 1, -1]], [2, 2, 2], 2, counts=[20, 9, 1])
    start = State(model.start(np.random.default_rng(0)))
    whole, _ = model.gibbs(np.random.default_rng(8), start, 0, 20, 1)
    thinned, state = model.gibbs(np.random.default_rng(8), start, 4, 8, 2)
    np.testing.assert_array_equal(thinned, whole[5::2])
    np.testing.assert_array_equal(state.theta, whole[-1])


def test_many_patterns_of_clear_classes_give_the_posterior_of_known_classes(model_of):
    rng = np.random.default_rng(9)
    classes = np.repeat([0, 1], [200, 100])
    answers = np.where(rng.random((300, 40)) < 0.05, -1, rng.random((300, 40)) < np.array([[0.1], [0.9]])[classes])
    model = model_of(answers, [2] * 40, 2, {"shares": {"concentration": [200, 100]}})
    expected = [((rows == 1).sum(0) + 1) / ((rows >= 0).sum(0) + 2) for rows in np.split(answers, [200])]
    assert_means(model.signature(chain(model, 9, 50, 2000)), expected)
