import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from enumix.errors import FitError
from enumix.posterior import criteria
from enumix.posterior.blocks import Block
from enumix.posterior.lmr import lmr_p_values
from enumix.posterior.moments import moments
from enumix.posterior.reduction import criteria_rows, reduce_blocks


def block(values, weights=None, plug_in=None, likelihood="marginal"):
    weights = np.ones(len(values), np.int64) if weights is None else weights
    return Block(likelihood, values.astype(np.float32), weights, plug_in)


def normal_model(rng, persons=60, draws=2000, memory=0.0):
    """Log-likelihoods of N(mean, 1) at autocorrelated draws of the mean. The data are always the same."""
    outcomes = np.random.default_rng(0).standard_normal(persons)
    noise = rng.standard_normal(draws)
    for draw in range(1, draws * bool(memory)):
        noise[draw] = memory * noise[draw - 1] + np.sqrt(1 - memory**2) * noise[draw]
    return -0.5 * (outcomes[:, None] - outcomes.mean() - noise / np.sqrt(persons)) ** 2 - 30


def by_name(blocks):
    return {row.criterion: row for row in criteria_rows(blocks)}


@pytest.mark.parametrize("draws", [7, 64, 1003])
def test_criteria_follow_their_definitions(draws):
    rng = np.random.default_rng(1)
    values = (rng.normal(-20, 5, (40, 1)) - rng.gamma(2, 0.4, (40, draws))).astype(np.float32).astype(float)
    plug_in = values.mean(axis=1) + 0.1
    deviance, predictive = -2 * values.sum(axis=0), logsumexp(values, axis=1, b=1 / draws)
    pointwise_waic = -2 * (predictive - values.var(axis=1, ddof=1))
    expected = {
        "mean_deviance": deviance.mean(),
        "dic": 2 * deviance.mean() + 2 * plug_in.sum(),
        "dic_var": deviance.mean() + deviance.var(ddof=1) / 2,
        "waic": pointwise_waic.sum(),
        "loo_is": 2 * logsumexp(-values, axis=1, b=1 / draws).sum(),
    }
    found = by_name([block(values, plug_in=plug_in)])
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=1e-3)
    assert found["dic"].penalty == pytest.approx(8, abs=1e-3)
    assert found["waic"].se == pytest.approx(np.sqrt(40 * pointwise_waic.var()), abs=1e-3)


@pytest.mark.parametrize("draws", [30, 200, 1000, 5000])
def test_smoothed_loo_and_pareto_k_agree_with_arviz(draws):
    oracle = pytest.importorskip("arviz_stats.base").array_stats
    rng = np.random.default_rng(draws)
    spread = np.geomspace(0.01, 8, 24)[:, None]
    values = np.vstack([-spread * rng.chisquare(2, (24, draws)), spread * rng.standard_normal((24, draws))]) - 12
    values = values.astype(np.float32).astype(float)
    reduced = reduce_blocks([block(values)])["marginal"]
    with warnings.catch_warnings(action="ignore"):
        left_out, shapes, _ = oracle.loo(values[:, None], chain_axis=1, draw_axis=2)
    assert shapes.min() < 0.3 and shapes.max() > 2
    np.testing.assert_allclose(reduced.pareto_k, shapes, atol=1e-6)
    np.testing.assert_allclose(reduced.left_out, left_out, atol=2e-5)


def test_weights_and_block_boundaries_change_nothing():
    rng = np.random.default_rng(2)
    values, weights = normal_model(rng, 20, 500), rng.integers(1, 5, 20)
    pieces = [block(values[:7], weights[:7]), block(values, likelihood="conditional"), block(values[7:], weights[7:])]
    cut = [row for row in criteria_rows(pieces) if row.likelihood == "marginal"]
    whole = criteria_rows([block(np.repeat(values, weights, axis=0))])
    assert [row.criterion for row in cut] == [row.criterion for row in whole]
    np.testing.assert_allclose([row[2:] for row in cut], [row[2:] for row in whole], rtol=1e-3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 700), st.sampled_from([1, 2, 3, 10, 10_000]), st.sampled_from([1e-6, 1, 1e4]), st.integers(0, 99))
