"""The class probabilities over each predictor, and each distal outcome by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enumix.numerics.arrays import Array
from enumix.relations.analysis import Relations
from enumix.report import style
from enumix.report.text import shorten

MOST_PANELS = 24


@style.print_style()
def predictors_figure(found: Relations, names: Sequence[str]) -> Figure:
    shown = found.curves[:MOST_PANELS]
    figure, panels = style.new_panels(len(shown), 3, 2.1, shared=True)
    for axes, ((name, categories), values, chance, lower, upper) in zip(panels, shown, strict=True):
        if categories or len(values) == 2:
            labels = [categories[int(value)] if categories else f"{value:g}" for value in values]
            _points(axes, labels, chance, lower, upper)
        else:
            for g in range(len(names)):
                axes.fill_between(values, lower[:, g], upper[:, g], color=style.colour(g), alpha=0.15, lw=0)
                axes.plot(values, chance[:, g], color=style.colour(g), marker=style.marker(g), markevery=15, ms=3)
            style.plain_ticks(axes.xaxis, 5)
        axes.set(xlabel=shorten(name, 32), ylim=(-0.02, 1.02))
    figure.supylabel("Probability of the class", fontsize="medium")
    style.class_legend(figure, [shorten(name, 24) for name in names], markers=True)
    return figure


@style.print_style()
def distal_figure(found: Relations, names: Sequence[str]) -> Figure:
    shown = found.of("distal")[:MOST_PANELS]
    figure, panels = style.new_panels(len(shown), 3, 2.1)
    for axes, (effect, naive, _) in zip(panels, shown, strict=True):
        single = len(effect.terms) == 1
        labels = [""] if single else [term.removeprefix(f"{effect.variable}=") for term in effect.terms]
        places = _points(axes, labels, effect.estimate, *effect.interval)
        axes.plot(places.ravel(), naive.estimate.ravel(), "_", color=style.MUTED, ms=9, mew=1, zorder=1)
        if single:
            axes.set_xticks(places[0], [str(g + 1) for g in range(len(names))])
            axes.set_xlabel("Class")
        axes.set(title=shorten(effect.terms[0] if single else effect.variable, 32), ylabel=effect.kind.capitalize())
        if effect.kind == "proportion":
            axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
        style.plain_ticks(axes.yaxis, 5)
    key = Line2D([], [], color=style.MUTED, marker="_", ms=9, mew=1, ls="", label="Uncorrected")
    style.class_legend(figure, [shorten(name, 24) for name in names], markers=True, extra=[key])
    return figure


def _points(axes: Axes, labels: Sequence[str], values: Array, lower: Array, upper: Array) -> Array:
    """The classes side by side at each label. Gives the points' places, (labels, classes)."""
    classes = values.shape[1]
    places = np.arange(len(labels))[:, None] + (0.9 if len(labels) == 1 else 0.6) * (
        (np.arange(classes) + 0.5) / classes - 0.5
    )
    for g in range(classes):
        axes.vlines(places[:, g], lower[:, g], upper[:, g], color=style.colour(g), lw=1.2)
        axes.plot(places[:, g], values[:, g], style.marker(g), color=style.colour(g), ms=4.5)
    texts = [shorten(label, 22) for label in labels]
    slanted: dict[str, Any] = (
        {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if len(texts) * max(map(len, texts)) > 26 else {}
    )
    axes.set_xticks(range(len(labels)), texts, **slanted)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return places
