"""How well the fit with the true number of classes recovers the population.

The measures and their Monte Carlo errors are the usual ones for simulation studies, as docs/results.md defines them.
"""

import numpy as np
import pandas as pd

from enumix.study.design import Study
from enumix.study.summary.conditions import CELL, true_counts
from enumix.study.summary.errors import rate_error

KEYS = ["condition", "class", "parameter"]


def scored_estimates(study: Study, fits: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """The estimates that count and have a true value, each with its error and whether its interval holds the truth."""
    used = fits[(fits["classes"] == true_counts(study, fits)) & ~fits["failed"] & ~fits["dropped"]]
    rows = used[[*CELL, "improper"]].merge(estimates[estimates["truth"].notna() & estimates["estimate"].notna()])
    error = (rows["estimate"] - rows["truth"]).astype(float)
    # An estimate on its bound has no interval, and misses unless the truth lies there too. A fit with none is left out.
    has_intervals = rows.groupby(CELL)["lower"].transform("count") > 0
    on_bound = rows["lower"].isna() & has_intervals
    covered = rows["truth"].between(rows["lower"], rows["upper"]) | (on_bound & np.isclose(error, 0, atol=1e-6))
    return rows[[*KEYS, "replicate", "truth", "improper"]].assign(
        on_bound=on_bound,
        error=error,
        squared_error=error**2,
        variance=rows["sd"] ** 2,
        covered=covered.astype(float).where(has_intervals),
        width=rows["upper"] - rows["lower"],
    )


def recovery(study: Study, fits: pd.DataFrame, scores: pd.DataFrame, *, proper: bool = False) -> pd.DataFrame:
    """A row for each condition, true class and parameter that has a true value.

    With `proper`, improper solutions are left out, and so is each estimate that lies on its bound.
    """
    fits = fits[fits["classes"] == true_counts(study, fits)]
    used = fits[~fits["failed"] & ~fits["dropped"] & ~(fits["improper"] & proper)]
    kept = scores[~(scores["improper"] | scores["on_bound"])] if proper else scores
    table = _measures(kept)
    accuracy = used.astype({"accuracy": float}).groupby("condition")["accuracy"]
    table = table.join(pd.DataFrame({"accuracy": accuracy.mean(), "accuracy_mcse": accuracy.sem()}))
    table["replicates"] = table.pop("replicates")
    table = table.join(fits.groupby("condition")[["failed", "unconverged", "dropped"]].sum())
    table["improper_fits"] = scores.groupby(KEYS)["improper"].sum().reindex(table.index)
    table["on_bound"] = scores.groupby(KEYS)["on_bound"].sum().reindex(table.index)
    return table.reset_index()


def _measures(scores: pd.DataFrame) -> pd.DataFrame:
    grouped = scores.astype(dict.fromkeys(scores.columns.drop(KEYS), float)).groupby(KEYS, sort=False)
    mean, spread, count = grouped.mean(), grouped.std(), grouped.count()
    truth = grouped["truth"].first().where(grouped["truth"].nunique() == 1, mean["truth"])  # a generator's may vary
    mcse = spread / np.sqrt(count)
    rmse, model_se, divisor = np.sqrt(mean["squared_error"]), np.sqrt(mean["variance"]), truth.where(truth != 0)
    measures = {
        "bias": (mean["error"], mcse["error"]),
        "relative_bias": (mean["error"] / divisor, mcse["error"] / divisor.abs()),
        "empirical_se": (spread["error"], spread["error"] / np.sqrt(2 * (count["error"] - 1))),
        "model_se": (model_se, _of_root(model_se, mcse["variance"])),
        "rmse": (rmse, _of_root(rmse, mcse["squared_error"])),
        "coverage": (mean["covered"], rate_error(mean["covered"], count["covered"])),
        "width": (mean["width"], mcse["width"]),
        "median_bias": (grouped["error"].median(), grouped["error"].agg(_error_of_median)),
    }
    table = pd.DataFrame({"truth": truth, "mean_estimate": truth + mean["error"]})
    for name, (value, value_mcse) in measures.items():
        table[name], table[f"{name}_mcse"] = value, value_mcse
    return table.assign(replicates=count["error"])


def _of_root(root: pd.Series, mcse: pd.Series) -> pd.Series:
    """The error of a mean's square root, from the mean's own, to first order."""
    return mcse / (2 * root).where(root > 0, 1)


def _error_of_median(values: pd.Series) -> float:
    """The sample median's rank has an SD of 1 / (2 sqrt(R)), as a share. So half the range over one SD either way."""
    if len(values) < 2:
        return np.nan
    low, high = np.quantile(values.to_numpy(), 0.5 + np.array([-0.5, 0.5]) / np.sqrt(len(values)))
    return (high - low) / 2
