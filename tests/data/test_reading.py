"""Tables as people write them give the right values, and what is wrong or ambiguous is refused with its place."""

from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enumix.data import limits
from enumix.data.columns import to_columns
from enumix.data.reading import read
from enumix.data.source import Source
from enumix.data.store import from_arrays, to_arrays
from enumix.data.writing import write_csv
from enumix.errors import InputError

LONG = {"outcome": "y"}
WIDE = {"outcome": "y1,y2", "times": "0,1"}
PLAIN = [("a", 0, 1.5), ("a", 1, 2.5), ("b", 0, -3.25), ("b", 1, 1200)]


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(Source.parse({"file": tmp_path / name, **options}))

    return load


def of_frame(columns, **options):
    return read(Source.parse(options), pd.DataFrame(columns))


def cases(panel):
    return list(zip(panel.ids[panel.person], panel.time, panel.outcome, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,time,y\ra,0,1.5\ra,1,2.5\rb,0,-3.25\rb,1,1200",
        'sep=;\nid;time;y\na;0;1,5\na;1;2,5\nb;0;-3,25\nb;1;"1.200,00"\n',
        'ID, Time , Y,\n"a", 0, "1.5",\na,1,2.5,\n,,,\n\nb,0,\N{MINUS SIGN}3.25,\nb,1,"1,200",\n',
        "Study 7\n\nid\ttime\ty\na\t0\t1.5\na\t1\t2.5\n# moved\nb\t0\t-3.25\nb\t1\t1.2E3\nTotal\t\t1200.75\n",
        '"id" "time" "y"\n"1" "a" 0 1.5\n"2" "a" 1 2.5\n"3" "b" 0 -3.25\n"4" "b" 1 1200\n',
        "id|time|y\na|1|2.5\na|0|1.5\nid|time|y\nb|0|-3.25\nb|1|1200\nb|2|NA\nb|3|.\n\x1a",
        'note,y,time,id\n"two\nlines, quoted",1.5,0,a\n,2.5,1,a\n,-3.25,0,b \n,1200,1,b\n',
    ],
)
def test_dialects_give_the_same_panel(load, text):
    assert cases(load(text, **LONG)[0]) == PLAIN


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", LONG, "there are no data"),
        ("id,time,y\n", LONG, "no data below the header"),
        (b"id,time,y\nZ\xfc,0,1\n", LONG | {"encoding": "utf-8"}, "not utf-8 text"),
        ("id,time,score\na,0,1\n", {"id": "id", "outcome": "scor"}, "did you mean `score`"),
        ("id,time,y,y\na,0,1,2\n", LONG, "columns 3 and 4 are all named `y`"),
        ("id,time,y\na,0,1\na,1,2,5\n", LONG, "line 3 .* has 4 values for 3"),
        ("id,time,y\na,0,1\na,1\n", LONG, "line 3 .* has 2 values for 3"),
        ('id,time,y\na,0,1\n"a,1,2\nb,0,1\n', LONG, "line 3 opens a quotation mark"),
        ("id,time,y\na,0,1\na,1,<5\nb,0,inf\n", LONG, "`y` has text .* `<5` and `inf` in lines 3 and 4"),
        ('id,time,y,note\na,0,1,\na,1,2,"ill\nb,0,1,\nb,1,3,\n', LONG, "line 3 opens a quotation mark"),
        ("id,time,y\n7,0,1\n7.0,1,2\n8,0,3\n8,1,1\n", LONG, "`7` and `7.0` differ only in spelling"),
        ("id,time,y\na,0,1\n,1,2\n", LONG, "no id in line 3"),
        ("id,time,y\na,0,4\na,1,4\nb,0,4\n", LONG, "`y` is constant"),
        ("id,time,y\na,0,1\nb,1,2\nc,0,3\n", LONG, "nobody has more than one observation"),
        ("who,time,y\na,0,1\na,1,2\n", LONG, "--id"),
        ("id,time,y\nab,0,1\nAB,1,2\nc,0,3\nc,1,1\n", LONG, "`ab` and `AB` differ only in spelling"),
        ('id,time,y\na,0,"1,250"\na,1,"2,500"\n', LONG, "--decimal"),
        ("id,time,y\na,0,1.250\na,1,980\nb,0,870\nb,1,760\n", LONG, "`1.250` in line 2 may have decimals or thousands"),
        ("id,time,y\na,01/02/2020,1\na,03/04/2021,2\n", LONG, "`01/02/2020` in line 2 .* --date-format"),
        ("id,time,y\na,2020-01-01,1\na,2020-02-30,2\n", LONG, "`2020-02-30` is not a date .*line 3"),
        ("id,time,y\na,0,1\na,1,2\nb,0,3\nb,-999,4\n", LONG, "-999 looks like .* `time`"),
        ("id,time,y\na,0,1\na,1,2\nb,0,3\nb,9,4\n", LONG | {"missing": 9}, "could also be a time"),
        ("id,time,y\na,0,1\na,1,2\n", LONG | {"missing": "z=9"}, "no column `z`"),
        ("id,y1,y2\na,1,2\nb,2,1\n", WIDE | {"times": "0,1,2"}, "names 2 and --times gives 3"),
        ("id,y1,y2\na,1,2\nb,2,1\n", {"outcome": "y1,y2", "time": "0,1"}, "give --times 0,1"),
        ("id,time,y\na,pre,1\na,post,2\n", LONG, "--time-labels pre=0,post=1"),
        ("id,y1,y2\na,1,2\nb,2,1\na,1,2\n", WIDE, "id a, time 0 .lines 2 and 4, exact repeats"),
        ("a 1 2 3\nb 2 1 4\n", WIDE | {"names": "id y1 y2"}, "line 1 .* has 4 values for 3"),
        ("u,v\n1,1\n2,1\n", {"items": "u,v"}, "`v` is constant"),
        ("u,v\n1,1\n2,2\n9,1\n1,1\n", {"items": "u,v"}, "9 looks like .* `u` .line 4"),
        ("u,v\n" + "yes,a\nno,b\n" * 9 + "yse,a\n", {"items": "u,v"}, "both `yes` and `yse` .line 20"),
        ("u,v\nHow are you?,And now?\n" + "yes,a\nno,b\n" * 20, {"items": "u,v"}, "any answer of line 2"),
        ("u,v,w\n1,1,2.5\n2,2,1\n", {"items": "u,v", "count": "w"}, "not whole in line 2"),
    ],
)
def test_a_fault_is_named_with_its_place(load, text, options, message):
    with pytest.raises(InputError, match=message) as caught:
        load(text, **options)
    assert "\n" not in str(caught.value)


