"""Shapes of data on which mixture software commonly fails."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import enumix

CLEAN = Path(__file__).parents[1] / "fixtures" / "messy" / "growth_clean.csv"
SHORT = {"sampler": {"chains": 2, "warmup": 300, "draws": 300}, "robust_fallback": False, "progress": False}


def means(result, parameter):
    return result.estimates.query("classes == 2 and parameter == @parameter")["mean"].to_numpy()


def test_few_persons_with_many_occasions():
    rng, second, time = np.random.default_rng(1), np.arange(30) % 3 == 0, np.arange(240)
    level, slope = rng.normal(10 + 8 * second, 1), rng.normal(0.01 + 0.03 * second, 0.003)
    frame = pd.DataFrame(rng.normal(level[:, None] + slope[:, None] * time))
    result = enumix.fit(frame, outcome=frame.columns, times=time, classes="1-3", **SHORT)
    assert result.recommended == 2 and result.solution().converged
    assert np.array_equal(result.membership.query("classes == 2")["class"] == 2, second)
    assert means(result, "slope") == pytest.approx([0.01, 0.04], abs=0.003)


def test_raw_age_in_a_quadratic_is_the_centred_fit():
    frame = pd.read_csv(CLEAN).assign(age=lambda frame: 65 + 2 * frame["time"])
    raw, centred = (
        enumix.fit(frame, time="age", outcome="y", degree=2, classes=2, time_origin=origin, **SHORT)
        for origin in (None, 65)
    )
    assert raw.table["min_deviance"][0] == pytest.approx(centred.table["min_deviance"][0], abs=0.01)
    assert raw.membership["class"].equals(centred.membership["class"])
    at_65 = means(raw, "intercept") + 65 * means(raw, "slope") + 65**2 * means(raw, "quadratic")
    assert at_65 == pytest.approx(means(centred, "intercept"), abs=0.1)


def test_ten_seeds_give_one_class_order():
    for seed in range(10):
        result = enumix.fit(CLEAN, outcome="y", classes=2, seed=seed, maximum_likelihood=False, **SHORT)
        assert means(result, "intercept") == pytest.approx([20.3, 29.7], abs=0.15)
