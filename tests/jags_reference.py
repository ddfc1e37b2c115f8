"""Long JAGS runs on the growth fixtures under the paper's priors, to which both engines are held."""

import json
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).parent / "fixtures"
GROWTH_FILES = ("growth.csv", "growth_unbalanced.csv")
REFERENCES = json.loads((FIXTURES / "posteriors.json").read_text())  # by file, a list of runs
TOLERANCES = {"marginal": {"dic": 1, "waic": 1, "loo_is": 1}, "conditional": {"dic": 8, "waic": 8}}


def assert_matches_jags(estimates, criteria, reference):
    """The tables of a fit with one class count: means within 0.15 posterior SD, and criteria within TOLERANCES."""
    means = estimates.groupby("parameter")["mean"].agg(list)
    for name, mean in reference["mean"].items():
        assert (abs(np.subtract(means[name], mean)) <= 0.15 * np.array(reference["sd"][name])).all(), name
    values = criteria.set_index(["likelihood", "criterion"])["value"]
    for likelihood, tolerances in TOLERANCES.items():
        for name, tolerance in tolerances.items():
            expected = pytest.approx(reference[likelihood][name], abs=tolerance)
            assert values[likelihood, name] == expected, (likelihood, name)
