"""Figures of how well the true model's parameters and classes are recovered."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enumix.numerics.arrays import Array
from enumix.report.study.canvas import (
    INTERVALS,
    LINES_PER_PAGE,
    Key,
    Named,
    by_name,
    heat_map,
    legend,
    name_rows,
    paged,
    rows_height,
    study_figure,
)
from enumix.report.study.results import Results, significant
from enumix.report.style import INK, MUTED, colour, marker
from enumix.report.text import counted, number
from enumix.study.summary.errors import Z, wilson


class Measure(NamedTuple):
    title: str
    ideal: float
    scale: float  # what a 1 in the table becomes


SHARE_MEASURES = {"bias": Measure("Bias of the share", 0, 1), "coverage": Measure("Its coverage (%)", 95, 100)}
FEW_ACROSS, MAX_ACROSS = 6, 48
NOTABLE_SHARE = 0.05  # of a parameter's estimates: with so many left out, the proper solutions get their own maps
NOTES = {
    "bias": "Colours scale each bias by that parameter's median RMSE in proper solutions.",
    "rmse": "Colours scale each root mean squared error by that parameter's largest.",
    "coverage": "White is the nominal 95%, red is less and blue is more. The darkest is 70% or less.",
}


def class_recovery(results: Results) -> Named:
    """Each class's share, and how many persons land in their own class."""
    table = results.recovery
    shares = table[(table["parameter"] == "share") & (table["truth"] < 1)]
    for file, names in paged("recovery_classes", list(shares["condition"].unique())):
        yield file, partial(_classes_figure, results, shares, names)


def _classes_figure(results: Results, shares: pd.DataFrame, names: list[str]) -> Figure:
    panels = {key: panel for key, panel in SHARE_MEASURES.items() if shares[key].notna().any()}
    classes = sorted(shares["class"].unique())
    figure = study_figure(results, 1.3 + rows_height(len(names)), INTERVALS)
    *left, right = figure.subplots(1, len(panels) + 1)
    lines = np.arange(len(names))
    size = 4 if len(names) <= 30 else 2.5
    for axes, (key, panel) in zip(left, panels.items(), strict=True):
        for index, own in enumerate(classes):
            rows = shares[shares["class"] == own].set_index("condition").reindex(names)
            place = lines + 0.6 * ((index + 0.5) / len(classes) - 0.5)
            value, reach = panel.scale * rows[key], panel.scale * _reach(rows, key)
            axes.errorbar(value, place, xerr=reach, fmt=marker(index), color=colour(index), ms=size, lw=0.8)
        axes.axvline(panel.ideal, color=MUTED, linewidth=0.7, zorder=0)
        axes.set_xlabel(panel.title)
    value, error = 100 * shares.groupby("condition")[["accuracy", "accuracy_mcse"]].first().loc[names].to_numpy().T
    right.errorbar(value, lines, xerr=np.minimum(Z * error, [value, 100 - value]), fmt="o", color=INK, ms=size, lw=0.8)
    right.set_xlabel("Classified rightly (%)")
    for axes in figure.axes:
        axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
        axes.locator_params(axis="x", nbins=4)
        axes.hlines(lines[::2], 0, 1, transform=axes.get_yaxis_transform(), color="#f1f3f5", zorder=-1, lw=7)
    name_rows(figure.axes[0], by_name(results, pd.DataFrame(index=names)).index)
    keys = [Line2D([], [], color=colour(index), marker=marker(index), lw=0, ms=4) for index in range(len(classes))]
    legend(figure, {f"Class {own}": key for own, key in zip(classes, keys, strict=True)})
    return figure


def _reach(rows: pd.DataFrame, measure: str) -> Array:
    """(2, rows) how far the 95% interval extends below and above."""
    values = rows[measure].to_numpy(float)
    if measure == "coverage":
        return np.abs(np.array(wilson(values, rows["replicates"].to_numpy(float))) - values)
    return np.tile(Z * rows[f"{measure}_mcse"].to_numpy(float), (2, 1))


