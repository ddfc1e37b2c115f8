"""The quick validation suite. `enumix validate` runs the full one."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from validation import planted

from enumix.cli import main
from enumix.families import FAMILIES
from enumix.families.analysis import Analysis
from enumix.families.case import cases
from enumix.families.growth.model import GrowthModel
from enumix.parts.growth.groups import POOLED
from enumix.validation.calibration import calibration
from enumix.validation.quantities import LEVEL, judge_scores
from enumix.validation.refits import refits
from enumix.validation.suite import applies, run_test

# Geweke's test checks a sampler's every option. The other two check its mixing and its likelihood, once for each part.
ONE_OF_EACH_PART = [
    *(f"growth/{name}" for name in ("class_specific", "student_t", "binary", "skewed")),
    *("lca/predictors", "lca/trait", "profiles/own_covariances"),
]


@pytest.mark.parametrize(
    ("test", "case"), [*product(["geweke"], cases()), *product(["calibration", "refits"], ONE_OF_EACH_PART)]
)
def test_the_gibbs_engine_is_right(test, case):
    outcome = run_test(test, case, quick=True)
    assert outcome.verdict.passed, outcome.record()


def test_every_key_of_every_model_has_a_case():
    not_of_the_model = Analysis.model_fields.keys() - {"predictors"}
    for name, family in FAMILIES.items():
        used = {key for case in cases().values() if case.family == name for key in case.analysis}
        assert family.analysis.model_fields.keys() - not_of_the_model <= used


def test_nuts_is_skipped_where_pymc_lacks_the_model(capsys):
    assert applies("nuts", "growth/shared") and applies("geweke", "growth/ordinal")
    assert main(["validate", "--tests", "nuts", "--cases", "growth/ordinal"]) == 0
    assert "0 passed, 0 failed" in capsys.readouterr().out


def test_the_cases_reach_both_branches_of_the_fourth_step():
    sizes = {
        name: np.bincount(cases()[name].model().part.moments.pattern)
        for name in ("growth/shared", "growth/unbalanced", planted.CASE)
    }
    assert sizes["growth/shared"].min() >= POOLED > sizes["growth/unbalanced"].max()
    assert sizes[planted.CASE].min() < POOLED <= sizes[planted.CASE].max()


@pytest.mark.parametrize("error", list(planted.ALTERED_PRIORS)[1:])
def test_geweke_finds_a_wrong_prior_term(error):
    assert planted.with_altered_prior(error, 800)[1] < LEVEL


@pytest.mark.parametrize("error", planted.EDITS)
def test_the_script_can_still_plant_its_errors_in_the_kernels(error):
    """Running them would compile the sampler once more for each."""
    file, right, _ = planted.EDITS[error]
    assert (planted.KERNELS / file).read_text().count(right) == 1


def altered(**methods):
    model = cases()["growth/shared"].model()
    return type("Altered", (GrowthModel,), methods)(model.data, model.analysis, model.classes)


def test_calibration_finds_a_chain_that_hardly_moves():
    def stuck(self, rng, state, warmup, draws, thin):
        return GrowthModel.gibbs(self, rng, state, 0, 1, 1)[0].repeat(draws, axis=0), state

    assert not calibration(altered(gibbs=stuck), np.random.default_rng(0), 100).passed


def test_refits_differ_from_loo_if_nobody_is_left_out():
    def keep_all(self, data):
        return self if data.persons == self.data.persons - 1 else GrowthModel.with_data(self, data)

    assert not refits(altered(with_data=keep_all), np.random.default_rng(0), 250).passed


def test_a_score_that_is_no_number_fails():
    assert not judge_scores({"fine": 0.1, "broken": np.nan}).passed


def test_the_command_writes_its_table_and_plots(tmp_path, capsys):
    arguments = ["validate", "--quick", "--tests", "geweke", "calibration", "--cases", "one_class"]
    assert main([*arguments, "--out", str(tmp_path)]) == 0
    assert "2 passed, 0 failed" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "validation.csv")["passed"].tolist() == [True, True]
    assert {path.name for path in tmp_path.rglob("*.png")} == {"ranks.png", "growth_one_class.png"}


def test_an_unknown_case_is_refused(capsys):
    assert main(["validate", "--cases", "growth/shard"]) == 2
    assert "growth/shared" in capsys.readouterr().err
