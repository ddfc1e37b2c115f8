from dataclasses import replace

import numpy as np
import pytest
from growth_oracles import bind, joint_density, panel, pointwise, two_groups
from scipy import optimize, special

from enumix.errors import InputError
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.model import State

BOTH = ["covariance", "residual_variance"]


def run(model, draws=200, seed=0, warmup=200):
    rng = np.random.default_rng(seed)
    return model.gibbs(rng, State(model.start(rng)), warmup, draws, 1)[0]


@pytest.mark.parametrize("residuals", ["normal", "student_t", "laplace"])
def test_default_priors_follow_the_units(residuals):
    data = two_groups(0)
    other = replace(data, time=2010 + 2 * data.time, outcome=1000 * data.outcome - 5)
    models = [bind(each, degree=2, residuals=residuals, class_specific=BOTH) for each in (data, other)]
    first, second = (run(model, 10, warmup=0) for model in models)  # in long chains, rounding errors grow
    np.testing.assert_allclose(first, second, rtol=1e-3, atol=1e-4)
    plain, scaled = (model.report(first[0]) for model in models)
    for time in (0, 3):
        curve = np.polyval(scaled[:, 3:0:-1].T, 2010 + 2 * time)
        np.testing.assert_allclose(curve, 1000 * np.polyval(plain[:, 3:0:-1].T, time) - 5, rtol=1e-6)
    plain, scaled = (pointwise(model, first)["marginal"][0].sum(axis=0) for model in models)
    np.testing.assert_allclose(scaled, plain - data.observations * np.log(1000), atol=1e-3)


def test_stated_priors_are_in_the_users_units():
    data = replace(two_groups(0), time=two_groups(0).time + 60)
    priors = {
        "means": {"mean": [[1, 2], [3, 4]], "variance": [4, 0.25]},
        "covariance": {"df": 12, "scale": [[9, 1.8], [1.8, 0.9]]},
        "residual_variance": {"shape": 11, "scale": 30},
        "shares": {"concentration": [30, 10]},
    }
    model = bind(data, priors=priors)
    draws = model.report(model.draw_prior(np.random.default_rng(1), 20_000))
    expected = np.array([[0.75, 1, 2, 1, 0.1, 0.2, 3], [0.25, 3, 4, 1, 0.1, 0.2, 3]])
    assert (np.abs(draws.mean(axis=0) - expected) < 4 * draws.std(axis=0) / np.sqrt(len(draws))).all()
    np.testing.assert_allclose(draws[:, 0, 1:3].var(axis=0), [4, 0.25], rtol=0.04)


def test_resolved_priors_and_reported_values_go_back():
    data, analysis = two_groups(1), {"degree": 2, "residuals": "student_t", "time_specific": ["residual_variance"]}
    model = bind(data, **analysis)
    theta, other = (
        each.draw_prior(np.random.default_rng(0), 3) for each in (model, bind(data, **analysis, priors=model.priors))
    )
    np.testing.assert_allclose(theta[..., 4:], other[..., 4:], rtol=1e-9)
    np.testing.assert_allclose(
        model.part.prior.means.covariance,
        bind(data, **analysis, priors=model.priors).part.prior.means.covariance,
        atol=1e-9,
    )
    theta = run(model, 3)
    np.testing.assert_allclose(model.working(model.report(theta)), theta, atol=1e-10)


def test_priors_that_differ_by_class_put_each_class_in_its_place():
    model = bind(two_groups(2), priors={"means": {"mean": [[14, 1], [10, 0]], "variance": 1}})
    assert not model.exchangeable
    for seed in range(6):
        intercepts = model.report(run(model, seed=seed))[:, :, 1].mean(axis=0)
        assert intercepts[0] > intercepts[1] + 2


@pytest.mark.parametrize(
    "priors",
    [
        {"preset": "paper", "shares": {"concentration": 0.01}},
        {"means": {"variance": 1e10}, "covariance": {"df": 1.01, "scale": 1e-3}},
    ],
)
@pytest.mark.parametrize("residuals", ["normal", "student_t", "laplace"])
def test_empty_classes_stay_finite(priors, residuals):
    model = bind(two_groups(3, persons=20), 18, class_specific=BOTH, priors=priors, residuals=residuals)
    theta = run(model, 48)
    assert np.isfinite(theta).all()
    for values, plug_in in pointwise(model, theta, np.random.default_rng(0)).values():
        assert np.isfinite(values).all() and np.isfinite(plug_in).all()
        assert values.min() > -60 and values.max() < 20


