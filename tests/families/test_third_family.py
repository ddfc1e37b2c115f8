"""A new family is one folder and one line, even where it shares its kind of data with another."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import enumix
from enumix import families
from enumix.families.case import cases

PERSON = np.repeat(np.arange(120), 4)
COUNTS = pd.DataFrame(
    {"id": PERSON, "time": np.arange(480) % 4, "y": np.random.default_rng(0).poisson(np.where(PERSON < 80, 3, 10))}
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(families, "__path__", [*families.__path__, str(Path(__file__).parent / "third")])
    monkeypatch.setitem(families.FAMILIES, "counts", families.Family("counts", "Panel"))


def fit(frame=COUNTS, **options):
    return enumix.fit(frame, outcome="y", family="counts", classes="1-2", starts=5, progress=False, cores=1, **options)


def test_it_is_sampled_and_compared():
    result = fit(chains=2, warmup=50, draws=200)
    assert result.recommended == 2
    means = result.estimates.query("classes == 2").groupby("parameter")["mean"].apply(list)
    assert means.to_dict() == {
        "rate": pytest.approx([3, 10], rel=0.1),
        "share": pytest.approx([2 / 3, 1 / 3], abs=0.03),
    }


def test_it_is_tested_reported_and_loaded_as_itself(tmp_path):
    result = fit(sampler="none", bootstrap=19)
    assert result.tests["p_value"].tolist() == [0.05]
    result.save(tmp_path)
    assert "finite mixture models with the parameters rate" in (tmp_path / "report.html").read_text()
    assert enumix.load(tmp_path).solution().model.parameters == ("share", "rate")


def test_predictors_of_class_need_nothing_from_it():
    x = np.repeat([0, 1, 0, 1], [60, 20, 10, 30])  # an odds ratio of 9
    result = fit(COUNTS.assign(x=x[PERSON]), sampler="none", predictors="x")
    logits = result.estimates.query("classes == 2 and parameter == 'logit~x'")["estimate"]
    assert logits.tolist() == pytest.approx([0, np.log(9)], abs=0.15)


def test_the_modules_that_it_lacks_do_not_stop_the_other_families():
    assert {name.split("/")[0] for name in cases()} == {"growth", "lca", "profiles"}
