"""Half-t priors on the random effects, and the priors that are made from a fit."""

import numpy as np
import pytest
from growth_oracles import bind, two_groups
from scipy import stats

from enumix.errors import InputError
from enumix.families.growth import prior_variants
from enumix.families.growth.case_data import with_variables
from enumix.families.growth.population import GrowthPopulation
from enumix.families.informed import from_posterior
from enumix.families.model import State

SMALL_SLOPES = {
    "n": 200,
    "shares": [1],
    "times": [0, 1, 2, 3],
    "means": [[0, 0.5]],
    "covariance": [[1, 0], [0, 0.004]],
    "residual_variance": 0.47,
}
MODELS = {
    "default": {},
    "half_cauchy": {"priors": {"covariance": {"distribution": "half_cauchy", "scale": [2, 1], "lkj": 2}}},
    "ar1": {"residual_correlation": "ar1", "covariates": "stress", "class_specific": ["covariates", "covariance"]},
    "free": {"loadings": "free", "slope_covariates": "group", "residuals": "student_t"},
}


def run(model, draws=1000):
    rng = np.random.default_rng(0)
    start = max((model.maximise(model.start(rng), polish=False) for _ in range(3)), key=lambda found: found[1])[0]
    return model.gibbs(rng, State(start), 200, draws, 1)[0]


def test_the_default_covers_a_small_slope_variance():
    population, covered = GrowthPopulation.parse(SMALL_SLOPES), 0
    for replicate in range(1, 41):
        model = bind(population.data_set(1, replicate).data, 1)
        draws = model.report(run(model))[:, 0, model.parameters.index("slope_variance")]
        covered += 0.025 < np.mean(draws < 0.004) < 0.975
    assert covered >= stats.binom.ppf(0.01, 40, 0.95)


@pytest.mark.parametrize("origin", [0, 3])
def test_a_stated_half_t_is_on_the_standard_deviations_in_the_users_units(origin):
    prior = {"distribution": "half_t", "df": 5, "scale": [4, 0.5], "lkj": 3, "origin": origin}
    model = bind(two_groups(0), 1, priors={"covariance": prior})
    level, slope, across = model.report(model.draw_prior(np.random.default_rng(0), 5000))[:, 0, 3:6].T
    level, across = level + 2 * origin * across + origin**2 * slope, across + origin * slope
    for sd in (np.sqrt(level) / 4, np.sqrt(slope) / 0.5):
        assert stats.kstest(2 * stats.t.cdf(sd, 5) - 1, "uniform").pvalue > 0.001
    assert stats.kstest((across / np.sqrt(level * slope) + 1) / 2, "beta", (3, 3)).pvalue > 0.001


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ({"distribution": "half_normal", "scale": 1, "df": 3}, "has no `df`"),
        ({"distribution": "huang_wand", "scale": 1, "lkj": 2}, "leave out `lkj`"),
        ({"distribution": "half_t", "scale": [1, 2, 3]}, "needs 2 numbers"),
        ({"distribution": "half_t", "scale": 0}, "scale"),
        ({"lkj": 2}, "distribution"),
    ],
)
def test_an_unusable_half_t_is_refused(prior, cause):
    with pytest.raises(InputError, match=cause):
        bind(two_groups(0), priors={"covariance": prior})


@pytest.mark.parametrize("name", MODELS)
def test_every_prior_of_the_sensitivity_set_runs_and_is_another(name):
    data = with_variables(two_groups(1, persons=90))
    model, default = bind(data, **MODELS[name]), bind(data, **MODELS[name] | {"priors": {}})
    for variant in prior_variants.variants(model, default.priors):
        other = bind(data, **MODELS[name] | {"priors": variant.priors})
        assert other.priors != model.priors or variant.name == "default priors"
        assert np.isfinite(run(other, 20)).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_posterior_becomes_a_prior_with_its_centre(name):
    data = with_variables(two_groups(2, persons=600))
    model = bind(data, **MODELS[name])
    theta = run(model)
    later = bind(data, **MODELS[name] | {"priors": from_posterior(model, theta, 2.0)})
    posterior, prior = model.report(theta), later.report(later.draw_prior(np.random.default_rng(0), 2000))
    assert (np.abs(np.median(prior, axis=0) - np.median(posterior, axis=0)) < 1.5 * posterior.std(axis=0)).all()
    assert (prior.std(axis=0) > posterior.std(axis=0)).all()


def test_a_variance_that_may_be_zero_is_not_ruled_out_in_the_next_wave():
    model = bind(GrowthPopulation.parse(SMALL_SLOPES).data_set(1, 1).data, 1)
    assert from_posterior(model, run(model), 1.0)["covariance"]["distribution"] == "half_normal"
