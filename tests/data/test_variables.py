"""Indicators, predictors and covariates are read as the right values, or refused with the cause."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from enumix.data.columns import to_columns
from enumix.data.design import Design, Term
from enumix.data.reading import read
from enumix.data.sets import Profiles
from enumix.data.source import Source
from enumix.data.store import from_arrays, to_arrays
from enumix.errors import InputError

WIDE = {"outcome": "y1,y2", "times": "0,1"}
PERSONS = {
    "id": list("abcd"),
    "y1": [1.0, 2, 3, 4],
    "y2": [2.5, 1, 5, 3],
    "stress_1": [0.5, 1.5, 2.5, 3.5],
    "stress_2": [1.5, np.nan, 2.0, 1.0],
    "sex": ["male", "female", "Male", None],
    "site": [3, 1, 2, 1],
}


def of_frame(columns, like=None, **options):
    return read(Source.parse(options), pd.DataFrame(columns), like)


def test_a_wide_table_gives_fixed_and_changing_variables():
    panel, account = of_frame(PERSONS, **WIDE, variables="sex,stress,site", categorical="site", reference="sex=male")
    design = panel.design(["stress", "sex", "site"])
    assert design.names == ("stress", "sex=female", "site=2", "site=3")
    assert design.matrix.tolist() == [[0.5, 0, 0, 1], [1.5, 0, 0, 1], [1.5, 1, 0, 0], [2.5, 0, 1, 0], [2, 0, 1, 0]]
    assert panel.person_design(["sex"]).matrix.tolist() == [[0], [1], [0]]
    assert (account.persons_read, account.dropped) == (4, {"no value of `sex`": ["d"]})
    assert any("without `stress` were left out: 1" in note for note in account.notes)
    with pytest.raises(InputError, match="`stress` changes within 2 of the persons, such as id a"):
        panel.person_design(["stress"])
    named, _ = of_frame(PERSONS, **WIDE, variables="sex,load", varying="load=stress_1,stress_2")
    assert named.design(["load"]).matrix.tolist() == design.matrix[:, :1].tolist()
    assert panel.select(np.array([False, True, True])).design(["stress"]).matrix[:, 0].tolist() == [1.5, 2.5, 2]


@pytest.mark.parametrize("wide", [False, True])
def test_variables_survive_the_store_and_the_export(wide):
    panel, _ = of_frame(PERSONS, **WIDE, variables="sex,stress")
    stored = from_arrays(to_arrays(panel))
    layout = WIDE if wide else {"outcome": "y"}
    again, _ = of_frame(to_columns(stored, wide=wide), **layout, variables="sex,stress")
    assert again.variables == panel.variables
    assert again.values.tolist() == panel.values.tolist()


def test_a_fixed_variable_may_stand_on_one_row_of_a_long_table():
    table = {"id": list("aabb"), "time": [0, 1, 0, 1], "y": [1, 2, 4, 3], "age": [30, None, None, 41]}
    assert of_frame(table, outcome="y", variables="age")[0].values[:, 0].tolist() == [30, 30, 41, 41]


def test_labelled_columns_are_categorical_and_new_persons_keep_the_fitted_coding(tmp_path):
    frame = pd.DataFrame(PERSONS).assign(sex=[2, 1, 2, 1], age=[18, 30, 41, 52])
    labels = {"sex": {1: "woman", 2: "man"}, "age": {18: "18 or under"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    panel, _ = read(Source.parse({"file": tmp_path / "a.sav", **WIDE, "variables": "sex,age", "reference": "sex=2"}))
    assert panel.variables == (("sex", ("man", "woman")), ("age", ()))
    new, _ = of_frame({"y1": [1], "y2": [2], "sex": ["Woman"], "age": [33]}, panel, **WIDE, variables="sex,age")
    assert new.person_design(["sex", "age"]).matrix.tolist() == [[1, 33]]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"x": 1}, {}, "`x` is constant"),
        ({"x": [1, 2, 3, -999]}, {}, "-999 looks like a missing-value code"),
        ({"x": list("abab")}, {"reference": "x=c"}, "nobody used has `c`"),
        ({"x": list("abab")}, {"reference": "z=a"}, "`z`, which is not a predictor"),
        ({"x_a": 1, "x_b": 2}, {}, "--varying x=x_a,x_b"),
        ({}, {"variables": "y1"}, "`y1` is itself being fitted"),
    ],
)
def test_bad_variables_are_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        of_frame(PERSONS | change, **WIDE, **{"variables": "x"} | options)


def test_collinear_terms_are_named():
    a, b, c = np.random.default_rng(0).normal(size=(3, 20))
    design = Design(np.column_stack([a, b, c, 3 + 1e6 * (a - 2 * c)]), tuple(map(Term, "abcd")))
    with pytest.raises(InputError, match="`d` is collinear with `a` and `c`,"):
        design.check()
    first = Design(design.matrix[:, :3], design.terms[:3])
    first.check()
    with pytest.raises(InputError, match="`b` is collinear with `time`"):
        first.check(beside=Design(np.column_stack([np.ones(20), b]), (Term("intercept"), Term("time"))))


SCORES = {"a": [1.5, None, 3, None, 2], "b": [2, 4, 1, None, 7], "u": ["no", "yes", "", "", "no"], "x": [1, 2, 4, 3, 2]}


@pytest.mark.parametrize("items", [None, "u"])
def test_indicators_keep_their_missing_values(items):
    data, account = of_frame(SCORES, indicators="a,b", items=items, variables="x")
    data = from_arrays(to_arrays(data))
    assert type(data) is Profiles
    np.testing.assert_array_equal(data.scores, [[1.5, 2], [np.nan, 4], [3, 1], [2, 7]])
    assert data.answers.tolist() == ([[0], [1], [-1], [0]] if items else [[]] * 4)
    assert data.person_design(["x"]).matrix[:, 0].tolist() == [1, 2, 4, 2]
    assert (data.observations, account.dropped) == (10 if items else 7, {"no value on any indicator": ["4"]})
    new, _ = of_frame(to_columns(data.select(data.ids == "3")), data, indicators="b,a", items=items, variables="x")
    assert new.scores.tolist() == [[3, 1]]


def test_constant_and_duplicated_indicators_are_refused():
    a = np.random.default_rng(0).normal(size=30)
    for b, message in [
        (2.5, "`b` is constant"),
        (3 - 2 * a, "`b` duplicates `a`"),
        (1.0 * (a > 0), "name it in --items"),
    ]:
        with pytest.raises(InputError, match=message):
            of_frame({"a": a, "b": b}, indicators="a,b")


def test_a_value_that_the_fit_took_as_real_stays_so_unless_new_persons_pile_up_on_it():
    ages = np.r_[-1, np.arange(79) % 20 + 1]
    frame = pd.DataFrame({"id": np.arange(80).repeat(5), "time": np.tile(range(5), 80), "age": ages.repeat(5)})
    frame["y"] = np.random.default_rng(0).normal(size=400)
    source = Source.parse({"outcome": "y", "variables": "age"})
    fitted, _ = read(source, frame)
    assert np.array_equal(read(source, frame, like=fitted)[0].values, fitted.values)
    with pytest.raises(InputError, match="-1 looks like a missing-value code"):
        read(source, frame.assign(age=frame["age"].where(frame["id"] > 9, -1)), like=fitted)
