"""Figures of how the methods choose a number of classes."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enumix.report.study.canvas import (
    INTERVALS,
    Key,
    Named,
    by_name,
    heat_map,
    legend,
    paged,
    rows_height,
    study_figure,
    wrapped,
)
from enumix.report.study.results import MAX_GROUPS, MAX_ROWS, Method, Results, label
from enumix.report.style import INK, MUTED, colour
from enumix.report.text import counted, number, shorten
from enumix.study.summary.correct import SCOPE
from enumix.study.summary.selection import METHOD

OUTCOMES = {"too_few": "Too few classes", "correct": "The right number", "too_many": "Too many"}
RIGHT = "Right choice (%)"


class Shares(NamedTuple):
    """A panel of Figure 2."""

    title: str
    table: pd.DataFrame  # the `rate` of each method and `part`
    right: object  # the part that is the right choice


def correct_choice(results: Results) -> Named:
    """The paper's Figure 1."""
    if results.judged and len(results.correct):
        yield "figure1_correct_choice", partial(_bars, results, results.correct, results.methods, "correct", RIGHT)


def paired_differences(results: Results) -> Named:
    if results.judged and len(results.differences):
        axis = f"Points above\n{results.reference[1]}"
        methods = results.methods[:-1]
        yield "paired_differences", partial(_bars, results, results.differences, methods, "difference", axis)


