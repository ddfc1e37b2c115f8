"""Twenty covariates on every kind of growth outcome: ten are fixed for a person, and ten change over time."""

import numpy as np
import pytest
from growth_oracles import bind

from enumix.enumeration.information import standard_errors
from enumix.errors import InputError
from enumix.families.growth.planning import right_analysis
from enumix.families.growth.population import GrowthPopulation
from enumix.families.model import State

BASE = {
    "n": 400,
    "shares": [0.6, 0.4],
    "times": [0, 1, 2, 3, 4],
    "means": [[0.3, 0], [2, 0.3]],
    "covariance": [[0.2]],
    "residual_variance": 0.4,
}
NO_RESIDUALS = {"residual_variance": None}
OUTCOMES = {
    "normal": {},
    "student_t": {"residuals": "student_t", "df": 5},
    "laplace": {"residuals": "laplace"},
    "ar1": {"residual_correlation": {"ar1": 0.4}},
    "skewed": {"effects": {"skewness": [1]}},
    "floor": {"floor": 0},
    "transform": {"transform": "exp"},
    "ordinal": NO_RESIDUALS | {"outcome_type": "ordinal", "link": "probit", "thresholds": [0, 1, 2, 3]},
    "poisson": NO_RESIDUALS | {"outcome_type": "poisson"},
    "negative_binomial": NO_RESIDUALS | {"outcome_type": "negative_binomial", "dispersion": 0.2},
    "zero_inflated_poisson": NO_RESIDUALS | {"outcome_type": "zero_inflated_poisson", "zero_probability": 0.1},
}
IN_PYMC = ("normal", "student_t", "laplace", "ar1")


def population_of(outcome, by_class):
    effects = np.random.default_rng(0).normal(0, 0.1, (20, 2))
    covariates = {
        f"x{k}": {"effect": own if by_class else own[0], "varying": k >= 10, "slope_effect": 0.05 * (k % 10 == 0)}
        | ({"probability": 0.4} if k % 2 else {})
        for k, own in enumerate(effects.tolist())
    }
    return GrowthPopulation.parse(BASE | OUTCOMES[outcome] | {"covariates": covariates})


@pytest.mark.parametrize("by_class", [False, True], ids=["shared", "by_class"])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_maximum_and_the_posterior_recover_every_effect(outcome, by_class):
    population, rng = population_of(outcome, by_class), np.random.default_rng(1)
    model = bind(population.data_set(1, 1).data, **right_analysis(population))
    effects = [record.kind == "effect" for record in model.records]
    assert sum(effects) == 22
    assert model.shared.isdisjoint(np.array(model.parameters)[effects]) == by_class

    start = max((model.maximise(model.start(rng), polish=False) for _ in range(5)), key=lambda found: found[1])[0]
    top = model.maximise(start, polish=True)[0]
    top = top[np.argsort(-top[:, 0])]
    truth, errors = population.truth(model)[:, effects], standard_errors(model, top)[:, effects]
    scores = (model.report(top)[:, effects] - truth) / errors
    assert np.abs(scores).max() < 4
    assert 0.5 < np.sqrt(np.mean(scores**2)) < 1.5

    draws = model.report(model.gibbs(rng, State(top), 200, 300, 1)[0])[..., effects]
    assert (np.abs(draws.mean(axis=0) - truth) < 4 * draws.std(axis=0)).all()
    assert np.median(draws.std(axis=0) / errors) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_pymc_has_the_model_or_refuses_it_in_one_line(outcome):
    population = population_of(outcome, True)
    model = bind(population.data_set(1, 1).data, **right_analysis(population))
    if outcome in IN_PYMC:
        assert model.graph().position(model.start(np.random.default_rng(0)))["working_effects"].shape == (2, 22)
    else:
        with pytest.raises(InputError, match=r"^[^\n]*engine: gibbs[^\n]*$"):
            model.graph()
