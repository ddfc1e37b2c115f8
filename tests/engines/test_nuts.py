"""The PyMC engine at work. Each new structure costs a compilation, so these tests share a few."""

import numpy as np
import pandas as pd
import pytest
from jags_reference import FIXTURES, GROWTH_FILES, REFERENCES, assert_matches_jags

import enumix
from enumix.api.inputs import prepare
from enumix.cli import main
from enumix.families import FAMILIES
from enumix.families.case import cases
from enumix.families.model import State
from enumix.sampling import nuts
from enumix.validation.suite import run_test

ANALYSIS = """
engine: pymc
class_specific: [covariance, residual_variance]
priors: {preset: paper}
sampler: {chains: 2, warmup: 300, draws: 1500}
maximum_likelihood: false
robust_fallback: false
"""


@pytest.mark.parametrize("case", ["growth/class_specific", "growth/class_priors", "growth/laplace", "lca/logit"])
def test_the_engines_agree(case):
    outcome = run_test("nuts", case, quick=True)
    assert outcome.verdict.passed, outcome.record()


def test_other_data_and_priors_need_no_new_compilation(monkeypatch):
    nuts.prepare(cases()["growth/class_specific"].model())
    monkeypatch.setattr(nuts, "_compile", None)
    model = cases()["growth/unbalanced"].model()
    starts = model.start(np.random.default_rng(0))[None]
    (first, _), (again, _) = (nuts.sample(model, starts, 0, 20, 5) for _ in range(2))
    assert first.shape == (1, 20, *starts.shape[1:])
    np.testing.assert_array_equal(first, again)


@pytest.mark.parametrize("file", GROWTH_FILES)
def test_the_command_matches_jags(file, tmp_path):
    (tmp_path / "pymc.yaml").write_text(ANALYSIS)
    flags = ["--id", "id", "--time", "time", "--outcome", "y", "--classes", "2", "--out", str(tmp_path / "fit")]
    assert main(["fit", str(FIXTURES / file), "--analysis", str(tmp_path / "pymc.yaml"), *flags]) == 0
    estimates, criteria = (pd.read_csv(tmp_path / "fit" / name) for name in ("estimates.csv", "criteria.csv"))
    assert_matches_jags(estimates, criteria, REFERENCES[file][1])


def test_a_start_with_swapped_classes_ends_in_the_priors_order():
    thresholds = {"mean": [[2] * 4, [-2] * 4], "variance": 1}
    items = ["u1", "u2", "u3", "u4"]
    data, analysis, _ = prepare(FIXTURES / "lca.csv", items=items, priors={"thresholds": thresholds})
    model, rng = FAMILIES["lca"].model(data, analysis, 2), np.random.default_rng(0)
    right = model.gibbs(rng, State(model.start(rng)), 500, 1, 1)[0]
    theta, _ = nuts.sample(model, right[:, ::-1], 100, 50, 0)
    assert theta[0, :, 0, 0].mean() == pytest.approx(right[0, 0, 0], abs=0.1)


def test_divergences_are_counted(monkeypatch):
    monkeypatch.setattr(nuts, "TARGET_ACCEPTANCE", 0.02)
    model = cases()["growth/class_specific"].model()
    assert nuts.sample(model, model.start(np.random.default_rng(0))[None], 100, 100, 0)[1] > 0


def test_a_missing_pymc_is_named(monkeypatch):
    monkeypatch.setattr(nuts, "find_spec", lambda name: None)
    with pytest.raises(enumix.InputError, match=r"enumix\[pymc\]"):
        enumix.pymc_model(FIXTURES / "growth.csv", id="id", time="time", outcome="y", classes=2)
