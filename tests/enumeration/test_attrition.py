"""The waves and the dropout models, against the obvious computations."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from enumix.data.sets import Panel
from enumix.enumeration import attrition


@pytest.fixture(scope="module")
def frame():
    """The higher the outcome at a wave, the likelier it is the last."""
    rng = np.random.default_rng(0)
    outcome = rng.normal(size=(400, 4))
    leaves = rng.random((400, 4)) < 1 / (1 + np.exp(1.5 - outcome))
    person, wave = np.nonzero(np.cumsum(leaves, axis=1) - leaves == 0)
    time = wave + rng.uniform(-0.3, 0.3, len(wave))
    return pd.DataFrame({"person": person, "wave": wave, "time": time, "y": outcome[person, wave]})


def panel(frame, occasion):
    columns = (frame[name].to_numpy() for name in ("time", "y"))
    return Panel(np.arange(400).astype(str), frame["person"].to_numpy(), occasion.to_numpy(int), *columns)


def test_visits_stand_in_for_waves_where_no_times_are_shared(frame):
    expected = frame.groupby("wave")["time"].agg(["size", "mean", "std", "min", "max"]).to_numpy()
    for occasion in (frame["wave"], frame["time"].rank() - 1):
        np.testing.assert_allclose(np.array(attrition.waves(panel(frame, occasion)))[:, :5], expected)


def test_the_dropout_model_is_a_logistic_regression(frame):
    at_risk = frame.assign(last=frame["wave"] == frame.groupby("person")["wave"].transform("max")).query("wave < 3")
    design = np.column_stack([at_risk["y"] / frame["y"].std(ddof=0), np.eye(3)[at_risk["wave"]]])
    best = minimize(
        lambda b: np.logaddexp(0, design @ b).sum() - at_risk["last"].to_numpy() @ design @ b, np.zeros(4)
    ).x
    chance = 1 / (1 + np.exp(-design @ best))
    se = np.linalg.inv(design.T * chance * (1 - chance) @ design)[0, 0] ** 0.5
    outcome, time = attrition.dropout_associations(panel(frame, frame["wave"]))
    assert (outcome.log_odds, outcome.se) == pytest.approx((best[0], se), rel=1e-3)
    assert abs(outcome.log_odds - 1) < 3 * se and abs(time.log_odds) < 3 * time.se
