"""Figures of a latent profile analysis: the profiles in two kinds of unit, and the indicators' distributions."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from enumix.families.display import Curves
from enumix.families.profiles.display import Histograms, IndicatorMeans
from enumix.numerics.arrays import Array
from enumix.report import style
from enumix.report.fit.axes import set_scale
from enumix.report.text import shorten

ACROSS = 6  # small panels
UPPER, LOWER, SMALL = 2.3, 2.0, 1.25  # inches


def indicators_figure(means: IndicatorMeans, names: list[str]) -> Figure:
    """Standardised above. Below, the raw values share one axis if their units allow, and else each has a panel."""
    raw, standardised, alike = means
    rows = 1 if alike else ceil(len(raw.x) / ACROSS)
    heights = [UPPER + 0.05 * max(map(len, raw.ticks)) * (len(raw.x) > ACROSS), LOWER if alike else SMALL * rows]
    figure = style.new_figure(0.4 + sum(heights))
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    for part, curves in [(upper, standardised), (lower, raw)][: 1 + alike]:
        axes = part.add_subplot(ylabel=curves.y_name)
        for line in range(len(names)):
            offset = (line - (len(names) - 1) / 2) * min(0.04, 0.3 / len(names))
            _draw_points(axes, curves.x + offset, curves, line, slice(None))
        axes.grid(axis="y")
        if curves is standardised:
            axes.axhline(0, color=style.MUTED, linewidth=0.7, zorder=1)
        set_scale(axes, curves, style.WIDTH)
    columns = ceil(len(raw.x) / rows)
    for point, name in enumerate(() if alike else raw.ticks):
        axes = lower.add_subplot(rows, columns, point + 1, xlim=(0.4, len(names) + 0.6))
        for line in range(len(names)):
            _draw_points(axes, np.array([line + 1]), raw, line, slice(point, point + 1))
        axes.set_title(shorten(name, 100 // columns), fontsize=8)
        axes.set_xticks(range(1, len(names) + 1, ceil(len(names) / 6)))
        axes.margins(y=0.12)
        axes.grid(axis="y")
        style.plain_ticks(axes.yaxis, 4)
    if not alike:
        lower.supxlabel("Class", fontsize="medium")
    style.class_legend(figure, names, markers=True)
    return figure


def _draw_points(axes: Axes, x: Array, curves: Curves, line: int, points: slice) -> None:
    colour = style.colour(line)
    axes.vlines(x, curves.lower[line, points], curves.upper[line, points], color=colour, linewidth=1.0)
    axes.plot(x, curves.centre[line, points], color=colour, marker=style.marker(line), markersize=4, linewidth=1.2)


def histograms_figure(histograms: Histograms) -> Figure:
    figure, panels = style.new_panels(len(histograms.indicators), 4 if len(histograms.indicators) != 6 else 3, 1.5)
    for axes, curves in zip(panels, histograms.indicators, strict=True):
        axes.stairs(curves.upper[0], curves.x, baseline=curves.lower[0], fill=True, color=style.FAINT)
        axes.stairs(curves.centre[0], curves.x, color=style.colour(0), linewidth=1.1)
        axes.set_title(shorten(curves.x_name, 26))
        axes.set_ylim(bottom=0)
        style.plain_ticks(axes.xaxis, 4)
        style.plain_ticks(axes.yaxis, 4)
    keys = [
        Line2D([], [], color=style.colour(0), label="Observed"),
        Patch(color=style.FAINT, label="Simulated data, 95%"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    figure.supylabel(histograms.indicators[0].y_name, fontsize="medium")
    return figure
