"""The figure of the class probabilities over each predictor."""

from matplotlib.figure import Figure

from enumix.enumeration.predictors import probability_curves
from enumix.report import style
from enumix.report.fit.view import View
from enumix.report.text import shorten

MOST_PANELS = 12


@style.print_style()
def predictors_figure(view: View) -> Figure:
    every = probability_curves(view.model, view.solution.theta)[:MOST_PANELS]
    figure, panels = style.new_panels(len(every), 2 if len(every) == 4 else 3, 2.0, shared=True)
    for axes, curves in zip(panels, every, strict=True):
        for line, (centre, lower, upper) in enumerate(zip(curves.centre, curves.lower, curves.upper, strict=True)):
            colour = style.colour(line)
            if curves.ticks:
                x = curves.x + 0.5 * ((line + 0.5) / view.classes - 0.5)
                axes.vlines(x, lower, upper, color=colour, linewidth=1.2)
                axes.plot(x, centre, color=colour, marker=style.marker(line), markersize=4, linestyle="none")
            else:
                axes.fill_between(curves.x, lower, upper, color=colour, alpha=0.18, linewidth=0)
                axes.plot(curves.x, centre, color=colour, marker=style.marker(line), markersize=4, markevery=13)
        if curves.ticks:
            ticks = [shorten(tick, 14) for tick in curves.ticks]
            axes.set_xticks(curves.x, ticks, rotation=90 * (sum(map(len, ticks)) > 24))
            axes.set_xlim(-0.5, len(ticks) - 0.5)
        else:
            style.plain_ticks(axes.xaxis, 5)
        axes.set(xlabel=shorten(curves.x_name, 30), ylim=curves.limits)
        axes.grid(axis="y")
    figure.supylabel(every[0].y_name, fontsize="medium")
    style.class_legend(figure, view.class_names, markers=True)
    return figure
