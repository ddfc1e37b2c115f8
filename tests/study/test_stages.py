import cProfile
from pathlib import Path

import pytest

from enumix.numerics.sources import reached
from enumix.pipeline.launch import PACKAGE, find_study
from enumix.plugins import PluginError
from enumix.study import cells, stages
from enumix.study.cells import Series
from enumix.study.design import load_study
from enumix.study.records import read_batch
from enumix.study.simulation import simulate


def run_batch(folder, monkeypatch, step, error):
    """Three cells, of which the second raises `error` in `step`."""
    study, original = load_study(find_study("paper")), getattr(stages, step)
    series = Series.of(study.conditions[0], 1, study.seed)

    def failing(*arguments, **options):
        if arguments[-1] == series.cell_seed(2):
            raise error
        return original(*arguments, **options)

    monkeypatch.setattr(stages, step, failing)
    return series, run_stages(series, folder)


def run_stages(series, folder):
    data, draws, values, points, result = (folder / name for name in "abcde")
    simulate(series, range(1, 4), data)
    stages.fit(series, data, draws)
    stages.loglik(series, data, draws, values, points)
    stages.criteria(series, draws, values, points, result)
    return read_batch(result)[0]


@pytest.mark.parametrize("step", ["fit_cell", "log_likelihood"])
def test_a_cell_that_fails_is_kept_with_its_seed_and_reason(tmp_path, monkeypatch, step):
    series, found = run_batch(tmp_path, monkeypatch, step, ValueError("odd data"))
    assert [cell["fit"]["failure"] for cell in found] == ["", "ValueError: odd data", ""]
    assert [bool(cell["criteria"] or cell["estimates"]) for cell in found] == [True, False, True]
    assert found[1]["fit"]["seed"] == series.cell_seed(2)


@pytest.mark.parametrize("kind", [MemoryError, AssertionError, KeyError, PluginError])
def test_a_bug_or_a_fault_of_the_machine_stops_the_job(tmp_path, monkeypatch, kind):
    with pytest.raises(kind):
        run_batch(tmp_path, monkeypatch, "fit_cell", kind())


@pytest.mark.parametrize("name", ["paper", "lca_maximum_likelihood"])
def test_a_cells_digest_covers_all_the_code_that_it_runs(name, tmp_path, monkeypatch):
    study = load_study(find_study(name))
    series = Series.of(study.conditions[0], 2, study.seed)
    run_stages(series, tmp_path)  # compiles and imports
    with cProfile.Profile() as profile:
        run_stages(series, tmp_path)
    files = {Path(call.code.co_filename) for call in profile.getstats() if not isinstance(call.code, str)}
    own = (file.relative_to(PACKAGE.parent).with_suffix("") for file in files if file.is_relative_to(PACKAGE))
    run = {".".join(path.parts).removesuffix(".__init__") for path in own}
    monkeypatch.setattr(cells, "code_digest", cells.code_digest.__wrapped__)
    monkeypatch.setattr(cells, "source_digest", reached)
    assert "enumix.study.matching" in series.code >= run
    assert not [module for module in series.code if "pymc" in module or ".report" in module]
