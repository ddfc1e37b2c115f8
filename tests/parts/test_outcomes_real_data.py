"""The maxima that other programs find on public data. ENUMIX_REAL_DATA names the folder with `peer_fits.json`."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from enumix.data.design import Variable
from enumix.data.sets import Panel
from enumix.enumeration.maximum import find_maximum
from enumix.families.growth.model import MODEL
from enumix.families.growth.spec import GrowthAnalysis

pytestmark = pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")

FAMILIES = {
    "poisson": {"outcome_type": "poisson"},
    "zip": {"outcome_type": "zero_inflated_poisson"},
    "binary_logit": {"outcome_type": "ordinal"},
    "ordinal_logit": {"outcome_type": "ordinal"},
    "ordinal_probit": {"outcome_type": "ordinal", "link": "probit"},
    "censored_normal": {"floor": 0},
    "spline_link": {"transform": True},
}


def peer_case(name):
    """The case, and a function that gives its model for a number of classes."""
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    case = json.loads((folder / "peer_fits.json").read_text())["cases"][name]
    peer, frame = case["model"], pd.read_csv(folder / case["file"])
    covariates = peer["common_terms"]
    frame["t"] = frame.eval((peer["derived"] or {}).get("t", "t"))
    frame = frame.dropna(subset=[peer["y"], "t", *covariates]).sort_values([peer["id"], "t"])
    (ids, person), time = np.unique(frame[peer["id"]], return_inverse=True), frame["t"].to_numpy(float)
    data = Panel(
        *(ids.astype(str), person, np.unique(time, return_inverse=True)[1], time, frame[peer["y"]].to_numpy(float)),
        variables=tuple(map(Variable, covariates)),
        values=frame[covariates].to_numpy(float),
    )
    keys = {"degree": len(peer["class_terms"]) - 1, "random_effects": ["intercept", "slope"][: len(peer["random"])]}
    analysis = GrowthAnalysis.parse(FAMILIES[peer["family"]] | keys | {"covariates": covariates})
    return case, lambda classes: MODEL(data, analysis, classes)


@pytest.mark.parametrize(
    "name",
    [
        "curran_anti_poisson_lcga",
        "mplus_ex8_9_binary_lcga",
        "curran_anti_censored_equal_sd",
        "paquid_hier_ordinal_lcga",
        "curran_anti_censored_intercept",
        "curran_anti_poisson_intercept",
        "curran_anti_poisson_slope",
        "ohio_binary_intercept",
        "paquid_hier_ordinal_intercept",
        "curran_anti_zip_lcga",
    ],
)
def test_the_peers_maximum_is_reached(name):
    case, model_of = peer_case(name)
    for fit in case["fits"]:
        model = model_of(fit["G"])
        gain = find_maximum(model, 0, 20).log_likelihood - fit["loglik"]
        assert model.free_parameters == fit["parameters"]
        assert -0.02 < gain < (0.02 if fit["G"] == 1 else np.inf)


def test_the_transformation_fits_as_well_as_splines():
    case, model_of = peer_case("curran_read_splines")
    model = model_of(1)
    bic = -2 * find_maximum(model, 0, 2).log_likelihood + model.free_parameters * np.log(case["n_people"])
    assert bic < case["fits"][0]["BIC"] + 15
