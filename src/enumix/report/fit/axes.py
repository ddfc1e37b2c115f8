"""The scales and names of panels that show `Curves`."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enumix.families.display import Curves
from enumix.report import style
from enumix.report.text import shorten

CHARACTER = 0.072  # inches, at the size of tick labels
MOST_TICKS = 50


def set_scale(axes: Axes, curves: Curves, inches: float, *, named: bool = True) -> None:
    """Ticks and limits. Items' names stand upright if they would not fit side by side."""
    if curves.limits:
        axes.set_ylim(curves.limits)
    style.plain_ticks(axes.yaxis, "auto")
    if not curves.ticks:
        axes.xaxis.set_major_locator(style.RoundTicks("auto", integer=bool(np.ptp(curves.x) >= 2)))
        return
    step = ceil(len(curves.ticks) / MOST_TICKS)
    labels = [shorten(tick, 22) for tick in curves.ticks[::step]]
    crowded = (max(map(len, labels)) + 1) * len(labels) * CHARACTER > inches - 0.7
    axes.set_xticks(curves.x[::step] if named else [], labels if named else [], rotation=90 * crowded)
    axes.set_xlim(-0.4, len(curves.ticks) - 0.6)
    if crowded and named and (figure := axes.get_figure(root=True)) and axes is figure.axes[-1]:
        figure.set_figheight(figure.get_figheight() + CHARACTER * max(map(len, labels)))


def name_axes(figure: Figure, panels: Sequence[Axes], curves: Curves) -> None:
    x_name, y_name = shorten(curves.x_name, 70), shorten(curves.y_name, 42)
    if len(panels) == 1:
        panels[0].set(xlabel=x_name, ylabel=y_name)
        return
    figure.supylabel(y_name, fontsize="medium")
    if x_name:
        figure.supxlabel(x_name, fontsize="medium")
