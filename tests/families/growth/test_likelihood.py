import numpy as np
import pytest
from growth_oracles import bind, class_density, effect_grid, joint_density, panel, person_model, pointwise, two_groups
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from enumix.errors import FitError
from enumix.families.model import State
from enumix.posterior import blocks

BOTH = ["covariance", "residual_variance"]
BY_TIME = {"time_specific": ["residual_variance"]}
LOADINGS = [[0, 1], [1, 1], [-1, 0.5], [2, 0], [1, -1]]


def some_draws(model, count=3, seed=0):
    rng = np.random.default_rng(seed)
    return model.gibbs(rng, State(model.start(rng)), 50, count, 5)[0]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    shape=st.sampled_from([*({"degree": degree} for degree in range(4)), {"knots": [1.5, 3]}, {"loadings": LOADINGS}]),
    random=st.integers(0, 4),
    class_specific=st.lists(st.sampled_from(BOTH), unique=True),
    by_time=st.booleans(),
    classes=st.integers(1, 4),
    jitter=st.sampled_from([0, 0.3]),
)
def test_normal_marginal_matches_scipy(shape, random, class_specific, by_time, classes, jitter):
    data = two_groups(1, persons=20, gaps=0.6, jitter=jitter)
    terms = list(bind(data, **shape).analysis.terms[:random])
    model = bind(
        data, classes, **shape, **BY_TIME if by_time else {}, random_effects=terms, class_specific=class_specific
    )
    theta = some_draws(model, 2)
    values, plug_in = pointwise(model, theta)["marginal"]
    joint = np.array([joint_density(model, draw, range(20)) for draw in (*theta, theta.mean(axis=0))])
    np.testing.assert_allclose(np.vstack([values.T, plug_in]), special.logsumexp(joint, axis=2), rtol=1e-6, atol=2e-6)
    np.testing.assert_allclose(model.membership(theta), special.softmax(joint[:2], axis=2).mean(axis=0), atol=1e-6)


def awkward_persons():
    """Person 0 has one observation, person 1 has fifty, and person 2 an outlier 50 residual SDs out."""
    usual = two_groups(2, persons=60)
    long = np.linspace(0, 4, 50)
    person = np.concatenate([[0], [1] * 50, [2] * 5, usual.person + 3])
    time = np.concatenate([[3], long, range(5), usual.time])
    noise = np.random.default_rng(3).laplace(size=50) * 0.7
    outcome = np.concatenate([[11], 12 + long / 2 + noise, [10, 9, 11, 10, 60], usual.outcome])
    return usual, panel(person, time, outcome, np.rint(time).astype(int))


@pytest.mark.parametrize("residuals", ["student_t", "laplace"])
@pytest.mark.parametrize(
    "analysis",
    [
        {"class_specific": BOTH},
        {"random_effects": []},
        {"random_effects": ["intercept"], "degree": 2},
        {"class_specific": BOTH, **BY_TIME},
        {"loadings": LOADINGS},
        {"degree": 2, "random_effects": ["intercept", "slope", "quadratic"]},
    ],
    ids=["class_specific", "no_effects", "one_effect", "by_time", "loadings", "three_effects"],
)
def test_robust_marginal_matches_brute_force(residuals, analysis):
    usual, awkward = awkward_persons()
    model = bind(usual, residuals=residuals, **analysis)
    theta, model = some_draws(model, 1), model.with_data(awkward)
    values = pointwise(model, theta)["marginal"][0][:7, 0]
    nodes = {1: 4001, 2: 301, 3: 61}.get(model.part.layout.q)
    error = values - special.logsumexp(joint_density(model, theta[0], range(7), nodes), axis=1)
    assert np.sqrt(np.mean(error**2)) < 0.002


@settings(max_examples=30, derandomize=True, deadline=None)
@given(effects=st.integers(0, 6), rank=st.integers(0, 6), spread=st.floats(-4, 4), seed=st.integers(0, 99))
def test_t_marginal_holds_for_any_covariance(effects, rank, spread, seed):
    data, shape = two_groups(8, persons=12, waves=7, gaps=0.6), {"knots": [1, 2, 3, 4]}
    terms = list(bind(data, **shape).analysis.terms[:effects])
    model = bind(data, 1, **shape, random_effects=terms, residuals="student_t")
    rng = np.random.default_rng(seed)
    theta, root = model.start(rng), rng.normal(size=(effects, rank)) * 10 ** rng.uniform(-2, 0, rank)
    model.own(theta, model.part)[:, model.part.layout.covariance] = (root @ root.T).ravel() * 10**spread
    exact = [class_density(model, model.report(theta)[0], person) for person in range(12)]
    np.testing.assert_allclose(pointwise(model, theta[None])["marginal"][0][:, 0], exact, atol=0.003)


