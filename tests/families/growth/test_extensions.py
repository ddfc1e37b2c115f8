"""Covariates, correlated residuals, free time scores, and the robust models' maxima."""

from dataclasses import replace

import numpy as np
import pytest
from growth_oracles import bind, joint_density, panel, pointwise, two_groups
from scipy import special

from enumix.data.design import Variable
from enumix.errors import InputError
from enumix.families.growth.case_data import with_variables
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.model import State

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


def test_twenty_covariates_are_recovered():
    rng, data = np.random.default_rng(2), two_groups(2, persons=300)
    values = rng.normal(50, 10, (data.observations, 20))
    values[:, :10] = values[: data.persons, :10][data.person]
    truth, names = rng.normal(0, 0.1, 20), [f"x{k}" for k in range(20)]
    data = replace(data, outcome=data.outcome + values @ truth, variables=tuple(map(Variable, names)), values=values)
    model = bind(data, covariates=names)
    best = max((model.maximise(model.start(rng), polish=True) for _ in range(4)), key=lambda found: found[1])[0]
    effects = [record.kind == "effect" for record in model.records]
    draws = model.report(model.gibbs(rng, State(best), 100, 1000, 1)[0])[:, 0, effects]
    assert (np.abs(draws.mean(axis=0) - truth) < 3.5 * draws.std(axis=0)).all()
    assert (np.abs(draws.mean(axis=0) - model.report(best)[0, effects]) < 0.25 * draws.std(axis=0)).all()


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
