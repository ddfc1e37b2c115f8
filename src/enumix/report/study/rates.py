"""Figures of how often each method is right: bars for a factor's named levels, and lines along a numeric one."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from enumix.numerics.arrays import Array
from enumix.report.study.canvas import INTERVALS, RIGHT, Named, averages_note, legend, paged, study_figure, wrapped
from enumix.report.study.layout import MAX_ROWS, Facet, Group
from enumix.report.study.marks import Mark, marks
from enumix.report.study.results import REFERENCE, Method, Results
from enumix.report.style import INK, MUTED
from enumix.report.text import shorten
from enumix.study.summary.correct import SCOPE
from enumix.study.summary.selection import METHOD

LOG_RANGE = 4  # uneven levels whose largest is so many times the smallest go on a log scale
DODGE = 1.3  # points between the lines of neighbouring criteria, so that none hides another


def correct_choice(results: Results) -> Named:
    """The paper's Figure 1."""
    if results.judged and len(results.correct):
        for file, rows in paged("figure1_correct_choice", results.layout.grid, MAX_ROWS):
            yield file, partial(_figure, results, rows, results.correct, results.methods, "correct", RIGHT)


def paired_differences(results: Results) -> Named:
    if results.judged and len(results.differences):
        axis = f"Points above\n{results.naming.criterion(REFERENCE[1])}"
        methods = [method for method in results.methods if method != REFERENCE]
        for file, rows in paged("paired_differences", results.layout.grid, MAX_ROWS):
            yield file, partial(_figure, results, rows, results.differences, methods, "difference", axis)


def _figure(
    results: Results, rows: list[list[Facet | None]], table: pd.DataFrame, methods: list[Method], value: str, axis: str
) -> Figure:
    """A panel for each facet and likelihood."""
    sides = {likelihood: [name for own, name in methods if own == likelihood] for likelihood, _ in methods}
    styles, facets = marks([name for _, name in results.scored]), [facet for row in rows for facet in row if facet]
    lined = {_is_lined(facet) for facet in facets}
    across = max(map(len, rows))
    widths = [1 if lined == {True} else len(names) for names in sides.values()] * across
    lines = max(len(group.words) for facet in facets for group in facet.groups)
    height = min(9.5, 1.0 + len(rows) * (1.65 + 0.13 * lines + 0.5 * (lined == {True} and len(rows) < 3)))
    figure = study_figure(results, height, f"{INTERVALS} {averages_note(results)}".strip())
    grid = figure.subplots(len(rows), len(widths), sharey=True, squeeze=False, width_ratios=widths)
    indexed = table.set_index([*SCOPE, *METHOD])[[value, "lower", "upper"]] * 100
    for (line, column), axes in np.ndenumerate(grid):
        place, side = divmod(column, len(sides))
        (likelihood, criteria), share = list(sides.items())[side], widths[column] / sum(widths)
        if (facet := rows[line][place] if place < len(rows[line]) else None) is None:
            axes.set_axis_off()
            continue
        keys = [(*group.key, likelihood, name) for group in facet.groups for name in criteria]
        values = indexed.reindex(keys).to_numpy(float).reshape(len(facet.groups), len(criteria), 3)
        draw = _lines if _is_lined(facet) else _bars
        draw(axes, facet.groups, values, {name: styles[name] for name in criteria}, int(96 * share))
        axes.axhline(0, color=MUTED, linewidth=0.7)
        axes.set_axisbelow(True)
        axes.grid(axis="y")
        words = [likelihood.capitalize() * (len(sides) > 1 or not facet.title), *facet.title.split(", ")]
        axes.set_title(_title(list(filter(None, words)), int(104 * share)))
        below = [row[place] for row in rows[line + 1 :] if place < len(row) and row[place]]
        axes.set(xlabel="" if below else shorten(facet.axis, int(100 * share)), ylabel=axis * (column == 0))
    low, high = (-3 if True in lined else 0, 103) if value == "correct" else grid[0, 0].get_ylim()
    grid[0, 0].set_ylim(low if value == "correct" else min(low, -2), max(high, 2))
    names = dict.fromkeys(name for names in sorted(sides.values(), key=len, reverse=True) for name in names)
    legend(figure, {results.naming.criterion(name): _key(styles[name], lined) for name in names})
    return figure


