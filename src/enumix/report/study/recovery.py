"""Figures of how well the true model's parameters and classes are recovered."""

import numpy as np
import pandas as pd

from enumix.report.study.canvas import Named, heat_map, legend, name_rows, paged, rows_height, study_figure
from enumix.report.study.results import Results, significant
from enumix.report.style import INK, MUTED, colour, marker
from enumix.report.text import number
from enumix.study.summary.errors import Z

MAX_COLUMNS = 48


def class_recovery(results: Results) -> Named:
    """Each class's share, and how many persons land in their own class."""
    table = results.recovery
    shares = table[(table["parameter"] == "share") & (table["truth"] < 1)]
    panels = {"bias": ("Bias of the share", 1, -1, 0), "coverage": ("Its coverage (%)", 100, 0, 95)}
    panels = {key: panel for key, panel in panels.items() if shares[key].notna().any()}
    classes = sorted(shares["class"].unique())
    for file, names in paged("recovery_classes", list(shares["condition"].unique())):
        figure = study_figure(results, 1.3 + rows_height(len(names)), "Lines are 95% Monte Carlo intervals.")
        *left, right = figure.subplots(1, len(panels) + 1)
        lines = np.arange(len(names))
        size = 4 if len(names) <= 30 else 2.5
        for index, own in enumerate(classes):
            rows = shares[shares["class"] == own].set_index("condition").reindex(names)
            place = lines + 0.6 * ((index + 0.5) / len(classes) - 0.5)
            for axes, (key, (_, scale, least, _)) in zip(left, panels.items(), strict=True):
                value, error = scale * rows[key], scale * Z * rows[f"{key}_mcse"]
                reach = [np.minimum(error, value - least), np.minimum(error, scale - value)]
                axes.errorbar(value, place, xerr=reach, fmt=marker(index), color=colour(index), ms=size, lw=0.8)
        for axes, (title, *_, ideal) in zip(left, panels.values(), strict=True):
            axes.axvline(ideal, color=MUTED, linewidth=0.7, zorder=0)
            axes.set_xlabel(title)
        value, error = 100 * shares.groupby("condition")[["accuracy", "accuracy_mcse"]].first().loc[names].to_numpy().T
        right.errorbar(value, lines, xerr=Z * error, fmt="o", color=INK, ms=size, lw=0.8)
        right.set_xlabel("Classified rightly (%)")
        for axes in figure.axes:
            axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
            axes.locator_params(axis="x", nbins=4)
            axes.hlines(lines[::2], 0, 1, transform=axes.get_yaxis_transform(), color="#f1f3f5", zorder=-1, lw=7)
        name_rows(results, figure.axes[0], names)
        legend(figure, {f"Class {own}": colour(index) for index, own in enumerate(classes)})
        yield file, figure


def parameter_recovery(results: Results) -> Named:
    """Bias, error and coverage of every parameter. Colours compare conditions within a column; numbers are raw."""
    table = results.recovery
    order = {name: index for index, name in enumerate(table["parameter"].unique())}
    table = table.assign(place=table["parameter"].map(order))
    columns = table[["place", "class", "parameter"]].drop_duplicates().sort_values(["place", "class"])
    note = f"The first {MAX_COLUMNS} of {len(columns)} parameters. " if len(columns) > MAX_COLUMNS else ""
    columns = columns.head(MAX_COLUMNS)

    def spread(measure: str) -> pd.DataFrame:
        wide = table.pivot(index="condition", columns=["class", "parameter"], values=measure).astype(float)
        wide = wide.reindex(index=table["condition"].unique(), columns=pd.MultiIndex.from_frame(columns.iloc[:, 1:]))
        return wide.set_axis([f"{parameter}, class {own}" for own, parameter in wide.columns], axis="columns")

    if table.empty:
        return
    bias, rmse, coverage = spread("bias"), spread("rmse"), 100 * spread("coverage")
    maps = {
        "bias": (bias / rmse.median(), bias.map(significant), "Bias / median RMSE", "RdBu_r", (-2, 2)),
        "rmse": (rmse / rmse.max(), rmse.map(significant), "RMSE / largest", "Oranges", (0, 1)),
        "coverage": (coverage, coverage.map(number, decimals=0), "Coverage (%)", "Oranges_r", (50, 100)),
    }
    notes = {
        "bias": "Numbers are biases; colours scale them by their column's median RMSE.",
        "rmse": "Numbers are root mean squared errors; colours scale them by their column's largest.",
        "coverage": "The intervals are 95% ones.",
    }
    for measure, (colours, numbers, key, palette, limits) in maps.items():
        for file, names in paged(f"recovery_{measure}", list(bias.index) if colours.notna().any(axis=None) else []):
            height = 2.0 + max(1.6, rows_height(len(names)))
            figure = study_figure(results, height, f"{note}{notes[measure]} Monte Carlo errors are in recovery.csv.")
            heat_map(results, figure.subplots(), colours.loc[names], numbers.loc[names], key, palette, limits)
            yield file, figure
