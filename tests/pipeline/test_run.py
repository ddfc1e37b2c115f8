import json
import re

import numpy as np
import pytest
from pipeline.running import TABLES_ONLY

from enumix.cli import main
from enumix.pipeline.launch import WORKFLOW
from enumix.posterior.blocks import Block
from enumix.posterior.reduction import criteria_rows


def test_a_run_writes_every_result_and_no_more(finished):
    batches = dict.fromkeys(("simulate", "fit", "loglik", "criteria"), 8)
    assert finished.jobs() == batches | {"aggregate": 1, "figures": 1, "report": 1}
    fits = finished.table("fits.parquet")
    assert (len(fits), fits["seed"].nunique(), fits["failed"].sum()) == (12, 12, 0)
    chosen = finished.table("selections.parquet").query("likelihood == 'marginal' and criterion == 'loo'")
    assert chosen["classes"].tolist() == [2] * 6
    assert {path.suffix for path in (finished.results / "figures").glob("figure*")} == {".png", ".pdf"}
    assert not finished.leftovers()


def test_estimates_stand_in_the_order_of_the_true_classes(finished):
    intercepts = finished.table("estimates.parquet").query("classes == 2 and parameter == 'intercept'")
    assert intercepts["truth"].tolist() == [1, 5] * 6
    np.testing.assert_allclose(intercepts["mean"], intercepts["truth"], atol=0.6)


def test_the_terminal_gets_the_size_the_progress_and_the_headline(finished):
    assert re.search(r"12 cells, 12 to compute\. Temporary disk: up to \d+ MB", finished.output)
    assert "12 of 12 cells" in finished.output
    assert "jobid" not in finished.output
    assert finished.output.endswith(
        f"{(finished.results / 'headline.txt').read_text()}\nReport: results/tiny/report.html\n"
    )


def test_results_carry_their_provenance(finished):
    provenance = json.loads((finished.results / "provenance.json").read_text())
    assert provenance["format"] == 1
    assert provenance["cells_computed_with"]["numpy"] == [provenance["versions"]["numpy"]] == [np.__version__]
    assert provenance["study"]["conditions"][1]["population"]["n"] == 60


def test_batch_size_cores_scratch_and_keep_change_no_number(fresh, finished, tmp_path):
    fresh.run("--cores", "1", *TABLES_ONLY, batch_size=3, keep="[data,draws,loglik]", scratch=tmp_path / "scratch")
    fresh.assert_same(finished)
    assert not list(tmp_path.glob("scratch/*"))

    batch = fresh.table("batches.csv").query("condition == 'small' and classes == 2").iloc[0]
    data, draws, values, points = (fresh.table(batch[kind]) for kind in ("data", "draws", "loglik", "points"))
    cell = "condition == 'small' and classes == 2 and replicate == 3"
    assert list(data.columns) == ["replicate", "id", "time", "y", "true_class"]
    assert len(data) == 3 * 40 * 4
    means = draws.query("replicate == 3").groupby(["class", "parameter"], sort=False)["value"].mean()
    np.testing.assert_allclose(means, fresh.table("estimates.parquet").query(cell)["mean"])
    wanted = points.eval("replicate == 3 and likelihood == 'marginal'")
    matrix = values["value"].to_numpy().reshape(len(points), -1)[wanted]
    rows = criteria_rows(
        [Block("marginal", matrix, *(points[wanted][name].to_numpy() for name in ("weight", "plug_in")))]
    )
    stored = fresh.table("criteria.parquet").query(f"{cell} and likelihood == 'marginal'")
    np.testing.assert_allclose([row.value for row in rows], stored["value"])


