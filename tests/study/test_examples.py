"""The shipped studies: a cell of each analysis, and the examples from the file to the report at a small size."""

import math
from dataclasses import replace

import pandas as pd
import pytest

from enumix import plugins
from enumix.families.analysis import Sampler
from enumix.pipeline.direct import run_directly
from enumix.pipeline.launch import WORKFLOW, find_study
from enumix.settings import read_yaml, to_yaml
from enumix.study import stages
from enumix.study.cells import Series, digest
from enumix.study.design import load_study
from enumix.study.records import read_records
from enumix.study.simulation import simulate

BRIEF = {"engine": "gibbs", "sampler": Sampler(chains=1, warmup=50, draws=50, restarts=0)}


@pytest.mark.parametrize("path", sorted((WORKFLOW / "config").glob("[st]*/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_analysis_fits_a_replicate(path, tmp_path):
    """With short chains, and without the PyMC engine, the search and the bootstrap, which have their own tests."""
    study = load_study(path)
    for condition in {digest([each.family.name, each.analysis.plain()]): each for each in study.conditions}.values():
        plain = {"search": False, "bootstrap": 0} | (BRIEF if condition.analysis.sampler else {})
        condition = replace(condition, analysis=condition.analysis.model_copy(update=plain))
        series = Series.of(condition, condition.true_classes, study.seed)
        simulate(series, range(1, 2), tmp_path / "data")
        stages.fit(series, tmp_path / "data", tmp_path / "draws")
        ((notes, _),) = read_records(tmp_path / "draws")
        assert notes["fit"]["failure"] == ""
        assert notes["fit"]["accuracy"] > 0
        for label, name, truth in zip(*map(notes["estimates"].get, ("class", "parameter", "truth")), strict=True):
            assert not name.startswith("logit") or math.isnan(truth) == (label == 1)
    plugins.load([])


@pytest.fixture
def run(tmp_path, monkeypatch):
    def small(name):
        values = read_yaml(find_study(name)) | {"replicates": 3}
        values["classes"] = values["classes"][:3]
        if "size" in values["factors"]:
            values["factors"]["size"]["values"] = [500]
        if values["analysis"]["sampler"] != "none":
            values["analysis"]["sampler"] = {"chains": 1, "warmup": 300, "draws": 300, "restarts": 0}
        monkeypatch.chdir(tmp_path)
        (tmp_path / f"{name}.yaml").write_text(to_yaml(values))
        folder = run_directly(tmp_path / f"{name}.yaml", tmp_path, 1).folder
        assert not pd.read_parquet(folder / "fits.parquet")["failed"].any()
        assert "data:image/png" in (folder / "report.html").read_text(encoding="utf-8")
        return folder, pd.read_csv(folder / "recovery.csv").set_index(["condition", "parameter"]).sort_index()

    return small


def assert_unbiased(rows):
    """Within four of the model's own standard errors of a mean over the replicates."""
    assert (rows["bias"].abs() < 4 * rows["model_se"] / rows["replicates"] ** 0.5).all()


def test_correlated_residuals(run):
    folder, recovery = run("correlated_residuals")
    assert len(pd.read_csv(folder / "conditions.csv")) == 5
    assert_unbiased(recovery.loc["n500_independent_fixed"])
    chosen = pd.read_parquet(folder / "selections.parquet").query("likelihood == 'marginal' and criterion == 'loo'")
    assert (chosen.loc[chosen["condition"] == "n500_ar50_fixed", "classes"] == 3).all()


def test_occasion_variances(run):
    folder, recovery = run("occasion_variances")
    assert recovery.loc["rising_each", "residual_variance_4"]["truth"].tolist() == [3, 3]
    assert "residual_variance" not in recovery.loc["rising_one"].index
    assert_unbiased(recovery.loc["rising_each"])
    estimates = pd.read_parquet(folder / "estimates.parquet").query("condition == 'constant_one' and classes == 2")
    assert not estimates.duplicated(["replicate", "class", "parameter"]).any()
    assert estimates[["estimate", "sd", "truth"]].notna().all(axis=None)


def test_piecewise(run):
    _, recovery = run("piecewise")
    assert recovery.loc["complete_piecewise", "slope2"]["truth"].tolist() == [-0.4, 0.4]
    assert_unbiased(recovery.loc["selective_piecewise"])


def test_lca_by_maximum_likelihood(run):
    folder, recovery = run("lca_maximum_likelihood")
    rates = pd.read_csv(folder / "selection_rates.csv")
    assert set(rates["criterion"]) == {"aic", "bic", "sabic", "caic", "icl_bic", "lmr", "recommended"}
    assert rates.query("criterion == 'aic' and classes == 3")["rate"].tolist() == [1, 1]
    assert recovery.loc["n500_complete", "share"]["bias"].abs().max() < 0.06
