"""What each condition is, and which of its fits count."""

import pandas as pd

from enumix.enumeration.recommendation import DOUBTFUL
from enumix.families.population import Population
from enumix.study.design import Condition, Study

REPLICATE = ["condition", "replicate"]
CELL = [*REPLICATE, "classes"]

# The flags of a solution whose classes or parameters the data do not determine.
IMPROPER = DOUBTFUL | {"unstable_classes", "singular_covariance", "runaway_threshold", "no_standard_errors"}


def with_factors(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for each factor after `condition`. One that the table has a column for gets `_level`."""
    levels = {
        factor + "_level" * (factor in table): table["condition"].map(
            {condition.name: condition.levels[factor] for condition in study.conditions}
        )
        for factor in study.factors
    }
    return pd.concat([table.iloc[:, :1], pd.DataFrame(levels, index=table.index), table.iloc[:, 1:]], axis="columns")


def true_counts(study: Study, table: pd.DataFrame) -> pd.Series:
    """The true number of classes for each row, NaN where it is not known."""
    return table["condition"].map({each.name: each.true_classes for each in study.conditions}).astype(float)


def condition_table(study: Study) -> pd.DataFrame:
    def distances(condition: Condition) -> tuple[float | None, float | None]:
        own = condition.population
        return (own.mahalanobis(), own.outcome_distance()) if isinstance(own, Population) else (None, None)

    rows = [(each.name, each.true_classes, *distances(each), each.replicates) for each in study.conditions]
    table = pd.DataFrame(rows, columns=["condition", "true_classes", "mahalanobis", "outcome_distance", "replicates"])
    return table.astype({"true_classes": "Int64", "mahalanobis": float, "outcome_distance": float})


def mark_fits(study: Study, fits: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """The fits in the study's order, each marked `failed`, `unconverged`, `improper`, and `dropped` by the policy.

    `doubts` lists a fit's flags, with `no_standard_errors` for a maximum whose information matrix is singular.
    """
    position = fits["condition"].map({condition.name: index for index, condition in enumerate(study.conditions)})
    fits = fits.assign(position=position.astype(int)).sort_values(["position", *CELL[1:]], ignore_index=True)
    failed = fits["failure"] != ""
    unconverged = ~failed & ~fits["converged"]
    dropped = unconverged & (study.selection.unconverged != "keep")
    if study.selection.unconverged == "drop_replicate":
        dropped = unconverged.groupby([fits[key] for key in REPLICATE]).transform("any") & ~failed
    errors = fits[CELL].merge(estimates.groupby(CELL, as_index=False)["sd"].count(), how="left")["sd"]
    doubts = [
        [*filter(None, names.split(",")), *["no_standard_errors"] * lacking]
        for names, lacking in zip(fits["flags"], errors == 0, strict=True)
    ]
    improper = ~failed & (unconverged | pd.Series([not IMPROPER.isdisjoint(names) for names in doubts]))
    marks = {"failed": failed, "unconverged": unconverged, "dropped": dropped, "improper": improper, "doubts": doubts}
    return fits.drop(columns="position").assign(**marks)


def convergence(fits: pd.DataFrame) -> pd.DataFrame:
    """How the fits of each condition and class count went, with the commonest reason for failure."""
    keys = ["condition", "classes"]
    grouped = fits.assign(restarted=fits["restarts"] > 0).groupby(keys, sort=False)
    table = grouped[["converged", "restarted", "unconverged", "failed", "dropped"]].sum()
    table.insert(0, "fits", grouped.size())
    reasons = fits[fits["failed"]].groupby(keys)["failure"].agg(lambda reasons: reasons.mode().iloc[0])
    return table.assign(failure=reasons.reindex(table.index, fill_value="")).reset_index()


def diagnostics(fits: pd.DataFrame) -> pd.DataFrame:
    """What the completed fits of each condition and class count look like.

    A fit's effective draws and R-hat are those of its worst parameter.
    """
    numbers = dict.fromkeys(("entropy", "smallest_share", "parameter_ess", "parameter_rhat", "accuracy"), float)
    grouped = fits[~fits["failed"]].astype(numbers).groupby(["condition", "classes"], sort=False, as_index=False)
    return grouped.agg(
        completed_fits=("improper", "size"),
        improper_fits=("improper", "sum"),
        median_entropy=("entropy", "median"),
        least_entropy=("entropy", "min"),
        median_smallest_share=("smallest_share", "median"),
        median_effective_draws=("parameter_ess", "median"),
        least_effective_draws=("parameter_ess", "min"),
        largest_rhat=("parameter_rhat", "max"),
        accuracy=("accuracy", "mean"),
    )


def flags(fits: pd.DataFrame) -> pd.DataFrame:
    """How many fits of each condition and class count raised each flag."""
    keys = ["condition", "classes"]
    raised = fits[keys].assign(flag=fits["doubts"], fits=fits.groupby(keys)["failed"].transform("size"))
    raised = raised.assign(place=pd.factorize(raised["condition"])[0]).explode("flag").dropna(subset="flag")
    table = raised.groupby(["place", *keys, "flag", "fits"]).size().rename("flagged_fits").reset_index()
    rate = table["flagged_fits"] / table.pop("fits")
    return table.drop(columns="place").assign(rate=rate, makes_improper=table["flag"].isin(IMPROPER))
