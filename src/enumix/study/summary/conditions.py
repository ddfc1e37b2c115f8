"""What each condition is, and which of its fits count."""

import pandas as pd

from enumix.study.design import Study

REPLICATE = ["condition", "replicate"]
CELL = [*REPLICATE, "classes"]


def with_factors(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for each factor after its first, `condition`."""
    levels = {
        factor: table["condition"].map({condition.name: condition.levels[factor] for condition in study.conditions})
        for factor in study.factors
    }
    return pd.concat([table.iloc[:, :1], pd.DataFrame(levels, index=table.index), table.iloc[:, 1:]], axis="columns")


def true_counts(study: Study, table: pd.DataFrame) -> pd.Series:
    """The true number of classes for each row, NaN where it is not known."""
    return table["condition"].map({each.name: each.true_classes for each in study.conditions}).astype(float)


def condition_table(study: Study) -> pd.DataFrame:
    rows = [
        (each.name, each.true_classes, each.population.mahalanobis() if each.population else None, each.replicates)
        for each in study.conditions
    ]
    table = pd.DataFrame(rows, columns=["condition", "true_classes", "mahalanobis", "replicates"])
    return with_factors(study, table.astype({"true_classes": "Int64", "mahalanobis": float}))


def mark_fits(study: Study, fits: pd.DataFrame) -> pd.DataFrame:
    """The fits in the study's order, each marked `failed`, `unconverged`, and `dropped` by the study's policy."""
    position = fits["condition"].map({condition.name: index for index, condition in enumerate(study.conditions)})
    fits = fits.assign(position=position.astype(int)).sort_values(["position", *CELL[1:]], ignore_index=True)
    failed = fits["failure"] != ""
    unconverged = ~failed & ~fits["converged"]
    dropped = unconverged & (study.selection.unconverged != "keep")
    if study.selection.unconverged == "drop_replicate":
        dropped = unconverged.groupby([fits[key] for key in REPLICATE]).transform("any") & ~failed
    return fits.drop(columns="position").assign(failed=failed, unconverged=unconverged, dropped=dropped)


def convergence(fits: pd.DataFrame) -> pd.DataFrame:
    """How the fits of each condition and class count went, with the commonest reason for failure."""
    keys = ["condition", "classes"]
    grouped = fits.assign(restarted=fits["restarts"] > 0).groupby(keys, sort=False)
    table = grouped[["converged", "restarted", "unconverged", "failed", "dropped"]].sum()
    table.insert(0, "fits", grouped.size())
    reasons = fits[fits["failed"]].groupby(keys)["failure"].agg(lambda reasons: reasons.mode().iloc[0])
    return table.assign(failure=reasons.reindex(table.index, fill_value="")).reset_index()