def test_replay_gives_the_cell_of_the_study(finished, tmp_path, capsys):
    study = str(finished.folder / "tiny.yaml")
    assert main(["replay", study, "large", "--replicate", "3", "--classes", "2", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    cell = "condition == 'large' and replicate == 3 and classes == 2"
    assert f"Seed {finished.table('fits.parquet').query(cell)['seed'].item()}" in printed
    for row in finished.table("criteria.parquet").query(cell).itertuples():
        assert re.search(rf"{row.likelihood} +{row.criterion} +{row.value:.3f}", printed)
    assert list(tmp_path.glob("traces*.png"))


def test_one_bad_file_among_replicates_fails_its_own_cells_only(fresh):
    assert main(["export", str(fresh.folder / "tiny.yaml"), "small", "--out", str(fresh.folder / "sim")]) == 0
    (fresh.folder / "sim/rep2.csv").write_text("id,time,z\n1,0,1\n")
    data = {"files": "sim/rep*.csv", "id": "id", "time": "time", "outcome": "y", "true_classes": 2}
    fresh.edit(population=None, factors=None, data=data)
    fresh.run(*TABLES_ONLY)
    fits = fresh.table("fits.parquet")
    assert fits["failed"].tolist() == [False, False, True, True, False, False]
    rate = fresh.table("selection_rates.csv").query("likelihood == 'marginal' and criterion == 'loo' and classes == 2")
    assert rate[["rate", "replicates", "failed"]].to_numpy().tolist() == [[1, 2, 1]]


def test_enumix_study_runs_priors_on_a_real_file(fresh):
    data = {"file": str(WORKFLOW / "tests/fixtures/lca.csv"), "items": "u1,u2,u3,u4,u5,u6"}
    sweep = {"vary": "analysis.priors.shares.concentration", "values": [1, 1000]}
    fresh.edit(population=None, replicates=None, data=data, factors={"size": None, "prior": sweep})
    fresh.call([*fresh.command()[:2], "enumix", "study", "tiny.yaml", "--cores", "1", "--config", "batch_size=1"])
    shares = fresh.table("estimates.parquet").query("classes == 2 and `class` == 1 and parameter == 'share'")
    assert shares["mean"].iloc[0] > shares["mean"].iloc[1] > 0.5
    assert (fresh.results / "report.html").exists()


@pytest.mark.parametrize(
    ("patch", "config", "words"),
    [
        ({"population": {"shares": [0.5, 0.6]}}, {}, "sum to 1"),
        ({}, {"replicate": 2}, "config: replicate: unknown key"),
        ({}, {"results": "tiny.yaml"}, "tiny.yaml is a file"),
        ({}, {"only": "medium"}, "no condition medium; it has small and large"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(fresh, patch, config, words):
    fresh.edit(**patch)
    output = fresh.run(status=1, **config)
    assert words in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not fresh.results.exists()


def test_an_analysis_that_does_not_suit_the_data_is_refused_before_any_job(fresh):
    fresh.edit(analysis={"loadings": [[1, 0], [1, 1]]})
    assert "loadings" in fresh.run(status=1).splitlines()[-1]
    assert not fresh.jobs()


def test_priors_for_one_count_are_also_checked_against_the_data(fresh):
    data = {"file": str(WORKFLOW / "tests/fixtures/lca.csv"), "items": "u1,u2,u3"}
    priors = {"by_classes": {2: {"thresholds": {"mean": {"u1": 0, "u2": 0, "u9": 0}, "variance": 1}}}}
    fresh.edit(population=None, factors=None, data=data, analysis={"priors": priors})
    assert "`u9`" in fresh.run(status=1).splitlines()[-1]
    assert not fresh.jobs()


@pytest.mark.parametrize("results", ["2024_01", "run #1"])
def test_names_on_the_command_line_are_taken_as_typed(fresh, results):
    fresh.edit(factors={"size": None, "n": {40: {"population": {"n": 40}}}, "variant": {1: {}, 2: {}}})
    assert f"{results}/tiny/report.html" in fresh.run("--dry-run", results=results, only="40_1")


def test_snakemake_report_shows_the_figures_with_captions(resumed):
    resumed.run("--report", "snakemake.html")
    page = (resumed.folder / "snakemake.html").read_text()
    assert "figure2_chosen_classes.png" in page
    assert "How often the right number of classes is chosen" in page
