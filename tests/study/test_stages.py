import pytest

from enumix.pipeline.launch import find_study
from enumix.plugins import PluginError
from enumix.study import stages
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
    data, draws, values, points, result = (folder / name for name in "abcde")
    simulate(series, range(1, 4), data)
    stages.fit(series, data, draws)
    stages.loglik(series, data, draws, values, points)
    stages.criteria(series, draws, values, points, result)
    return series, read_batch(result)[0]


@pytest.mark.parametrize("step", ["fit_cell", "log_likelihood"])
def test_a_cell_that_fails_is_kept_with_its_seed_and_reason(tmp_path, monkeypatch, step):
    series, cells = run_batch(tmp_path, monkeypatch, step, ValueError("odd data"))
    assert [cell["fit"]["failure"] for cell in cells] == ["", "ValueError: odd data", ""]
    assert [bool(cell["criteria"] or cell["estimates"]) for cell in cells] == [True, False, True]
    assert cells[1]["fit"]["seed"] == series.cell_seed(2)


@pytest.mark.parametrize("kind", [MemoryError, AssertionError, KeyError, PluginError])
def test_a_bug_or_a_fault_of_the_machine_stops_the_job(tmp_path, monkeypatch, kind):
    with pytest.raises(kind):
        run_batch(tmp_path, monkeypatch, "fit_cell", kind())