def _is_lined(facet: Facet) -> bool:
    return facet.groups[0].place is not None


def _title(words: list[str], width: int) -> str:
    line = ", ".join(words)
    return line if len(line) <= width else "\n".join(shorten(word, width) for word in words)


def _line_style(mark: Mark) -> dict[str, Any]:
    size = 6.5 if mark.marker == "*" else 4.2
    return {"color": mark.colour, "marker": mark.marker, "linestyle": mark.dashes, "ms": size, "lw": 1.1, "mew": 0.8}


def _key(mark: Mark, lined: set[bool]) -> tuple[Any, ...]:
    """What the legend shows of a criterion."""
    bar = Patch(facecolor=mark.colour, hatch=mark.hatch, edgecolor="white", linewidth=0, hatch_linewidth=0.5)
    return tuple(Line2D([], [], **_line_style(mark)) if each else bar for each in sorted(lined))


def _lines(axes: Axes, groups: list[Group], values: Array, styles: dict[str, Mark], _width: int) -> None:
    """`values` is (groups, criteria, 3): a height and its interval."""
    places = np.array([group.place for group in groups], dtype=float)
    order = np.argsort(places)
    even = np.allclose(places[order], np.linspace(places.min(), places.max(), len(places)))
    if 0 < LOG_RANGE * places.min() <= places.max() and not even:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.update_datalim([(place, end) for place in places for end in np.nan_to_num(values).ravel()])
    for index, mark in enumerate(styles.values()):
        height, lower, upper = values[order, index].T
        moved = offset_copy(
            axes.transData, axes.get_figure(True), DODGE * (index - (len(styles) - 1) / 2), units="points"
        )
        axes.plot(places[order], height, transform=moved, **_line_style(mark))
        ends = np.column_stack([lower, upper, np.full(len(order), np.nan)]).ravel()
        axes.plot(np.repeat(places[order], 3), ends, transform=moved, color=mark.colour, lw=0.6, alpha=0.6, zorder=1.5)
    ticked = order[:: 1 + len(order) // 9]
    axes.set_xticks(places[ticked], [shorten(groups[index].words[0], 14) for index in ticked], fontsize=7.5)
    axes.margins(x=0.12)


def _bars(axes: Axes, groups: list[Group], values: Array, styles: dict[str, Mark], width: int) -> None:
    """Likewise. `width` is the panel's, in letters."""
    height, lower, upper = values.reshape(-1, 3).T
    group, place = np.divmod(np.arange(len(height)), len(styles))
    sns.barplot(
        x=group,
        y=height,
        hue=np.array(list(styles))[place],
        order=range(len(groups)),
        hue_order=list(styles),
        palette={name: mark.colour for name, mark in styles.items()},
        saturation=1,
        dodge=True,
        errorbar=None,
        legend=False,
        ax=axes,
    )
    for bar in axes.patches:
        index = int((bar.get_center()[0] + 0.4) % 1 / 0.8 * len(styles))  # type: ignore[attr-defined]
        bar.set(hatch=list(styles.values())[index].hatch, edgecolor="white", linewidth=0.3, in_layout=False)
        bar.set_hatch_linewidth(0.5)
    axes.vlines(group + 0.8 * ((place + 0.5) / len(styles) - 0.5), lower, upper, color=INK, linewidth=0.7)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.set_xticks(range(len(groups)), [wrapped(each.words, max(width // len(groups), 4)) for each in groups])
    axes.tick_params(axis="x", length=0, labelsize=7.5)
