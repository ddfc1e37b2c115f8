"""The result tables against plain loops over the same rows."""

import math
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from invented_cells import fail, invent, study_of, sweep
from scipy import stats

from enumix.study.summary import summarise

RECOVERY = ("recovery", "recovery_proper")
SIZES = {"size": sweep("population.n", [100, 200])}


def one(table, **values):
    """The only row with these values."""
    rows = table[(table[list(values)] == pd.Series(values)).all(axis="columns")]
    assert len(rows) == 1
    return rows.iloc[0]


def troubled(study):
    cells = invent(study)
    rng = np.random.default_rng(1)
    cells.fits["converged"] = rng.random(len(cells.fits)) > 0.3
    cells.criteria["value"] = (cells.criteria["value"] / 4).round()  # so that there are ties
    cells.criteria.loc[rng.random(len(cells.criteria)) < 0.02, "value"] = np.nan
    return fail(cells, rng.random(len(cells.fits)) < 0.05)


@pytest.mark.parametrize("policy", ["keep", "drop_fit", "drop_replicate"])
def test_rates_follow_the_policy(policy):
    study = study_of(factors=SIZES, replicates=80, selection={"unconverged": policy})
    cells = troubled(study)
    rates = summarise(study, cells)["selection_rates.csv"]
    values = cells.criteria.query("condition == 'n200' and likelihood == 'marginal' and criterion == 'waic'")
    values = {(row.replicate, row.classes): row.value for row in values.dropna().itertuples()}
    chosen, failed, unconverged = [], 0, 0
    for replicate, group in groupby(cells.fits.query("condition == 'n200'").itertuples(), lambda row: row.replicate):
        fits = list(group)
        loose = {fit.classes for fit in fits if not fit.converged and not fit.failure}
        unconverged += bool(loose)
        allowed = {"keep": {1, 2, 3}, "drop_fit": {1, 2, 3} - loose, "drop_replicate": set() if loose else {1, 2, 3}}
        if any((replicate, count) not in values for count in (1, 2, 3)):
            failed += 1
        elif allowed[policy]:
            chosen.append(min((values[replicate, count], count) for count in allowed[policy])[1])
    for count in (1, 2, 3):
        row = one(rates, size="n200", likelihood="marginal", criterion="waic", classes=count)
        rate = chosen.count(count) / len(chosen)
        assert (row["rate"], row["mcse"]) == pytest.approx((rate, math.sqrt(rate * (1 - rate) / len(chosen))))
        interval = stats.binomtest(chosen.count(count), len(chosen)).proportion_ci(method="wilson")
        assert (row["lower"], row["upper"]) == pytest.approx(interval, abs=1e-6)
        assert row[["replicates", "failed", "unconverged"]].tolist() == [len(chosen), failed, unconverged]
        assert row["dropped"] == 80 - failed - len(chosen)
        assert (row["dropped_fits"] > 0) == (policy != "keep")


def test_the_rules_are_scored_and_deviances_are_not():
    study = study_of(replicates=2, analysis={"sampler": "none"})
    cells = invent(study)
    cells.criteria.loc[cells.criteria["criterion"] == "bic", "value"] = [101, 100, 120, 130, 100, 120]
    cells.fits["bootstrap_lrt_p"] = [0.01, 0.01, np.nan, 0.01, 0.4, np.nan]
    chosen = summarise(study, cells)["selections.parquet"].groupby("criterion")["classes"].agg(list)
    assert set(chosen.index) == {"aic", "bic", "sabic", "bootstrap_lrt", "recommended"}
    assert chosen[["bic", "recommended", "bootstrap_lrt"]].tolist() == [[2, 2], [1, 2], [3, 2]]

    cells.fits["converged"] = [True, True, False] * 2
    study = study_of(replicates=2, selection={"unconverged": "drop_fit"})
    chosen = summarise(study, cells)["selections.parquet"]
    assert chosen.loc[chosen["criterion"] == "bootstrap_lrt", "classes"].tolist() == [2, 2]


def test_a_paired_difference_and_the_replicates_that_it_needs():
    study = study_of(replicates=200, selection={"mcse": 0.02})
    tables = summarise(study, invent(study))
    right = tables["selections.parquet"].query("likelihood == 'marginal'")
    right = right.pivot(index="replicate", columns="criterion", values="correct").astype(float)
    gaps = right["dic"] - right["loo"]
    pair = {"likelihood": "marginal", "criterion": "dic", "other_criterion": "loo"}
    row = one(tables["comparisons.csv"], scope="condition", **pair)
    assert (row["difference"], row["mcse"]) == pytest.approx((gaps.mean(), gaps.sem(ddof=0)))
    assert row["replicates_needed"] == math.ceil(gaps.var(ddof=0) / 0.02**2)
    row = one(tables["selection_rates.csv"], likelihood="marginal", criterion="dic", classes=2)
    assert row["replicates_needed"] == math.ceil(right["dic"].var(ddof=0) / 0.02**2)


