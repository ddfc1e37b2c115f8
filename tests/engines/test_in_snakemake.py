"""The PyMC engine in a study. Each run compiles afresh, so `pytest -m deployment` runs these."""

import shutil

import pytest
from pipeline.running import TABLES_ONLY, Project

pytestmark = pytest.mark.deployment
CONDA = pytest.param(("--sdm", "conda"), marks=pytest.mark.skipif(not shutil.which("conda"), reason="needs conda"))


@pytest.mark.parametrize("flags", [(), CONDA], ids=["plain", "conda"])
def test_both_engines_give_a_study_the_same_criteria(flags, tmp_path):
    project = Project(tmp_path)
    engines = {name: {"analysis": {"engine": name}} for name in ("gibbs", "pymc")}
    sampler = {"warmup": 300, "draws": 1500}
    project.edit(
        classes=[1], population={"n": 60}, analysis={"sampler": sampler}, factors={"size": None, "by": engines}
    )
    project.run(*flags, *TABLES_ONLY, batch_size=3)
    fits = project.table("fits.parquet")
    assert len(fits) == 6 and fits["converged"].all() and not fits["divergences"].any()
    loo = project.table("criteria.parquet").query("likelihood == 'marginal' and criterion == 'loo'")
    values = loo.pivot(index="replicate", columns="condition", values="value")
    assert (values["gibbs"] - values["pymc"]).abs().between(1e-6, 1).all()
