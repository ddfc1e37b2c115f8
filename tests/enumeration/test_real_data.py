"""Maxima against lcmm and poLCA, on public data that the variable ENUMIX_REAL_DATA points to."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from enumix.api.inputs import prepare
from enumix.enumeration.run import enumerate_classes

FOLDER = os.environ.get("ENUMIX_REAL_DATA")
GROWTH = {
    "sleepstudy": {"id": "Subject", "time": "Days", "outcome": "Reaction"},
    "data_hlme": {"id": "ID", "time": "Time", "outcome": "Y"},
    "curran_reading": {"id": "id", "time": "kidagetv", "outcome": "read", "degree": 2},
    "nlsy_math": {"id": "id", "time": "grade", "outcome": "math"},
    "mplus_ex8_2": {"outcome": ["y1", "y2", "y3", "y4"], "times": [0, 1, 2, 3]},
}
LCA = ["carcinoma", "values", "gss82", "cheating", "mplus_ex7_3", "election", "election_complete_cases"]


@pytest.mark.skipif(not FOLDER, reason="ENUMIX_REAL_DATA is not set")
@pytest.mark.parametrize("name", [*GROWTH, *LCA])
def test_the_maximum_is_as_high_as_the_peers(name):
    reference = json.loads(Path(FOLDER, "ml_reference.json").read_text())["models"][name]
    frame = pd.read_csv(Path(FOLDER, reference["file"]))
    options = GROWTH.get(name) or {"items": reference["model"]["items"]}
    if name.endswith("complete_cases"):
        frame = frame.dropna(subset=options["items"])
    data, analysis, _ = prepare(frame, {"sampler": "none"}, **options)
    solutions = enumerate_classes(data, analysis, [fit["G"] for fit in reference["fits"]]).solutions
    for fit in reference["fits"]:
        assert solutions[fit["G"]].maximum.log_likelihood > fit["loglik"] - 0.01
        assert solutions[fit["G"]].model.free_parameters == fit["n_parameters"]
    if name == "curran_reading":
        assert [len(flag.ids) for flag in solutions[3].flags if flag.kind == "tiny_class"] == [3]