@pytest.mark.parametrize(
    ("analysis", "cause"),
    [
        ({"class_specific": BOTH, "priors": {"preset": "diffuse"}}, "improper"),
        ({"class_specific": BOTH, "priors": {"residual_variance": {"shape": -1, "scale": 0}}}, "improper"),
        ({"priors": {"covariance": {"df": 3, "scale": [[1, 2], [2, 1]]}}}, "not positive definite"),
        ({"priors": {"covariance": {"df": 3, "scale": 0}}}, "not positive definite"),
        ({"priors": {"covariance": {"df": [3, 4], "scale": 1}}}, "differs by class"),
        ({"priors": {"shares": {"concentration": [1, 2, 3]}}}, "by_classes"),
        ({"priors": {"means": {"mean": [[1, 2], [3]], "variance": 1}}}, "ragged"),
        ({"priors": {"means": {"mean": [1, 2, 3], "variance": 1}}}, "needs 2 numbers"),
        ({"random_effects": ["slope"]}, "leading terms"),
        ({"degree": 2, "knots": [1]}, "only one"),
    ],
)
def test_unusable_analyses_are_refused_without_data(analysis, cause):
    with pytest.raises(InputError, match=cause):
        GrowthAnalysis.parse(analysis).check(2)


def test_the_zero_wishart_runs_and_says_that_it_is_improper():
    model = bind(two_groups(4), priors={"preset": "diffuse", "covariance": "zero"})
    theta = run(model, 2000)
    assert np.isfinite(theta).all()
    assert "improper_posterior" in [flag.kind for flag in model.flags(theta)]


def test_too_few_times_are_named():
    data = two_groups(5, waves=2)
    with pytest.raises(InputError, match="2 distinct times"):
        bind(data, degree=2)
    assert "random_effects" in bind(data).unidentified()
    assert bind(data, random_effects=["intercept"]).unidentified() is None


@pytest.mark.parametrize(
    "analysis",
    [
        {},
        {"class_specific": BOTH},
        {"random_effects": []},
        {"time_specific": ["residual_variance"], "class_specific": BOTH},
    ],
)
def test_no_step_from_the_maximum_is_higher(analysis):
    model, rng = bind(two_groups(6, persons=90), **analysis), np.random.default_rng(0)
    start = max((model.maximise(model.start(rng), polish=False) for _ in range(5)), key=lambda found: found[1])
    theta, value = model.maximise(start[0], polish=True)
    assert value == pytest.approx(special.logsumexp(joint_density(model, theta, range(90)), axis=1).sum(), abs=1e-6)
    nearby = theta + np.geomspace(1e-3, 0.1, 200)[:, None, None] * (run(model) - theta)
    assert pointwise(model, nearby)["marginal"][0].sum(axis=0).max() < value + 1e-4


def test_the_maximum_is_reached_on_a_singular_covariance():
    rng = np.random.default_rng(3)
    person, time = np.divmod(np.arange(120), 4)
    noise = rng.normal(size=(30, 4))
    noise -= 0.5 * np.outer(noise @ (np.arange(4) - 1.5) / 5, np.arange(4) - 1.5)  # slopes vary less than by chance
    outcome = rng.normal(size=(30, 1)) + noise
    model = bind(panel(person, time, outcome.ravel()), 1)
    theta, value = model.maximise(model.start(rng), polish=True)

    def deviance(vector):
        loading = vector[2] + vector[3] * np.arange(4)
        covariance, residual = (
            np.outer(loading, loading) + np.exp(vector[4]) * np.eye(4),
            outcome - np.polyval(vector[:2], range(4)),
        )
        return 30 * np.linalg.slogdet(2 * np.pi * covariance)[1] + np.sum(
            residual.T * np.linalg.solve(covariance, residual.T)
        )

    assert value == pytest.approx(-optimize.minimize(deviance, [0, 0, 1, 0, 0]).fun / 2, abs=1e-4)
    assert [flag.kind for flag in model.flags(theta[None])] == ["singular_covariance"]


@pytest.mark.parametrize("residuals", ["student_t", "laplace"])
def test_a_robust_fit_names_what_it_down_weights(residuals):
    data = two_groups(7, persons=90)
    data.outcome[2] += 15
    model = bind(data, residuals=residuals)
    table = model.downweighted(run(model))
    worst = table["residual"].argmax()
    assert (table["id"][0], table["id"][worst], table["time"][worst]) == ("0", "0", 2)
    assert len(table["id"]) < 12


def test_laplace_residuals_with_many_random_effects_are_refused_before_any_fit():
    terms = ["intercept", "slope", *(f"slope{k}" for k in range(2, 6))]
    keys = {"knots": [1, 2, 3, 4], "residuals": "laplace"}
    GrowthAnalysis.parse(keys | {"random_effects": terms[:5]}).check(2)
    with pytest.raises(InputError, match="at most 5 random effects"):
        GrowthAnalysis.parse(keys | {"random_effects": terms}).check(2)