def test_quadrature_refines_itself_where_kinks_stay_sharp():
    model = bind(two_groups(4), 1, residuals="laplace")
    theta = some_draws(model, 1)
    easy = model.likelihood(theta).level
    model.own(theta, model.part)[..., model.part.layout.covariance] = [1e-4, 0, 0, 1]
    assert model.likelihood(theta).level > easy
    error = pointwise(model, theta)["marginal"][0][:8] - joint_density(model, theta[0], range(8))
    assert np.sqrt(np.mean(error**2)) < 0.002


def test_quadrature_that_never_meets_its_bound_fails_the_fit(monkeypatch):
    model = bind(two_groups(4), 1, residuals="laplace")
    model.part.fineness = (1, 1.5)
    monkeypatch.setattr("enumix.mixture.likelihood.LARGEST_ERROR", 1e-9)
    with pytest.raises(FitError, match="does not settle"):
        model.likelihood(some_draws(model, 1))


@pytest.mark.parametrize("residuals", ["normal", "student_t", "laplace"])
@pytest.mark.parametrize(
    "analysis",
    [
        {"class_specific": BOTH},
        {"class_specific": BOTH, **BY_TIME},
        {"class_specific": BOTH, "random_effects": []},
        BY_TIME,
        {"class_specific": ["covariance"], "random_effects": ["intercept"]},
    ],
    ids=["plain", "by_time", "no_effects", "shared", "one_effect"],
)
def test_conditional_has_the_moments_that_the_densities_give(residuals, analysis):
    usual, awkward = awkward_persons()
    model = bind(usual, residuals=residuals, **analysis)
    theta, model, draws = some_draws(model, 1), model.with_data(awkward), 4001
    values = pointwise(model, theta.repeat(draws, axis=0), np.random.default_rng(5))["conditional"][0]
    for person in range(7):
        rows = model.report(theta[0])
        grids = [effect_grid(residuals, *person_model(model, row, person), 151) for row in rows]
        conditional = np.concatenate([grid[0] for grid in grids])
        weight = special.softmax(
            np.concatenate([grid[1] + np.log(row[0]) for grid, row in zip(grids, rows, strict=True)])
        )
        for power in (1, 2):
            quantity = (conditional - weight @ conditional) ** power
            mcse = np.sqrt(weight @ (quantity - weight @ quantity) ** 2 / draws)
            found = np.mean((values[person] - weight @ conditional) ** power)
            assert found == pytest.approx(weight @ quantity, abs=4.5 * mcse + 5e-3)


def test_laplace_effects_are_drawn_without_a_bias_that_would_add_up_over_persons():
    model, draws = bind(two_groups(9, persons=16), 1, residuals="laplace"), 32_000
    theta = some_draws(model, 1)
    values = pointwise(model, theta.repeat(draws, axis=0), np.random.default_rng(1))["conditional"][0]
    grids = [effect_grid("laplace", *person_model(model, model.report(theta[0])[0], each), 301) for each in range(16)]
    exact = [special.softmax(mass) @ conditional for conditional, mass in grids]
    assert values.mean() == pytest.approx(np.mean(exact), abs=4 * np.sqrt(values.var(axis=1).mean() / values.size))


@pytest.mark.parametrize("residuals", ["normal", "student_t"])
def test_what_a_scorer_keeps_from_other_persons_and_draws_changes_nothing(residuals):
    model = bind(two_groups(10, gaps=0.5), residuals=residuals, **BY_TIME)
    theta = some_draws(model, 32)
    likelihood = model.likelihood(theta)
    together = likelihood.evaluate(np.arange(40), theta).results.marginal
    alone = [likelihood.evaluate(np.array([person]), theta[16:]).results.marginal[0] for person in range(40)]
    np.testing.assert_array_equal(together[:, 16:], alone)


@pytest.mark.parametrize("residuals", ["normal", "student_t", "laplace"])
def test_without_latent_variables_the_likelihoods_are_one(residuals):
    model = bind(two_groups(6), 1, residuals=residuals, random_effects=[], **BY_TIME)
    both = pointwise(model, some_draws(model, 19), np.random.default_rng(0))
    for conditional, marginal in zip(both["conditional"], both["marginal"], strict=True):
        np.testing.assert_allclose(conditional, marginal, atol=2e-3)


def test_blocks_do_not_change_the_marginal(monkeypatch):
    model = bind(two_groups(7))
    theta = some_draws(model, 20)
    whole = pointwise(model, theta)["marginal"]
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 140)
    assert len(list(model.pointwise(theta))) >= 6
    np.testing.assert_array_equal(pointwise(model, theta)["marginal"][0], whole[0])
