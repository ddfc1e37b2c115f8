"""The number of classes that each criterion chooses in each replicate, and how often it chooses each."""

import numpy as np
import pandas as pd

from enumix.plugins import RULES
from enumix.posterior.criteria import selecting
from enumix.study.design import Study
from enumix.study.summary.conditions import CELL, REPLICATE, true_counts
from enumix.study.summary.errors import rate_error, replicates_needed, wilson
from enumix.study.summary.rules import rule_values

METHOD = ["likelihood", "criterion"]


def choosing_criteria(study: Study | None = None) -> list[str]:
    """The criteria that choose a count, with the study's own after enumix's."""
    return list(dict.fromkeys([*selecting(), *(study.own_criteria if study else ())]))


def method_order(study: Study | None = None) -> list[tuple[str, str]]:
    """Every likelihood and criterion that can choose a count, as tables and figures order them."""
    own = [(likelihood, name) for likelihood in ("conditional", "marginal") for name in choosing_criteria(study)]
    return [*own, *(("marginal", name) for name in RULES)]


def selections(study: Study, fits: pd.DataFrame, criteria: pd.DataFrame) -> pd.DataFrame:
    """A row for each replicate and method. `classes` is empty unless `status` is `scored`.

    A replicate has `failed` if any class count gave no value, and is `dropped` if the study's policy left no fit.
    """
    values = criteria.loc[criteria["criterion"].isin(choosing_criteria(study)), [*CELL, *METHOD, "value"]]
    values = pd.concat([values, rule_values(fits)])
    values = values[np.isfinite(values["value"].astype(float))]
    offered = pd.concat([values, fits[["condition"]].assign(likelihood="marginal", criterion="recommended")])
    methods = pd.DataFrame(method_order(study), columns=METHOD).merge(offered[["condition", *METHOD]].drop_duplicates())
    grid = fits[[*CELL, "unconverged", "dropped"]].merge(methods, how="left").merge(values, how="left")
    grid["failed"] = grid["value"].isna()
    grid["value"] = grid["value"].astype(float).mask(grid["failed"] | grid["dropped"], np.inf)

    grouped = grid.groupby([*REPLICATE, *METHOD], sort=False)
    best = grid.loc[grouped["value"].idxmin()].reset_index(drop=True)  # counts rise, so a tie goes to the smaller
    status = np.select([grouped["failed"].any(), best["dropped"]], ["failed", "dropped"], "scored")
    classes = best["classes"].astype("Int64").where(status == "scored")
    return best[[*REPLICATE, *METHOD]].assign(
        classes=classes,
        correct=classes == true_counts(study, best).astype("Int64"),
        status=status,
        unconverged=grouped["unconverged"].any().to_numpy(),
        dropped_fits=grouped["dropped"].sum().to_numpy(),
    )


def selection_rates(study: Study, chosen: pd.DataFrame) -> pd.DataFrame:
    """The share of scored replicates in which each method chose each count, with what was left out."""
    keys = ["condition", *METHOD]
    tallies = chosen[keys].assign(
        replicates=chosen["status"] == "scored",
        failed=chosen["status"] == "failed",
        unconverged=chosen["unconverged"],
        dropped=chosen["status"] == "dropped",
        dropped_fits=chosen["dropped_fits"],
    )
    totals = tallies.groupby(keys, sort=False, as_index=False).sum()
    counts = [(condition.name, count) for condition in study.conditions for count in condition.classes]
    table = totals.merge(pd.DataFrame(counts, columns=["condition", "classes"]), how="left")
    times = chosen.value_counts([*keys, "classes"]).reset_index().astype({"classes": int})
    replicates = table["replicates"].where(table["replicates"] > 0).to_numpy(float)
    rate = table.merge(times, how="left")["count"].fillna(0).to_numpy(float) / replicates
    lower, upper = wilson(rate, replicates)
    return table[[*keys, "classes"]].assign(
        rate=rate,
        mcse=rate_error(rate, replicates),
        lower=lower,
        upper=upper,
        **table[totals.columns.drop(keys)],
        replicates_needed=pd.array(replicates_needed(rate * (1 - rate), replicates, study.selection.mcse), "Int64"),
    )