def test_another_encoding_is_read_when_named(load):
    panel, _ = load("id,time,y\nZü,0,1\nZü,1,2\nb,0,3\n".encode("cp1252"), encoding="cp1252", **LONG)
    assert panel.ids.tolist() == ["Zü", "b"]


def test_everyone_is_accounted_for(load):
    panel, account = load("id,time,y\na,0,1\na,1,2\nb,0,\nc,,5\nd,0,3\nd,,4\n", **LONG)
    assert panel.ids.tolist() == ["a", "d"]
    assert account.dropped == {"no observed outcome": ["b"], "no outcome with a time": ["c"]}
    assert (account.persons_read, account.persons_used, account.observations, account.missing) == (4, 2, 3, 1)
    assert "2, in lines 5 and 7" in account.notes[0]


def test_persons_without_answers_are_counted_by_their_counts(load):
    responses, account = load("u,v,n\n1,1,5\n,,3\n2,,2\n2,2,1\n3,3,0\n", items="u,v", count="n")
    assert (account.persons_read, account.persons_used, account.dropped) == (11, 8, {"no answer to any item": ["2"]})
    assert responses.categories == (("1", "2"), ("1", "2"))


@pytest.mark.parametrize(("rule", "kept"), [("first", [1]), ("last", [3]), ("mean", [2]), ("keep", [1, 3])])
def test_rules_for_duplicates(load, rule, kept):
    panel, _ = load("id,time,y\na,0,1\na,1,5\na,0,3\nb,0,7\n", duplicates=rule, **LONG)
    assert panel.outcome.tolist() == [*kept, 5, 7]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2020-01-31", "2020-03-01"),
        ("31.01.2020", "1.3.2020"),
        ("1/31/2020", "3/1/2020"),
        ("31-Jan-20", "01-Mar-20"),
        ("20200131", "20200301"),
        ("2020-01-31T02:00+02:00", "2020-03-01T00:00Z"),
    ],
)
def test_dates_become_times_from_the_earliest(load, first, second):
    panel, account = load(f"id,time,y\na,{first},1\na,{second},2\nb,{second},3\n", time_unit="days", **LONG)
    assert (panel.time.tolist(), panel.time_name) == ([0, 30, 30], "days since 2020-01-31")
    assert account.source.time_origin == date(2020, 1, 31)


