"""The report on one data set says what the fit found, in every format."""

import base64
import html
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
import reported

from enumix.enumeration.next_wave import next_analysis
from enumix.errors import InputError
from enumix.report.fit import Report
from enumix.report.fit.view import View
from enumix.report.text import number


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    @cache
    def write(fitted, sensitivity=False):
        folder = tmp_path_factory.mktemp("report")
        Report(fitted(), sensitivity=reported.sensitivity(fitted) if sensitivity else None).write(folder)
        return folder

    return write


def page_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page[page.index("<body>") :])).split())


def figure_texts(folder):
    images = re.findall(r'svg\+xml;base64,([^"]*)', (folder / "report.html").read_text(encoding="utf-8"))
    return {
        text.text for image in images for text in ElementTree.fromstring(base64.b64decode(image)).findall(".//{*}text")
    }


def cells(table):
    return {row[0]: row[1:] for row in table.rows}


def test_the_answer_comes_first_and_every_file_is_written(written):
    folder = written(reported.growth, True)
    text = page_text(folder)
    assert text.index("Recommended: 2 classes") < text.index("Class trajectories") < text.index("Class enumeration")
    assert reported.growth().recommendation.text in text
    figures = {path.stem for path in (folder / "figures").iterdir() if path.read_bytes().startswith(b"%PDF")}
    assert figures == {
        "classes",
        "criteria",
        "solutions",
        "fit",
        "traces",
        "priors",
        "sensitivity",
        "sensitivity_priors",
    }
    assert (folder / "sensitivity.csv").exists()
    assert "not run" not in text
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_tables_hold_the_fits_numbers(written):
    enumeration = reported.growth()
    solution, tables = enumeration.solutions[2], Report(enumeration).tables
    slope = solution.model.parameters.index("slope")
    shown = cells(tables["estimates"][0])["Slope"]
    for index in range(2):
        estimate = float(shown[3 * index].replace("\N{MINUS SIGN}", "-"))
        assert estimate == pytest.approx(
            solution.estimates.mean[index, slope], abs=solution.estimates.sd[index, slope] / 10
        )
    loo = number(solution.marginal["loo"], 1)
    row = dict(
        zip((each.heading for each in tables["enumeration"][0].columns), tables["enumeration"][0].rows[1], strict=True)
    )
    assert (row["Parameters"], row["LOO"]) == (str(solution.model.free_parameters), loo)
    assert row["Log-likelihood"] == number(solution.maximum.log_likelihood)
    assert tables["enumeration"][0].highlight == 1
    folder = written(reported.growth, True)
    assert loo in [cell.text for cell in docx.Document(folder / "tables.docx").tables[0].rows[2].cells]
    assert loo in (folder / "tables.tex").read_text(encoding="utf-8")


def test_trajectories_are_the_estimates_in_the_users_units():
    solution = reported.growth().solutions[2]
    figure = Report(reported.growth()).figure("classes")
    for axes, values in zip(figure.axes, solution.estimates.mean, strict=True):
        named = dict(zip(solution.model.parameters, values, strict=True))
        times, curve = axes.lines[-1].get_data()
        np.testing.assert_allclose(curve, named["intercept"] + named["slope"] * times, atol=1e-6)


def test_profiles_are_the_estimated_probabilities():
    solution = reported.binary().solutions[2]
    columns = [solution.model.parameters.index(f"{item}=1") for item in reported.ITEMS]
    lines = Report(reported.binary()).figure("classes").axes[0].lines
    np.testing.assert_allclose([line.get_ydata() for line in lines], solution.estimates.mean[:, columns], atol=1e-6)


