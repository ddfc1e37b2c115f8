"""Sensitivity analysis: shifts against closed forms, class matching, and the standard sets of priors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reported

import enumix
from enumix.enumeration.sensitivity import sensitivity_analysis, shifts
from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.report.fit import Report


def rows(prior, estimates, sd=0.1):
    entries = [
        (prior, len(estimates), index, name, value, sd)
        for index, values in enumerate(estimates, start=1)
        for name, value in values.items()
    ]
    return pd.DataFrame(entries, columns=["prior", "classes", "class", "parameter", "estimate", "sd"])


def test_classes_are_matched_before_shifts_are_taken():
    first = rows("first", [{"a": 1.0, "b": 5.0}, {"a": 2.0, "b": 0.0}, {"a": 3.0, "b": 9.0}])
    other = rows("other", [{"a": 2.1, "c": 7.0}, {"a": 2.8, "c": 7.0}, {"a": 1.0, "c": 7.0}], sd=0.5)
    table = shifts(pd.concat([first, other, rows("other", [{"a": 1.0}])]))
    assert (table.loc[table["prior"] == "first", "shift"] == 0).all()
    moved = table[table["prior"] == "other"]
    assert list(zip(moved["class"], moved["parameter"], strict=True)) == [(1, "a"), (2, "a"), (3, "a")]
    np.testing.assert_allclose(moved["shift"], [0, 1, -2], atol=1e-9)
    np.testing.assert_allclose(moved["relative_change"], [0, 0.05, -0.2 / 3], atol=1e-9)


def test_one_class_estimates_move_as_the_beta_posterior_does():
    data = reported.binary().data.select(np.arange(400) < 12)
    table = sensitivity_analysis(reported.fit("lca", data, [1])).shifts.set_index(["prior", "parameter"])
    yes = data.answers[:, 2].sum()
    for prior, count in {"as analysed": 1, "weaker items": 0.25, "stronger items": 4, "Jeffreys": 0.5}.items():
        row = table.loc[prior, f"{reported.ITEMS[2]}=1"]
        assert row["estimate"] == pytest.approx((yes + count) / (12 + 2 * count), abs=4 * row["sd"] / np.sqrt(800))
    flat = table.loc["as analysed", f"{reported.ITEMS[2]}=1"]
    assert (flat["prior_lower"], flat["prior_upper"]) == pytest.approx((0.025, 0.975), abs=0.01)


def test_clear_classes_survive_the_standard_set():
    choices, moved = reported.sensitivity(reported.growth)
    assert set(choices["kind"]) == {"setting", "variance", "diffuse", "length"}
    assert "default priors" not in set(choices["prior"])
    assert (choices.loc[choices["recommended"], "classes"] == 2).all()
    means = moved[(moved["classes"] == 2) & moved["parameter"].isin(["intercept", "slope"])]
    assert means["shift"].abs().max() < 0.5


def test_a_strong_wrong_prior_is_exposed():
    priors = {"means": {"mean": [2, 0], "variance": 0.005}}
    enumeration = reported.fit("growth", reported.panel(), [1], priors=priors, robust_fallback=False)
    report = Report(enumeration, sensitivity=sensitivity_analysis(enumeration))
    statuses = {row[0].split(".")[0]: row[1] for row in report.tables["checklist"][0].rows}
    assert [statuses[point] for point in "389"] == ["passed", "look closer", "look closer"]


def test_the_standard_set_does_not_depend_on_units():
    data = reported.panel(40)
    rescaled = replace(data, outcome=1000 * data.outcome + 7, time=2000 + 12 * data.time)
    tables = [
        sensitivity_analysis(reported.fit("growth", each, [1], robust_fallback=False)).shifts
        for each in (data, rescaled)
    ]
    first, second = (
        table[table["parameter"].isin(["slope", "slope_variance", "residual_variance"])] for table in tables
    )
    np.testing.assert_allclose(first["shift"], second["shift"], atol=0.3)


def test_a_cubic_in_calendar_years_keeps_the_variants_that_can_be_stated():
    data = reported.panel(40)
    enumeration = reported.fit("growth", replace(data, time=2000 + data.time), [1], degree=3, robust_fallback=False)
    report = Report(enumeration, sensitivity=sensitivity_analysis(enumeration))
    kinds = report.sensitivity.choices.set_index("prior")["kind"]
    assert list(kinds[["larger variances", "tighter means"]]) == ["variance", "not run"]
    assert "The choice stays at 1 class" in report.summary_html()


@pytest.mark.parametrize(
    ("family", "analysis"),
    [
        ("growth", {"priors": {"preset": "diffuse"}}),
        ("growth", {"priors": {"preset": "paper"}, "class_specific": ["covariance", "residual_variance"]}),
        ("growth", {"priors": {"means": {"mean": [[5, 1], [1, 0]], "variance": 1}}, "random_effects": []}),
        ("growth", {"degree": 2, "residuals": "student_t", "time_specific": ["residual_variance"]}),
        ("lca", {"priors": {"preset": "diffuse"}}),
        ("lca", {"priors": {"thresholds": {"mean": [[-2] * 5, [2] * 5], "variance": 1}}}),
        ("lca", {"priors": {"probabilities": {"concentration": [3, 1]}}}),
    ],
)
def test_every_variant_is_a_valid_prior(family, analysis):
    data = {"growth": reported.panel(), "lca": reported.binary().data}[family]
    family = FAMILIES[family]

    def model(**changes):
        return family.model(data, family.analysis.parse(analysis | changes), 2)

    variants = family.module("prior_variants").variants(model(), model(priors={}).priors)
    resolved = {str(model(priors=variant.priors).priors) for variant in variants}
    assert len(resolved) == len(variants) >= 6


def test_it_needs_a_posterior_and_never_costs_the_main_fit():
    data = enumix.example("symptoms")
    options = {"items": list(data.columns[-3:]), "sensitivity": True, "progress": False, "draws": 100, "starts": 5}
    with pytest.raises(InputError, match="needs a sampler"):
        enumix.fit(data, **options | {"sampler": "none", "draws": None})
    assert enumix.fit(data, classes=19, **options).sensitivity is None
    start = {"start": {"share": [1 / 19] * 19}}
    assert enumix.fit(data, classes=[1, 19], sampler=start, **options).sensitivity is not None


def test_priors_by_item_are_varied_and_described():
    counts = {item: [2 + index, 1] for index, item in enumerate(reported.ITEMS)}
    enumeration = reported.fit("lca", reported.binary().data, [1], priors={"probabilities": {"concentration": counts}})
    report = Report(enumeration, sensitivity=sensitivity_analysis(enumeration))
    assert {"default priors", "weaker items", "stronger items"} <= set(report.sensitivity.choices["prior"])
    assert "Dirichlet with concentration as in the settings" in report.html()
