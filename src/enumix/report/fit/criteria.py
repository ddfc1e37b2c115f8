"""The figure of the marginal criteria by number of classes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from enumix.posterior.criteria import label
from enumix.report import style

LINEAR_UP_TO = 10
SHOWN = ("loo", "waic", "dic", "aic", "bic", "sabic")


@style.print_style()
def criteria_figure(table: pd.DataFrame, criterion: str, recommended: int | None) -> Figure:
    """Each criterion's distance from its own best. `table` is the enumeration table; `criterion` stands out."""
    figure, (axes,) = style.new_panels(1, 1, 2.2)
    counts, highest = table["classes"], float(LINEAR_UP_TO)
    names = sorted((name for name in SHOWN if name in table), key=lambda name: name != criterion)
    for index, name in enumerate(names):
        distance, leading = table[name] - table[name].min(), name == criterion
        highest = max(highest, distance.max())
        axes.plot(
            counts,
            distance,
            label=label(name),
            color=style.INK if leading else style.colour(index - 1),
            marker=style.marker(index),
            markersize=5.5 if leading else 3.5,
            linewidth=2 if leading else 0.9,
            zorder=3 + leading,
            clip_on=False,
        )
    if recommended is not None:
        axes.axvspan(recommended - 0.12, recommended + 0.12, color=style.colour(0), alpha=0.12, linewidth=0)
    axes.set_yscale("symlog", linthresh=LINEAR_UP_TO)
    steps = [1, 3] if highest < 1000 else [1]
    axes.set_yticks([0, 5, *(step * 10**power for power in range(1, int(np.log10(highest)) + 1) for step in steps)])
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set(xticks=counts, ylim=(-0.6, highest * 1.2), xlabel="Number of classes", ylabel="Distance from the best")
    axes.grid(axis="y")
    figure.legend(loc="outside right center")
    return figure