def parameter_recovery(results: Results) -> Named:
    """Bias, error and coverage of every parameter. The more numerous of conditions and parameters run down the page."""
    table, proper = results.recovery, results.table("recovery_proper")
    if table.empty:
        return
    # One yardstick for both maps of bias. The errors of improper solutions would make their own bias look small.
    usual = proper.groupby("parameter")["rmse"].median().combine_first(table.groupby("parameter")["rmse"].median())
    yield from _maps(results, table, usual, "recovery", ["bias", "rmse", "coverage"])
    if len(proper) and ((table["improper_fits"] + table["on_bound"]) / table["replicates"]).max() >= NOTABLE_SHARE:
        yield from _maps(results, proper, usual, "recovery_proper", ["bias", "coverage"])


def _maps(results: Results, table: pd.DataFrame, usual: pd.Series, name: str, measures: list[str]) -> Named:
    table = table.assign(scaled_bias=table["bias"] / table["parameter"].map(usual))
    bias, scaled, rmse, coverage = _by_parameter(results, table, "bias", "scaled_bias", "rmse", "coverage")
    fewest, most = table["replicates"].agg(["min", "max"])
    basis = f"Each value rests on {f'{fewest:,} to ' * (fewest < most)}{counted(most, 'fit')}."
    upright = bias.shape[1] <= len(bias)
    across = min(bias.shape[upright], MAX_ACROSS)
    cut = f"The first {across} of {bias.shape[upright]} columns are shown. " * (across < bias.shape[upright])
    percent = 100 * coverage
    maps = {
        "bias": (scaled, bias.map(significant), Key("Bias / median RMSE", "RdBu_r", -2, 2)),
        "rmse": (rmse / rmse.max(), rmse.map(significant), Key("RMSE / largest", "Oranges", 0, 1)),
        "coverage": (percent, percent.map(number, decimals=0), Key("Coverage (%)", "RdBu", 70, 100, 95)),
    }
    for measure in measures:
        colours, numbers, key = maps[measure]
        colours, numbers = ((each if upright else each.T).iloc[:, :across] for each in (colours, numbers))
        lines = list(range(len(colours))) if colours.notna().any(axis=None) else []
        for file, page in paged(f"{name}_{measure}", lines):
            note = f"{cut}{NOTES[measure]} {basis} Monte Carlo errors are in {name}.csv."
            height = 2.0 + max(1.6, rows_height(len(page)))
            yield file, partial(heat_map, results, colours.iloc[page], numbers.iloc[page], key, height, note)


def _by_parameter(results: Results, table: pd.DataFrame, *measures: str) -> list[pd.DataFrame]:
    """Conditions by parameters, for each measure. A parameter that is one minus the next says nothing new.

    Each class has its own column for a parameter or, where those would run over pages or the conditions are very
    few, its own line for a condition.
    """
    following = table.groupby(["condition", "class"])[["truth", "bias"]].shift(-1)
    mirrors = np.isclose(table["truth"] + following["truth"], 1) & np.isclose(table["bias"], -following["bias"])
    table = table[~mirrors | (table["parameter"] == "share")]
    names, listed = results.naming.conditions, results.naming.listed
    line, column, of_class = table["condition"].map(names), table["parameter"], ", class " + table["class"].astype(str)
    if (line + of_class).nunique() <= (MAX_ACROSS if (column + of_class).nunique() > LINES_PER_PAGE else FEW_ACROSS):
        line = line + of_class if line.nunique() > 1 else "Class " + table["class"].astype(str)
    else:
        column = column + of_class
    richest_first = np.argsort(-table.groupby("condition")["parameter"].transform("nunique"), stable=True)
    place = pd.Index(table["parameter"].iloc[richest_first].unique()).get_indexer(table["parameter"])
    table = table.assign(line=line, column=column, place=place)
    columns = table.sort_values(["place", "class"])["column"].unique()
    wide = table.pivot(index="line", columns="column", values=list(measures)).reindex(line.unique())
    return [wide[measure][columns].astype(float).rename_axis(index=listed, columns=None) for measure in measures]
