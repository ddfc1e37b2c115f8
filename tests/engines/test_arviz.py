"""Fits as ArviZ trees and NetCDF files."""

import subprocess
import sys
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

import enumix
from enumix.enumeration import tree as trees

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = {"sampler": {"chains": 2, "warmup": 300, "draws": 300}, "maximum_likelihood": False, "robust_fallback": False}
COLUMNS = {"id": "id", "time": "time", "outcome": "y"}


@pytest.fixture(scope="module")
def growth():
    return enumix.fit(FIXTURES / "growth.csv", classes="1-2", analysis=QUICK, progress=False, **COLUMNS)


@pytest.fixture(scope="module")
def patterns():
    table = pd.read_csv(FIXTURES / "lca.csv").drop(columns="id").rename(columns={"u1": "mg/day"}).dropna()
    counted = table.value_counts().rename("n").reset_index()
    return enumix.fit(counted, items=list(table), count="n", classes=2, analysis=QUICK, progress=False)


def test_dimensions_are_named(growth):
    tree = growth.to_arviz(2)
    assert tree.posterior["slope"].sizes == {"chain": 2, "draw": 300, "class": 2}
    assert tree.posterior["residual_variance"].dims == ("chain", "draw")
    assert tree.log_likelihood["conditional"].sizes == {"chain": 2, "draw": 300, "person": 300}
    assert tree.log_likelihood["person"].values.tolist() == growth.data.ids.tolist()
    assert list(growth.to_arviz(2, "marginal").log_likelihood.data_vars) == ["marginal"]


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("name", ["growth", "patterns"])
def test_arviz_and_the_saved_file_give_our_criteria(name, request, tmp_path):
    result = request.getfixturevalue(name)
    solution = result.solution(2)
    assert -2 * az.loo(result.to_arviz(2), var_name="marginal").elpd == pytest.approx(solution.marginal["loo"], abs=0.1)
    trees.save_posterior(solution, tmp_path / "two.nc")
    for row in solution.criteria:
        if row.criterion == "waic":
            assert enumix.criteria(tmp_path / "two.nc", row.likelihood).value["waic"] == pytest.approx(
                row.value, abs=0.01
            )
    np.testing.assert_allclose(trees.load_theta(solution.model, tmp_path / "two.nc"), solution.fit.theta, atol=1e-9)


def test_summary_compare_and_traces_work(growth):
    fits = {str(count): growth.to_arviz(count, ["marginal"]) for count in (1, 2)}
    assert az.compare(fits).index[0] == "2"
    assert az.summary(fits["2"], round_to="none").loc["slope[2]", "mean"] == pytest.approx(0.5, abs=0.1)
    assert np.isfinite(az.summary(fits["1"], round_to="none")["r_hat"]).all()
    assert len(az.plot_trace(fits["2"], var_names=["share"], backend="matplotlib").viz["figure"].item().axes) == 2


@pytest.mark.parametrize("count", [1, 2])
def test_a_tree_serves_as_outside_draws(growth, count):
    table = enumix.criteria_from_draws(growth.to_arviz(count, []), FIXTURES / "growth.csv", **COLUMNS)
    assert table["value"].to_dict() == pytest.approx(growth.solution(count).marginal, abs=0.05)


def test_a_large_fit_is_saved_without_its_log_likelihoods(growth, tmp_path, monkeypatch):
    for name, values in (("one.nc", 300 * 600), ("none.nc", 1000)):
        monkeypatch.setattr("enumix.enumeration.results.SAVED_VALUES", values)
        trees.save_posterior(growth.solution(2), tmp_path / name)
    assert list(az.from_netcdf(tmp_path / "one.nc").log_likelihood) == ["marginal"]
    assert set(az.from_netcdf(tmp_path / "none.nc").children) == {"posterior", "working_units"}


def test_draws_come_back_whole_where_the_users_units_lose_digits(tmp_path):
    years = pd.read_csv(FIXTURES / "growth.csv").eval("time = time + 2010")
    terms = ["intercept", "slope", "quadratic"]
    result = enumix.fit(years, classes=1, analysis=QUICK, degree=3, random_effects=terms, progress=False, **COLUMNS)
    solution = result.solution(1)
    trees.save_posterior(solution, tmp_path / "one.nc")
    np.testing.assert_array_equal(trees.load_theta(solution.model, tmp_path / "one.nc"), solution.fit.theta)


def test_nothing_imports_pymc_unasked(tmp_path):
    script = f"""
import sys, enumix, enumix.sampling.nuts, enumix.enumeration.tree
enumix.fit({str(FIXTURES / "growth.csv")!r}, classes=1, analysis={QUICK}, **{COLUMNS}).to_arviz(1)
assert not {{"pymc", "pytensor", "nutpie", "arviz"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
