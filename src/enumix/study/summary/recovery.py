"""How well the fit with the true number of classes recovers the population.

The measures and their Monte Carlo errors are the usual ones for simulation studies, as docs/results.md defines them.
"""

import numpy as np
import pandas as pd

from enumix.study.design import Study
from enumix.study.summary.conditions import CELL, true_counts, with_factors

KEYS = ["condition", "class", "parameter"]


def recovery(study: Study, fits: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """A row for each condition, true class and parameter that has a true value."""
    fits = fits[fits["classes"] == true_counts(study, fits)]
    used = fits[~fits["failed"] & ~fits["dropped"]]
    rows = used[CELL].merge(estimates[estimates["truth"].notna() & estimates["estimate"].notna()])
    error = rows["estimate"] - rows["truth"]
    # An estimate on its bound has no interval, and misses unless the truth lies there too. A fit with none is left out.
    on_truth = rows["lower"].isna() & np.isclose(error.astype(float), 0, atol=1e-6)
    covered = rows["truth"].between(rows["lower"], rows["upper"]) | on_truth
    has_intervals = rows.groupby(CELL)["lower"].transform("count") > 0
    scores = rows[[*KEYS, "truth"]].assign(
        error=error,
        squared_error=error**2,
        variance=rows["sd"] ** 2,
        covered=covered.astype(float).where(has_intervals),
        width=rows["upper"] - rows["lower"],
    )
    grouped = scores.astype(dict.fromkeys(scores.columns.drop(KEYS), float)).groupby(KEYS, sort=False)
    mean, spread, count, truth = grouped.mean(), grouped.std(), grouped.count(), grouped["truth"].first()
    mcse = spread / np.sqrt(count)
    rmse, model_se, divisor = np.sqrt(mean["squared_error"]), np.sqrt(mean["variance"]), truth.where(truth != 0)
    measures = {
        "bias": (mean["error"], mcse["error"]),
        "relative_bias": (mean["error"] / divisor, mcse["error"] / divisor.abs()),
        "empirical_se": (spread["error"], spread["error"] / np.sqrt(2 * (count["error"] - 1))),
        "model_se": (model_se, _of_root(model_se, mcse["variance"])),
        "rmse": (rmse, _of_root(rmse, mcse["squared_error"])),
        "coverage": (mean["covered"], np.sqrt(mean["covered"] * (1 - mean["covered"]) / count["covered"])),
        "width": (mean["width"], mcse["width"]),
    }
    table = pd.DataFrame({"truth": truth, "mean_estimate": truth + mean["error"]})
    for name, (value, value_mcse) in measures.items():
        table[name], table[f"{name}_mcse"] = value, value_mcse
    accuracy = used.astype({"accuracy": float}).groupby("condition")["accuracy"]
    table = table.join(pd.DataFrame({"accuracy": accuracy.mean(), "accuracy_mcse": accuracy.sem()}))
    table = table.assign(replicates=count["error"])
    table = table.join(fits.groupby("condition")[["failed", "unconverged", "dropped"]].sum())
    return with_factors(study, table.reset_index())


def _of_root(root: pd.Series, mcse: pd.Series) -> pd.Series:
    """The error of a mean's square root, from the mean's own, to first order."""
    return mcse / (2 * root).where(root > 0, 1)