def test_the_lowest_values_are_found_whatever_the_ties(draws, levels, scale, seed):
    rng = np.random.default_rng(seed)
    values = (-scale * rng.exponential(size=levels)[rng.geometric(min(1, 1.8 / levels), (5, draws)) % levels]).astype(
        "f4"
    )
    wanted = draws // 5 + 1
    np.testing.assert_array_equal(moments(values, np.ones(5), wanted).lowest[:, :wanted], np.sort(values)[:, :wanted])
    reduced = reduce_blocks([block(values)])["marginal"]
    assert (reduced.left_out >= values.min(axis=1) - 1e-5 * max(scale, 1)).all()
    assert (reduced.left_out <= values.max(axis=1) + 1e-5 * max(scale, 1)).all()


def test_a_constant_point_has_no_penalty_and_a_wild_one_is_flagged():
    values = np.vstack([np.full(1000, -3.0), np.random.default_rng(3).normal(-1e6, 1e4, 1000)])
    reduced = reduce_blocks([block(values)])["marginal"]
    assert reduced.left_out[0] == pytest.approx(-3) and np.isnan(reduced.pareto_k[0])
    assert reduced.pareto_k[1] > 0.7
    found = by_name([block(values)])["loo"]
    assert np.isfinite(found.value) and found.high_pareto_k == 1 and np.isnan(found.mcse)


@pytest.mark.parametrize("bad", [np.nan, -np.inf, np.inf])
def test_a_value_that_is_not_finite_fails_the_fit(bad):
    values = normal_model(np.random.default_rng(4), 5, 300)
    values[2, 17] = bad
    with pytest.raises(FitError, match="not finite"):
        criteria_rows([block(values)])


def test_monte_carlo_errors_match_the_spread_between_runs():
    runs = [by_name([block(normal_model(np.random.default_rng(seed), memory=0.7))]) for seed in range(100)]
    for name in ("mean_deviance", "dic_var", "waic", "loo_is", "loo"):
        spread = np.std([run[name].value for run in runs], ddof=1)
        assert np.mean([run[name].mcse for run in runs]) == pytest.approx(spread, rel=0.3), name


def test_a_new_criterion_is_one_function(monkeypatch):
    monkeypatch.setitem(criteria.POSTERIOR, "in_sample", None)

    @criteria.criterion(criteria.POSTERIOR, "In sample")
    def in_sample(reduced):
        return criteria.Score(-2 * reduced.weights @ reduced.predictive)

    values = normal_model(np.random.default_rng(5), 10, 100)
    expected = -2 * logsumexp(values, axis=1, b=1 / 100).sum()
    assert by_name([block(values[:4]), block(values[4:])])["in_sample"].value == pytest.approx(expected)
    assert "in_sample" in criteria.selecting()


@pytest.mark.parametrize(("draws", "threshold"), [(100, 0.5), (1000, 2 / 3), (2200, 0.7), (100_000, 0.7)])
def test_the_pareto_threshold_follows_the_draws(draws, threshold):
    assert criteria.pareto_threshold(draws) == pytest.approx(threshold)


def test_persons_between_the_threshold_and_0_7_count_as_high():
    values = -0.6 * np.random.default_rng(6).exponential(size=(60, 100))  # weights with a Pareto tail of shape 0.6
    shapes = reduce_blocks([block(values)])["marginal"].pareto_k
    assert by_name([block(values)])["loo"].high_pareto_k == (shapes > 0.5).sum() > (shapes > 0.7).sum()


def test_lmr_refers_the_adjusted_ratio_to_a_chi_square():
    peaks = {1: criteria.Peak(510.0, 3, 150), 2: criteria.Peak(500.0, 5, 150), 4: criteria.Peak(490.0, 9, 150)}
    adjusted = 10 / (1 + 1 / (2 * np.log(150)))
    assert lmr_p_values(peaks) == {1: pytest.approx(np.exp(-adjusted / 2))}  # the tail on two degrees of freedom