def test_names_stay_text_in_pages_figures_and_word(written):
    for folder, names in (
        (written(reported.growth, True), [reported.OUTCOME, reported.TIME]),
        (written(reported.binary), reported.ITEMS[1:]),
        (written(reported.polytomous), [*reported.ITEMS[1:], "<no>", "_yes"]),
    ):
        assert all(name in page_text(folder) for name in names)
        assert set(names) <= figure_texts(folder)
    tables = docx.Document(written(reported.binary) / "tables.docx").tables
    assert {f"{item} = 1" for item in reported.ITEMS} <= {
        cell.text for table in tables for cell in table.column_cells(0)
    }


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("fitted", [reported.binary, reported.with_outliers])
def test_latex_compiles(written, fitted):
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-no-shell-escape", "tables.tex"]
    done = subprocess.run(command, cwd=written(fitted), capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_failed_count_gets_its_reason_and_the_rest_stands(written):
    text = page_text(written(reported.binary))
    assert reported.binary().solutions[7].failure.rstrip(".") in text
    assert "Recommended: 2 classes" in text


def test_a_report_where_every_count_failed(tmp_path):
    Report(reported.fit("lca", reported.binary().data, [7, 8])).write(tmp_path)
    assert "No recommendation" in page_text(tmp_path)


def test_maximum_likelihood_alone_says_nothing_of_posteriors(written):
    text = page_text(written(reported.polytomous))
    assert "Maximum-likelihood estimates" in text
    assert not re.search("posterior|credible|WAMBS|R-hat", text)


def test_the_robust_alternative_and_whom_it_downweights(written):
    text = page_text(written(reported.with_outliers))
    assert "Recommended: 2 classes" in text
    assert "Class enumeration under the stated model" in text
    assert Report(reported.with_outliers()).tables["downweighted"][0].rows[0][0] == reported.OUTLIER
    assert reported.OUTLIER in text


def test_calibrated_tests_are_shown():
    enumeration = reported.fit("lca", reported.binary().data, [1, 2], sampler="none", bootstrap=19)
    (table,) = Report(enumeration).tables["tests"]
    assert cells(table)["1 against 2"][-1] == "1 class: too few"


def test_the_checklist_follows_the_diagnostics():
    enumeration = reported.growth()
    good = enumeration.solutions[2]
    bad = replace(good, estimates=good.estimates._replace(rhat=good.estimates.rhat + 0.3, ess=good.estimates.ess / 500))

    def statuses(solution):
        report = Report(replace(enumeration, solutions=enumeration.solutions | {2: solution}))
        return [row[1] for row in report.tables["checklist"][0].rows[1:5]]

    assert statuses(bad) == ["look closer", "not run", "look closer", "look closer"]
    assert statuses(good)[::3] == ["passed", "passed"]


def test_figures_one_by_one():
    report = Report(reported.growth())
    assert len(report.figure("classes", classes=3).axes) == 3
    assert report.figure("traces", classes=1)._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="did you mean `traces`"):
        report.figure("trace")
    with pytest.raises(InputError, match="no model with 9 classes"):
        report.figure(classes=9)
    assert "Recommended: 2 classes" in report.summary_html()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("analysis", "words"),
    [
        ({"degree": 0, "random_effects": [], "sampler": {"chains": 1, "draws": 50}}, "there are no random effects"),
        ({"knots": [1.5], "priors": {"preset": "diffuse"}, "estimate": "median"}, "bending at 1.5"),
        (
            {"loadings": [[1, 0], [1, 1], [1, 1.5], [1, 3]], "time_specific": ["residual_variance"]},
            "Residual variance, occasion 4",
        ),
        (
            {"priors": {"preset": "paper", "shares": {"concentration": [7, 3]}}, "class_specific": ["covariance"]},
            "took labels from the priors",
        ),
    ],
)
def test_other_growth_models_are_described(analysis, words):
    assert words in Report(reported.fit("growth", reported.panel(60), [2], robust_fallback=False, **analysis)).html()


def test_the_methods_say_what_was_run():
    assert "latent class models (Goodman, 1974) with 1 and 2 classes" in (text := Report(reported.binary()).html())
    assert "No model with 7 classes could be fitted" in text
    assert re.search(r"with P\(\S+ = 1\) = 0\.\d+ \[", text)
    report = Report(reported.fit("growth", reported.with_outliers().data, [1, 2], bootstrap=19, robust_fallback=True))
    assert report.enumeration.stated
    text = html.unescape(report.html())
    assert "tested 1 against 2 classes" in text
    assert "residuals' squared scale, inverse gamma" in text


def test_a_maximum_has_standard_errors_except_on_a_bound():
    enumeration = reported.fit(
        "lca", reported.responses([[1, 0.9, 0.9, 0.9, 0.9], [0, 0.1, 0.1, 0.1, 0.1]]), [2], sampler="none"
    )
    errors, shown = enumeration.solutions[2].estimates.sd, cells(Report(enumeration).tables["estimates"][0])
    assert shown["Share"][1] == number(errors[0, 0], 3) != number(None)
    assert number(None) in shown[f"{reported.ITEMS[0]} = 1"][1::2]


def test_the_intercept_is_not_called_the_level_at_0_after_a_knot():
    data = reported.panel(40)
    for origin, words in ((0, "is its level where"), (2, "its first stretch would reach")):
        fitted = reported.fit("growth", replace(data, time=data.time - origin), [1], knots=[1 - origin], sampler="none")
        assert words in View.of(fitted.recommended).display.model_in_words()


def conflicts(family, data, priors):
    fitted = reported.fit(family, data, [2], priors=priors, robust_fallback=False, maximum_likelihood=False)
    return "".join(caution for caution in View.of(fitted.solutions[2]).cautions if "conflict" in caution)


def test_priors_for_another_origin_of_time_are_pointed_out():
    data, carried = reported.panel(), next_analysis(reported.growth())["priors"]
    years = replace(data, time=data.time + 2010)
    assert conflicts("growth", replace(data, time=data.time + 6), carried)
    assert conflicts("growth", years, {"preset": "paper"})
    for sound, priors in ((data, carried), (data, {"preset": "paper"}), (years, {}), (years, {"preset": "diffuse"})):
        assert not conflicts("growth", sound, priors)


def test_priors_for_another_coding_are_pointed_out():
    data = reported.responses([[0.95, 0.9, 0.9, 0.9, 0.9], [0.6, 0.1, 0.1, 0.1, 0.1]])
    carried = next_analysis(reported.fit("lca", data, [2]))["priors"]
    assert not conflicts("lca", data, carried)
    reverse_scored = replace(data, answers=np.where(np.arange(5) == 0, 1 - data.answers, data.answers))
    assert f"priors on {reported.ITEMS[0]} conflict" in conflicts("lca", reverse_scored, carried)
