"""The class probabilities over each predictor, and each distal outcome by class."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enumix.families.display import Curves
from enumix.relations.analysis import Relations
from enumix.report import predictors, style
from enumix.report.text import shorten


def predictors_figure(found: Relations, names: Sequence[str]) -> Figure:
    panels = []
    for (name, categories), values, chance, lower, upper in found.curves:
        ticks = [categories[int(value)] if categories else f"{value:g}" for value in values]
        named = tuple(ticks) if categories or len(values) == 2 else ()
        panels.append(Curves(values, chance.T, lower.T, upper.T, name, "", named))
    return predictors.predictors_figure(panels, [shorten(name, 24) for name in names])


@style.print_style()
def distal_figure(found: Relations, names: Sequence[str]) -> Figure:
    shown = found.of("distal")[: predictors.MOST_PANELS]
    figure, panels = style.new_panels(len(shown), 3, 2.1)
    for axes, (effect, naive, _) in zip(panels, shown, strict=True):
        single = len(effect.terms) == 1
        labels = [""] if single else [term.removeprefix(f"{effect.variable}=") for term in effect.terms]
        places = predictors.draw_side_by_side(axes, labels, effect.estimate, *effect.interval)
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
