"""Figures of the data's distribution beside what a fit simulates: by model, and by wave."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from enumix.enumeration.replicated import summaries
from enumix.families.display import Comparison
from enumix.numerics.arrays import Array
from enumix.report import style
from enumix.report.fit.axes import name_axes
from enumix.report.fit.view import View
from enumix.report.text import shorten


@style.print_style()
def rivals_figure(views: Mapping[str, View]) -> Figure:
    """A column for each solution, under its title, and a row for each summary. The first solution is the chosen one."""
    first = next(iter(views.values()))
    simulated = [view.display.replicates(view.solution.theta, first.rng()) for view in views.values()]
    rows = summaries(simulated[0][0], [list(replicates) for _, replicates in simulated])
    figure = style.new_figure(0.5 + 2.1 * len(rows))
    grid = figure.subplots(len(rows), len(views), squeeze=False, sharex="row", sharey="row")
    for panels, curves in zip(grid, rows, strict=True):
        for column, (axes, lower, upper) in enumerate(zip(panels, curves.lower, curves.upper, strict=True)):
            colour = style.colour(min(column, 1))
            if curves.ticks:
                axes.barh(curves.x, upper - lower, 0.7, lower, color=colour, alpha=0.4, linewidth=0)
                axes.plot(curves.centre[0], curves.x, "o", color=style.INK, markersize=3)
                axes.set_yticks(curves.x, [_in_two_lines(tick) for tick in curves.ticks], fontsize=7)
                axes.set_ylim(len(curves.x) - 0.4, -0.6)
                axes.use_sticky_edges = False
            else:
                _draw_histogram(axes, curves.x, curves.centre[0], lower, upper, colour)
            style.plain_ticks(axes.xaxis, 5)
            axes.set_xlabel(shorten(curves.x_name, 34))
        panels[0].set_ylabel(curves.y_name)
    for column, (axes, title) in enumerate(zip(grid[0], views, strict=True)):
        axes.set_title(title, color=style.colour(min(column, 1)), fontweight="bold", fontsize=8.5)
    _legend(figure, style.MUTED)
    return figure


@style.print_style()
def distribution_figure(histograms: Comparison) -> Figure:
    curves, names = histograms
    figure, panels = style.new_panels(len(names), 4 if len(names) == 4 else 3, 1.5, shared=True)
    for axes, name, centre, lower, upper in zip(panels, names, curves.centre, curves.lower, curves.upper, strict=True):
        _draw_histogram(axes, curves.x, centre, lower, upper, style.colour(0))
        axes.set_title(shorten(name, 30))
        style.plain_ticks(axes.xaxis, 5)
    name_axes(figure, panels, curves)
    _legend(figure, style.colour(0))
    return figure


def _draw_histogram(axes: Axes, x: Array, observed: Array, lower: Array, upper: Array, colour: str) -> None:
    """`x` has the bins' centres."""
    steps = np.diff(x) if len(x) > 1 else np.ones(1)
    edges = np.r_[x[0] - steps[0] / 2, x + np.r_[steps, steps[-1]][: len(x)] / 2]
    axes.fill_between(edges.repeat(2)[1:-1], lower.repeat(2), upper.repeat(2), color=colour, alpha=0.4, linewidth=0)
    axes.plot(x, observed, "o", color=style.INK, markersize=2.5)
    style.plain_ticks(axes.yaxis, 4)


def _in_two_lines(pair: str) -> str:
    return pair if len(pair) <= 18 else ",\n".join(shorten(name, 18) for name in pair.split(", ", 1))


def _legend(figure: Figure, colour: str) -> None:
    keys = [
        Line2D([], [], color=style.INK, marker="o", markersize=3, linestyle="none", label="The data"),
        Patch(color=colour, alpha=0.4, linewidth=0, label="Data simulated from the model, 95%"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
