"""The figure of the class probabilities over each predictor, for a fit and for `relate`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enumix.families.display import Curves
from enumix.numerics.arrays import Array
from enumix.report import style
from enumix.report.text import shorten

MOST_PANELS = 24


@style.print_style()
def predictors_figure(predictors: Sequence[Curves], names: Sequence[str]) -> Figure:
    """A panel for each predictor, and in it a line for each class."""
    shown = predictors[:MOST_PANELS]
    figure, panels = style.new_panels(len(shown), 2 if len(shown) == 4 else 3, 2.0, shared=True)
    for axes, curves in zip(panels, shown, strict=True):
        if curves.ticks:
            draw_side_by_side(axes, curves.ticks, curves.centre.T, curves.lower.T, curves.upper.T)
        else:
            for line in range(len(names)):
                style.draw_band(axes, curves, line, marker=style.marker(line), markersize=4, markevery=0.3)
            style.plain_ticks(axes.xaxis, 5)
        axes.set(xlabel=shorten(curves.x_name, 30), ylim=(-0.02, 1.02))
        axes.grid(axis="y")
    figure.supylabel("Probability of the class", fontsize="medium")
    style.class_legend(figure, names, markers=True)
    return figure


def draw_side_by_side(axes: Axes, labels: Sequence[str], values: Array, lower: Array, upper: Array) -> Array:
    """Each class's point and interval at each label. The arrays are (labels, classes), like the places returned."""
    classes, spread = values.shape[1], 0.9 if len(labels) == 1 else 0.6
    places = np.arange(len(labels))[:, None] + spread * ((np.arange(classes) + 0.5) / classes - 0.5)
    for k in range(classes):
        axes.vlines(places[:, k], lower[:, k], upper[:, k], color=style.colour(k), linewidth=1.2)
        axes.plot(places[:, k], values[:, k], style.marker(k), color=style.colour(k), markersize=4.5)
    texts = [shorten(label, 22) for label in labels]
    crowded = len(texts) * max(map(len, texts)) > 26
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), texts, **slant)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return places
