"""The Gibbs engine against long JAGS runs under the paper's priors, with as many draws."""

import json
from pathlib import Path

import numpy as np
import pytest

import enumix

FIXTURES = Path(__file__).parents[2] / "fixtures"
REFERENCE = json.loads((FIXTURES / "posteriors.json").read_text())


@pytest.mark.parametrize("entry", range(3))
@pytest.mark.parametrize("file", ["growth.csv", "growth_unbalanced.csv"])
def test_means_and_criteria_match_jags(file, entry):
    reference = REFERENCE[file][entry]
    analysis = {
        "class_specific": ["covariance", "residual_variance"] if reference["variances"] == "class_specific" else [],
        "priors": {"preset": "paper"},
        "sampler": {key: reference[key] for key in ("chains", "warmup", "draws")},
        "maximum_likelihood": False,
        "robust_fallback": False,
    }
    columns = {"id": "id", "time": "time", "outcome": "y"}
    result = enumix.fit(FIXTURES / file, **columns, classes=reference["classes"], analysis=analysis, progress=False)
    means = result.estimates.groupby("parameter")["mean"].agg(list)
    for name, mean in reference["mean"].items():
        assert (abs(np.subtract(means[name], mean)) <= 0.15 * np.array(reference["sd"][name])).all(), name
    values = result.criteria.set_index(["likelihood", "criterion"])["value"]
    for likelihood, names, tolerance in (
        ("marginal", ("dic", "waic", "loo_is"), 1),
        ("conditional", ("dic", "waic"), 8),
    ):
        for name in names:
            assert values[likelihood, name] == pytest.approx(reference[likelihood][name], abs=tolerance), name
