"""Figures of which number of classes each method chooses."""

from functools import partial
from typing import NamedTuple

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from enumix.report.study.canvas import (
    RIGHT,
    Key,
    Named,
    averages_note,
    by_name,
    heat_map,
    legend,
    paged,
    rows_height,
    study_figure,
)
from enumix.report.study.layout import MAX_GROUPS, MAX_ROWS
from enumix.report.study.results import Method, Results
from enumix.report.style import INK
from enumix.report.text import counted, number, shorten
from enumix.study.summary.correct import SCOPE
from enumix.study.summary.selection import METHOD

OUTCOMES = {"too_few": "Too few classes", "correct": "The right number", "too_many": "Too many"}


class Shares(NamedTuple):
    """A panel of Figure 2."""

    title: str
    table: pd.DataFrame  # the `rate` of each method and `part`
    right: object  # the part that is the right choice


def chosen_counts(results: Results) -> Named:
    """The paper's Figure 2, for every condition or, where they are many, for every level."""
    if results.layout.averaged:
        shares = results.correct.melt([*SCOPE, *METHOD], list(OUTCOMES), "part", "rate").set_index(SCOPE).sort_index()
        panels = [
            Shares(results.of_level(group), shares.loc[[group.key]], "correct")
            for group in results.layout.groups
            if group.key in shares.index
        ]
        parts: dict = OUTCOMES
    elif not results.on_one_file:
        rates = dict(list(results.rates.rename(columns={"classes": "part"}).groupby("condition")))
        panels = [
            Shares(results.naming.conditions[each.name], rates[each.name], each.true_classes)
            for each in results.choosing
        ]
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
    figure = study_figure(results, height, f"{note} {averages_note(results)}".strip())
    grid = figure.add_gridspec(down, across)
    for index, (title, table, right) in enumerate(panels):
        axes = figure.add_subplot(grid[index])
        _stacks(axes, table, results.methods, colours, right)
        axes.set_title(_two_lines(title, 84 // across), fontsize=7.5)
        first, last = index % across == 0, index + across >= len(panels)
        labels = _method_labels(results) if first else []
        axes.set_yticks(range(len(labels)), labels)
        axes.set_xticks([0, 0.5, 1] if last else [], ["0", "50", "100"] if last else [])
        axes.set(xlabel="Replicates (%)" if last else "", ylabel="")
    legend(figure, {words: Patch(facecolor=colours[part]) for part, words in parts.items()})
    return figure


def _two_lines(title: str, width: int) -> str:
    title = shorten(title, 2 * width)
    cut = max(title.rfind(mark, len(title) - width - 1, width) for mark in "_ ") + 1 or width
    return title if len(title) <= width else f"{title[:cut]}\n{title[cut:]}"


def _method_labels(results: Results) -> list[str]:
    """The likelihood is named where a criterion has both."""
    methods, label = results.methods, results.naming.criterion
    both = {name for likelihood, name in methods if likelihood == "conditional"}
    return [f"{likelihood.capitalize()} {label(name)}" if name in both else label(name) for likelihood, name in methods]


def _stacks(axes: Axes, table: pd.DataFrame, methods: list[Method], colours: dict, right: object) -> None:
    """A bar for each method, cut into the `rate` of each `part`."""
    table = table[pd.MultiIndex.from_frame(table[METHOD]).isin(methods)].dropna(subset="rate")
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
    if (first := sum(likelihood == methods[0][0] for likelihood, _ in methods)) < len(methods):
        axes.axhline(first - 0.5, color=INK, linewidth=0.6)
    axes.set(xlim=(0, 1), ylim=(len(methods) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0, labelsize=7)
    axes.spines["left"].set_visible(False)


def every_condition(results: Results) -> Named:
    """What the averages leave out."""
    if not results.layout.averaged:
        return
    table = results.correct[results.correct["scope"] == "condition"]
    rates = 100 * table.pivot(index="name", columns=METHOD, values="correct").reindex(columns=results.methods)
    rates.columns = _method_labels(results)
    for file, names in paged("every_condition", [condition.name for condition in results.judged]):
        page = by_name(results, rates.reindex(names))
        height = 1.5 + rows_height(len(names))
        yield file, partial(heat_map, results, page, page.map(number, decimals=0), Key(RIGHT, "YlGnBu", 0, 100), height)
