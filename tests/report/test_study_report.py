"""A study's figures, page and headline, for designs of every shape."""

from itertools import product

import numpy as np
import pytest
from invented_cells import POPULATION, fail, invent, study_of, sweep, write_results

from enumix.plugins import RULES
from enumix.posterior.criteria import selecting
from enumix.report.study.design import factor_table
from enumix.report.study.figures import draw_figures, study_figures
from enumix.report.study.marks import MARKS, marks
from enumix.report.study.page import main_tables, study_page
from enumix.report.study.results import Results, significant
from enumix.report.study.terminal import headline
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
    draw_figures(results, tmp_path / "figures")
    page = study_page(results, tmp_path / "figures")
    assert (tmp_path / "figures" / f"{FIGURE_1}.pdf").read_bytes().startswith(b"%PDF")
    assert page.count("data:image/png") == len(list((tmp_path / "figures").glob("*.png"))) == 7
    assert not any(tag in page for tag in ("<i>", "<u>", "luck <b>"))
    places = [page.index(f"<h3>{name}") for name in ("Aims", "Data", "Estimands", "Methods", "Performance")]
    assert places == sorted(places)
    lines = [line.split() for line in headline(results).splitlines()]
    rates = results.rates.query("classes == 2")
    for name, likelihood in product(levels, ("conditional", "marginal")):
        own = rates.loc[(rates["condition"] == name) & (rates["likelihood"] == likelihood), "rate"]
        assert [name, *(f"{100 * rate:.0f}" for rate in own)] in lines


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
    assert "population.residual_variance: 0.4" in study_page(results, tmp_path / "figures")


def test_classes_stand_side_by_side_where_their_parameters_would_run_over_pages(tmp_path):
    means = [[label, 0, 0, 0] for label in range(6)]
    population = POPULATION | {"shares": [1 / 6] * 6, "means": means}
    results = finished(tmp_path, study_of(population=population, classes=[6], analysis={"degree": 3}, replicates=3))
    axes = drawn(results)["recovery_bias"].axes[0]
    assert [text.get_text() for text in axes.get_xticklabels()] == [f"Class {label}" for label in range(1, 7)]
    row = [text.get_text() for text in axes.get_yticklabels()].index("slope")
    shown = [text.get_text() for text in axes.texts[6 * row : 6 * row + 6]]
    assert shown == results.recovery.query("parameter == 'slope'")["bias"].map(significant).tolist()


def test_an_incomplete_crossing_credits_each_setting_to_its_own_factor(tmp_path):
    factors = {key: FIVE[key] for key in ("noise", "residuals")}
    study = study_of(factors=factors, exclude=[{"noise": "residual_variance0.4", "residuals": "normal"}])
    assert [row[2] for row in factor_table(Results(study, tmp_path)).rows][1::2] == [
        "population.residual_variance: 0.4",
        "analysis.residuals: laplace",
    ]


def test_maximum_likelihood_alone_has_one_panel(tmp_path):
    results = finished(tmp_path, study_of(analysis={"sampler": "none", "maximum_likelihood": {"starts": 50}}))
    figures = drawn(results)
    assert [axes.get_title("left") for axes in figures[FIGURE_1].axes] == ["Marginal"]
    page = study_page(results, tmp_path / "figures")
    assert "maximum likelihood from 50 starts" in page
    assert "sampler: none" in page
    assert "null" not in page


def test_one_class_count_leaves_recovery(tmp_path):
    results = finished(tmp_path, study_of(classes=[2]))
    assert all(name.startswith("recovery") for name in drawn(results))
    assert headline(results).startswith("Recovery")
    assert 'id="choice"' not in study_page(results, tmp_path / "figures")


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
    assert ("chosen most often" in study_page(results, tmp_path / "figures")) != expected


def test_a_study_in_which_everything_failed_says_so(tmp_path):
    study = study_of(replicates=2)
    results = finished(tmp_path, study, fail(invent(study), np.ones(6, dtype=bool)))
    draw_figures(results, tmp_path / "figures")
    assert "6 failed" in headline(results)
    assert "no luck" in study_page(results, tmp_path / "figures")


