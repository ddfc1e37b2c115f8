"""Other programs' maxima and standard errors on public data. ENUMIX_REAL_DATA names the folder of `peer_fits.json`."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from enumix.api.inputs import prepare
from enumix.enumeration.information import standard_errors
from enumix.enumeration.maximum import find_maximum
from enumix.families.growth.model import GrowthModel

pytestmark = pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")

WIDE = {"id": "id", "times": [0, 1, 2, 3], "time_specific": ["residual_variance"]}
X = {"covariates": "x", "slope_covariates": "x", "predictors": "x"}
CASES = {
    "data_hlme_covariates": {"covariates": "X1", "slope_covariates": "X1", "predictors": "X2,X3"},
    "mplus_ex8_2_equal_residuals": X,
    "mplus_ex8_2_guide_model": WIDE | X | {"outcome": "y1,y2,y3,y4"},
    "paquid_time_varying": {"degree": 2, "covariates": "CEP,CESD10", "slope_covariates": "CEP", "predictors": "male"},
    "sleepstudy_car1": {"random_effects": ["intercept"], "residual_correlation": "ar1"},
    "curran_latent_basis": WIDE | {"outcome": "read1,read2,read3,read4", "loadings": "free"},
}


def fits(name):
    """Each of the peer's fits, with our model and its maximum."""
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    case = json.loads((folder / "peer_fits.json").read_text())["cases"][name]
    peer, frame, options = case["model"], pd.read_csv(folder / case["file"]), CASES[name]
    if "y" in peer:
        for column, formula in peer["derived"].items():
            frame[column] = frame.eval(formula)
        options = options | {"id": peer["id"], "time": "t", "outcome": peer["y"]}
    data, analysis, _ = prepare(frame, **options)
    assert data.persons == case["n_people"]
    for fit in case["fits"]:
        model = GrowthModel(data, analysis, fit["G"])
        yield fit, model, find_maximum(model, 0, 40)


def peer_errors(fit):
    """By kind of parameter, (classes or 1, parameters) in our order."""
    errors = fit["se"]

    def table(*keys):
        found = next((errors[key] for key in keys if errors.get(key)), [])
        return np.array(list(found.values()) if isinstance(found, dict) else found, ndmin=1).T

    covariance, effects = table("random_covariance", "factor_covariance"), errors.get("common_coefficients", {})
    variances = table("residual_variances")
    if "residual_sd" in errors:
        variances = 2 * fit["estimates"]["residual_sd"] * table("residual_sd")
    return {
        "mean": table("class_coefficients", "factor_means"),
        "logit": table("class_logits"),
        "effect": [effects[key] for key in sorted(effects, key=lambda key: key.startswith("t_"))]
        or table("factor_on_covariate"),
        "variance": covariance.diagonal(),
        "covariance": covariance[np.triu_indices(len(covariance), 1)],
        "residual_variance": variances,
        "correlation": table("residual_correlation"),
        "loading": table("free_time_scores"),
    }


@pytest.mark.parametrize("name", CASES)
def test_the_peers_maximum_and_standard_errors_are_reached(name):
    for fit, model, maximum in fits(name):
        gain = maximum.log_likelihood - fit["loglik"]
        assert model.free_parameters == fit["parameters"]
        assert -0.02 < gain < (0.02 if fit["G"] == 1 else np.inf)
        if maximum.theta[:, 0] != pytest.approx(fit["class_shares"], abs=0.01):  # another summit, as high or higher
            continue
        errors, ratios = standard_errors(model, maximum.theta), []
        for kind, theirs in peer_errors(fit).items():
            ours = errors[:, [record.kind == kind for record in model.records]]
            if ours.size:
                theirs = np.broadcast_to(theirs, ours.shape)
                ratios += list(ours[theirs > 0] / theirs[theirs > 0])
        np.testing.assert_allclose(ratios, 1, atol=0.1)
