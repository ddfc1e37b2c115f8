"""`enumix relate`: its files, how it matches persons, and what it refuses."""

import numpy as np
import pandas as pd
import pytest

import enumix
from enumix.cli import main
from enumix.errors import InputError

N = 600


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(2)
    true = rng.random(N) < 0.35
    items = {f"u{k}": 1 * (rng.random(N) < np.where(true, 0.8, 0.2)) for k in range(1, 6)}
    others = {
        "sex": np.where(rng.random(N) < np.where(true, 0.7, 0.4), "male", "female"),
        "age": (40 + 5 * true + 10 * rng.normal(size=N)).round(1),
        "<b>job": np.where(true, rng.choice(["a", "b", "=c"], N, p=[0.6, 0.2, 0.2]), rng.choice(["a", "b", "=c"], N)),
    }
    return pd.DataFrame({"id": [f"{k:03d}" for k in range(N)], **items, **others})


@pytest.fixture(scope="module")
def result(table):
    return enumix.fit(table, items="u1-u5", classes="1-2", draws=300, warmup=300, search=False, progress=False, cores=1)


def test_the_command_writes_what_python_gives(result, table, tmp_path, capsys):
    fit, file, out = (str(tmp_path / name) for name in ("fit", "other.csv", "out"))
    result.save(fit)
    other = table.assign(age=table["age"].mask(table.index == 7))[3:][::-1]
    other.to_csv(file, index=False)
    roles = ["--predictors", "sex,age", "--distal", "age,<b>job", "--reference", "sex=male"]
    assert main(["relate", fit, file, "--id", "id", *roles, "--class-names", "Low,High", "--out", out]) == 0
    assert "Ids not in the table: 3 (000, 001 and 002)" in capsys.readouterr().out
    written = pd.read_csv(tmp_path / "out" / "relations.csv")
    given = result.choose(names="Low,High").relate(
        other, predictors="sex,age", distal=["age", "<b>job"], reference={"sex": "male"}
    )
    pd.testing.assert_frame_equal(written, pd.DataFrame(given), check_dtype=False)
    assert written["variable"].tolist()[:4] == ["sex=female", "age", "age", "age"]
    truth = [-np.log(0.7 / 0.3 * 0.6 / 0.4), 0.05, 40, 45]
    assert (abs(written["estimate"][:4] - truth) < 3 * written["se"][:4]).all()
    assert written[4:].groupby("class")["estimate"].sum().tolist() == pytest.approx([1, 1])
    assert given.tests.query("test == 'classes'")["df"].tolist() == [1, 1, 1, 2]
    assert given.dropped["id"].tolist() == ["000", "001", "002", "007"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;job" in page
    assert "<b>job" not in page
    assert "High against Low" in (tmp_path / "out" / "tables.tex").read_text(encoding="utf-8")
    assert main(["relate", fit, file, *roles, "--out", fit]) == 2
    assert enumix.load(fit).recommended == 2


def test_without_a_maximum_the_posterior_serves(result, table):
    options = {"draws": 300, "warmup": 300, "search": False, "progress": False, "cores": 1}
    bayesian = enumix.fit(table, items="u1-u5", classes=2, maximum_likelihood=False, **options)
    ours, theirs = (each.relate(table, predictors="sex", distal="age") for each in (bayesian, result))
    assert (ours.report.found.basis, theirs.report.found.basis) == ("posterior mean", "maximum of the likelihood")
    assert (abs(ours["estimate"] - theirs["estimate"]) < theirs["se"] / 4).all()
    assert ours["se"].tolist() == pytest.approx(theirs["se"].tolist(), rel=0.05)


def test_a_long_table_may_hold_a_value_on_one_row(result, table):
    long = pd.concat([table.assign(age=np.nan), table])
    assert result.relate(long, distal="age")["estimate"].equals(result.relate(table, distal="age")["estimate"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(id="p" + t["id"]), {"distal": "age"}, "ids do not match: only 0 of the fit's 600"),
        (lambda t: t.assign(id=range(N)), {"distal": "age"}, "`000` in the fit is `0` here"),
        (lambda t: pd.concat([t, t.assign(age=t["age"] + 1)]), {"predictors": "age"}, "`age` changes within 600"),
        (lambda t: t.assign(x=2), {"predictors": "x"}, "`x` is constant"),
        (lambda t: t.assign(x=12 * t["age"]), {"predictors": "age,x"}, "`x` is collinear with `age`"),
        (lambda t: t.assign(x=np.nan), {"distal": "x"}, "none of the fitted persons has a value"),
        (lambda t: t, {"distal": "u1"}, "fitted to `u1`"),
        (lambda t: t, {"distal": "agee"}, "did you mean `age`"),
        (lambda t: t, {"distal": "age", "classes": 1}, "no classes to compare"),
        (lambda t: t, {}, "--predictors, --distal or both"),
    ],
)
def test_a_fault_gets_a_clear_message(result, table, change, options, message):
    with pytest.raises(InputError, match=message):
        result.relate(change(table), **options)


def test_classes_that_overlap_too_much_get_a_warning(table):
    rng = np.random.default_rng(0)
    noisy = table.assign(
        **{u: np.where(rng.random(N) < 0.5, table[u], rng.integers(0, 2, N)) for u in table.columns[1:6]}
    )
    weak = enumix.fit(noisy, items="u1-u5", classes=2, sampler="none", search=False, progress=False, cores=1)
    with pytest.warns(UserWarning, match="overlap too much"):
        weak.relate(table, distal="age")
