"""What is recomputed after each kind of change, told by the jobs that ran."""

import shutil
from itertools import product

from pipeline.running import TABLES_ONLY

from enumix.pipeline.launch import WORKFLOW

BOTH = ["small", "large"]


def cells(conditions, classes=(1, 2), replicates=(1, 2, 3)):
    return set(product(conditions, classes, replicates))


def in_tables(project):
    found = [project.table(f"{name}.parquet") for name in ("fits", "criteria", "estimates")]
    first, *others = (
        set(zip(table["condition"], table["classes"], table["replicate"], strict=True)) for table in found
    )
    assert all(other == first for other in others)
    assert len(found[0]) == len(first)
    return first


def test_a_second_run_does_nothing_even_with_another_batch_size(resumed):
    assert "Nothing to be done" in resumed.run(batch_size=1)
    assert not resumed.jobs()


def test_editing_a_condition_redoes_it_and_undoing_the_edit_costs_nothing(resumed, finished):
    resumed.edit(factors={"size": {"large": {"population": {"n": 61}}}})
    resumed.run(*TABLES_ONLY)
    assert resumed.fitted() == cells(["large"])
    assert not (resumed.results / "report.html").exists()
    resumed.edit(factors={"size": {"large": {"population": {"n": 60}}}})
    resumed.run(*TABLES_ONLY)
    assert resumed.jobs() == {"aggregate": 1}
    resumed.assert_same(finished)


def test_growing_computes_only_the_new_cells_and_shrinking_drops_them(resumed, finished):
    resumed.edit(factors={"size": {"huge": {"population": {"n": 80}}}}, classes=[1, 2, 3], replicates=4)
    resumed.run(*TABLES_ONLY)
    grown = cells([*BOTH, "huge"], (1, 2, 3), (1, 2, 3, 4))
    assert in_tables(resumed) == grown
    assert resumed.fitted() == grown - cells(BOTH)

    resumed.edit(factors={"size": {"small": None, "huge": None}}, classes=[2, 3])
    resumed.run(*TABLES_ONLY, replicates=1)
    assert resumed.jobs() == {"aggregate": 1}
    assert in_tables(resumed) == cells(["large"], (2, 3), [1])


def test_changing_the_selection_rule_refits_nothing(resumed):
    resumed.edit(selection={"unconverged": "drop_replicate"})
    resumed.run(*TABLES_ONLY)
    assert resumed.jobs() == {"aggregate": 1}


def test_only_runs_one_condition_and_reports_no_stale_one(resumed):
    resumed.edit(seed=6)
    assert "leave out 1 condition" in resumed.run(*TABLES_ONLY, only="small")
    assert resumed.fitted() == in_tables(resumed) == cells(["small"])
    resumed.run(*TABLES_ONLY, only="large")
    assert resumed.fitted() == cells(["large"])
    assert in_tables(resumed) == cells(BOTH)


def test_redo_recomputes_one_condition_and_then_the_summaries(resumed, finished):
    resumed.run(redo="large")
    assert resumed.fitted() == cells(["large"])
    assert [resumed.jobs()[rule] for rule in ("criteria", "aggregate", "figures", "report")] == [4, 1, 1, 1]
    resumed.assert_same(finished)


def test_a_deleted_batch_is_computed_again(resumed, finished):
    (resumed.results / resumed.table("batches.csv")["result"][0]).unlink()
    resumed.run(*TABLES_ONLY)
    assert resumed.fitted() == cells(["small"], [1], [1, 2])
    resumed.assert_same(finished)


def test_a_truncated_batch_is_computed_again(resumed, finished):
    path = resumed.results / resumed.table("batches.csv")["result"][0]
    path.write_bytes(path.read_bytes()[:100])
    resumed.run(*TABLES_ONLY)
    assert resumed.fitted() == cells(["small"], [1], [1, 2])
    resumed.assert_same(finished)


def test_a_deleted_table_is_written_again(resumed, finished):
    (resumed.results / "correct_rates.csv").unlink()
    resumed.run(*TABLES_ONLY)
    assert resumed.table("correct_rates.csv").equals(finished.table("correct_rates.csv"))


def test_code_redoes_what_it_computes(resumed, tmp_path):
    resumed.workflow = copy = tmp_path / "checkout"
    for folder in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(WORKFLOW / folder, copy / folder)
    shutil.copy(WORKFLOW / "Snakefile", copy)
    resumed.environment["PYTHONPATH"] = str(copy / "src")

    def change(module):
        with (copy / "src/enumix" / module).open("a") as file:
            file.write("CHANGED = True\n")

    for module in ("report/study/figures.py", "report/style.py"):
        change(module)
    resumed.run()
    assert resumed.jobs() == {"figures": 1, "report": 1}
    for module in ("study/summary/selection.py", "families/lca/model.py"):
        change(module)
    resumed.run(*TABLES_ONLY)
    assert resumed.jobs() == {"aggregate": 1}
    unused = "data/delimited.py", "study/design.py", "sampling/nuts.py", "priors/pymc.py", "enumeration/bootstrap.py"
    for module in unused:  # by a simulated Gibbs cell without tests
        change(module)
    assert "all computed" in resumed.run("--dry-run")
    change("study/matching.py")
    resumed.run(*TABLES_ONLY)
    assert resumed.fitted() == cells(BOTH)
