"""poLCA's fits with a predictor of class. ENUMIX_REAL_DATA names the folder with `peer_fits.json`."""

import json
import os
from pathlib import Path

import pytest

import enumix

pytestmark = pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")


def test_grades_predict_the_classes_of_cheating_as_in_polca():
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    case = json.loads((folder / "peer_fits.json").read_text())["cases"]["cheating_gpa"]
    options = {"items": case["model"]["items"], "predictors": ["GPA"], "sampler": "none", "search": False}
    result = enumix.fit(folder / case["file"], classes=[2, 3], progress=False, **options)
    assert result.accounting.persons_used == case["n_people"]
    for fit in case["fits"]:
        solution = result.solution(fit["G"])
        assert solution.model.free_parameters == fit["parameters"]
        assert solution.maximum.log_likelihood > fit["loglik"] - 0.01
    model, peer = result.solution(2).model, case["fits"][0]["estimates"]
    values = dict(zip(model.parameters, model.report(result.solution(2).maximum.theta).T, strict=True))
    assert values["logit"] == pytest.approx(peer["class_logits"]["intercept"], abs=1e-3)
    assert values["logit~GPA"] == pytest.approx(peer["class_logits"]["GPA"], abs=1e-3)
    assert values["FRAUD=2"] == pytest.approx([row[1] for row in peer["item_probabilities"]["FRAUD"]], abs=1e-3)
