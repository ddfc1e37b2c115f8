"""Studies whose cells search for their model."""

import numpy as np
import pandas as pd
import pytest
from invented_cells import POPULATION, invent, study_of

from enumix import plugins
from enumix.pipeline.direct import run_directly
from enumix.search.run import search
from enumix.settings import to_yaml
from enumix.study import planning
from enumix.study.cells import Series
from enumix.study.stages import solve
from enumix.study.summary import summarise

QUICK = {"sampler": {"chains": 1, "warmup": 200, "draws": 200, "restarts": 0}}
OUTLIERS = POPULATION | {"shares": [1], "means": [[1, 0]], "outliers": {"share": 0.15, "shifts": [5, 8]}}
SKEWED = """
import numpy as np, pandas as pd
from enumix.plugins import generator

@generator("skewed")
def skewed(rng):
    y = np.exp(rng.normal(0, 0.5, (200, 1)) + rng.normal(0, 0.4, (200, 4)))
    frame = pd.DataFrame({"id": np.repeat(range(200), 4), "time": np.tile(range(4), 200), "y": y.ravel()})
    return frame.assign(true_class=1), {"share": 1, "intercept": np.exp(0.205)}
"""


def series_of(population, **analysis):
    study = study_of(population=population, classes=[1, 2], analysis=QUICK | analysis)
    return Series.of(study.conditions[0], 2, study.seed)


def test_a_searched_study_of_a_generator_from_the_file_to_the_report(tmp_path):
    (tmp_path / "mine.py").write_text(SKEWED)
    values = {"plugins": "mine.py", "replicates": 2, "classes": [1, 2], "population": {"generator": "skewed"}}
    values |= {"analysis": QUICK, "factors": {"search": {"vary": "analysis.search", "values": [False, True]}}}
    (tmp_path / "s.yaml").write_text(to_yaml(values))
    folder = run_directly(tmp_path / "s.yaml", tmp_path, 1).folder
    plugins.load([])
    made = pd.read_csv(folder / "recommendations.csv")
    assert made[["chosen_model", "classes"]].drop_duplicates().to_numpy().tolist() == [
        ["as stated", 2],
        ["transformed", 1],
    ]
    assert pd.read_csv(folder / "search_rates.csv")[["condition", "correct"]].to_numpy().tolist() == [["searchtrue", 1]]
    scored = pd.read_csv(folder / "recovery.csv").groupby("condition")["parameter"].agg(list).to_dict()
    assert scored == {"searchfalse": ["share", "intercept"], "searchtrue": ["share"]}
    assert "bic" not in set(pd.read_parquet(folder / "criteria.parquet")["criterion"])
    assert all("transformed (100%)" in (folder / name).read_text("utf-8") for name in ("headline.txt", "report.html"))


def test_the_robust_fallback_changes_the_recommendation_and_keeps_the_stated_fits():
    series = series_of(OUTLIERS, robust_fallback=True, bootstrap=19)
    solutions, choice = solve(series, 1, series.data_set(1).data)
    assert (choice["chosen_model"], choice["chosen_classes"]) == ("t residuals", 1)
    assert [each.model.analysis.residuals for each in solutions] == ["normal", "normal"]
    assert [bool(each.tests) for each in solutions] == [True, False]


def test_a_plan_for_a_searched_fit_has_the_chosen_model_and_no_predictors():
    population = OUTLIERS | {"predictors": {"age": {"logits": [0]}}}
    series = series_of(population, robust_fallback=True, predictors=["age"])
    basis = planning.from_fit(search(series.data_set(1).data, series.analysis, [1, 2], beside=False))
    (condition,) = planning.checked_study(planning.study_values(basis, planning.Question([100])), "plan").conditions
    assert condition.population.residuals == condition.analysis.residuals == "student_t"
    assert not condition.analysis.searches and not condition.analysis.predictors


def test_how_the_search_errs():
    study = study_of(replicates=10, analysis={"search": True})
    cells = invent(study)
    cells.fits["chosen_model"] = "as stated"
    cells.fits["chosen_classes"] = np.repeat([1, 2, 2, 2, 2, 2, 2, 3, 3, 3], 3)
    cells.fits["evidence"] = np.repeat(["weak", "strong"], [3, 27])
    (row,) = summarise(study, cells)["search_rates.csv"].itertuples()
    assert (row.too_few, row.correct, row.too_many, row.wrong_strong) == pytest.approx((0.1, 0.6, 0.3, 0.3))
