"""Covariates, correlated residuals, free time scores, and the robust models' maxima."""

from dataclasses import replace

import numpy as np
import pytest
from growth_oracles import bind, joint_density, panel, pointwise, two_groups
from scipy import special

from enumix.errors import InputError
from enumix.families.growth.case_data import with_variables
from enumix.families.growth.spec import GrowthAnalysis

BOTH = ["covariance", "residual_variance"]
COVARIATES = {"covariates": "group,stress", "slope_covariates": "group,age"}
MODELS = {
    "plain": {"class_specific": BOTH},
    "covariates": COVARIATES | {"time_specific": ["residual_variance"]},
    "own_covariates": COVARIATES | {"class_specific": [*BOTH, "covariates"], "degree": 2},
    "ar1": {"residual_correlation": "ar1", "covariates": "stress", "class_specific": BOTH},
    "ar1_t": {"residual_correlation": "ar1", "residuals": "student_t", "random_effects": ["intercept"]},
    "free": COVARIATES | {"loadings": "free"},
    "free_t": {"loadings": "free", "residuals": "student_t", "df": 4, "time_specific": ["residual_variance"]},
    "t_three_effects": {"residuals": "student_t", "degree": 2, "random_effects": ["intercept", "slope", "quadratic"]},
    "laplace": {"loadings": "free", "residuals": "laplace", "covariates": "stress"},
    "laplace_intercept": {"residuals": "laplace", "random_effects": ["intercept"], "class_specific": BOTH},
}


def data_set(seed=0, persons=30):
    """Times are late, uneven and not in order within a person."""
    data = with_variables(two_groups(seed, persons, jitter=0.7))
    return replace(data, time=20 + 3 * data.time)


@pytest.mark.parametrize("name", MODELS)
def test_both_densities_match_the_dense_one_and_the_score_is_its_slope(name):
    model, rng = bind(data_set(), **MODELS[name]), np.random.default_rng(1)
    climber, rough = model.climber(model.start(rng)), "laplace" in name
    position = climber.position()
    position += 0.1 * rng.normal(size=len(position))
    value, gradient = climber.move_to(position)
    exact = joint_density(model, climber.theta, range(8))
    np.testing.assert_allclose(model.log_joint(climber.theta)[:8], exact, atol=3e-3 if rough else 1e-4)
    marginal = pointwise(model, climber.theta[None])["marginal"][0][:, 0]
    np.testing.assert_allclose(marginal[:8], special.logsumexp(exact, axis=1), atol=5e-3)
    assert value == pytest.approx(marginal.sum(), abs=0.02)
    step = 2e-3 if rough else 1e-5
    slopes = [climber.move_to(position + e)[0] - climber.move_to(position - e)[0] for e in step * np.eye(len(position))]
    np.testing.assert_allclose(gradient, np.array(slopes) / (2 * step), atol=0.05 if rough else 2e-3, rtol=1e-3)
    assert model.free_parameters == len(position) - 1
    np.testing.assert_allclose(model.working(model.report(climber.theta)), climber.theta, atol=1e-9)


@pytest.mark.parametrize("name", ["covariates", "ar1", "free"])
def test_the_plug_in_is_the_conditional_density_at_a_person_with_no_random_effects(name):
    model = bind(data_set(), 1, **MODELS[name] | {"random_effects": []})
    both = pointwise(model, model.start(np.random.default_rng(0))[None].repeat(3, 0), np.random.default_rng(0))
    for conditional, marginal in zip(both["conditional"], both["marginal"], strict=True):
        np.testing.assert_allclose(conditional, marginal, rtol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_whole_sample_s_likelihood_at_its_one_class_maximum_matches_brute_force(name):
    model = bind(data_set(persons=200), 1, **MODELS[name])
    theta, height = model.maximise(model.start(np.random.default_rng(0)), polish=True)
    exact = joint_density(model, theta, range(200), 151).sum()
    assert height == pytest.approx(exact, abs=0.1)
    assert pointwise(model, theta[None])["marginal"][0].sum() == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize("noise", [1, 1e-4])
def test_a_short_t_climb_has_the_slope_of_a_precise_one(noise):
    data = data_set()
    level = np.random.default_rng(0).normal(size=data.persons)[data.person]
    model = bind(replace(data, outcome=level + noise * data.outcome), residuals="student_t")
    theta = model.maximise(model.start(np.random.default_rng(0)), polish=False)[0]
    climbers = [model.climber(theta, polish=polish) for polish in (False, True)]
    rough, precise = (climber.move_to(climbers[1].position() * 1.01) for climber in climbers)
    assert rough[0] == pytest.approx(precise[0], abs=0.02)
    np.testing.assert_allclose(rough[1], precise[1], atol=0.05, rtol=0.02)


def test_the_t_model_is_as_high_as_the_normal_one_on_normal_data():
    data, rng = two_groups(3, persons=150), np.random.default_rng(0)
    normal, robust = (
        max(model.maximise(model.start(rng), polish=True)[1] for _ in range(4))
        for model in (bind(data), bind(data, residuals="student_t"))
    )
    assert robust > normal - 0.05


@pytest.mark.parametrize(
    ("analysis", "cause"),
    [
        ({"residual_correlation": "ar1", "residuals": "laplace"}, "cannot be combined"),
        ({"residual_correlation": "ar1", "floor": 0}, "cannot be combined"),
        ({"loadings": "free", "degree": 2}, "only one"),
        ({"degree": 0, "slope_covariates": "age"}, "has a slope"),
        ({"covariates": ["age", "age"]}, "twice"),
    ],
)
def test_keys_that_do_not_combine_are_refused(analysis, cause):
    with pytest.raises(InputError, match=cause):
        GrowthAnalysis.parse(analysis)


def test_data_that_cannot_identify_a_model_are_refused():
    data = with_variables(two_groups(0))
    with pytest.raises(InputError, match="collinear"):
        bind(replace(data, values=data.values * [1, 1, 0] + data.time[:, None] * [0, 0, 2]), covariates="stress")
    with pytest.raises(InputError, match="two observations at time 1"):
        bind(panel([0, 0, 1, 1, 1], [0, 1, 0, 1, 1], [1, 2, 3, 5, 4]), residual_correlation="ar1")
    with pytest.raises(InputError, match="at least 3 waves"):
        bind(two_groups(0, waves=2), loadings="free")
    with pytest.raises(InputError, match="--wave"):
        bind(panel(data.person, data.time + np.linspace(0, 0.1, data.observations), data.outcome), loadings="free")
