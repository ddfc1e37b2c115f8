"""A study on one file gets the tables and figures of a sensitivity analysis."""

import numpy as np
import pandas as pd
import pytest
import reported

from enumix.enumeration.run import enumerate_classes
from enumix.report.study.one_file import figures, findings
from enumix.report.study.results import Results
from enumix.study.design import parse_study
from enumix.study.results import Cells
from enumix.study.summary import summarise


def fitted_cells(study):
    fits, criteria, estimates = [], [], []
    for condition in study.conditions:
        enumeration = enumerate_classes(condition.data.data_set(1), condition.analysis, condition.classes)
        for count, solution in enumeration.solutions.items():
            cell = {"condition": condition.name, "replicate": 1, "classes": count}
            fits.append(cell | solution.record() | {"failed": False, "accuracy": np.nan})
            criteria += [cell | row._asdict() for row in solution.criteria]
            estimates.append(pd.DataFrame(cell | solution.estimate_columns() | {"truth": np.nan}))
    return Cells(pd.DataFrame(fits), pd.DataFrame(criteria), pd.concat(estimates, ignore_index=True))


def test_each_condition_is_set_against_the_first(tmp_path):
    answers = reported.binary().data.answers
    pd.DataFrame(answers, columns=list("abcde")).to_csv(tmp_path / "answers.csv", index=False)
    weights = {"flat": 1, "heavy": 400}
    values = {
        "classes": [1, 2],
        "data": {"file": str(tmp_path / "answers.csv"), "items": list("abcde")},
        "analysis": {"sampler": reported.SAMPLER, "maximum_likelihood": False},
        "factors": {
            "items": {
                name: {"analysis": {"priors": {"probabilities": {"concentration": weight}}}}
                for name, weight in weights.items()
            }
        },
    }
    study = parse_study(values, "own")
    tables = summarise(study, fitted_cells(study))

    moved = tables["sensitivity.csv"].set_index(["prior", "classes", "parameter"]).sort_index()
    flat, heavy = ((answers[:, 0].sum() + weight) / (len(answers) + 2 * weight) for weight in weights.values())
    posterior_sd = np.sqrt(flat * (1 - flat) / (len(answers) + 3))
    assert moved.loc[("heavy", 1, "a=1"), "shift"].item() == pytest.approx((heavy - flat) / posterior_sd, rel=0.1)

    for name in Cells._fields:
        tables[f"{name}.parquet"].to_parquet(tmp_path / f"{name}.parquet")
    results = Results(study, tmp_path)
    found = findings(results)
    assert found.model.classes == 2
    assert [row[0] for row in found.table().rows] == ["flat", "heavy"]
    assert not found.stable(["heavy"])
    assert [name for name, _ in figures(results)] == ["sensitivity", "sensitivity_priors"]