@pytest.mark.parametrize(("factor", "gain"), [(SIZES["size"], math.sqrt(2)), (sweep("analysis.degree", [1, 2]), 1)])
def test_an_average_gains_precision_only_from_other_data(factor, gain):
    study = study_of(factors={"twice": factor}, replicates=50)
    cells = invent(study)
    half = len(cells.criteria) // 2
    cells.criteria["value"] = np.tile(cells.criteria["value"][:half], 2)
    table = summarise(study, cells)["correct_rates.csv"].query("likelihood == 'marginal' and criterion == 'dic'")
    single, average = table.iloc[0], one(table, scope="study")
    assert (average["correct"], gain * average["mcse"]) == pytest.approx((single["correct"], single["mcse"]))
    assert table[["too_few", "correct", "too_many"]].sum(axis="columns").to_numpy() == pytest.approx(1)


def test_a_condition_with_one_class_count_raises_no_average():
    study = study_of(factors={"counts": {"several": {}, "true": {"classes": [2]}}})
    table = summarise(study, invent(study))["correct_rates.csv"].query(
        "likelihood == 'marginal' and criterion == 'dic'"
    )
    assert one(table, scope="study")["correct"] == one(table, scope="condition", name="several")["correct"] < 1


def test_recovery_measures():
    study = study_of(replicates=100, selection={"unconverged": "drop_fit"})
    cells = troubled(study)
    table = summarise(study, cells)["recovery.csv"]
    fits = cells.fits.query("classes == 2 and converged")
    rows = cells.estimates.merge(fits[["replicate"]]).query("parameter == 'slope' and `class` == 1")
    count, errors = len(rows), rows["estimate"] - 0.5
    coverage = np.mean((rows["lower"] <= 0.5) & (rows["upper"] >= 0.5))
    expected = {
        "bias": errors.mean(),
        "bias_mcse": stats.sem(errors),
        "relative_bias": errors.mean() / 0.5,
        "empirical_se": errors.std(),
        "model_se": np.sqrt(np.mean(rows["sd"] ** 2)),
        "rmse": np.sqrt(np.mean(errors**2)),
        "coverage": coverage,
        "coverage_mcse": np.sqrt(coverage * (1 - coverage) / count),
        "width": 4 * rows["sd"].mean(),
        "accuracy": fits["accuracy"].mean(),
        "replicates": count,
    }
    row = one(table, parameter="slope", **{"class": 1})
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert row["failed"] + row["dropped"] + count == 100
    assert np.isnan(one(table, parameter="slope", **{"class": 2})["relative_bias"])


def test_a_missing_interval_is_a_miss_unless_the_fit_has_none():
    study = study_of(replicates=10, classes=[2])
    cells = invent(study)
    rows = cells.estimates
    rows[["lower", "upper"]] = -9.0, 9.0
    on_bound = (rows["replicate"] == 1) & (rows["parameter"] == "slope")
    rows.loc[on_bound | (rows["replicate"] > 8), ["lower", "upper"]] = np.nan
    table = summarise(study, cells)["recovery.csv"]
    assert [one(table, parameter=name, **{"class": 1})["coverage"] for name in ("slope", "intercept")] == [7 / 8, 1]
    rows.loc[on_bound, "estimate"] = rows["truth"]
    assert one(summarise(study, cells)["recovery.csv"], parameter="slope", **{"class": 1})["coverage"] == 1


def test_recoverys_monte_carlo_errors_match_its_spread_over_repeats():
    study = study_of(replicates=60, classes=[2], factors={"size": sweep("population.n", range(100, 112))})
    table = summarise(study, invent(study))["recovery.csv"]
    for measure in ("bias", "empirical_se", "model_se", "rmse", "coverage", "width", "median_bias"):
        ratio = table[measure].std() / np.sqrt(np.mean(table[f"{measure}_mcse"] ** 2))
        assert abs(ratio - 1) < 4 / math.sqrt(2 * len(table)), measure


def test_a_factor_keeps_any_name_that_it_could_have():
    names = ("model", "analysis", "method", "search", "prior", "separation", "estimate")
    study = study_of(factors={name: {"one": {}} for name in names}, replicates=2)
    tables = summarise(study, invent(study))
    assert all(table.columns.is_unique for table in tables.values())
    for name in ("conditions.csv", "selection_rates.csv", "recovery.csv", "fits.parquet", "selections.parquet"):
        assert (tables[name][list(names)] == "one").all(axis=None)
    estimates = tables["estimates.parquet"]
    assert (estimates["estimate"].dtype, set(estimates["estimate_level"])) == (float, {"one"})