def _bars(results: Results, table: pd.DataFrame, methods: list[Method], value: str, axis: str) -> Figure:
    """A panel for each row of groups and each likelihood, and in it a bar for each group and criterion."""
    likelihoods = list(dict.fromkeys(likelihood for likelihood, _ in methods))
    names = [name for likelihood, name in results.methods if likelihood == "marginal"]
    colours = {name: colour(index) for index, name in enumerate(names)}
    colours[results.reference[1]] = MUTED
    sides = [[name for own, name in methods if own == likelihood] for likelihood in likelihoods]
    lines = max(len(group.words) for row in results.rows for group in row.groups)
    height = min(9.5, 0.9 + len(results.rows) * (1.65 + 0.13 * lines))
    figure = study_figure(results, height, f"{INTERVALS} {_averages(results)}".strip())
    grid = figure.subplots(
        len(results.rows), len(sides), sharey=True, squeeze=False, width_ratios=list(map(len, sides))
    )
    indexed = table.set_index([*SCOPE, *METHOD])[[value, "lower", "upper"]] * 100
    for row, panels in zip(results.rows, grid, strict=True):
        for axes, likelihood, criteria in zip(panels, likelihoods, sides, strict=True):
            keys = [(*group.key, likelihood, name) for group in row.groups for name in criteria]
            _panel(axes, indexed.reindex(keys).to_numpy(float), criteria, colours)
            width = 96 * len(criteria) // len(methods) // len(row.groups)
            axes.set_xticks(range(len(row.groups)), [wrapped(group.words, width) for group in row.groups], fontsize=7.5)
            axes.set_title(shorten(", ".join(filter(None, [likelihood.capitalize(), row.title])), 104 // len(sides)))
            axes.set(xlabel=shorten(row.axis, 100 // len(sides)) if row is results.rows[-1] else "", ylabel="")
        panels[0].set_ylabel(axis)
    low, high = (0, 102) if value == "correct" else grid[0, 0].get_ylim()
    grid[0, 0].set_ylim(low if value == "correct" else min(low, -2), max(high, 2))
    legend(figure, {label(name): colours[name] for name in names if name in sides[-1]})
    return figure


def _panel(axes: Axes, values: np.ndarray, criteria: list[str], colours: dict[str, str]) -> None:
    """`values` holds a height and its interval for each group and, within it, each criterion."""
    height, lower, upper = values.T
    group, place = np.divmod(np.arange(len(values)), len(criteria))
    sns.barplot(
        x=group,
        y=height,
        hue=np.array(criteria)[place],
        order=range(group[-1] + 1),
        hue_order=criteria,
        palette=colours,
        saturation=1,
        dodge=True,
        errorbar=None,
        legend=False,
        ax=axes,
    )
    axes.vlines(group + 0.8 * ((place + 0.5) / len(criteria) - 0.5), lower, upper, color=INK, linewidth=0.7)
    axes.axhline(0, color=MUTED, linewidth=0.7)
    axes.set_xlim(-0.5, group[-1] + 0.5)
    axes.set_axisbelow(True)
    axes.grid(axis="y")
    axes.tick_params(axis="x", length=0)
    for bar in axes.patches:
        bar.set_in_layout(False)


def _averages(results: Results) -> str:
    return "Each level is the average of its conditions." if results.averaged else ""


def chosen_counts(results: Results) -> Named:
    """The paper's Figure 2, for every condition or, where they are many, for every level."""
    if results.averaged:
        shares = results.correct.melt([*SCOPE, *METHOD], list(OUTCOMES), "part", "rate").set_index(SCOPE).sort_index()
        panels = [
            Shares(f"{group.key[1]}: {group.words[0]}", shares.loc[[group.key]], "correct")
            for row in results.rows
            for group in row.groups
            if group.key in shares.index
        ]
        parts: dict = OUTCOMES
    elif not results.on_one_file:
        rates = dict(list(results.rates.rename(columns={"classes": "part"}).groupby("condition")))
        panels = [Shares(results.names[0][each.name], rates[each.name], each.true_classes) for each in results.choosing]
        counts = sorted({count for each in results.choosing for count in each.classes})
        parts = {count: counted(count, "class") for count in counts}
    else:
        return
    for file, page in paged("figure2_chosen_classes", panels, MAX_ROWS * MAX_GROUPS):
        yield file, partial(_shares_figure, results, page, parts)


def _shares_figure(results: Results, panels: list[Shares], parts: dict) -> Figure:
    """`parts` has each part's words."""
    colours = dict(zip(parts, sns.color_palette("YlGnBu", len(parts)), strict=True))
    down, across = -(-len(panels) // MAX_GROUPS), min(len(panels), MAX_GROUPS)
    note = "Numbers are the percent that chose rightly." if results.judged else ""
    height = 1.0 + down * (0.35 + min(0.17 * len(results.methods), 6.9 / down))
    figure = study_figure(results, height, f"{note} {_averages(results)}".strip())
    grid = figure.add_gridspec(down, across)
    for index, (title, table, right) in enumerate(panels):
        axes = figure.add_subplot(grid[index])
        _stacks(axes, table, results.methods, colours, right)
        axes.set_title(_two_lines(title, 84 // across), fontsize=7.5)
        first, last = index % across == 0, index + across >= len(panels)
        labels = _method_labels(results.methods) if first else []
        axes.set_yticks(range(len(labels)), labels)
        axes.set_xticks([0, 0.5, 1] if last else [], ["0", "50", "100"] if last else [])
        axes.set(xlabel="Replicates (%)" if last else "", ylabel="")
    legend(figure, {words: colours[part] for part, words in parts.items()})
    return figure


def _two_lines(title: str, width: int) -> str:
    title = shorten(title, 2 * width)
    cut = max(title.rfind(mark, len(title) - width - 1, width) for mark in "_ ") + 1 or width
    return title if len(title) <= width else f"{title[:cut]}\n{title[cut:]}"


def _method_labels(methods: list[Method]) -> list[str]:
    """The likelihood is named where a criterion has both."""
    both = {name for likelihood, name in methods if likelihood == "conditional"}
    return [f"{likelihood.capitalize()} {label(name)}" if name in both else label(name) for likelihood, name in methods]


def _stacks(axes: Axes, table: pd.DataFrame, methods: list[Method], colours: dict, right: object) -> None:
    """A bar for each method, cut into the `rate` of each `part`."""
    table = table.dropna(subset="rate")
    table = table.assign(line=[methods.index(method) for method in zip(*(table[key] for key in METHOD), strict=True)])
    if len(table):
        sns.histplot(
            table.reset_index(),
            y="line",
            weights="rate",
            hue="part",
            hue_order=list(colours)[::-1],
            palette=colours,
            multiple="stack",
            discrete=True,
            shrink=0.85,
            alpha=1,
            linewidth=0,
            legend=False,
            ax=axes,
        )
    ends = table.groupby("line")["rate"].cumsum()
    for row, end in zip(table.itertuples(), ends, strict=True):
        if row.part == right and row.rate >= 0.13:
            ink = INK if sns.utils.relative_luminance(colours[right]) > 0.3 else "white"
            words = number(100 * row.rate, 0)
            axes.text(end - row.rate / 2, row.line, words, ha="center", va="center_baseline", size=6.5, color=ink)
    for artist in (*axes.patches, *axes.texts):
        artist.set_in_layout(False)
    if conditional := sum(likelihood == "conditional" for likelihood, _ in methods):
        axes.axhline(conditional - 0.5, color=INK, linewidth=0.6)
    axes.set(xlim=(0, 1), ylim=(len(methods) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0, labelsize=7)
    axes.spines["left"].set_visible(False)


def every_condition(results: Results) -> Named:
    """What the averages leave out."""
    if not results.averaged:
        return
    table = results.correct[results.correct["scope"] == "condition"]
    rates = 100 * table.pivot(index="name", columns=METHOD, values="correct").reindex(columns=results.methods)
    rates.columns = _method_labels(results.methods)
    for file, names in paged("every_condition", [condition.name for condition in results.judged]):
        page = by_name(results, rates.reindex(names))
        height = 1.5 + rows_height(len(names))
        yield file, partial(heat_map, results, page, page.map(number, decimals=0), Key(RIGHT, "YlGnBu", 0, 100), height)
