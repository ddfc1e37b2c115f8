"""The Gibbs engine against long JAGS runs under the paper's priors, with as many draws."""

import json

import numpy as np
import pytest
from jags_reference import FIXTURES, GROWTH_FILES, REFERENCES, assert_matches_jags

import enumix
from enumix.api.inputs import prepare
from enumix.families import FAMILIES
from enumix.families.model import State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling.labels import relabel


@pytest.mark.parametrize("entry", range(3))
@pytest.mark.parametrize("file", GROWTH_FILES)
def test_means_and_criteria_match_jags(file, entry):
    reference = REFERENCES[file][entry]
    analysis = {
        "class_specific": ["covariance", "residual_variance"] if reference["variances"] == "class_specific" else [],
        "priors": {"preset": "paper"},
        "sampler": {key: reference[key] for key in ("chains", "warmup", "draws")},
        "maximum_likelihood": False,
        "search": False,
        "robust_fallback": False,
    }
    columns = {"id": "id", "time": "time", "outcome": "y"}
    result = enumix.fit(FIXTURES / file, **columns, classes=reference["classes"], analysis=analysis, progress=False)
    assert_matches_jags(result.estimates, result.criteria, reference)


@pytest.mark.parametrize("residuals", ["student_t", "laplace"])
def test_robust_gibbs_sampling_matches_jags(residuals):
    """The reference is `benchmarks/jags/robust.R growth_outliers.csv 2 RESIDUALS 1000 10000 2`."""
    reference = json.loads((FIXTURES / "robust_posteriors.json").read_text())[residuals]
    options = {"id": "id", "time": "time", "outcome": "y", "residuals": residuals, "priors": {"preset": "paper"}}
    data, analysis, _ = prepare(FIXTURES / "growth_outliers.csv", **options)
    model, rng = FAMILIES["growth"].model(data, analysis, 2), np.random.default_rng(0)
    values = model.report(relabel(model, model.gibbs(rng, State(model.start(rng)), 1000, 20_000, 1)[0][None]))
    for name, mean in reference["mean"].items():
        draws, spread = values[..., model.parameters.index(name)], np.array(reference["sd"][name])
        error = np.hypot(diagnose(draws).mcse, spread / np.sqrt(reference["ess"][name]))
        assert (abs(draws.mean(axis=(0, 1)) - mean) < 4.5 * error).all(), name
        assert draws.std(axis=(0, 1)) == pytest.approx(np.broadcast_to(spread, 2), rel=0.15)
