"""A population of each kind against the model that fits it: its truth, its plan, and how it is shown."""

import numpy as np
import pytest
from scipy import stats

from enumix.errors import InputError
from enumix.families import family_for
from enumix.families.display import display_of
from enumix.families.growth import planning
from enumix.families.growth.population import GrowthPopulation

BASE = {
    "n": 8000,
    "shares": [0.4, 0.6],
    "times": [0, 2, 4, 6],
    "means": [[1.2, 0.1], [0.2, -0.05]],
    "covariance": [[0.3, 0.01], [0.01, 0.01]],
    "residual_variance": 0.2,
}
NO_RESIDUALS = {"residual_variance": None}
COVARIATES = {
    "stress": {"effect": [0.3, -0.2], "mean": 2, "varying": True},
    "male": {"effect": 0.4, "slope_effect": -0.1, "probability": 0.3},
}
KINDS = {
    "bounds": ({"floor": 0, "ceiling": 2, "whole_numbers": True}, {}),
    "transform": ({"transform": "exp"}, {}),
    "ordinal": (
        NO_RESIDUALS | {"outcome_type": "ordinal", "thresholds": [-0.5, 0.6, 2], "categories": [1, 2, 3, 5]},
        {},
    ),
    "binary": (NO_RESIDUALS | {"outcome_type": "ordinal", "link": "probit", "thresholds": [0.5]}, {}),
    "poisson": (NO_RESIDUALS | {"outcome_type": "poisson", "covariates": COVARIATES}, {}),
    "negative_binomial": (NO_RESIDUALS | {"outcome_type": "negative_binomial", "dispersion": 0.6}, {}),
    "zero_inflated": (NO_RESIDUALS | {"outcome_type": "zero_inflated_poisson", "zero_probability": [0.1, 0.3]}, {}),
    "skewed": ({"effects": {"skewness": [1.5, 0.2], "tail_weight": 0.2, "long_tail_weight": 0.1}}, {}),
    "ar1": ({"residual_correlation": {"ar1": 0.5}}, {}),
    "ar1_per_time": ({"residual_correlation": {"ar1_per_time": 0.7}, "time_jitter": 1.5}, {}),
    "free_loadings": ({"loadings": [[1, 1], [1, 5], [1, 6], [1, 7]]}, {"loadings": "free"}),
    "covariates": ({"covariates": COVARIATES}, {}),
}
kinds = pytest.mark.parametrize("kind", KINDS)


def population_of(**changes):
    return GrowthPopulation.parse(BASE | changes, "population")


def at_the_truth(kind, **changes):
    """The population, its own model on its data, and that model's true `theta`."""
    population = population_of(**KINDS[kind][0] | changes)
    data = population.data_set(1, 1).data
    family = family_for(type(data))
    model = family.model(data, family.analysis.parse(planning.right_analysis(population) | KINDS[kind][1]), 2)
    return population, model, model.working(population.truth(model))


def assert_alike(one, other):
    """In the moments of the ranks of outcomes and covariates, within each wave and between waves."""
    tables = [np.hstack([each.outcome[:, None], each.values_at(each.person >= 0)]) for each in (one, other)]
    tables = [table.reshape(each.persons, -1) for table, each in zip(tables, (one, other), strict=True)]
    ranks = stats.rankdata(np.vstack(tables), axis=0) / (one.persons + other.persons) - 0.5
    rows, columns = np.tril_indices(ranks.shape[1])
    features = np.hstack([ranks, ranks**3, ranks[:, rows] * ranks[:, columns]])
    features = features[:, features.std(axis=0) > 1e-9]
    assert np.abs(stats.ttest_ind(features[: one.persons], features[one.persons :]).statistic).max() < 4


@kinds
def test_the_model_at_the_true_values_gives_the_population_s_data(kind):
    _, model, theta = at_the_truth(kind)
    assert np.isfinite(theta).all()
    assert_alike(model.data, model.simulate(theta, np.random.default_rng(0)).data)


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"ar1_per_time"}))
def test_a_plan_from_a_fit_gives_that_fit_s_data(kind):
    population, model, theta = at_the_truth(kind)
    keys = planning.fitted_population(model, model.report(theta), theta[None])
    planned = GrowthPopulation.parse({"n": population.n, "shares": population.shares} | keys)
    assert GrowthPopulation.parse(planned.canonical()).digest() == planned.digest()
    assert_alike(model.data, data := planned.data_set(2, 1).data)
    family = family_for(type(data))
    assert family.model(data, family.analysis.parse(planning.fitted_analysis(model)), 2).parameters == model.parameters


