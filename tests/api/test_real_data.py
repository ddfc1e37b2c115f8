"""The maxima that lcmm and poLCA find on public data. ENUMIX_REAL_DATA names the folder with `ml_reference.json`."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import enumix

pytestmark = pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")

GROWTH = {
    "sleepstudy": {"id": "Subject", "time": "Days", "outcome": "Reaction"},
    "data_hlme": {"time": "Time", "outcome": "Y"},
    "curran_reading": {"time": "kidagetv", "outcome": "read", "degree": 2},
    "nlsy_math": {"time": "grade", "outcome": "math"},
    "mplus_ex8_2": {"outcome": "y1-y4", "times": [0, 1, 2, 3]},
}
LCA = ["carcinoma", "values", "gss82", "cheating", "mplus_ex7_3", "election", "election_complete_cases"]


@pytest.mark.parametrize("name", [*GROWTH, *LCA])
def test_the_maximum_is_at_least_the_peers(name):
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    reference = json.loads((folder / "ml_reference.json").read_text())["models"][name]
    options, data = GROWTH.get(name) or {"items": reference["model"]["items"]}, folder / reference["file"]
    if name.endswith("complete_cases"):
        data = pd.read_csv(data).dropna(subset=options["items"])
    fits = {fit["G"]: fit for fit in reference["fits"]}
    result = enumix.fit(data, classes=fits, sampler="none", progress=False, **options)
    assert result.accounting.persons_used == reference["n_people"]
    for count, fit in fits.items():
        solution = result.solution(count)
        assert solution.model.free_parameters == fit["n_parameters"]
        assert solution.maximum.log_likelihood > fit["loglik"] - 0.01
        if name in LCA:  # poLCA's search reached every maximum, and lcmm's did not
            assert solution.maximum.log_likelihood < fit["loglik"] + 0.01
    if name == "curran_reading":
        assert [len(flag.ids) for flag in result.solution(3).flags if flag.kind == "tiny_class"] == [3]
