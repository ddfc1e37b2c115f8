"""The predictive checks reject what a user would see, and seldom a true model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from enumix.enumeration.checks import predictive_checks
from enumix.families import family_for
from enumix.families.growth.population import GrowthPopulation
from enumix.families.growth.summaries import Summaries
from enumix.families.growth.waves import dropout_weights
from enumix.families.growth.wording import MISFITS, remedy
from enumix.families.model import State
from enumix.parts.growth.spec import GrowthKeys

ONE_CLASS = {
    "n": 500,
    "shares": [1],
    "times": [0, 1, 2, 3, 4],
    "means": [[0, 0.3]],
    "covariance": [[1, 0], [0, 0.09]],
    "residual_variance": 0.5,
}
SELECTIVE = {"rate": 0.12, "last_outcome": 0.7, "centre": 0.5}


def data_of(replicate=1, **changes):
    return GrowthPopulation.parse(ONE_CLASS | changes).data_set(1, replicate).data


def rejected(data, classes=1):
    """By the normal model."""
    family, rng = family_for(type(data)), np.random.default_rng(0)
    model = family.model(data, family.analysis.parse({}), classes)
    theta = model.gibbs(rng, State(model.start(rng)), 500, 200, 1)[0]
    return {check.name for check in predictive_checks(model, theta, 1) if check.rejected}


@pytest.mark.parametrize(
    ("changes", "classes", "check"),
    [
        ({"floor": 0.3}, 1, "piles"),
        ({"floor": 0.3}, 4, "piles"),
        ({"transform": "exp"}, 4, "skewness"),
        ({"skewness": 1, "kurtosis": 1}, 1, "distribution"),
        ({"residual_correlation": {"ar1": 0.6}}, 1, "correlations"),
        ({"means": [[0, 0.7, -0.1]]}, 1, "mean_curve"),
        ({"residual_variance": {"by_time": [0.3, 0.3, 2.5, 0.3, 0.3]}}, 1, "spread_over_time"),
        ({"outliers": {"share": 0.05}, "time_jitter": 0.3}, 1, "residual_kurtosis"),
        ({"residuals": "lognormal"}, 1, "residual_skewness"),
    ],
)
def test_each_misfit_is_named(changes, classes, check):
    assert check in rejected(data_of(**changes), classes)


def test_a_true_model_is_seldom_rejected_even_with_rounding_or_selective_dropout():
    designs = [{}, {"whole_numbers": True}, {"dropout": SELECTIVE}, {"time_jitter": 0.4, "n": 60}]
    rejections = sum(bool(rejected(data_of(k, **design))) for design in designs for k in range(1, 7))
    assert rejections <= stats.binom.isf(0.01, 24, 0.02)


def test_the_weights_undo_selective_dropout():
    data = data_of(n=20_000, dropout=SELECTIVE)
    last, weights = data.occasion == 4, dropout_weights(data, data.occasion)
    assert data.outcome[last].mean() < 0.7
    assert np.average(data.outcome[last], weights=weights[last]) == pytest.approx(1.2, abs=0.12)
    at_random = data_of(n=5000, dropout=0.2)
    assert dropout_weights(at_random, at_random.occasion).std() < 0.03


def test_summaries_match_their_definitions():
    data = data_of(floor=-1, ceiling=3)
    wide, found = pd.DataFrame(data.outcome.reshape(-1, 5)), Summaries(data).of(data)
    assert found["mean_curve"] == pytest.approx(wide.mean())
    assert found["spread_over_time"] == pytest.approx(wide.std(ddof=0))
    assert found["skewness"] == pytest.approx(stats.skew(wide))
    assert found["piles"] == pytest.approx([*(wide == -1).mean(), *(wide < 3).mean()])
    assert found["correlations"][:-1] == pytest.approx(wide.corr().to_numpy()[np.tril_indices(5, -1)])
    bends = -np.diff(wide, 2).ravel()
    assert np.expm1(found["residual_kurtosis"]) == pytest.approx(stats.kurtosis(bends, fisher=False))
    assert np.sinh(found["residual_skewness"]) == pytest.approx(stats.skew(bends))
    assert found.keys() == MISFITS.keys()


def test_a_remedy_offers_only_what_the_model_lacks():
    assert "`transform: true` or `effects: skewed`" in remedy("skewness", GrowthKeys())
    assert "transform" not in remedy("skewness", GrowthKeys(transform=True))
    assert "floor" not in remedy("piles", GrowthKeys(floor=0))
    assert remedy("piles", GrowthKeys(outcome_type="negative_binomial")).endswith(
        "Try `outcome_type: zero_inflated_poisson`."
    )