def test_time_may_count_from_each_persons_first():
    when = pd.to_datetime(["2020-01-01", "2020-01-15", "2021-05-01", "2021-05-15"])
    columns = {"id": [1, 1, 2, 2], "time": when, "y": [1, 2, 3, 4]}
    panel, _ = of_frame(columns, time_origin="first", time_unit="weeks", **LONG)
    assert (panel.time.tolist(), panel.occasion.tolist()) == ([0, 2, 0, 2], [0, 1, 0, 1])


def test_individual_times_keep_their_waves(load):
    wide, _ = load("y1,t1,y2,t2\n1,6.1,2,8.2\n-999,-999,4,7.9\n", outcome="y1-y2", time="t1-t2", missing=-999)
    long, _ = load("id,w,time,y\n1,1,6.1,1\n1,2,8.2,2\n2,2,7.9,4\n", wave="w", **LONG)
    assert cases(wide) == cases(long) == [("1", 6.1, 1), ("1", 8.2, 2), ("2", 7.9, 4)]
    assert wide.occasion.tolist() == long.occasion.tolist() == [0, 1, 1]


def test_new_persons_get_the_fitted_waves():
    columns = {"id": [1, 1, 1, 2], "w": [2, 4, 6, 4], "time": [0.5, 1.5, 2.5, 1.5], "y": [1, 2, 3, 4]}
    late = pd.DataFrame({"id": [3], "w": [6], "time": [2.5], "y": [5]})
    for options in ({"wave": "w"}, {}, {"time_origin": 0.5}):
        fitted, account = of_frame(columns, **options, **LONG)
        assert read(account.source, late, like=fitted)[0].occasion.tolist() == [2]


def test_a_range_of_columns_means_the_same_columns_for_new_persons():
    frame = pd.DataFrame({"jan": [1, 2], "feb": [3, 5], "mar": [4, 7], "apr": [6, 8]})
    fitted, account = of_frame(frame, outcome="jan-apr", times="0,1,2,3")
    assert cases(read(account.source, frame[["jan", "mar", "feb", "apr"]], like=fitted)[0]) == cases(fitted)


@pytest.mark.parametrize(("common", "rare"), [("Stage II", "Stage III"), ("II", "I"), ("Type A", "Type C")])
def test_lettered_categories_are_no_slips(common, rare):
    assert set(of_frame({"u": [common] * 20 + [rare]}, items="u")[0].categories[0]) == {common, rare}


