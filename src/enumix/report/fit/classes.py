"""Figures of what the classes look like, and of how well they reproduce the data."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from enumix.families.display import Answers, Curves, Trajectories
from enumix.families.profiles.display import Histograms, IndicatorMeans
from enumix.numerics.arrays import Array
from enumix.report import style
from enumix.report.fit.axes import CHARACTER, name_axes, set_scale
from enumix.report.fit.indicators import histograms_figure, indicators_figure
from enumix.report.fit.view import View
from enumix.report.text import counted, shorten

MOST_POINTS = 90


@style.print_style()
def classes_figure(view: View) -> Figure:
    assigned = view.classification.membership.argmax(axis=1)[view.model.point]
    match view.display.portrait(view.solution.theta, assigned):
        case Trajectories() as trajectories:
            return _trajectories(trajectories, view.class_names)
        case Answers() as answers:
            return _answers(answers, view.class_names)
        case IndicatorMeans() as means:
            return indicators_figure(means, view.class_names)
        case curves:
            return _profiles(curves, view.class_names)


@style.print_style()
def solutions_figure(views: Sequence[View]) -> Figure:
    """A panel per class count."""
    all_curves = [view.display.curves(view.solution.theta) for view in views]
    items = len(all_curves[0].ticks)
    most = 1 if items > 24 else 2 if items > 8 else 3 if items else 4
    figure, panels = style.new_panels(len(views), most, 1.3 if most == 1 else 1.6, shared=True)
    rows, columns = panels[0].get_gridspec().get_geometry()  # type: ignore[union-attr]
    for index, (axes, view, curves) in enumerate(zip(panels, views, all_curves, strict=True)):
        shares = view.shares
        for line, centre in enumerate(curves.centre):
            axes.plot(curves.x, centre, color=style.colour(line), linewidth=0.7 + 2.5 * shares[line], clip_on=not items)
        sizes = "/".join(f"{100 * share:.0f}" for share in shares)
        shown = f"{': ' if items else '\n'}{sizes}%" if view.classes < 8 else ""
        axes.set_title(counted(view.classes, "class") + shown, fontsize=8)
        set_scale(axes, curves, style.WIDTH / columns, named=index >= (rows - 1) * columns)
    name_axes(figure, panels, all_curves[0])
    return figure


@style.print_style()
def comparison_figure(view: View) -> Figure:
    comparison = view.display.comparison(view.solution.theta, view.rng())
    if isinstance(comparison, Histograms):
        return histograms_figure(comparison)
    curves, names = comparison
    figure, (axes,) = style.new_panels(1, 1, 2.3)
    for line, name in enumerate(names):
        style.draw_band(axes, curves, line, marker=style.marker(line), markersize=3.5, linewidth=0.6, label=name)
    keys = [*axes.lines, Patch(color=style.MUTED, alpha=0.25, linewidth=0, label="Simulated data, 95%")]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    set_scale(axes, curves, style.WIDTH)
    name_axes(figure, [axes], curves)
    return figure


def _profiles(curves: Curves, names: list[str]) -> Figure:
    """All classes in one panel or, where the lines would tangle, a panel for each."""
    apart = curves.centre.size > MOST_POINTS
    figure, panels = style.new_panels(len(names) if apart else 1, 1, 0.9 if apart else 2.9, shared=True)
    for line, name in enumerate(names):
        axes = panels[line * apart]
        style.draw_band(
            axes, curves, line, marker=style.marker(line), markersize=4 - apart, linewidth=1.2, clip_on=False
        )
        if apart:
            axes.set_title(name, color=style.colour(line), fontweight="bold")
    for axes in panels:
        axes.grid(axis="y")
        set_scale(axes, curves, style.WIDTH, named=axes is panels[-1])
    name_axes(figure, panels, curves)
    if not apart:
        style.class_legend(figure, names, markers=True)
    return figure


def _trajectories(trajectories: Trajectories, names: list[str]) -> Figure:
    means, members = trajectories
    figure, panels = style.new_panels(
        len(names), 2 if len(names) == 4 else 3, 2.6 - 0.5 * (len(names) > 3), shared=True
    )
    for line, (axes, name, persons) in enumerate(zip(panels, names, members, strict=True)):
        opacity = float(np.clip(3 / np.sqrt(len(persons) + 1), 0.4, 0.7))
        axes.add_collection(LineCollection(persons, colors=style.MUTED, linewidths=0.45, alpha=opacity, zorder=0))
        if single := [person[0] for person in persons if len(person) == 1]:
            axes.plot(*np.transpose(single), ".", color=style.MUTED, markersize=2.5, alpha=opacity, zorder=0)
        for other, centre in enumerate(means.centre):
            if other != line:
                axes.plot(means.x, centre, color=style.colour(other), linewidth=0.9, linestyle=(0, (4, 2)))
        style.draw_band(axes, means, line, linewidth=2)
        axes.set_title(name, color=style.colour(line), fontweight="bold")
        set_scale(axes, means, style.WIDTH)
    panels[0].set_ylim(_outcome_range(members))
    name_axes(figure, panels, means)
    return figure


def _answers(answers: Answers, names: list[str]) -> Figure:
    """A stacked bar for each item in each class: from light to dark, or in pale hues if the answers have no order."""
    items, most = answers.probabilities.shape[1:]
    labels = [shorten(item, 24) for item in answers.items]
    alike = len(set(answers.categories)) == 1 and most <= 12 and len(answers.unordered) in (0, items)
    columns = min(len(names), 6 if alike else 3) if len(names) != 4 or alike else 2
    figure, panels = style.new_panels(len(names), columns, 0.45 + items * (0.17 if alike else 0.26), shared=True)
    depth = np.array([np.arange(most) / max(len(own) - 1, 1) for own in answers.categories]).clip(max=1)
    fills = colormaps["Blues"](0.15 + 0.8 * depth)
    unordered = np.isin(answers.items, answers.unordered)
    fills[unordered], depth[unordered] = colormaps["Set3"](np.arange(most) % 12), 0
    for line, (axes, name, widths) in enumerate(zip(panels, names, answers.probabilities, strict=True)):
        right = widths.cumsum(axis=1)
        x = np.stack([right - widths, right, right, right - widths], axis=-1)
        y = np.broadcast_to(np.arange(items)[:, None, None] + np.array([-0.4, -0.4, 0.4, 0.4]), x.shape)
        bars, shades = list(np.stack([x, y], axis=-1)[widths > 0]), fills[widths > 0]
        axes.add_collection(PolyCollection(bars, facecolors=shades, edgecolors="white", linewidths=0.5))
        axes.set_title(name, color=style.colour(line), fontweight="bold", fontsize=9 if columns < 5 else 7.5)
        axes.set(xlim=(0, 1), ylim=(items - 0.5, -0.5))
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
        axes.yaxis.set_visible(line % columns == 0)
        if not alike:
            _label_segments(
                axes, answers, widths, depth, (style.WIDTH - 0.6 - CHARACTER * max(map(len, labels))) / columns
            )
    panels[0].set_yticks(range(items), labels)
    figure.supxlabel("Probability", fontsize="medium")
    if alike:
        keys = [
            Patch(color=shade, label=shorten(text, 18))
            for shade, text in zip(fills[0], answers.categories[0], strict=True)
        ]
        figure.legend(handles=keys, loc="outside upper center", ncols=min(most, 5))
    return figure


def _outcome_range(members: list[list[Array]]) -> tuple[float, float]:
    """What the persons cover. Neither a wild value nor the wide interval of a nearly empty class flattens the rest."""
    ends = []
    for outcomes in (np.concatenate(persons)[:, 1] for persons in members if persons):
        low, high = np.quantile(outcomes, [0.02, 0.98], method="nearest")
        ends += [max(outcomes.min(), 2 * low - high), min(outcomes.max(), 2 * high - low)]
    margin = (max(ends) - min(ends)) / 20 or 1.0
    return min(ends) - margin, max(ends) + margin


def _label_segments(axes: Axes, answers: Answers, widths: Array, depth: Array, inches: float) -> None:
    """Name each category inside its part of the bar, where there is room."""
    centres = widths.cumsum(axis=1) - widths / 2
    for item, categories in enumerate(answers.categories):
        for index, category in enumerate(categories):
            room = int(widths[item, index] * inches / (0.85 * CHARACTER))
            if room > min(len(category), 6):
                ink = "white" if depth[item, index] > 0.6 else style.INK
                text = shorten(category, room)
                axes.text(
                    centres[item, index],
                    item,
                    text,
                    size=6.5,
                    color=ink,
                    ha="center",
                    va="center_baseline",
                    in_layout=False,
                )
