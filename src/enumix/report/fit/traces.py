"""Figures of the draws: trace plots, and each posterior beside its prior."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enumix.enumeration.results import Solution
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.report import style
from enumix.report.fit.view import View
from enumix.report.text import number, shorten
from enumix.sampling.fit import thinned

PANELS = 8
TRACED_DRAWS = 1200  # over all chains: about what a panel's width can show
TITLE_WIDTH = 31  # characters


@style.print_style()
def trace_figure(solution: Solution, class_names: tuple[str, ...] = ()) -> Figure:
    """The deviance and the relabelled parameters, with the chains side by side."""
    view, fit = View.of(solution, class_names), solution.fit
    if view is None or fit is None:
        raise InputError(f"there are no draws to plot: {solution.failure or 'the fit is by maximum likelihood alone'}")
    names = view.watched(PANELS - 1)
    values = view.model.report(thinned(fit.theta, max(TRACED_DRAWS // len(fit.theta), 50)))
    figure, panels = style.new_panels(len(names) + 1, 2, 1.15)
    _draw_trace(panels[0], fit.deviance[..., None], [style.INK], "Deviance")
    for axes, name in zip(panels[1:], names, strict=True):
        column, shared = view.column[name], name in view.model.shared
        colours = [style.INK] if shared else [style.colour(index) for index in range(view.classes)]
        title = f"{_title(view, name)}  (R-hat {number(view.estimates.rhat[:, column].max())})"
        _draw_trace(axes, values[:, :, : len(colours), column], colours, title)
    chains = len(fit.theta)
    for axes in panels[-2:] if chains <= 8 else []:
        axes.set_xticks(
            np.arange(chains) + 0.5,
            [f"chain {chain + 1}" if chains <= 5 else f"{chain + 1}" for chain in range(chains)],
        )
        axes.tick_params(bottom=False)
    style.class_legend(figure, view.class_names)
    return figure


def _title(view: View, name: str) -> str:
    """A parameter's label, cut to fit a panel. Of `item = category`, each side keeps its own ends."""
    subject, sign, value = view.labels[name].text.partition(" = ")
    ending = sign + shorten(value, max(10, TITLE_WIDTH - len(subject + sign)))
    return shorten(subject, TITLE_WIDTH - len(ending)) + ending


def _draw_trace(axes: Axes, values: Array, colours: list[str], title: str) -> None:
    """`values` is (chains, draws, lines). The widest line lies lowest, so that it hides no other."""
    chains, draws = values.shape[:2]
    order = np.argsort(-np.ptp(values, axis=(0, 1)))
    x = np.arange(chains)[:, None] + np.linspace(0.02, 0.98, draws)
    paths = [np.column_stack([x[chain], values[chain, :, line]]) for line in order for chain in range(chains)]
    inks = [colours[line] for line in order for _ in range(chains)]
    axes.add_collection(
        LineCollection(paths, colors=inks, linewidths=0.35 if chains * draws > 600 else 0.7, alpha=0.85)
    )
    axes.vlines(range(1, chains), 0, 1, transform=axes.get_xaxis_transform(), color=style.FAINT, linewidth=0.6)
    axes.set(xlim=(0, chains), xticks=[], title=title)
    style.plain_ticks(axes.yaxis, 3)


@style.print_style()
def prior_figure(view: View) -> Figure:
    names = view.watched(PANELS + 1)
    densities = view.display.densities(view.solution.theta, names, view.rng())
    figure, panels = style.new_panels(len(names), 3, 1.15)
    for axes, name, (x, posterior, prior) in zip(panels, names, densities, strict=True):
        shared = name in view.model.shared
        for line in range(1 if shared else view.classes):
            colour = style.INK if shared else style.colour(line)
            axes.fill_between(x, posterior[line], facecolor=(colour, 0.18), edgecolor=colour, linewidth=0.9)
            if prior is not None and not view.model.exchangeable:
                axes.plot(x, prior[line], color=colour, linestyle="--", linewidth=1.1, clip_on=False)
        if prior is not None and view.model.exchangeable:
            axes.plot(x, prior.mean(axis=0), color=style.INK, linestyle="--", linewidth=1.1, clip_on=False)
        axes.set(xlim=(x[0], x[-1]), ylim=(0, None))
        axes.set_title(_title(view, name), fontsize=8.5)
        style.plain_ticks(axes.xaxis, 4)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
    key = [Line2D([], [], color=style.INK, linestyle="--", label="Prior")] * (densities[0].prior is not None)
    style.class_legend(figure, view.class_names, extra=key)
    return figure