def long_frame(outcome, waves=4):
    return {"id": np.arange(len(outcome)) // waves, "time": np.arange(len(outcome)) % waves, "y": outcome}


@pytest.mark.parametrize(
    ("draw", "code"),
    [
        (lambda rng: rng.normal(25, 5, 800).round(2), -9),
        (lambda rng: rng.normal(100, 15, 800).round(2), 99),
        (lambda rng: rng.integers(1, 6, 800), 9),
        (lambda rng: rng.integers(0, 61, 800), 98),
        (lambda rng: rng.lognormal(5, 1, 800).round(1), 999),
        (lambda rng: rng.exponential(5000, 800).round(), -999),
        (lambda rng: rng.gamma(1.2, 9, 800).round(), -1),
        (lambda rng: rng.normal(70, 8, 800).round(1), 99),
    ],
)
def test_a_forgotten_code_is_found_and_can_be_called_real(draw, code):
    outcome = draw(np.random.default_rng(1))
    outcome[::40] = code
    with pytest.raises(InputError, match=f"--missing={code},"):
        of_frame(long_frame(outcome), **LONG)
    assert of_frame(long_frame(outcome), not_missing=code, **LONG)[0].observations == 800


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(100, 15, 400).round(),
        lambda rng: rng.normal(70, 10, 400).round(),
        lambda rng: rng.normal(0, 3, 400).round(),
        lambda rng: rng.poisson(2, 400),
        lambda rng: rng.integers(1, 10, 400),
        lambda rng: rng.integers(1, 100, 400),
        lambda rng: rng.integers(-3, 4, 400),
        lambda rng: rng.normal(90, 12, 400).round().clip(0, 99),
        lambda rng: rng.normal(80, 12, 400).round(2).clip(0, 99),
        lambda rng: rng.normal(5.5, 1.2, 400).round(2).clip(1, 7),
        lambda rng: rng.normal(-0.3, 0.5, 400).round(2).clip(-1, 1),
        lambda rng: np.r_[5000, rng.normal(25, 3, 399)],
    ],
)
def test_real_values_are_not_taken_for_codes(draw):
    for seed in range(10):
        assert of_frame(long_frame(draw(np.random.default_rng(seed))), **LONG)[0].observations == 400


def test_a_ceiling_that_could_be_a_code_is_pointed_out():
    outcome = np.random.default_rng(0).normal(85, 12, 400).round(1).clip(0, 99)
    assert f"99 in {(outcome == 99).sum()} cells, is taken as real" in of_frame(long_frame(outcome), **LONG)[1].notes[0]
    assert not of_frame(long_frame(outcome), not_missing=99, **LONG)[1].notes


def test_a_categorical_outcome_and_an_idle_order_are_pointed_out():
    assert "only the values 0 and 1" in of_frame(long_frame(np.arange(60) % 2), **LONG)[1].notes[0]
    assert "no item has `yse`" in of_frame({"u": ["yes", "no"]}, items="u", categories="yse,no")[1].notes[0]


def test_a_wave_may_be_constant_only_at_the_end_of_a_scale():
    assert "Every value of `y1` is 0." in of_frame({"y1": 0, "y2": [0, 1] * 4}, **WIDE)[1].notes
    with pytest.raises(InputError, match="`y1` is constant"):
        of_frame({"y1": 0, "y2": [-1.5, 1] * 4}, **WIDE)


def test_a_missing_code_spares_ids_and_ordinary_times():
    panel, _ = of_frame(long_frame(np.r_[99, np.arange(479) / 10], waves=240), missing=99, **LONG)
    assert (panel.observations, (panel.time == 99).sum()) == (479, 2)


def test_categories_follow_numbers_labels_or_the_order_given(tmp_path):
    ordered = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    frame = {"u": [10, 2, None], "v": ordered, "w": [True, False, True], "x": ["None", "NA", "Some"]}
    responses, _ = of_frame(frame, items="u-x")
    assert responses.categories == (("2", "10"), ("low", "mid", "high"), ("False", "True"), ("None", "Some"))
    assert responses.answers.T.tolist() == [[1, 0, -1], [0, 2, 1], [1, 0, 1], [0, -1, 1]]
    responses, _ = of_frame({"u": ["y", "no", "yes", "?"]}, items="u", recode="y=yes", categories="yes,no", missing="?")
    assert (responses.categories, responses.answers.ravel().tolist()) == ((("yes", "no"),), [0, 1, 0])
    labels = {"u": {1: "yes", 2: "no", 8: "refused"}}
    pyreadstat.write_sav(pd.DataFrame({"u": [2.0, 1, 8]}), tmp_path / "a.sav", variable_value_labels=labels)
    responses, _ = read(Source.parse({"file": tmp_path / "a.sav", "items": "u", "missing": "refused"}))
    assert (responses.categories, responses.answers.ravel().tolist()) == ((("yes", "no"),), [1, 0])


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".dta"])
def test_typed_formats_keep_ids_and_dates(tmp_path, suffix):
    when = pd.to_datetime(["2020-01-01", "2020-01-08"] * 2)
    frame = pd.DataFrame({"id": ["007", "007", "7", "7"], "time": when, "y": [30.13, 2, np.nan, 4]})
    path = tmp_path / f"data{suffix}"
    if suffix == ".dta":
        frame.astype({"y": "float32"}).to_stata(path, write_index=False, convert_dates={"time": "td"})
    else:
        (frame.to_parquet if suffix == ".parquet" else frame.to_excel)(path, index=False)
    panel, _ = read(Source.parse({"file": path, "time_unit": "weeks", **LONG}))
    assert cases(panel) == [("007", 0, 30.13), ("007", 1, 2), ("7", 1, 4)]


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".dta", ".sav", ".rds"])
def test_a_damaged_or_foreign_file_gets_one_line(load, suffix):
    with pytest.raises(InputError, match=r"cannot be read as|are not read"):
        load("id,time,y\n", name=f"data{suffix}", **LONG)


