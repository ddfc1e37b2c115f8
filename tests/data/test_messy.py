"""Two clean files, saved in the ways that users save them, give the clean data or a message that names the cause."""

from pathlib import Path

import numpy as np
import pytest

from enumix.data.reading import read
from enumix.data.source import Source
from enumix.errors import InputError

MESSY = Path(__file__).parents[1] / "fixtures" / "messy"
LONG = {"id": "id", "time": "time", "outcome": "y"}
WIDE = {"outcome": "y1,y2,y3,y4,y5", "times": "0,1,2,3,4"}
ITEMS = {"items": "u1-u5"}


def load(name, **settings):
    return read(Source.parse({"file": MESSY / name, **settings}))


def cases(panel):
    return list(zip(panel.ids[panel.person], panel.occasion, panel.time, panel.outcome, strict=True))


@pytest.mark.parametrize(
    ("name", "settings", "note"),
    [
        ("growth_excel_european.csv", {"id": "Person", "time": "Welle", "outcome": "Gedächtnis (Punkte)"}, "comma"),
        ("growth_wide.csv", WIDE, "times 0, 1, 2, 3 and 4"),
        ("growth_duplicate_rows.csv", LONG | {"duplicates": "first"}, "the first was used"),
        ("growth_mplus.dat", WIDE | {"names": "id y1-y5", "missing": -999}, "-999"),
        ("growth_undeclared_99.csv", LONG | {"missing": 99}, "99"),
        ("growth_undeclared_99.csv", LONG | {"missing": {"y": 99}}, "y=99"),
        ("growth_title_row.xlsx", LONG, "header was taken from row 2 (id, time and y)"),
        ("growth_title_row.xlsx", LONG | {"sheet": "Data", "header_row": 2}, "sheet `Data`"),
        ("growth_spss_user_missing.sav", LONG, ""),
        ("growth_stata.dta", LONG, ""),
    ],
)
def test_growth_files_give_the_clean_panel(name, settings, note):
    panel, account = load(name, **settings)
    assert cases(panel) == cases(load("growth_clean.csv", **LONG)[0])
    assert (account.persons_read, account.persons_used, account.observations, account.missing) == (150, 150, 704, 46)
    assert note in " ".join(account.notes)


def test_the_intercepts_year_is_stated():
    clean, _ = load("growth_clean.csv", **LONG)
    raw, account = load("growth_calendar_year.csv", **LONG | {"time": "year"})
    assert np.array_equal(raw.time, 2010 + 2 * clean.time)
    assert "level at year 0" in account.notes[0]
    moved, account = load("growth_calendar_year.csv", **LONG | {"time": "year", "time_origin": 2010})
    assert np.array_equal(moved.time, 2 * clean.time)
    assert moved.time_name == "year - 2010"
    assert "level at year 2010" in account.notes[0]


def test_large_outcomes_are_not_mistaken_for_codes():
    assert np.allclose(
        load("growth_outcome_x1000.csv", **LONG)[0].outcome, 1000 * load("growth_clean.csv", **LONG)[0].outcome
    )


def test_ids_stay_as_typed():
    panel, _ = load("growth_text_ids_unsorted.csv", **LONG)
    special = {"007": "1", "7": "2", "NA": "3", "1E5": "4"}
    renamed = [(special.get(name) or str(int(name[-3:])), *rest) for name, *rest in cases(panel)]
    assert sorted(renamed) == sorted(cases(load("growth_clean.csv", **LONG)[0]))


@pytest.mark.parametrize(
    ("name", "categories"),
    [
        ("lca_coded_1_2.csv", ("1", "2")),
        ("lca_yes_no.csv", ("no", "yes")),
        ("lca_yes_no_inconsistent.csv", ("no", "yes")),
    ],
)
def test_item_files_give_the_clean_answers(name, categories):
    responses, account = load(name, **ITEMS)
    assert np.array_equal(responses.answers, load("lca_clean.csv", **ITEMS)[0].answers)
    assert responses.categories == (categories,) * 5
    assert ("`Yes` was merged with `yes`" in " ".join(account.notes)) == ("inconsistent" in name)


def test_patterns_stand_for_their_persons():
    responses, account = load("lca_pattern_frequencies.csv", count="freq", **ITEMS)
    patterns, counts = np.unique(load("lca_clean.csv", **ITEMS)[0].answers, axis=0, return_counts=True)
    assert np.array_equal(responses.answers, patterns)
    assert np.array_equal(responses.counts, counts)
    assert (account.persons_read, account.persons_used) == (400, 400)


@pytest.mark.parametrize(
    ("name", "settings", "phrases"),
    [
        (
            "growth_duplicate_rows.csv",
            LONG,
            [
                "id 12, time 1 (lines 58 and 59, exact repeats)",
                "id 47, time 0 (lines 233 and 234, exact repeats)",
                "id 103, time 2 (lines 516 and 517, in conflict: 34.96 and 39.06)",
                "--duplicates",
            ],
        ),
        ("growth_mplus.dat", WIDE, ["no header", "--names"]),
        ("growth_mplus.dat", WIDE | {"names": "id,y1,y2,y3,y4,y5"}, ["46 cells", "--missing=-999"]),
        ("growth_undeclared_99.csv", LONG, ["46 cells of `y`", "12.97 to 47.81", "--missing=99"]),
        ("growth_title_row.xlsx", LONG | {"header_row": 1}, ["`Memory study", "--header-row"]),
        ("growth_wide.csv", {"outcome": "y1-y5"}, ["--times"]),
        ("lca_pattern_frequencies.csv", ITEMS, ["`freq` looks like counts", "--count freq"]),
    ],
)
def test_a_needed_setting_is_named(name, settings, phrases):
    with pytest.raises(InputError) as caught:
        load(name, **settings)
    for phrase in (name, *phrases):
        assert phrase in str(caught.value)