def test_the_figures_block_chooses_orders_labels_and_lays_out(tmp_path):
    factors = {key: FIVE[key] for key in ("size", "noise", "residuals")}
    labels = {"waic": "W", "size": "Persons", "laplace": "Median", "residuals": "Fit"}
    block = {"criteria": ["loo", "waic"], "likelihoods": ["marginal"], "labels": labels}
    study = study_of(factors=factors, replicates=5, figures=block | {"x": "size", "columns": "residuals"})
    results = finished(tmp_path, study)
    with print_style():
        figure = study_figures(results)[FIGURE_1]()
    assert [text.get_text() for text in figure.legends[0].texts] == ["LOO", "W"]
    last = figure.axes[-1]
    assert last.get_subplotspec().get_geometry() == (2, 2, 3, 3)
    assert (last.get_title("left"), last.get_xlabel()) == ("noise: 0.4, Fit: Median", "Persons")
    rates = results.rates.query("classes == 2 and likelihood == 'marginal' and criterion == 'loo'")
    rates = rates[rates["condition"].str.endswith("0.4_laplace")]
    np.testing.assert_allclose(last.lines[0].get_xydata().T, [[100, 200, 400], 100 * rates["rate"]])
    assert last.lines[0].get_color() == MARKS["loo"].colour
    assert "DIC" not in headline(results)


def test_every_criterion_has_a_mark_of_its_own_that_holds_in_grey():
    found = marks([*selecting(), *RULES, "hq", "mine"])
    assert {*selecting(), *RULES} == set(MARKS)
    assert len({mark.colour for mark in found.values()}) == len({mark.marker for mark in found.values()}) == len(found)
    hatches = [
        mark.hatch for name, mark in found.items() if name != "bic"
    ]  # BIC is plain and dark, LOO plain and light
    assert len(set(hatches)) == len(hatches)
    assert marks(["hq"])["hq"] == marks(["bic", "hq"])["hq"]


def test_coverage_is_white_at_95(tmp_path):
    with print_style():
        cells = study_figures(finished(tmp_path, study_of(classes=[2])))["recovery_coverage"]().axes[0].collections[0]
    assert min(cells.to_rgba(95.0)) > 0.95
    assert cells.to_rgba(90.0)[0] > cells.to_rgba(90.0)[2]
    assert cells.to_rgba(100.0)[0] < cells.to_rgba(100.0)[2]


def test_the_report_hides_nothing(tmp_path):
    population = POPULATION | {"covariance": 0}
    study = study_of(population=population, classes=[1, 2], analysis={"priors": {"preset": "paper"}})
    cells = invent(study)
    cells.fits.loc[cells.fits.eval("classes == 2 and replicate <= 7"), "flags"] = "empty_class"
    results = finished(tmp_path, study, cells)
    page = study_page(results, tmp_path)
    for text in (" ".join(headline(results).split()), page):
        assert "7 of 20 fits gave an improper solution (empty class: 7)" in text
        assert "true count is the largest one fitted" in text
    assert all(words in page for words in ("Proper solutions", "The fitted model", "Priors of the 2-class model"))
    assert ">inf<" not in page
    (true_values,) = (table for table in main_tables(results) if "true values" in table.title)
    assert ("intercept", "1.5", "1") in true_values.rows


def test_what_the_design_makes_of_the_numbers_is_said(tmp_path):
    population = POPULATION | {"n": 200, "shares": [0.05, 0.95], "class_sizes": "fixed"}
    errors = {"plain": {}, "tied": {"population": {"residual_correlation": {"exchangeable": 0.2}}}}
    study = study_of(population=population, factors={"errors": errors}, replicates=12)
    cells = invent(study)
    cells.fits.loc[cells.fits.eval("condition == 'tied' and replicate <= 8"), "flags"] = "tiny_class"
    page = study_page(finished(tmp_path, study, cells), tmp_path)
    for words in (
        "one of 100% could be as low as 76%",
        "rests on as few as 4 fits",
        "In tied, the smallest true class is itself",
        "With fixed class sizes",
        "also differ in residual_correlation",
    ):
        assert words in page
    assert "(0)" not in page


@pytest.mark.parametrize("flag", ["vanishing_class", "collapsed_class"])
def test_wild_improper_fits_do_not_make_their_own_bias_look_small(tmp_path, flag):
    study = study_of(classes=[2])
    cells = invent(study)
    cells.fits.loc[:1, "flags"] = flag
    cells.estimates.loc[cells.estimates.eval("replicate <= 2 and parameter == 'slope'"), "estimate"] = 50
    with print_style():
        axes = study_figures(finished(tmp_path, study, cells))["recovery_bias"]().axes[0]
    row = [text.get_text() for text in axes.get_yticklabels()].index("slope")
    assert axes.collections[0].get_array()[row].min() > 50