def test_improper_solutions_and_estimates_on_a_bound_are_counted_and_set_apart():
    study = study_of(replicates=20, classes=[2])
    cells = invent(study)
    cells.fits.loc[:6, "flags"] = "empty_class,small_class"
    cells.fits.loc[7, "flags"] = "small_class"
    cells.fits["entropy"] = np.linspace(0.5, 0.88, 20)
    rows = cells.estimates
    own = (rows["parameter"] == "slope") & (rows["class"] == 1)
    rows.loc[own & (rows["replicate"] > 17), ["estimate", "sd", "lower", "upper"]] = 15, np.nan, np.nan, np.nan
    tables, errors = summarise(study, cells), rows.loc[own, "estimate"].to_numpy() - 0.5
    whole, proper = (one(tables[f"{name}.csv"], parameter="slope", **{"class": 1}) for name in RECOVERY)
    assert whole[["replicates", "improper_fits", "on_bound"]].tolist() == [20, 7, 3]
    assert whole[["bias", "median_bias"]].tolist() == pytest.approx([errors.mean(), np.median(errors)])
    assert proper[["replicates", "bias"]].tolist() == pytest.approx([10, errors[7:17].mean()])
    flags = tables["flags.csv"][["flag", "flagged_fits", "rate", "makes_improper"]]
    assert flags.to_numpy().tolist() == [["empty_class", 7, 0.35, True], ["small_class", 8, 0.4, False]]
    found = one(tables["diagnostics.csv"], classes=2)[["improper_fits", "median_entropy", "least_entropy"]]
    assert found.tolist() == pytest.approx([7, 0.69, 0.5])


def test_analyses_of_the_same_data_are_compared_in_pairs():
    study = study_of(factors=SIZES | {"model": sweep("analysis.degree", [1, 2])}, replicates=30)
    cells = invent(study)
    tables = summarise(study, cells)
    pairs = tables["choice_differences.csv"][["condition", "other_condition"]].drop_duplicates()
    assert pairs.to_numpy().tolist() == [["n100_degree2", "n100_degree1"], ["n200_degree2", "n200_degree1"]]
    right = tables["selections.parquet"].query("likelihood == 'marginal' and criterion == 'dic' and size == 'n200'")
    gaps = right.pivot(index="replicate", columns="model", values="correct").astype(float).diff(axis=1)["degree2"]
    row = one(tables["choice_differences.csv"], condition="n200_degree2", likelihood="marginal", criterion="dic")
    assert (row["difference"], row["mcse"]) == pytest.approx((gaps.mean(), gaps.sem(ddof=0)))
    slopes = cells.estimates.query("parameter == 'slope' and `class` == 1")
    squares = (slopes.pivot(index="replicate", columns="condition", values="estimate") - 0.5) ** 2
    row = one(tables["recovery_differences.csv"], condition="n100_degree2", parameter="slope", **{"class": 1})
    assert row["mse_difference"] == pytest.approx((squares["n100_degree2"] - squares["n100_degree1"]).mean())


@pytest.mark.parametrize(("stated", "true"), [([], "degree1"), ([{"model": "degree2"}], "degree2")])
def test_the_joint_choice_of_model_and_count(stated, true):
    factors = {
        "model": sweep("analysis.degree", [1, 2]),
        "priors": sweep("analysis.priors.preset", ["default", "paper"]),
    }
    study = study_of(factors=factors, replicates=30, selection={"true_model": stated})
    cells = fail(invent(study), np.arange(360) == 0)
    rates = summarise(study, cells)["joint_rates.csv"]
    assert rates["contest"].unique().tolist() == ["default_degree1/degree2", "paper_degree1/degree2"]
    values = cells.criteria.query("likelihood == 'marginal' and criterion == 'waic' and replicate > 1")
    values = values[values["condition"].str.endswith("default")]
    best = [min(rows.itertuples(), key=lambda row: row.value) for _, rows in values.groupby("replicate")]
    model, count = np.array([(row.condition == f"{true}_default", row.classes == 2) for row in best]).T
    row = one(rates, contest="default_degree1/degree2", criterion="waic")
    found = row[["replicates", "right_model", "right_count", "both_right"]].tolist()
    assert found == pytest.approx([29, model.mean(), count.mean(), (model & count).mean()])


def test_models_on_different_measures_are_not_ranked():
    study = study_of(factors={"model": sweep("analysis.degree", [1, 2])}, replicates=2)
    cells = invent(study)
    cells.fits["measure"] = ["density"] * 6 + ["probability"] * 6
    assert summarise(study, cells)["joint_choices.csv"].empty


def test_a_study_in_which_everything_failed_still_has_its_tables():
    study = study_of(replicates=3)
    tables = summarise(study, fail(invent(study), np.ones(9, dtype=bool)))
    rates = tables["selection_rates.csv"]
    assert rates["failed"].tolist() == [3, 3, 3]
    assert rates["rate"].isna().all()
    assert tables["recovery.csv"].empty
    assert set(tables["convergence.csv"]["failure"]) == {"no luck <b>"}
