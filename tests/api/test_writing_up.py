"""From a saved fit to the user's own choice of classes, in their own frame and in their paper."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import docx
import numpy as np
import pandas as pd
import pytest

import enumix
from enumix.api.progress import showing
from enumix.cli import main
from enumix.report.advice import as_typed
from enumix.report.references import WORKS

CLEAN = Path(__file__).parents[1] / "fixtures" / "messy" / "growth_clean.csv"
SHORT = {"outcome": "y", "chains": 2, "warmup": 200, "draws": 200, "starts": 5, "cores": 1, "search": False}
NAMES = ["<b>High</b>", "=Low", "Rest & co"]


@pytest.fixture(scope="module")
def result():
    return enumix.fit(CLEAN, classes="1-3", **SHORT)


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    from enumix.api.archive import write_archive

    folder = tmp_path_factory.mktemp("fit")
    write_archive(result, folder)
    return folder


def test_the_summary_fits_a_screen_and_ends_with_the_answer(result):
    lines = result.summary().splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    assert lines[0].startswith("Read 150 persons") and "onditional" not in result.summary()
    assert " ".join(result.summary().split()).endswith(result.recommendation)
    (slopes,) = (line.split()[1:] for line in lines if line.split()[:1] == ["Slope"])
    expected = result.estimates.query("classes == 2 and parameter == 'slope'")["estimate"]
    assert list(map(float, slopes)) == pytest.approx(expected.tolist(), abs=0.01)


def test_another_count_is_written_up_named_and_reordered(result, folder, tmp_path, capsys):
    out, new = tmp_path / "paper", tmp_path / "new.csv"
    flags = ["--classes", "3", "--order", "2,3,1", "--class-names", ",".join(NAMES), "--out", str(out)]
    assert main(["report", str(folder), *flags]) == 0
    assert "the one that you chose, with 3 classes" in capsys.readouterr().out
    chosen = enumix.load(out)
    assert (chosen.recommended, chosen.chosen) == (2, 3)
    before, after = result.solution(3), chosen.solution()
    np.testing.assert_allclose(after.estimates.mean, before.estimates.mean[[1, 2, 0]])
    np.testing.assert_allclose(after.estimates.ml, before.estimates.ml[[1, 2, 0]])
    np.testing.assert_allclose(after.classification.table, before.classification.table[[1, 2, 0]][:, [1, 2, 0]])
    former = result.membership.query("classes == 3")["class"]
    expected = former.map({2: NAMES[0], 3: NAMES[1], 1: NAMES[2]}).tolist()
    assert chosen.membership.query("classes == 3")["class_name"].tolist() == expected
    assert main(["classify", str(out), str(CLEAN), "--out", str(new)]) == 0
    assert (pd.read_csv(new)["class_name"].str.lstrip("'") == expected).mean() > 0.95
    text = " ".join(paragraph.text for paragraph in docx.Document(out / "writeup.docx").paragraphs)
    assert "We report the 3-class solution instead" in text and all(name in text for name in NAMES)
    assert NAMES[0] not in (out / "report.html").read_text(encoding="utf-8")


def test_a_caution_follows_its_class(result):
    solution = result.solution(3)
    flag = solution.flags[0]._replace(message="Classes 1 and 3 are twins, and class 2 holds 3 persons.")
    enumeration = replace(result.enumeration, solutions={3: replace(solution, flags=(flag,))})
    (moved,) = replace(result, enumeration=enumeration).choose(3, order=[2, 3, 1]).solution().flags
    assert moved.message == "Classes 3 and 2 are twins, and class 1 holds 3 persons."


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"classes": 9}, "no fit with 9 classes"),
        ({"names": "a,b,c"}, "a name for each, not 3"),
        ({"names": "a,a"}, "a name of its own"),
        ({"order": "1,1"}, "each class's number once"),
    ],
)
def test_a_wrong_choice_is_refused(result, choice, message):
    with pytest.raises(enumix.InputError, match=message):
        result.choose(**choice)


@pytest.mark.parametrize("kind", [int, float, str, "Int64", "category", object])
def test_classes_join_the_users_frame_whatever_the_type_of_its_ids(result, kind):
    frame = pd.read_csv(CLEAN).sample(frac=1, random_state=0)
    frame.iloc[0, 0] = 9999
    by_id = result.membership.query("classes == 2").astype({"id": int}).set_index("id")["probability_1"]
    own = frame.astype({"id": kind})
    for given in (own, own.set_index("id")):
        merged = result.add_classes(given)
        pd.testing.assert_frame_equal(merged[given.columns], given)
        np.testing.assert_array_equal(merged["probability_1"], frame["id"].map(by_id))
    with pytest.raises(enumix.InputError, match="give a `prefix`"):
        result.add_classes(merged)


def test_classes_may_be_named_by_number(result):
    assert result.choose(2, names={2: "High", 1: "Low"}).choice.names == ("Low", "High")
    for wrong in ({0: "Low", 1: "High"}, 2):
        with pytest.raises(enumix.InputError, match="name"):
            result.choose(2, names=wrong)


def test_a_result_and_its_figures_can_be_pickled_after_use(result):
    figure = result.figure(result.figure_names[0])
    assert pickle.loads(pickle.dumps(result)).recommendation == result.recommendation
    assert len(pickle.loads(pickle.dumps(figure)).axes) == len(figure.axes)


def test_fits_of_the_same_data_are_compared_and_others_refused(result):
    frame = pd.read_csv(CLEAN)
    flat = enumix.fit(frame[::-1], classes=2, degree=0, random_effects=["intercept"], robust_fallback=False, **SHORT)
    table = enumix.compare({"line": result, "flat": flat}).set_index(["fit", "classes"])
    assert list(enumix.compare(iter([result, flat]))["fit"].unique()) == ["fit 1", "fit 2"]
    assert table.loc[("flat", 2), "model"] == "degree 0; random_effects intercept"
    best = result.solution(int(table["loo"].idxmin()[1]))
    difference = flat.solution().pointwise_loo[::-1] - best.pointwise_loo
    expected = difference.sum(), difference.std() * np.sqrt(150)
    assert tuple(table.loc[("flat", 2), ["loo_difference", "loo_difference_se"]]) == pytest.approx(expected)
    assert "flat (degree 0; random_effects intercept) favoured 2 classes" in " ".join(
        result.choose(beside={"flat": flat}).report.writeup["Results"]
    )
    for other, cause in ((frame[5:], "150 and 149 persons"), (frame.eval("y = y * 2"), "different values")):
        with pytest.raises(enumix.InputError, match=cause):
            enumix.compare(result, enumix.fit(other, outcome="y", classes=1, sampler="none", search=False))


def test_the_write_up_hides_no_failure_and_cites_what_it_lists(result):
    solution = result.solution(2)
    failed = solution.checks[0]._replace(p_value=0.0, rejected=True)
    estimates = solution.estimates._replace(rhat=np.full_like(solution.estimates.rhat, 1.234))
    worse = replace(solution, checks=(failed, *solution.checks[1:]), estimates=estimates)
    advice = result.enumeration.recommendation._replace(try_more=True)
    enumeration = replace(result.enumeration, solutions={1: result.solution(1), 2: worse}, recommendation=advice)
    writeup = replace(result, enumeration=enumeration).report.writeup
    text = " ".join(writeup["Method"] + writeup["Results"])
    assert f"1 showed misfit: {failed.name.replace('_', ' ')} (p < " in text
    assert "largest R-hat was 1.234" in text and "at least 2 classes" in text
    assert not any(words in text for words in ("try more", "((", "`"))
    assert (
        writeup["References"] == [WORKS[words] for words in WORKS if words in text] and len(writeup["References"]) > 5
    )


@pytest.mark.parametrize(
    ("text", "flag", "keyword"),
    [
        ("`sampler.thin`", "--thin", "thin="),
        ("`sampler: none`", "--ml-only", 'sampler="none"'),
        ("`search: false`", "--no-search", "search=False"),
        ("`degree: 2`", "--degree 2", "degree=2"),
        ("`class_specific: [covariance]`", "--class-specific covariance", 'class_specific=["covariance"]'),
        ("--missing=-9,-8", "--missing=-9,-8", 'missing="-9,-8"'),
        ("`my_column`", "`my_column`", "`my_column`"),
    ],
)
def test_advice_names_what_its_reader_would_type(text, flag, keyword):
    assert as_typed(f"Try {text}.", as_flags=True) == f"Try {flag}."
    assert as_typed(f"Try {text}.", as_flags=False) == f"Try {keyword}."


def test_a_notebook_gets_one_bar_which_goes_at_the_end(monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda content, raw: shown.append(content["text/html"]))
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: handle))
    for wanted in (True, False):
        with showing(shown=wanted) as bar:
            bar(1, 4, "a<b")
    assert shown == ['<progress value="1" max="4"></progress> a&lt;b', ""]


def test_predictors_are_printed_tabled_and_given_their_prior():
    frame = enumix.example("reading")
    options = {"id": "child", "time": "grade", "outcome": "reading", "predictors": "sex"}
    fitted = enumix.fit(frame, classes=3, **SHORT | options)
    logit = fitted.estimates.query("parameter == 'logit~sex=girl'")["estimate"].iloc[2]
    (table,) = fitted.report.tables["predictors"]
    assert float(table.rows[3][3]) == pytest.approx(np.exp(logit), abs=0.005) and logit < 0
    assert " ".join(table.rows[3][3:]) in " ".join(fitted.summary().split())
    assert any("logit" in subject for subject, _ in fitted.report.tables["priors"][0].rows)