@kinds
def test_the_display_keeps_to_the_outcome_s_scale(kind, monkeypatch):
    population, model, theta = at_the_truth(kind, n=1500, time_jitter=0)
    classes, data, display = population.data_set(1, 1).classes, model.data, display_of(model)
    monkeypatch.setattr(model, "membership", lambda theta: np.eye(2)[classes])
    curves = display.curves(theta[None])
    for g, line in enumerate(curves.centre):
        own = data.outcome.reshape(-1, 4)[classes == g]
        if not population.covariates:
            assert (np.abs(np.interp(population.planned, curves.x, line) - own.mean(axis=0)) < 4 * stats.sem(own)).all()
    assert display.labels.keys() == set(model.parameters)
    assert len({label.text for label in display.labels.values()}) == len(model.parameters)
    assert len(display.priors_in_words()) >= len(model.priors)
    assert ("scale" in display.labels["intercept"].section) == (" scale, " in display.model_in_words())
    for compare in (display.comparison, display.histograms):
        seen = compare(theta[None], np.random.default_rng(0)).simulated
        assert (np.abs(seen.centre - (seen.lower + seen.upper) / 2) <= seen.upper - seen.lower + 0.002).all()  # 4 SDs


def test_a_curve_ends_where_its_class_was_last_seen():
    population = population_of(n=300, means=[[9, 0], [0, 0]], dropout=[0.999, 0])
    data = population.data_set(1, 1).data
    family = family_for(type(data))
    model = family.model(data, family.analysis.parse({}), 2)
    curves = display_of(model).curves(model.working(population.truth(model))[None])
    assert [curves.x[np.isfinite(line)].max() for line in curves.centre] == [0, 6]


@pytest.mark.parametrize(("skewness", "kurtosis"), [(1, 1), (1.5, 6), (0, -1)])
def test_a_stated_skewness_and_kurtosis_keep_the_means_and_covariances(skewness, kurtosis):
    population = population_of(n=300_000, shares=[1], means=[[1, 0.5]], skewness=skewness, kurtosis=kurtosis)
    wide = population.data_set(1, 1).data.outcome.reshape(-1, 4)
    assert wide.mean(axis=0) == pytest.approx([1, 2, 3, 4], abs=0.01)
    assert np.cov(wide.T) == pytest.approx(population.outcome_covariances()[0], rel=0.02)
    assert stats.skew(wide) == pytest.approx(skewness, abs=0.06)
    assert stats.kurtosis(wide) == pytest.approx(kurtosis, rel=0.12)


def test_there_is_no_truth_on_another_scale():
    population, model, _ = at_the_truth("poisson", n=200)
    family = family_for(type(model.data))
    for block in ({}, {"outcome_type": "poisson"}):  # the second leaves out the covariates
        other = family.model(model.data, family.analysis.parse(block), 2)
        assert np.isfinite(population.truth(other)).any(axis=0).tolist() == [
            name == "share" for name in other.parameters
        ]


def test_the_distance_on_the_outcomes_counts_the_residuals():
    flat = {"means": [[1], [0]], "covariance": 0, "residual_variance": 1}
    assert population_of(**flat).outcome_distance() == pytest.approx(2)
    assert population_of(**flat, residual_correlation={"exchangeable": 1 / 3}).outcome_distance() == pytest.approx(
        2**0.5
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (NO_RESIDUALS, "residual_variance is missing"),
        ({"outcome_type": "poisson"}, "residual_variance belongs to `outcome_type: continuous`"),
        (NO_RESIDUALS | {"outcome_type": "ordinal", "thresholds": [1, 0]}, "thresholds must rise"),
        (NO_RESIDUALS | {"outcome_type": "negative_binomial", "dispersion": [1, 2, 3]}, "one entry per class"),
        ({"effects": {"skewness": [2, 2]}}, "out of reach"),
        ({"effects": {"skewness": [1, 1]}, "covariance": [[1]]}, "does not vary"),
        ({"skewness": 2}, "no cubic"),
        ({"skewness": 1, "kurtosis": 2, "time_jitter": 0.1}, "time_jitter cannot go with"),
        ({"covariates": {"x": {"effect": [1]}}}, "covariates.x.effect needs one entry per class"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        population_of(**changes)
