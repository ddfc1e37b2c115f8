"""A run touches only what it wrote, and leaves what it takes to run it again."""

import shutil

import pytest
from pipeline.running import TABLES_ONLY, Project

from enumix.errors import InputError
from enumix.pipeline.direct import run_directly
from enumix.pipeline.display import read_results
from enumix.pipeline.folder import check_room, make_room
from enumix.pipeline.launch import WORKFLOW
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import Capacity

OWN = ("figures/mine.png", "figures/old/figure1_correct_choice.png", "temporary/notes.txt", ".partial.txt", ".lock")


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def assert_intact(folder, names):
    assert [(folder / name).read_text() for name in names] == ["mine"] * len(names)


def test_a_users_files_outlive_a_run_that_draws_a_deleted_figure_again(resumed):
    plant(resumed.results, OWN)
    (figure := resumed.results / "figures/recovery_bias.pdf").unlink()
    resumed.run()
    assert resumed.jobs() == {"figures": 1, "report": 1}
    assert figure.exists()
    assert_intact(resumed.results, OWN)


def test_a_run_without_snakemake_gives_the_same_results_beside_a_users_files(fresh, finished):
    plant(fresh.results, OWN)
    run_directly(fresh.folder / "tiny.yaml", fresh.results.parent, cores=1)
    fresh.assert_same(finished)
    assert (fresh.results / "tables.docx").exists()
    assert_intact(fresh.results, OWN)


def test_snakemake_is_stopped_before_it_deletes_a_users_report(fresh):
    plant(fresh.results, [*OWN, "report.html"])
    assert "holds report.html, which no study wrote" in fresh.run(status=1).splitlines()[-1]
    assert_intact(fresh.results, [*OWN, "report.html"])


@pytest.mark.parametrize(
    "name", ["recovery.csv", "provenance.json", "study.yaml", "logs/report.log", "figures/recovery_bias.png", "figures"]
)
def test_any_file_in_the_way_is_refused(tmp_path, name):
    plant(tmp_path, [name])
    with pytest.raises(InputError, match=f"holds {name}, which"):
        check_room(tmp_path, ["study.yaml"])


def test_released_results_open_and_are_known_as_the_studys_own(tmp_path):
    shutil.copytree(WORKFLOW / "tests/fixtures/study_format1", tmp_path, dirs_exist_ok=True)
    results = read_results(tmp_path)
    assert [each.population.n for each in results.study.conditions] == [40, 60]
    assert results.rates.query("likelihood == 'marginal' and criterion == 'loo' and classes == 2")["rate"].min() == 1
    plant(tmp_path, ["report.html", "figures/recovery_bias.png", "figures/mine.png"])
    check_room(tmp_path, ["study.yaml"])
    make_room(tmp_path / ".stamps/aggregate-0", [])
    assert [path.name for path in tmp_path.rglob("*.*") if path.is_file()] in (
        ["mine.png", "written.json"],
        ["written.json", "mine.png"],
    )


def test_the_folders_study_file_names_the_same_cells_from_anywhere(resumed, tmp_path):
    resumed.edit(factors={"size": {"huge": {"population": {"n": 99}, "replicates": 7}}})
    resumed.run(*TABLES_ONLY, replicates=2, only="small")
    elsewhere = Project(tmp_path / "elsewhere").folder
    plan = Plan(Options(study=str(resumed.results / "study.yaml"), results=str(elsewhere)), Capacity(1))
    assert [(each.name, each.replicates) for each in plan.study.conditions] == [("small", 2), ("large", 2)]
    assert set(plan.series) == {path.name for path in (resumed.results / "cells").iterdir()}
