"""A study's figures, page and headline, for designs of every shape."""

import numpy as np
import pytest
from invented_cells import POPULATION, fail, invent, study_of, sweep, write_results

from enumix.report.study.design import factor_table
from enumix.report.study.figures import draw_figures, study_figures
from enumix.report.study.page import study_page
from enumix.report.study.results import Results, significant
from enumix.report.study.tables import headline
from enumix.report.style import print_style

FIGURE_1, FIGURE_2 = "figure1_correct_choice", "figure2_chosen_classes"
FIVE = {
    "size": sweep("population.n", [100, 200, 400]),
    "noise": sweep("population.residual_variance", [0.2, 0.4]),
    "dropout": sweep("population.dropout", [0, 0.1]),
    "jitter": sweep("population.time_jitter", [0, 0.1]),
    "residuals": sweep("analysis.residuals", ["normal", "laplace"]),
}


def finished(folder, study, cells=None):
    write_results(study, cells or invent(study), folder)
    return Results(study, folder)


@print_style()
def drawn(results):
    return {name: draw() for name, draw in study_figures(results).items()}


def test_users_names_stay_text_and_the_page_stands_alone(tmp_path):
    levels = {name: {"population": {"n": 100 + index}} for index, name in enumerate(["NA", "=1+1", "<i>$x$", "007"])}
    study = study_of(factors={"<u>": levels}, aims="Is 1 < 2?")
    cells = invent(study)
    results = finished(tmp_path, study, fail(cells, np.arange(len(cells.fits)) == 0))
    draw_figures(results, tmp_path / "figures", cores=2)
    page = study_page(results)
    assert (tmp_path / "figures" / f"{FIGURE_1}.pdf").read_bytes().startswith(b"%PDF")
    assert page.count("data:image/png") == len(list((tmp_path / "figures").glob("*.png"))) == 7
    assert not any(tag in page for tag in ("<i>", "<u>", "luck <b>"))
    places = [page.index(f"<h3>{name}") for name in ("Aims", "Data", "Estimands", "Methods", "Performance")]
    assert places == sorted(places)
    lines = [line.split() for line in headline(results).splitlines()]
    rates = results.rates.query("classes == 2")
    for name in levels:
        assert [name, *(f"{100 * rate:.0f}" for rate in rates.loc[rates["condition"] == name, "rate"])] in lines


def test_figure_1_draws_the_tables_rates_and_says_what_was_dropped(tmp_path):
    study = study_of(selection={"unconverged": "drop_replicate"})
    cells = invent(study)
    cells.fits.loc[0, "converged"] = False
    results = finished(tmp_path, study, cells)
    figures = drawn(results)
    heights = [bar.get_height() for axes in figures[FIGURE_1].axes for bar in axes.patches]
    assert heights == pytest.approx((100 * results.rates.query("classes == 2")["rate"]).tolist())
    assert all("3 were dropped" in " ".join(figure.get_supxlabel().split()) for figure in figures.values())


def test_five_factors_are_shown_by_level_and_in_full(tmp_path):
    results = finished(tmp_path, study_of(factors=FIVE, replicates=2))
    figures = drawn(results)
    assert len(figures[FIGURE_1].axes) == 2 * len(FIVE)
    assert len(figures["every_condition"].axes[0].get_yticklabels()) == 48
    assert max(figure.get_figheight() for figure in figures.values()) <= 10
    assert "size: n400" in headline(results)
    assert "population.residual_variance: 0.4" in study_page(results)


def test_classes_stand_side_by_side_where_their_parameters_would_run_over_pages(tmp_path):
    means = [[label, 0, 0, 0] for label in range(6)]
    population = POPULATION | {"shares": [1 / 6] * 6, "means": means}
    results = finished(tmp_path, study_of(population=population, classes=[6], analysis={"degree": 3}, replicates=3))
    axes = drawn(results)["recovery_bias"].axes[0]
    assert [text.get_text() for text in axes.get_xticklabels()] == [f"base, class {label}" for label in range(1, 7)]
    row = [text.get_text() for text in axes.get_yticklabels()].index("slope")
    shown = [text.get_text() for text in axes.texts[6 * row : 6 * row + 6]]
    assert shown == results.recovery.query("parameter == 'slope'")["bias"].map(significant).tolist()


def test_an_incomplete_crossing_credits_each_setting_to_its_own_factor():
    factors = {key: FIVE[key] for key in ("noise", "residuals")}
    study = study_of(factors=factors, exclude=[{"noise": "residual_variance0.4", "residuals": "normal"}])
    assert [row[2] for row in factor_table(study).rows][1::2] == [
        "population.residual_variance: 0.4",
        "analysis.residuals: laplace",
    ]


def test_maximum_likelihood_alone_has_one_panel(tmp_path):
    results = finished(tmp_path, study_of(analysis={"sampler": "none", "maximum_likelihood": {"starts": 50}}))
    figures = drawn(results)
    assert [axes.get_title("left") for axes in figures[FIGURE_1].axes] == ["Marginal"]
    assert "maximum likelihood from 50 starts" in study_page(results)


def test_one_class_count_leaves_recovery(tmp_path):
    results = finished(tmp_path, study_of(classes=[2]))
    assert all(name.startswith("recovery") for name in drawn(results))
    assert headline(results).startswith("Recovery")
    assert 'id="choice"' not in study_page(results)


@pytest.mark.parametrize(("true_classes", "expected"), [(None, False), (2, True)])
def test_files_made_elsewhere(tmp_path, true_classes, expected):
    for replicate in range(3):
        (tmp_path / f"rep{replicate}.csv").write_text("id,time,y\n")
    data = {"files": str(tmp_path / "rep*.csv"), "id": "id", "time": "time", "outcome": "y"}
    study = study_of(population=None, replicates=None, data=data | {"true_classes": true_classes})
    results = finished(tmp_path, study)
    names = set(drawn(results))
    assert FIGURE_2 in names
    assert (FIGURE_1 in names) == expected
    assert ("chosen most often" in study_page(results)) != expected


def test_a_study_in_which_everything_failed_says_so(tmp_path):
    study = study_of(replicates=2)
    results = finished(tmp_path, study, fail(invent(study), np.ones(6, dtype=bool)))
    draw_figures(results, tmp_path / "figures")
    assert "6 failed" in headline(results)
    assert "no luck" in study_page(results)
