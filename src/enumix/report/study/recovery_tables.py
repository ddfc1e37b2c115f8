"""Tables of recovery, over all fits and, beside them, over the proper solutions."""

from typing import Any

import pandas as pd

from enumix.report.study.results import Results, points, significant, with_error
from enumix.report.table import Column, Table
from enumix.report.text import counted, decimals_for, number
from enumix.study.summary.recovery import KEYS

MAX_ROWS = 4000
SPREADS = {"empirical_se": "Empirical SE", "model_se": "Model SE", "rmse": "RMSE"}


def recovery_tables(results: Results, most_rows: int = MAX_ROWS) -> list[tuple[str, Table]]:
    """One for each condition, with a line that sums it up. A page holds only so many rows."""
    tables, recovery = [], results.recovery
    for name, rows in recovery[recovery["condition"].isin(recovery["condition"].head(most_rows))].groupby(
        "condition", sort=False
    ):
        first, words = rows.iloc[0], results.naming.conditions[name]
        accuracy = with_error(100 * first["accuracy"], 100 * first["accuracy_mcse"], 1)
        improper = f", {first['improper_fits']:,} improper" * bool(first["improper_fits"])
        summary = (
            f"{words}: {counted(first['replicates'], 'replicate')}{improper}, percent classified rightly {accuracy}"
        )
        tables.append((summary, recovery_table(results, rows, f"Recovery in {words}")))
    return tables


def recovery_table(results: Results, table: pd.DataFrame, title: str, *, brief: bool = False) -> Table:
    """A `brief` one is of one parameter in several conditions, and fits a terminal."""
    both = bool(table[["improper_fits", "on_bound"]].any(axis=None))
    bound = bool(table["on_bound"].any()) and not brief
    uneven = (table.groupby("condition")["replicates"].nunique() > 1).any()  # as when a search chooses the model
    proper = table[KEYS].merge(results.table("recovery_proper"), how="left").fillna({"replicates": 0})
    rows = []
    for row, own in zip(table.to_dict("records"), proper.to_dict("records"), strict=True):
        decimals = decimals_for(min(row["rmse"], own["rmse"]))
        cells = {
            Column("Condition" if brief else "Parameter", numeric=False): (
                results.naming.conditions[row["condition"]] if brief else row["parameter"]
            ),
            Column("Class"): str(row["class"]),
            Column("Truth"): significant(row["truth"]) if abs(row["truth"]) < 0.01 else number(row["truth"], decimals),
        }
        group = "All fits" * both
        if uneven:
            cells[Column("Fits", group=group)] = number(row["replicates"], 0)
        cells |= _measures(row, decimals, group, brief=brief, errors=not (both or brief))
        if bound:
            cells[Column("On a bound", group=group)] = str(row["on_bound"])
        if both:
            cells[Column("Fits", group="Proper solutions")] = number(own["replicates"], 0)
            cells |= _measures(own, decimals, "Proper solutions", brief=brief, errors=False, median=False)
        rows.append(cells)
    left_out = table.groupby("condition")[["failed", "unconverged", "dropped", "improper_fits"]].first().sum()
    counts = ", ".join(f"{count:,} {kind.removesuffix('_fits')}" for kind, count in left_out.items())
    note = f"Monte Carlo errors are in brackets. Fits with the true count: {counts}."
    if uneven:
        note += " A parameter is scored only in the fits whose model has it, on the scale of its true value."
    if both:
        note += (
            " The proper columns leave out improper solutions and estimates on a bound. They describe the data sets in "
            "which estimation went well, which may be the easier ones."
        )
    return Table(title, list(rows[0]), [list(cells.values()) for cells in rows], note)


def _measures(
    row: dict[str, Any], decimals: int, group: str, *, brief: bool, errors: bool, median: bool = True
) -> dict[Column, str]:
    """Bias and coverage always have their Monte Carlo errors, and the others if `errors`."""
    others = {"median_bias": "Median bias"} if median else {}
    others |= {"rmse": "RMSE"} if brief else SPREADS | ({"width": "Interval width"} if errors else {})
    cells = {"Bias": with_error(row["bias"], row["bias_mcse"], decimals)}
    for key, heading in others.items():
        cells[heading] = with_error(row[key], row[f"{key}_mcse"], decimals) if errors else number(row[key], decimals)
    cells["Coverage (%)"] = points(row["coverage"], row["coverage_mcse"])
    return {Column(heading, group=group): text for heading, text in cells.items()}