def test_a_workbook_with_two_sheets_of_data_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"about": ["id"]}).to_excel(book, sheet_name="Notes")
        for name, shift in (("Boys", 0), ("Girls", 10)):
            pd.DataFrame(long_frame(np.arange(8.0) + shift)).to_excel(book, sheet_name=name, startrow=2, startcol=1)
    with pytest.raises(InputError, match="Boys and Girls all hold these columns"):
        read(Source.parse({"file": tmp_path / "a.xlsx", **LONG}))
    assert read(Source.parse({"file": tmp_path / "a.xlsx", "sheet": 3, **LONG}))[0].outcome[0] == 10


def test_a_table_beyond_a_limit_is_refused(load, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "rows", 2)
    with pytest.raises(InputError, match="3 rows are more than the limit of 2"):
        load("id,time,y\na,0,1\na,1,2\nb,0,3\n", **LONG)


def test_only_formulas_are_changed_in_a_csv(tmp_path):
    write_csv(tmp_path / "a.csv", {"=id": ["=1+1", "@x", "-12", "007", "a<b&_", None], "p": [0.1, np.nan, 1, 2, 3, 4]})
    assert (tmp_path / "a.csv").read_text().split() == [
        "'=id,p",
        "'=1+1,0.1",
        "'@x,",
        "-12,1",
        "007,2",
        "a<b&_,3",
        ",4",
    ]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    ids=st.lists(st.text('ab07,;"\n <ü', min_size=1).map("<{}>".format), min_size=2, max_size=5, unique=True),
    wide=st.booleans(),
    seed=st.integers(0, 99),
)
def test_a_panel_survives_storing_and_export(tmp_path_factory, ids, wide, seed):
    rng = np.random.default_rng(seed)
    times = np.arange(3 * len(ids)) + rng.random(3 * len(ids))
    columns = {"id": np.repeat(ids, 3), "w": [1, 2, 3] * len(ids), "time": times, "y": rng.normal(size=len(times))}
    panel = from_arrays(to_arrays(of_frame(columns, wave="w", **LONG)[0], "x"), "x")
    path = tmp_path_factory.mktemp("export") / "a.csv"
    write_csv(path, to_columns(panel, wide=wide))
    again, _ = read(Source.parse({"file": path} | ({"outcome": "y1-y3", "time": "time1-time3"} if wide else LONG)))
    assert cases(again) == list(zip(columns["id"], times, columns["y"], strict=True))


def test_settings_may_be_numpy_and_pandas_values():
    frame = pd.DataFrame([[1, 2, -9], [3, 1, 4]], index=pd.Index(["a", "b"], name="id"))
    source = Source.parse({"outcome": frame.columns, "times": np.arange(3), "missing": np.int64(-9)})
    assert cases(read(source, frame)[0]) == [("a", 0, 1), ("a", 1, 2), ("b", 0, 3), ("b", 1, 1), ("b", 2, 4)]
