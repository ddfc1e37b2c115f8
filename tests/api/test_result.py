"""`enumix fit` and `enumix.fit` from file to folder and back."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import enumix
from enumix.api.inputs import prepare
from enumix.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
MESSY = FIXTURES / "messy"
SHORT = {"sampler": {"chains": 2, "warmup": 200, "draws": 200}, "progress": False, "cores": 1}
TABLES = ("table", "models", "criteria", "estimates", "membership", "flags", "tests", "dropped", "downweighted")


def table(path):
    return pd.read_csv(path, dtype={"id": str}, keep_default_na=False, na_values=[""])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    flags = "--id id --time time --outcome y --classes 1-2 --chains 2 --warmup 200 --draws 200 --seed 3 --cores 2"
    assert main(["fit", str(MESSY / "growth_text_ids_unsorted.csv"), *flags.split(), "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def result():
    return enumix.fit(table(MESSY / "growth_text_ids_unsorted.csv"), outcome="y", classes=[1, 2], seed=3, **SHORT)


def test_the_folder_holds_the_answer(folder):
    summary = json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert (summary["recommended"], summary["persons"], summary["observations"]) == (2, 150, 704)
    deviance = table(folder / "criteria.csv").query("criterion == 'min_deviance'")["value"]
    assert (-deviance / 2).tolist() == pytest.approx([-1693.823, -1627.360], abs=0.01)
    intercepts = table(folder / "estimates.csv").query("classes == 2 and parameter == 'intercept'")["mean"]
    assert intercepts.tolist() == pytest.approx([20.294, 29.702], abs=0.15)
    membership = table(folder / "membership.csv").query("classes == 2")
    assert {"007", "7", "NA", "1E5", "ZÜR-005"} <= set(membership["id"])
    assert membership["class"].value_counts().to_dict() == {1: 90, 2: 60}


def test_the_function_on_one_core_is_the_command_on_two(folder, result):
    for name in ("criteria", "estimates", "membership"):
        pd.testing.assert_frame_equal(table(folder / f"{name}.csv"), getattr(result, name), check_exact=True)


def test_a_loaded_result_is_the_fitted_one(folder, result):
    loaded = enumix.load(folder)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert loaded.analysis == result.analysis
    assert loaded.enumeration.recommendation == result.enumeration.recommendation
    assert np.allclose(loaded.solution().theta, result.solution().theta)
    assert np.allclose(loaded.solution(2).maximum.theta, result.solution(2).maximum.theta)
    assert "The data favour at least 2 classes" in repr(loaded)
    assert "<table" in loaded._repr_html_()


def test_tests_sensitivity_and_dropped_persons_are_saved_and_loaded(tmp_path):
    patterns = table(MESSY / "lca_pattern_frequencies.csv")
    patterns.loc[len(patterns), "freq"] = 3  # persons who gave no answer
    options = {"items": "u1-u5", "count": "freq", "classes": "1-2", "starts": 5, "bootstrap": 19, "sensitivity": True}
    fitted = enumix.fit(patterns, **options, **SHORT)
    loaded = enumix.load(fitted.save(tmp_path))
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(fitted, name))
    for found, expected in zip(loaded.sensitivity, fitted.sensitivity, strict=True):
        pd.testing.assert_frame_equal(found, expected)
    assert table(tmp_path / "tests.csv")["rejected"].tolist() == [True, True]
    assert table(tmp_path / "dropped.csv")["reason"].tolist() == ["no answer to any item"]


def test_fitted_persons_are_classified_as_in_the_fit(folder, result):
    again = enumix.load(folder).classify(MESSY / "growth_text_ids_unsorted.csv")
    fitted = result.membership.query("classes == 2")
    assert again["id"].tolist() == fitted["id"].tolist()
    assert np.allclose(again["probability_1"], fitted["probability_1"], atol=0.01)


def test_new_persons_keep_the_fits_time_origin_and_missing_codes():
    fitted = enumix.fit(
        MESSY / "growth_calendar_year.csv", time="year", outcome="y", time_origin=2010, missing=-9, classes=2, **SHORT
    )
    new = pd.DataFrame({"id": ["low", "high", "none"], "year": [2018, 2010, 2010], "score": [26, 28, -9]})
    classified = fitted.classify(new, outcome="score")
    assert classified["id"].tolist() == ["low", "high", "none"]
    assert classified["class"].tolist() == [1, 2, pd.NA]
    assert fitted.classify(new[:1], outcome="score")["class"].tolist() == [1]


def test_new_answers_must_be_among_the_fitted_categories():
    fitted = enumix.fit(MESSY / "lca_yes_no.csv", items="u1-u5", classes=2, sampler="none", progress=False)
    new = pd.DataFrame([["Yes"] * 5], columns=[f"u{k}" for k in range(1, 6)])
    assert fitted.classify(new)["class"].tolist() == [2]
    with pytest.raises(enumix.InputError, match="`u2` holds `maybe` in row 1"):
        fitted.classify(new.assign(u2="maybe"))
    with pytest.raises(enumix.InputError, match="no fit with 3 classes"):
        fitted.classify(new, 3)


def test_new_items_are_matched_by_name_and_else_by_place():
    answers = enumix.example("symptoms")[:200]
    fitted = enumix.fit(answers, items="sleep-hopeless", classes=3, sampler=None, starts=5, progress=False)
    assert fitted.solution().fit is None
    expected = fitted.classify(answers)
    shuffled = answers[["id", "sleep", "guilt", "sadness", "fatigue", "appetite", "hopeless"]]
    pd.testing.assert_frame_equal(fitted.classify(shuffled), expected)
    renamed = shuffled.rename(columns={"guilt": "blame"})
    pd.testing.assert_frame_equal(fitted.classify(renamed, items="sleep-hopeless"), expected)


def test_items_whose_parameters_would_share_a_name_are_refused():
    with pytest.raises(enumix.InputError, match="both be named `a=b=1`"):
        enumix.fit(pd.DataFrame({"a=b": [1, 2], "a": ["b=1", "c"]}), items=["a=b", "a"], classes=1, progress=False)


def test_the_commands_shorthands_are_keywords_too():
    wide = table(MESSY / "growth_wide.csv").rename(columns={"id": "who"}).set_index("who")
    columns = {"outcome": "y1-y5", "times": "0 1 2 3 4"}
    data, analysis, _ = prepare(wide, **columns, draws=50, sampler={"chains": 2}, starts=7, priors="paper")
    assert (analysis.sampler.draws, analysis.sampler.chains, analysis.starts) == (50, 2, 7)
    assert (analysis.priors.preset, data.id_name) == ("paper", "who")
    with pytest.raises(enumix.InputError, match="no use for `draws`"):
        prepare(wide, **columns, draws=50, sampler="none")


def test_mistakes_with_a_result_get_one_line(result, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(enumix.InputError, match="is a file"):
        result.save(tmp_path / "taken")
    with pytest.raises(enumix.InputError, match="no figure `2`"):
        result.figure(2)


@pytest.mark.parametrize("command", ["example", "classify {fit} {data}", "criteria {fit}/posterior_1.nc"])
def test_a_table_goes_only_to_a_new_csv_file(command, folder, tmp_path):
    arguments = [*command.format(fit=folder, data=MESSY / "growth_clean.csv").split(), "--out"]
    (tmp_path / "mine.csv").write_text("mine")
    statuses = [main([*arguments, str(tmp_path / name)]) for name in ("mine.csv", "new.xlsx", "deep/new.csv")]
    assert statuses == [2, 2, 0]
    assert (tmp_path / "mine.csv").read_text() == "mine"
    assert len(table(tmp_path / "deep" / "new.csv")) > 1


def test_a_count_that_cannot_be_identified_leaves_the_rest(tmp_path, capsys):
    flags = f"--items u1-u4 --classes 2,7 --draws 200 --warmup 200 --out {tmp_path}"
    assert main(["fit", str(MESSY / "lca_clean.csv"), *flags.split()]) == 0
    assert "7 classes have 34 free parameters" in " ".join(capsys.readouterr().out.split())
    loaded = enumix.load(tmp_path)
    assert loaded.recommended == 2
    assert loaded.table["parameters"].tolist() == [9, 34]
    assert set(loaded.criteria["classes"]) == {2}


def test_a_wild_outcome_is_named_and_users_text_stays_text(tmp_path, capsys):
    frame = table(MESSY / "growth_clean.csv")
    frame.loc[2, "y"] = 5000
    frame["id"] = frame["id"].replace({"1": "=1+1", "2": "<b>&a_b"})
    frame.rename(columns={"id": "=who", "y": "<i>y_&"}).to_csv(tmp_path / "a.csv", index=False)
    out = tmp_path / "out"
    flags = "--id =who --outcome <i>y_& --classes 1-2 --chains 2 --draws 200 --warmup 200 --no-ml"
    assert main(["fit", str(tmp_path / "a.csv"), *flags.split(), "--out", str(out)]) == 0
    assert "apostrophe" in capsys.readouterr().out
    assert table(out / "membership.csv")["'=who"][:2].tolist() == ["'=1+1", "<b>&a_b"]
    assert pd.read_parquet(out / "membership.parquet")["=who"][:2].tolist() == ["=1+1", "<b>&a_b"]
    assert "<i>y_" not in (out / "report.html").read_text()
    assert table(out / "downweighted.csv")["id"][0] == "'=1+1"
    loaded = enumix.load(out)
    assert loaded.recommended == 2
    slopes = loaded.estimates.query("classes == 2 and parameter == 'slope'")["mean"]
    assert slopes.tolist() == pytest.approx([0.444, 2.947], abs=0.1)


def test_every_file_describes_the_recommended_model(tmp_path):
    """One mistyped score makes a class of its own under normal residuals. The true residual variance is 0.25."""
    flags = f"--outcome y --classes 1-2 --chains 2 --draws 200 --warmup 300 --starts 5 --cores 1 --out {tmp_path}"
    assert main(["fit", str(FIXTURES / "one_typo.csv"), *flags.split()]) == 0
    summary, loaded = json.loads((tmp_path / "summary.json").read_text()), enumix.load(tmp_path)
    assert summary["recommended"] == 2 and summary["stated_recommended"] == loaded.stated.recommended
    assert (summary["model"]["residuals"], summary["analysis"]["residuals"]) == ("student_t", "normal")
    for membership in (table(tmp_path / "membership.csv"), loaded.membership):
        assert membership.query("classes == 2")["class"].value_counts().tolist() == pytest.approx([201, 99], abs=2)
    query = "classes == 2 and parameter == 'residual_variance'"
    assert table(tmp_path / "estimates.csv").query(query)["median"].max() < 0.5
    assert table(tmp_path / "stated" / "estimates.csv").query(query)["median"].min() > 100
    assert set(loaded.criteria["likelihood"]) == {"marginal", "conditional"}
    assert loaded.stated.analysis.residuals == "normal"
    (chosen,) = table(tmp_path / "models.csv").query("chosen").itertuples()
    assert (chosen.model, chosen.classes, chosen.measure) == ("t residuals", 2, "density")
    assert loaded.solution().model.analysis.residuals == "student_t"
    classified = loaded.classify(FIXTURES / "one_typo.csv")["class"]
    assert classified.value_counts().tolist() == pytest.approx([201, 99], abs=2)
    assert {"models.pdf", "classes.pdf"} <= {path.name for path in (tmp_path / "figures").iterdir()}


def test_a_folder_that_is_no_whole_result_gets_one_line(folder, tmp_path):
    with pytest.raises(enumix.InputError, match="not a saved fit"):
        enumix.load(tmp_path)
    shutil.copy(folder / "result.npz", tmp_path)
    with pytest.raises(enumix.InputError, match=r"posterior_1\.nc: there is no such file"):
        enumix.load(tmp_path)
    (tmp_path / "result.npz").write_bytes((folder / "result.npz").read_bytes()[:2000])
    with pytest.raises(enumix.InputError, match="damaged"):
        enumix.load(tmp_path)


def test_a_result_of_a_later_release_is_refused(folder, monkeypatch):
    monkeypatch.setattr("enumix.api.archive.FORMAT", 0)
    with pytest.raises(enumix.InputError, match="later release"):
        enumix.load(folder)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(enumix.InputError, match="did you mean `residuals`"):
        enumix.fit(MESSY / "growth_clean.csv", outcome="y", residual="laplace")


def test_a_fit_uses_one_blas_thread_and_gives_the_callers_setting_back(monkeypatch):
    def threads():
        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setattr("enumix.api.fitting.fit_prepared", lambda *_, **__: threads())
    enumix.fit(MESSY / "lca_yes_no.csv", items="u1-u5")
    with threadpool_limits(2):
        assert enumix.fit(MESSY / "lca_yes_no.csv", items="u1-u5") == {1}
        assert 2 in threads()
